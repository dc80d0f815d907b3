import { modifiedAt, namesIn } from "../../platform/files.ts";
import { readLastLines } from "../../platform/json_lines.ts";
import type { Place } from "../probe.ts";
import { transcriptFolder } from "./transcript.ts";

interface Entry {
  timestamp?: string;
  message?: { stop_reason?: string | null };
}

export function subAgentEndedAt(place: Place, conversation: string, since: number): number | undefined {
  const folder = `${transcriptFolder(place)}/${conversation}/subagents`;
  const paths = namesIn(folder).filter((name) => name.endsWith(".jsonl")).map((name) => `${folder}/${name}`);
  const endings = paths.filter((path) => modifiedAt(path) > since).flatMap((path) => {
    const last = readLastLines<Entry>(path, (entries) => entries.length > 0).findLast(({ message }) => message);
    return last?.message?.stop_reason === "end_turn" ? Date.parse(last.timestamp ?? "") : [];
  });
  return endings.filter((at) => at > since).sort().at(-1);
}
