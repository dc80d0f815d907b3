import { namesIn, statOf } from "../../platform/files.ts";
import { entriesOf, type History, messageIn, sumTokens, type Tokens, transcriptAt } from "../history.ts";
import { type Entry, eventOf, transcriptOf } from "./transcript.ts";

type FullEntry = Entry & {
  sessionId?: string;
  forkedFrom?: object;
  totalCostUSD?: number;
  hasUnknownModelCost?: boolean;
  message?: {
    id?: string;
    usage?: {
      input_tokens?: number;
      cache_read_input_tokens?: number;
      cache_creation_input_tokens?: number;
      output_tokens?: number;
    };
  };
};

/** A fork starts with a copy of its parent's transcript, and of its sub-agents' too. */
function ownEntries(path: string | undefined, conversation: string): IteratorObject<[FullEntry, number]> {
  return entriesOf<FullEntry>(path)
    .filter(([{ forkedFrom, sessionId = conversation }]) => !forkedFrom && sessionId === conversation);
}

function transcriptsUnder(folder: string): string[] {
  return namesIn(folder).map((name) => `${folder}/${name}`).flatMap((path) => {
    if (statOf(path)?.isDirectory) return transcriptsUnder(path);
    return path.endsWith(".jsonl") ? path : [];
  });
}

export const history: History = {
  find: (place, conversation) => transcriptAt(transcriptOf(place, conversation)),

  messages(place, conversation) {
    return ownEntries(transcriptOf(place, conversation), conversation)
      .map(([entry, line]) => messageIn(eventOf(entry), line)).filter((message) => message !== undefined).toArray();
  },

  usage(place, conversation) {
    const main = transcriptOf(place, conversation);
    const subAgents = main ? transcriptsUnder(main.replace(/\.jsonl$/, "/subagents")) : [];
    // A reply has a line for each of its blocks, and the last has the final counts.
    const replies = new Map<unknown, Partial<Tokens>>();
    let cost: number | undefined;
    let isCostPartial = false;
    for (const path of [...subAgents, main]) {
      for (const [entry] of ownEntries(path, conversation)) {
        const usage = entry.type === "assistant" && !entry.isApiErrorMessage && entry.message?.usage;
        if (usage) {
          replies.set(entry.message?.id ?? replies.size, {
            input: usage.input_tokens,
            cacheRead: usage.cache_read_input_tokens,
            cacheWrite: usage.cache_creation_input_tokens,
            output: usage.output_tokens,
          });
          isCostPartial = true;
        } else if (entry.type === "cost-state") {
          // The running total, written only as Claude Code leaves the conversation.
          cost = entry.totalCostUSD;
          isCostPartial = entry.hasUnknownModelCost ?? false;
        }
      }
    }
    return { ...sumTokens(replies.values()), cost, isCostPartial };
  },
};
