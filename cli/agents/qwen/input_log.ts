// A `/clear` or `/resume` changes no title, so nothing of ours may have seen it. Its files show one afterwards.
import { modifiedAt, namesIn, readText, statOf } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Place } from "../probe.ts";
import { projectFolder, projectsFolder } from "./home.ts";

/** Each process has one such file, named after the conversation that it is in. It stays when the process ends. */
const OPEN = ".runtime.json";

interface Input {
  sessionId?: string;
  message?: string;
  timestamp?: string;
}

function lastInputIn(place: Place, conversation: string, since: number): Input | undefined {
  const logs = `${projectsFolder(place)}/../tmp`;
  return namesIn(logs).map((name) => `${logs}/${name}/logs.json`).filter((path) => modifiedAt(path) >= since)
    .flatMap((path) => parseObject<{ list: Input[] }>(`{"list":${readText(path)}}`)?.list ?? [])
    .findLast(({ sessionId, timestamp = "" }) => sessionId === conversation && Date.parse(timestamp) >= since);
}

export function leftFor(place: Place, conversation: string, since: number): { picked: string[]; isCleared: boolean } {
  const chats = `${projectFolder(place)}/chats`;
  const input = statOf(`${chats}/${conversation}${OPEN}`) ? undefined : lastInputIn(place, conversation, since);
  const { message = "", timestamp = "" } = input ?? {};
  const opened = /^\/(resume|branch)\b/.test(message) ? namesIn(chats).filter((name) => name.endsWith(OPEN)) : [];
  return {
    picked: opened.filter((name) => modifiedAt(`${chats}/${name}`) >= Date.parse(timestamp))
      .map((name) => name.slice(0, -OPEN.length)),
    isCleared: /^\/(clear|new|reset)\b/.test(message),
  };
}
