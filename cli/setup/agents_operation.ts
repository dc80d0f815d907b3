import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";
import { versionsOf } from "./agent_versions.ts";
import { type KnownAgent, knownAgents } from "./known_agents.ts";

const STATUS_SOURCES = { signals: "its own reports", screen: "its screen", process: "its process" } as const;

/** Most people have few of our entries for ACP, so those that are missing share a line. */
function isFolded({ acp, installed, custom }: KnownAgent): boolean {
  return acp && !installed && !custom;
}

export default defineOperation({
  effect: "read",
  input: z.object({}),

  async run(context): Promise<{ agents: (KnownAgent & { version: string | null })[] }> {
    const agents = await knownAgents(context);
    context.progress("Asking for versions");
    const versions = await versionsOf(context, agents);
    return { agents: agents.map((agent, at) => ({ ...agent, version: versions[at] ?? null })) };
  },
  present: ({ agents }) => [
    {
      columns: ["Agent", "Installed", "Status from", "Prompt delivery", "Resumes", "Tested by us"],
      rows: agents.filter((agent) => !isFolded(agent)).map((
        { name, installed, version, status, delivery, resumes, tested, acp },
      ) => [
        name,
        installed ? { text: version ?? "yes", tone: "good" } : { text: "no", tone: "quiet" },
        acp ? "ACP" : STATUS_SOURCES[status],
        delivery === "confirmed" ? "confirmed" : "not confirmed",
        acp && !tested ? "if offered" : resumes ? "yes" : "no",
        tested ? "yes" : "no",
      ]),
    },
    "",
    ...agents.some(isFolded)
      ? [
        `Over the Agent Client Protocol (ACP), and not installed: ${
          agents.filter(isFolded).map(({ name }) => name).join(", ")
        }`,
      ]
      : [],
    "Install one with: agentgrid install AGENT",
    "See whether one is logged in, and what works with it: agentgrid agents check AGENT",
  ],
});
