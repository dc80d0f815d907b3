// Its sub-agents run in the background by default, and its title says that it is at rest while they do.
import { modifiedAt, namesIn, readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Place, Probe } from "../probe.ts";
import { projectFolder } from "./home.ts";

/** The news of a sub-agent's end takes a moment to start the turn that follows. */
const NEWS_MS = 1500;

export function subAgentsFolder(place: Place, conversation: string): string {
  return `${projectFolder(place)}/subagents/${conversation}`;
}

function changedSince(place: Place, conversation: string, since: number): { status: string; at: number }[] {
  const folder = subAgentsFolder(place, conversation);
  return namesIn(folder).filter((name) => name.endsWith(".meta.json")).flatMap((name) => {
    const at = modifiedAt(`${folder}/${name}`);
    const meta = at > since &&
      parseObject<{ status?: string; isBackgrounded?: boolean }>(readText(`${folder}/${name}`));
    return meta && meta.isBackgrounded ? { status: meta.status ?? "", at } : [];
  });
}

export function countWorkingSubAgents(probe: Probe, conversation: string): number {
  return changedSince(probe, conversation, probe.startedAt)
    .filter(({ status, at }) => status === "running" || (status === "completed" && probe.now - at < NEWS_MS)).length;
}

export function subAgentEndedAt(place: Place, conversation: string, since: number): number | undefined {
  return changedSince(place, conversation, since).filter(({ status }) => status === "completed").map(({ at }) => at)
    .sort().at(-1);
}
