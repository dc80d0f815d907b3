// Our own record of a conversation, in JSON Lines. The protocol has no way to read one without starting the agent.
import { readRange, statOf } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { StateFolder } from "../../platform/state_folder.ts";
import { isConversationId } from "../arguments.ts";
import type { ToolEvent } from "../events.ts";
import type { ModelCall } from "../history.ts";
import type { RequestOption } from "../input_request.ts";
import type { Place } from "../probe.ts";
import { readTranscript, type Turn, type TurnEvent } from "../turns.ts";

const HEADER_BYTES = 16_384;

/** The first line. A conversation's id is ours, since an agent's own may be neither unique nor fit for a file name. */
export interface Header {
  type: "session";
  session: string;
  cwd: string;
  canResume: boolean;
  canFork: boolean;
}

/** What a person is asked. */
export interface Question {
  type: "question";
  id: string;
  kind: "permission" | "other";
  question: string;
  tool: string | null;
  detail: string;
  options: Pick<RequestOption, "label" | "effect">[];
}

export type Ending =
  & { type: "end"; outcome: Exclude<Turn["outcome"], "open"> }
  & Pick<Turn, "reply" | "error" | "cause" | "retryAt">;

export type Entry =
  | Header
  | { type: "prompt"; text: string }
  /** A piece of a message. With `joins`, it continues the piece before it. */
  | { type: "text"; text: string; joins: boolean }
  /** A call is written again if its input has changed. */
  | (ToolEvent & { title?: string })
  | Question
  | { type: "notice"; text: string }
  | { type: "usage"; call: ModelCall }
  /** The agent's own total so far, in US dollars. */
  | { type: "cost"; usd: number }
  | Ending;

export type StoredEntry = Entry & { at: number; isCopied?: boolean };

export function transcriptFolder(agent: string, { settings }: Pick<Place, "settings">): string {
  return new StateFolder(settings, Deno.cwd()).keptFolder(agent);
}

export function transcriptPath(folder: string, conversation: string): string {
  return `${folder}/${isConversationId(conversation) ? conversation : "invalid"}.jsonl`;
}

export function readHeader(path: string): Header | undefined {
  const size = Math.min(statOf(path)?.size ?? 0, HEADER_BYTES);
  const header = size > 0 && parseObject<Entry>(new TextDecoder().decode(readRange(path, 0, size)).split("\n", 1)[0]);
  return header && header.type === "session" ? header : undefined;
}

function turnEventOf(entry: StoredEntry): TurnEvent | undefined {
  const { at } = entry;
  if (entry.type === "prompt") return { at, prompt: entry.text };
  if (entry.type === "text" || entry.type === "tool_call" || entry.type === "tool_result") return { at };
  if (entry.type !== "end") return undefined;
  const { outcome, reply, error, cause, retryAt } = entry;
  return { at, outcome, reply, error, cause, retryAt };
}

export function readTurns(path: string, since: number): Turn[] {
  return readTranscript(path, since, turnEventOf);
}

/** Where our client keeps a question that comes before there is a conversation. */
export function questionPath(folder: string, conversation: string): string {
  return `${folder}/${conversation}.question`;
}
