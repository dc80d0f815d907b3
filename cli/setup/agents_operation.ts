import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";
import { versionsOf } from "./agent_versions.ts";
import { type KnownAgent, knownAgents } from "./known_agents.ts";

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
      columns: ["Agent", "Installed", "Status from", "Prompts", "Resumes", "Tested"],
      rows: agents.filter((agent) => !isFolded(agent)).map((
        { name, installed, version, status, delivery, resumes, tested, acp },
      ) => [
        name,
        installed ? { text: version ?? "yes", tone: "good" } : { text: "no", tone: "quiet" },
        acp ? "ACP" : status,
        delivery,
        acp && !tested ? "if offered" : resumes ? "yes" : "no",
        tested ? "for real" : "no",
      ]),
    },
    "",
    ...agents.some(isFolded)
      ? [`Over ACP, and not installed: ${agents.filter(isFolded).map(({ name }) => name).join(", ")}`]
      : [],
    "Install one with: agentgrid install AGENT",
    "See what works with one: agentgrid agents check AGENT",
  ],
});
