// What an agent has done so far, for another that takes over its folder.
import type { HistoryEvent } from "../agents/history.ts";
import { adapterNamed } from "../agents/registry.ts";
import { maskCredentials } from "../platform/credentials.ts";
import type { ConversationRef } from "./history_reader.ts";

const SUMMARY_LENGTH = 8000;
const LENGTHS = { prompt: 600, text: 1200, tool_call: 300, tool_result: 200 };

function lineFor(event: HistoryEvent): string {
  const text = event.type === "tool_call"
    ? `It called ${event.name}: ${JSON.stringify(event.input)}`
    : event.type === "tool_result"
    ? `The result: ${event.output}`
    : `${event.type === "prompt" ? "It was told" : "It said"}: ${event.text}`;
  const line = text.replace(/\s+/g, " ").trim();
  return `- ${line.length > LENGTHS[event.type] ? `${line.slice(0, LENGTHS[event.type]).toWellFormed()}…` : line}`;
}

/** Its latest messages and tool calls. It goes to another vendor, so credentials are masked. Empty if it did nothing. */
export async function summaryOf(conversations: readonly ConversationRef[]): Promise<string> {
  const lines: string[] = [];
  for (const { id, adapter, place } of conversations) {
    const history = await adapterNamed(adapter)?.history?.();
    if (!history?.find(place, id)) continue;
    // Our own prompts are given to the next agent anyway.
    const events = history.events(place, id, { withTools: true })
      .filter((event) => event.type !== "prompt" || !event.text.includes("[agentgrid] "));
    lines.push(...events.slice(-200).map(lineFor));
  }
  let length = 0;
  const cut = lines.findLastIndex((line) => (length += line.length + 1) > SUMMARY_LENGTH);
  return await maskCredentials(
    [...(cut >= 0 ? ["- (Earlier steps are left out.)"] : []), ...lines.slice(cut + 1)].join("\n"),
  );
}
