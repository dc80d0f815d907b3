// The protocol between two agentgrids over ssh: one line of JSON per message. The host sends first, so a caller that
// has received nothing knows that nothing was done.
import type { ErrorReport } from "../platform/errors.ts";
import type { View } from "../platform/view.ts";

/** Raised only for a change that an earlier release would misread. */
export const PROTOCOL = 1;
/** Sets the host's lines apart from whatever its shell prints. */
export const MARK = "@agentgrid@";
export const HEARTBEAT_MS = 500;
const LONGEST_LINE = 64 * 1024 * 1024;

export interface Hello {
  protocol: number;
  version: string;
}

export interface Request {
  operation: string;
  input: Record<string, unknown>;
  cwd: string | null;
  version: string;
  /** In seconds. The host enforces it too, in case the caller's stop message never arrives. */
  timeout?: number | undefined;
  /** The caller shows output as it comes. */
  is_shown: boolean;
  /** The caller is an agent, so the guards on leads apply. */
  is_lead: boolean;
  /** Its request id was made for it alone, so a repeat is the same call, tried again. */
  is_retry?: boolean;
}

export interface Failure extends ErrorReport {
  exit_code: number;
}

export interface Answer<Result = object> {
  result: Result;
  exit_code: number;
  view: View;
}

/** A message from the caller to the host. */
export type CallerMessage = { request: Request } | { stop: Failure };

/** A message from the host. An empty one is a heartbeat. */
export interface Frame {
  missing?: true;
  hello?: Hello;
  progress?: string;
  notice?: string;
  show?: View;
  output?: { stream: "stdout" | "stderr"; base64: string };
  answer?: Answer;
  failure?: Failure;
}

/** What to do on the host with the caller's own streams: run a command's words, or attach to a tmux target. */
export interface Handover {
  words?: readonly string[];
  focus?: string;
  cwd: string | null;
}

export function frameLine(frame: Frame): string {
  return `${MARK}${JSON.stringify(frame)}\n`;
}

/** A line's frame, and any text before it. */
export function readFrame(line: string): { text: string; frame?: Frame } {
  const at = line.indexOf(`${MARK}{`);
  if (at < 0) return { text: `${line}\n` };
  try {
    return { text: line.slice(0, at), frame: JSON.parse(line.slice(at + MARK.length)) };
  } catch {
    return { text: `${line}\n` };
  }
}

/** Whole lines only: one that a lost connection has cut short is never given. */
export async function* linesOf(stream: ReadableStream<Uint8Array>): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let held = "";
  for await (const bytes of stream) {
    const [first = "", ...others] = decoder.decode(bytes, { stream: true }).split("\n");
    const lines = [held + first, ...others];
    held = lines.pop() ?? "";
    if (held.length > LONGEST_LINE) throw new RangeError("A message between hosts is longer than 64 MB");
    yield* lines;
  }
}
