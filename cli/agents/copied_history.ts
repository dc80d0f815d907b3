// A conversation that was held on another machine. Its copy is in our own form, whatever the agent.
import { readText, replaceFile } from "../platform/files.ts";
import { type History, type HistoryEvent, transcriptAt, type Usage } from "./history.ts";
import type { Place } from "./probe.ts";
import { adapterNamed } from "./registry.ts";

export const COPIED = "remote-";

/** It is stored as JSON, so its keys must not change. */
interface Copy {
  events: HistoryEvent[];
  usage: Usage;
}

function pathOf({ headlessFolder }: Place, conversation: string): string {
  return `${headlessFolder}/${conversation}.json`;
}

export function writeCopy(place: Place, conversation: string, copy: Copy): void {
  replaceFile(pathOf(place, conversation), JSON.stringify(copy));
}

function read(place: Place, conversation: string): Copy {
  return JSON.parse(readText(pathOf(place, conversation)) ?? '{"events":[],"usage":{"calls":[]}}');
}

const COPIES: History = {
  find: (place, conversation) => transcriptAt(pathOf(place, conversation)),
  list: () => [],
  folderOf: ({ cwd }) => cwd,
  events: (place, conversation) => read(place, conversation).events,
  usage: (place, conversation) => read(place, conversation).usage,
};

/** What reads a conversation. Undefined if its agent keeps none that can be read. */
export async function historyFor({ id, adapter }: { id: string; adapter: string }): Promise<History | undefined> {
  return id.startsWith(COPIED) ? COPIES : await adapterNamed(adapter)?.history?.();
}
