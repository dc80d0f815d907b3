// A program with no transcript replies by printing.
import type { Context } from "../platform/context.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { readRange, statOf } from "../platform/files.ts";
import { recentPrompts, textOfMessage } from "../terminal/delivery/prompts.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { lastLines } from "../terminal/status/readings.ts";

const LOG_BYTES = 200_000;
const SCREEN_LINES = 100;
const OURS = "[agentgrid] ";

/** What it has printed since its terminal echoed the prompt. */
export function printedAfter({ state }: Context, { pane }: PaneObservation, text: string): string {
  const log = state.outputLog(pane.record.id);
  const size = statOf(log)?.size ?? 0;
  const lines = withoutEscapes(new TextDecoder().decode(readRange(log, Math.max(0, size - LOG_BYTES), size))).split(
    "\n",
  );
  const sent = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const start = lines.findLastIndex((line) => line.includes(sent[0]?.slice(0, 70) ?? ""));
  const isOwn = (line: string): boolean => !line.startsWith(OURS) && !sent.some((own) => line.trimEnd().endsWith(own));
  // A last line with no line feed is the program's prompt sign.
  return start < 0 ? "" : lines.slice(start, -1).filter(isOwn).join("\n").trim();
}

/** The end of its screen, without the echo of its last prompt, and without the shell that takes over after it. */
export async function shownReply(context: Context, { pane }: PaneObservation): Promise<string> {
  const [prompt] = recentPrompts(context.store, [pane.record.id], 1);
  const echoed = new Set(prompt && textOfMessage(context.store, prompt.message_id).split("\n"));
  const shown = (await lastLines(context, pane, SCREEN_LINES)).replace(/^\[agentgrid\] exited with[^]*/m, "");
  return shown.split("\n").filter((line) => !line.startsWith(OURS) && !echoed.has(line)).join("\n").trim();
}
