import { namesIn, statOf } from "../../platform/files.ts";
import { causeOfStatus } from "../faults.ts";
import type { Place } from "../probe.ts";
import { readTranscript, textOf, type Turn, type TurnEvent } from "../turns.ts";
import { projectFolder, projectsFolder } from "./home.ts";

export interface Part {
  text?: string;
  thought?: boolean;
  functionCall?: { id?: string; name?: string; args?: unknown };
  functionResponse?: { id?: string; response?: { output?: unknown; error?: unknown } };
}

/** What it notes of each call of a model, those of sub-agents included. */
export interface CallNote {
  "event.name"?: string;
  prompt_id?: string;
  subagent_name?: string;
  status_code?: number;
  error_message?: string;
  error_type?: string;
  model?: string;
  input_token_count?: number;
  cached_content_token_count?: number;
  output_token_count?: number;
  total_token_count?: number;
}

export interface Entry {
  type?: string;
  subtype?: string;
  timestamp?: string;
  cwd?: string;
  forkedFrom?: unknown;
  message?: { parts?: Part[] };
  usageMetadata?: unknown;
  toolCallResult?: { status?: string };
  systemPayload?: { displayText?: string; uiEvent?: CallNote };
}

/** A conversation's own turns are numbered after this. Those of its sub-agents have a name there. */
const OWN_TURN = /^[\w-]+#{8}\d+$/;

export function chatOf(place: Place, conversation: string): string | undefined {
  const usual = `${projectFolder(place)}/chats/${conversation}.jsonl`;
  if (statOf(usual)) return usual;
  const projects = projectsFolder(place);
  return namesIn(projects).map((name) => `${projects}/${name}/chats/${conversation}.jsonl`).find(statOf);
}

export function noteOf(entry: Entry | undefined, name: "api_response" | "api_error"): CallNote | undefined {
  const note = entry?.systemPayload?.uiEvent;
  return note?.["event.name"] === `qwen-code.${name}` ? note : undefined;
}

/** What a person typed, without the files and the context that it adds. */
export function typedIn({ systemPayload, message }: Entry): string {
  return systemPayload?.displayText ?? textOf(message?.parts);
}

function failureOf({ error_message: error = "the turn failed", status_code: status }: CallNote): Partial<Turn> {
  const isLogin = /API_KEY_INVALID|API key not valid/.test(error);
  const isLimit = /\bArrearage\b|credit balance is too low/.test(error);
  return { outcome: "failed", error, cause: isLogin ? "login" : isLimit ? "limit" : causeOfStatus(status) };
}

export function eventOf(entry: Entry, before?: Entry): TurnEvent | undefined {
  const at = Date.parse(entry.timestamp ?? "");
  switch (entry.type) {
    case "user":
      // A message in mid-turn, or news from a sub-agent, carries the turn on.
      return entry.subtype ? { at, outcome: "open" } : { at, prompt: typedIn(entry) };
    case "tool_result":
      return { at, outcome: entry.toolCallResult?.status === "cancelled" ? "interrupted" : "open" };
    case "assistant": {
      const { parts = [] } = entry.message ?? {};
      const reply = textOf(parts);
      // It records what it has of a reply that is cut off, but no end of the call.
      const isWhole = entry.usageMetadata !== undefined || noteOf(before, "api_response") !== undefined;
      const outcome = parts.some((part) => part.functionCall) ? "open" : isWhole ? "completed" : "interrupted";
      return { at, outcome, ...(reply && { reply }) };
    }
    case "system": {
      const failure = noteOf(entry, "api_error");
      if (!failure || failure.subagent_name || !OWN_TURN.test(failure.prompt_id ?? "")) return undefined;
      return /Abort/.test(failure.error_type ?? "") ? { at, outcome: "interrupted" } : { at, ...failureOf(failure) };
    }
  }
}

/** What is recorded of a reply that an error has cut off comes after the error. */
function turnEventOf(entry: Entry, before: Entry | undefined): TurnEvent | undefined {
  const event = eventOf(entry, before);
  return entry.type === "assistant" && event?.outcome === "interrupted" && noteOf(before, "api_error")
    ? undefined
    : event;
}

export function readTurns(place: Place, conversation: string, since: number): Turn[] {
  return readTranscript(chatOf(place, conversation), since, turnEventOf);
}
