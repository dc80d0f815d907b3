import * as z from "zod/mini";
import { defineOperation, toggle } from "../platform/operation.ts";
import { basename } from "../platform/paths.ts";
import { ageOf } from "../platform/time.ts";
import { isListed, listAgents } from "../terminal/registry/agents.ts";
import { describeAgentInfo, type ListedAgent } from "../terminal/registry/describe.ts";
import { BADGES } from "../terminal/status/statuses.ts";
import { mergedAmong } from "./merged.ts";

export default defineOperation({
  effect: "read",
  details: "A finished agent is listed until `rm` or `gc` removes it.",
  input: z.object({ live: toggle("Leave out finished agents") }),

  async run(context, { live }): Promise<{ agents: (ListedAgent & { merged: boolean })[] }> {
    const entries = (await listAgents(context)).filter((entry) => isListed(entry) && (!live || entry.endedAt === null));
    const merged = await mergedAmong(context, entries.flatMap(({ worktree }) => worktree ?? []));
    return {
      agents: entries.map((entry) => ({ ...describeAgentInfo(entry), merged: merged.has(entry.worktree?.id ?? "") })),
    };
  },
  present: ({ agents }) =>
    agents.length === 0 ? ["No agent has been started. Try: agentgrid new -a claude"] : [{
      columns: ["Id", "Label", "Agent", "Status", "Work", "Ended", "Repository", "Worktree"],
      rows: agents.map(({ id, label, agent, status, ended_at, repository, worktree, merged }) => [
        id,
        label,
        agent,
        BADGES[status],
        { text: merged ? "merged" : "", tone: "good" },
        ended_at ? `${ageOf(ended_at)} ago` : "",
        basename(repository ?? ""),
        worktree ?? "",
      ]),
    }],
});
