// What our client shows in a pane, as far as status depends on it. Its title is its signal.
import type { Reading, Signal } from "../adapter.ts";
import { SIGN_IN } from "../faults.ts";
import type { Probe } from "../probe.ts";
import { type InputBox, ruledSpan, type Screen } from "../screen.ts";

const SIGNALS = {
  "starting": { activity: "starting", source: "it has not opened its session yet" },
  "ready": { activity: "ready", source: "it has answered every prompt over ACP" },
  "working": { activity: "working", source: "it has a prompt to answer over ACP" },
  "asking": { activity: "blocked", reason: "permission prompt", source: "it has asked for permission over ACP" },
  "signing-in": { activity: "blocked", reason: SIGN_IN, source: "it has asked for a login over ACP" },
} as const satisfies Record<string, Signal>;

export interface ClientState {
  activity: keyof typeof SIGNALS;
  conversation: string;
  /** The id of the question that is open. */
  question?: string | undefined;
}

export function titleOf({ activity, conversation, question }: ClientState): string {
  return ["acp", activity, Deno.pid, conversation, question].join(" ").trimEnd();
}

/** A title outlasts the process that set it, so it names that. */
export function stateOf({ title, marks, pids }: Probe): ClientState | undefined {
  // A user's tmux may ignore titles, but the pane's log still has them.
  const [, activity = "", pid, conversation = "", question] =
    [title, marks.title].find((text) => text?.startsWith("acp "))?.split(" ") ?? [];
  const isOwn = Object.hasOwn(SIGNALS, activity) && pids.includes(Number(pid));
  return isOwn ? { activity: activity as ClientState["activity"], conversation, question } : undefined;
}

export function read(probe: Probe): Reading {
  const state = stateOf(probe);
  return { signal: SIGNALS[state?.activity ?? "starting"], conversation: state?.conversation };
}

/** The box is the last thing on the screen. All that the agent says is indented, so it cannot draw one. */
export function readBox(screen: Screen): InputBox | undefined {
  const span = ruledSpan(screen);
  if (!span || screen.lines.slice(span[1] + 1).some(Boolean)) return undefined;
  const text = screen.lines.slice(...span).map((line) => line.slice(2)).join("\n").trim();
  return { text, isShellMode: false, line: span[0] };
}
