import { namesIn } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import { entriesOf, type History, type Message, messageIn, sumTokens, type Tokens, transcriptAt } from "../history.ts";
import { chatOf, type Entry, eventOf, SUMMARY_RECEIPT } from "./chats.ts";

interface FullEntry extends Entry {
  /** `input` includes `cached`. `output` leaves out `thoughts`, and `tool` is further input. */
  tokens?: { input?: number; cached?: number; tool?: number; output?: number; thoughts?: number } | null;
}

function tokensIn(path: string): Tokens {
  const replies = new Map<unknown, Partial<Tokens>>();
  for (const [{ id, tokens }, line] of entriesOf<FullEntry>(path)) {
    if (!tokens) continue;
    const { input = 0, cached = 0, tool = 0, output = 0, thoughts = 0 } = tokens;
    replies.set(id ?? line, { input: input - cached + tool, cacheRead: cached, output: output + thoughts });
  }
  return sumTokens(replies.values());
}

export const history: History = {
  find: (place, conversation) => transcriptAt(chatOf(place, conversation)),

  messages(place, conversation) {
    const byId = new Map<unknown, Message>();
    for (const [entry, line] of entriesOf<FullEntry>(chatOf(place, conversation))) {
      const message = messageIn(eventOf(entry), line);
      if (message) byId.set(entry.id ?? line, message);
    }
    return [...byId.values()].filter((message, index, all) =>
      message.text !== SUMMARY_RECEIPT && all[index + 1]?.text !== SUMMARY_RECEIPT
    );
  },

  usage(place, conversation) {
    const chat = chatOf(place, conversation);
    if (!chat) return sumTokens([]);
    const folder = `${dirname(chat)}/${conversation}`;
    const subAgents = namesIn(folder).filter((name) => name.endsWith(".jsonl")).map((name) => `${folder}/${name}`);
    return sumTokens([chat, ...subAgents].map(tokensIn));
  },
};
