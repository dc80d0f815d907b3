import { modifiedAt, namesIn, unlessUnreadable } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import type { ToolEvent } from "../events.ts";
import { entriesOf, type History, type HistoryEvent, messageIn, type ModelCall, transcriptAt } from "../history.ts";
import { entriesFrom, TranscriptFold } from "../transcript_fold.ts";
import { chatOf, type Entry, eventOf, noteOf, typedIn } from "./chats.ts";
import { projectFolder, projectsFolder } from "./home.ts";

export function toolEventsOf({ message }: Entry): ToolEvent[] {
  return (message?.parts ?? []).flatMap(({ functionCall: call, functionResponse: result }): ToolEvent[] => {
    if (call) return [{ type: "tool_call", id: call.id ?? "", name: call.name ?? "", input: call.args }];
    if (!result) return [];
    const { error, output = "" } = result.response ?? {};
    const given = error ?? output;
    const text = typeof given === "string" ? given : JSON.stringify(given);
    return [{ type: "tool_result", id: result.id ?? "", output: text, isError: error !== undefined }];
  });
}

const CALLS = new TranscriptFold<ModelCall[], Entry>();

function callsIn(path: string): ModelCall[] {
  return CALLS.read(path, [], (calls, entry) => {
    const note = entry.forkedFrom ? undefined : noteOf(entry, "api_response");
    if (!note) return;
    const { input_token_count: input = 0, cached_content_token_count: cacheRead = 0, model } = note;
    // Providers differ on whether the count of output holds the thoughts. The total always does.
    const output = Math.max(note.output_token_count ?? 0, (note.total_token_count ?? 0) - input);
    calls.push({
      input: input - cacheRead,
      cacheRead,
      cacheWrite: 0,
      output,
      model,
      at: Date.parse(entry.timestamp ?? ""),
    });
  });
}

function firstEntryOf(path: string | undefined): Entry | undefined {
  return unlessUnreadable(() => entriesOf<Entry>(path).find(() => true)?.[0]);
}

export const history: History = {
  find: (place, conversation) => transcriptAt(chatOf(place, conversation)),

  list(place) {
    const projects = projectsFolder(place);
    const folders = namesIn(projects).map((name) => `${projects}/${name}`)
      .filter((folder) => folder.startsWith(projectFolder(place)));
    return folders.flatMap((folder) =>
      namesIn(`${folder}/chats`).flatMap((name) => {
        const [id, path] = [/^([\w-]+)\.jsonl$/.exec(name)?.[1], `${folder}/chats/${name}`];
        const { cwd, subtype } = id && firstEntryOf(path) || {};
        const isOwn = id && cwd && isWithin(cwd, place.cwd) && subtype !== "parent_session";
        return isOwn ? { id, cwd, updatedAt: modifiedAt(path) } : [];
      })
    );
  },

  folderOf: (place, conversation) => firstEntryOf(chatOf(place, conversation))?.cwd,

  events: (place, conversation, { withTools, withCopied, isFollowed }) =>
    entriesFrom<Entry>(chatOf(place, conversation), isFollowed).filter(([{ forkedFrom }]) => withCopied || !forkedFrom)
      .flatMap(([entry, line]): HistoryEvent[] => {
        const said = entry.subtype === "mid_turn_user_message" ? { prompt: typedIn(entry) } : eventOf(entry);
        const tools = withTools ? toolEventsOf(entry).map((event) => ({ ...event, line })) : [];
        return [messageIn(said, line) ?? [], tools].flat();
      }).toArray(),

  usage(place, conversation) {
    const chat = chatOf(place, conversation);
    return { calls: chat ? [...callsIn(chat)] : [], isMetered: false };
  },
};
