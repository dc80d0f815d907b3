// A program with no transcript replies by printing.
import type { Context } from "../platform/context.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { readRange, statOf } from "../platform/files.ts";
import { recentPrompts, textOfMessage } from "../terminal/delivery/prompts.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { lastLines } from "../terminal/status/readings.ts";

const LOG_BYTES = 200_000;
const SCREEN_LINES = 100;
const OURS = "[agentgrid] ";

function logged({ state }: Context, id: string): string {
  const log = state.outputLog(id);
  const size = statOf(log)?.size ?? 0;
  return size ? withoutEscapes(new TextDecoder().decode(readRange(log, Math.max(0, size - LOG_BYTES), size))) : "";
}

/** Output without the echo of the last prompt, and without the shell that takes over after the program. */
function ownPart({ store }: Context, id: string, output: string): string {
  const [prompt] = recentPrompts(store, [id], 1);
  const echoed = new Set(prompt && textOfMessage(store, prompt.message_id).split("\n").map((line) => line.trimEnd()));
  return output.replace(/^\[agentgrid\] exited with[^]*/m, "").split("\n")
    .filter((line) => !line.startsWith(OURS) && !echoed.has(line.trimEnd())).join("\n").trim();
}

/** What it has printed since its terminal echoed the prompt. */
export function printedAfter(context: Context, { pane }: PaneObservation, text: string): string {
  const lines = logged(context, pane.record.id).split("\n");
  const sent = text.split("\n").map((line) => line.trim()).filter(Boolean);
  const start = lines.findLastIndex((line) => line.includes(sent[0]?.slice(0, 70) ?? ""));
  const isOwn = (line: string): boolean => !line.startsWith(OURS) && !sent.some((own) => line.trimEnd().endsWith(own));
  // A last line with no line feed is the program's prompt sign.
  return start < 0 ? "" : lines.slice(start, -1).filter(isOwn).join("\n").trim();
}

/** The end of its screen. */
export async function shownReply(context: Context, { pane }: PaneObservation): Promise<string> {
  return ownPart(context, pane.record.id, await lastLines(context, pane, SCREEN_LINES));
}

/** The same, or the end of its log once its pane has closed. */
export async function lastOutput(context: Context, { observation, record: { id } }: AgentInfo): Promise<string> {
  return observation ? await shownReply(context, observation) : ownPart(context, id, logged(context, id));
}
