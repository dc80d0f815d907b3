// A whole conversation, for people and for programs.
import type { HistoryEvent } from "../agents/history.ts";
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { conversationsInTurn } from "../sessions/conversations.ts";
import type { Selection } from "../terminal/panes/targets.ts";
import { currentProgramOf, isKnownAgent } from "../terminal/panes/records.ts";
import { type AgentInfo, listAgents } from "../terminal/registry/agents.ts";
import type { FoundConversation } from "./lookup.ts";
import { isCleared, type Reading, sinceLastClear, staysIn } from "./story.ts";
import { selectAgentOrConversation } from "./targets.ts";

export type Format = "text" | "markdown" | "json";

export interface Entry {
  /** Which vendor's agent it was. That changes at a handoff. */
  agent: string;
  conversation: string;
  type: HistoryEvent["type"];
  /** For a prompt and for what the agent says. */
  text?: string;
  /** For a tool call and its result, which share an id. */
  id?: string;
  name?: string;
  input?: unknown;
  output?: string;
  is_error?: boolean;
}

function fieldsOf({ line: _line, ...event }: HistoryEvent): Omit<Entry, "agent" | "conversation"> {
  return event.type === "tool_result"
    ? { type: event.type, id: event.id, output: event.output, is_error: event.isError }
    : event;
}

export async function readConversation(context: Context, selection: Selection): Promise<Entry[]> {
  return await conversationOf(context, await selectAgentOrConversation(context, await listAgents(context), selection));
}

/** An agent's conversation goes back through handoffs, and as far as the last `/clear`. */
export async function conversationOf(
  context: Context,
  found: AgentInfo | FoundConversation,
  reading?: Reading,
): Promise<Entry[]> {
  const isAgent = "record" in found;
  const all = await staysIn(isAgent ? conversationsInTurn(context, found) : [found], reading);
  const isNew = isAgent && await isCleared(context, found);
  const stays = isNew ? [] : sinceLastClear(all);
  if (stays.length > 0) {
    return stays.flatMap(({ adapter: agent, id: conversation, events }) =>
      events.map((event) => ({ agent, conversation, ...fieldsOf(event) }))
    );
  }
  const name = isAgent ? found.label : `The conversation ${found.id}`;
  const hint = "Leave out --conversation to read its screen.";
  if (!isAgent || !isNew && all.length > 0 && savedPaneOf(context, found.record, name).has_messages) {
    throw refusal("no_transcript", `${name} has no transcript any more`, hint);
  }
  throw isKnownAgent(found.record) && !found.record.program.traits.declared
    ? refusal("no_conversation", `${name} has had no conversation yet`, hint)
    : refusal("no_transcript", `${name} runs ${currentProgramOf(found.record).name}, which keeps no transcript`, hint);
}

function indented(text: string): string {
  return text.trimEnd().replace(/^(?=.)/gm, "  ");
}

/** The fence is longer than any in the text, so the text cannot end it. */
function fenced(text: string, language = ""): string {
  const fence = "`".repeat(text.matchAll(/`+/g).reduce((longest, [run]) => Math.max(longest, run.length + 1), 3));
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function blockOf({ type, agent, text = "", name, input, output = "", is_error }: Entry, isMarkdown: boolean): string {
  const title = {
    prompt: "User",
    text: agent,
    tool_call: `${agent} calls ${name}`,
    tool_result: is_error ? "Error" : "Result",
  }[type];
  const body = type === "tool_result"
    ? output
    : type !== "tool_call"
    ? text
    : typeof input === "string"
    ? input
    : JSON.stringify(input ?? {}, null, 2);
  if (!isMarkdown) return `${title}:\n${indented(body)}`;
  if (type === "prompt" || type === "text") return `## ${title}\n\n${body.trimEnd()}`;
  return `**${title}**\n\n${fenced(body, type === "tool_call" && typeof input !== "string" ? "json" : "")}`;
}

export function formatConversation(entries: readonly Entry[], format: Format): string {
  if (format === "json") return JSON.stringify(entries, null, 2);
  return withoutEscapes(entries.map((entry) => blockOf(entry, format === "markdown")).join("\n\n"));
}
