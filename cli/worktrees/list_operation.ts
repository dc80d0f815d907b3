import * as z from "zod/mini";
import { TONES } from "../board/states.ts";
import { defineOperation, toggle } from "../platform/operation.ts";
import { basename } from "../platform/paths.ts";
import { presentPulls, refreshPullsSoon } from "../platform/pull_records.ts";
import { ageOf } from "../platform/time.ts";
import { isListed, listAgents } from "../terminal/registry/agents.ts";
import { type AgentWithTask, describeWithTasks } from "../terminal/registry/describe.ts";
import { badgeOf } from "../terminal/status/statuses.ts";
import { mergedAmong } from "./merged.ts";

const NO_AGENTS = [
  "No agent is running. Start one with: agentgrid new -a claude",
  "A dispatch removes each agent whose work has merged. For its tasks: agentgrid task list",
];

export default defineOperation({
  effect: "read",
  details: "A finished agent is listed until `rm` or `gc` removes it, or a dispatch has merged its work.",
  input: z.object({ live: toggle("Leave out finished agents") }),

  async run(context, { live }): Promise<{ agents: (AgentWithTask & { merged: boolean })[] }> {
    refreshPullsSoon(context);
    const entries = (await listAgents(context)).filter((entry) => isListed(entry) && (!live || entry.endedAt === null));
    const merged = await mergedAmong(context, entries.flatMap(({ worktree }) => worktree ?? []));
    return {
      agents: describeWithTasks(context, entries).map((agent, at) => ({
        ...agent,
        merged: merged.has(entries[at]?.worktree?.id ?? ""),
      })),
    };
  },
  present: ({ agents }) =>
    agents.length === 0 ? NO_AGENTS : [{
      columns: ["Id", "Label", "Agent", "Status", "Task", "Work", "Ended", "Repository", "Worktree"],
      rows: agents.map(({ id, label, agent, status, asleep, ended_at, repository, worktree, merged, task }) => [
        id,
        label,
        agent,
        badgeOf({ status, asleep }),
        task ? { text: `${task.id} ${task.state}`, tone: TONES[task.state] } : "",
        { text: merged ? "merged" : "", tone: "good" },
        ended_at ? `${ageOf(ended_at)} ago` : "",
        basename(repository ?? ""),
        worktree ?? "",
      ]),
    }, ...presentPulls(agents.map(({ label, pull_request }) => ({ name: label, pull: pull_request })))],
});
