import type { Probe } from "../../agents/probe.ts";
import { modifiedAt } from "../../platform/files.ts";

/** In a smaller pane an input box may be present but not recognisable. */
const MIN_SIZE = { width: 20, height: 8 };
const HINT_LINES = 4;
const KEY_HINT = new RegExp(
  String.raw`\bpress (any key|enter|return|esc|space)|[[(]y(es)?/no?[\])]|\(y\)es ?/ ?\(n\)o|` +
    String.raw`\b(enter|esc|q) (to )?(back|cancel(?!,)|close|confirm|continue|dismiss|exit|quit|resume|select)\b`,
  "i",
);

/** A screen with no input box, that matches none of an agent's rules. */
export interface UnknownScreen {
  /** Its last lines say what a key does. */
  namesKey: boolean;
  /** The agent has set the terminal up for its own interface. */
  hasKeyboard: boolean;
  /** For how long the agent has printed nothing. Undefined while it computes, and so may be half-way through drawing. */
  stillMs: number | undefined;
}

export function unknownScreenOf(probe: Probe, pane: { width: number; log: string }): UnknownScreen | undefined {
  const { screen, marks, pids, processes } = probe;
  const visible = screen.lines.slice(screen.top);
  const shown = visible.filter((line) => line.trim());
  const namesKey = KEY_HINT.test(shown.slice(-HINT_LINES).join(" ").replace(/\s+/g, " "));
  const isTooSmall = pane.width < MIN_SIZE.width || visible.length < MIN_SIZE.height;
  if (shown.length === 0 || (isTooSmall && !namesKey)) return undefined;
  // A launcher may come before the program.
  const isComputing = pids.slice(0, 3).some((pid) => processes.info(pid)?.isRunnable);
  const stillMs = isComputing ? undefined : Date.now() - modifiedAt(pane.log);
  return { namesKey, hasKeyboard: marks.pasteMode ?? false, stillMs };
}
