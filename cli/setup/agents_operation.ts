import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { defineOperation } from "../platform/operation.ts";
import { outputOf } from "../platform/programs.ts";
import { type KnownAgent, knownAgents } from "./known_agents.ts";

const VERSION_MS = 15_000;

/** Only known agents are asked, since a user's own program might take `--version` for a task. */
async function versionOf({ env }: Context, { path, custom, tested }: KnownAgent): Promise<string | null> {
  if (!path || (custom && !tested)) return null;
  return /\d+(\.\d+)+[\w.+-]*(?<!\.)/.exec(await outputOf([path, "--version"], { env, limitMs: VERSION_MS }) ?? "")
    ?.[0] ?? null;
}

export default defineOperation({
  effect: "read",
  input: z.object({}),

  async run(context): Promise<{ agents: (KnownAgent & { version: string | null })[] }> {
    const agents = await knownAgents(context);
    context.progress("Asking for versions");
    return {
      agents: await Promise.all(agents.map(async (agent) => ({ ...agent, version: await versionOf(context, agent) }))),
    };
  },
  present: ({ agents }) => [
    {
      columns: ["Agent", "Installed", "Status from", "Prompts", "Resumes", "Tested"],
      rows: agents.map(({ name, installed, version, status, delivery, resumes, tested }) => [
        name,
        installed ? { text: version ?? "yes", tone: "good" } : { text: "no", tone: "quiet" },
        status,
        delivery,
        resumes ? "yes" : "no",
        tested ? "for real" : "no",
      ]),
    },
    "",
    "Install one with: agentgrid install AGENT",
  ],
});
