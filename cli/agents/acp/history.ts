import { modifiedAt, namesIn, unlessUnreadable } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import { type History, type HistoryEvent, transcriptAt, type Usage } from "../history.ts";
import type { Place } from "../probe.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { readHeader, type StoredEntry, transcriptFolder, transcriptPath } from "./transcript.ts";

type Totals = Usage & { lastCost?: number };

const totals = new TranscriptFold<Totals, StoredEntry>();

function addUsage(usage: Totals, entry: StoredEntry): void {
  if (entry.type === "usage") usage.calls.push({ ...entry.call, at: entry.at });
  if (entry.type !== "cost") return;
  // A total that falls was counted anew, by a later process.
  const { lastCost = 0, recorded } = usage;
  const earlier = (recorded?.cost ?? 0) - (entry.usd < lastCost ? 0 : lastCost);
  usage.recorded = { cost: earlier + entry.usd, isBehind: false };
  usage.lastCost = entry.usd;
}

/** `vendors` reads the agent's own files, where that agent also has an adapter of its own. */
export function historyOf(agent: string, vendors: History | undefined): History {
  const pathOf = (place: Place, id: string): string => transcriptPath(transcriptFolder(agent, place), id);
  return {
    find: (place, id) => transcriptAt(pathOf(place, id)),
    folderOf: (place, id) => readHeader(pathOf(place, id))?.cwd,

    list(place) {
      const names = namesIn(transcriptFolder(agent, place)).filter((name) => name.endsWith(".jsonl"));
      return names.map((name) => name.slice(0, -".jsonl".length)).flatMap((id) => {
        const { cwd, session: alias } = readHeader(pathOf(place, id)) ?? {};
        return cwd && isWithin(cwd, place.cwd) ? { id, alias, cwd, updatedAt: modifiedAt(pathOf(place, id)) } : [];
      });
    },

    events(place, id, { withTools, withCopied, isFollowed }) {
      const events: HistoryEvent[] = [];
      const calls = new Map<string, { input: unknown }>();
      let message: { text: string } | undefined;
      for (const [entry, line] of entriesFrom<StoredEntry>(transcriptAt(pathOf(place, id))?.path, isFollowed)) {
        if (entry.isCopied && !withCopied) continue;
        if (entry.type === "text" && entry.joins && message) message.text += entry.text;
        else if (entry.type === "text" || entry.type === "prompt") {
          const event = { type: entry.type, text: entry.text, line };
          events.push(event);
          message = event;
        } else if (withTools && entry.type === "tool_result") {
          events.push({ type: entry.type, id: entry.id, output: entry.output, isError: entry.isError, line });
        } else if (withTools && entry.type === "tool_call") {
          const call = { type: entry.type, id: entry.id, name: entry.name, input: entry.input, line };
          if (!calls.has(call.id)) events.push(call);
          calls.getOrInsert(call.id, call).input = call.input;
        }
      }
      return events;
    },

    usage(place, id) {
      const path = pathOf(place, id);
      const session = readHeader(path)?.session;
      // The protocol's figures name no model, and some agents give only those of a turn's last call.
      const exact = session && unlessUnreadable(() => vendors?.find(place, session) && vendors.usage(place, session));
      return exact && exact.calls.length > 0 ? exact : totals.read(path, { calls: [], isMetered: false }, addUsage);
    },
  };
}
