import * as z from "zod/mini";
import { requireConsent } from "../platform/ask.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import { defineOperation, described, toggle } from "../platform/operation.ts";
import { runVisibly } from "../platform/programs.ts";
import type { View } from "../platform/view.ts";
import { type KnownAgent, knownAgents } from "./known_agents.ts";

const YES = toggle("Do not ask");

interface Installation {
  agent: string;
  command: string | null;
  result: "installed" | "present" | "failed";
  reason: string | null;
}

async function installOne(context: Context, { name, install: command }: KnownAgent): Promise<Installation> {
  const code = await runVisibly(command ?? "", context.env, { takesInput: context.isInteractive });
  // A script that is piped to a shell succeeds even if it was never downloaded.
  const isThere = (await knownAgents(context)).some((agent) => agent.name === name && agent.installed);
  const reason = code !== 0
    ? `its installer exited with code ${code}`
    : isThere
    ? null
    : "its installer ended, but it is not on PATH; it may be in a new shell";
  return { agent: name, command, result: reason ? "failed" : "installed", reason };
}

async function install(
  context: Context,
  agents: readonly KnownAgent[],
  yes: boolean | undefined,
): Promise<{ results: Installation[] }> {
  const missing = agents.filter(({ installed }) => !installed);
  const lines = missing.flatMap(({ title, install }) => [`${title} is installed by running:`, `  ${install}`]);
  if (missing.length > 0) await requireConsent(context, { lines, yes });
  const results: Installation[] = [];
  for (const agent of agents) {
    context.signal.throwIfAborted();
    const present = { agent: agent.name, command: agent.install, result: "present", reason: null } as const;
    results.push(agent.installed ? present : await installOne(context, agent));
  }
  return { results };
}

const COMMON = {
  effect: "write",
  present: ({ results }: { results: Installation[] }): View =>
    results.map(({ agent, result, reason, command }) =>
      result === "failed"
        ? { text: `${agent} was not installed: ${reason}\n  ${command}`, tone: "bad" }
        : result === "present"
        ? `${agent} is already installed.`
        : `${agent} was installed by: ${command}`
    ),
  exitCode: ({ results }: { results: Installation[] }) =>
    results.some(({ result }) => result === "failed") ? EXIT.failed : EXIT.ok,
} as const;

export const installOperation = defineOperation({
  ...COMMON,
  details: "It shows the maker's own command, and asks first. With no terminal and no --yes it exits 3.",
  input: z.object({ agent: described(z.string(), "A name that `agents` lists"), yes: YES }),
  commandLine: { arguments: ["agent"], shortFlags: { y: "yes" } },

  async run(context, input) {
    const known = (await knownAgents(context)).filter(({ install, installed }) => install || installed);
    const agent = known.find(({ name }) => name === input.agent.trim().toLowerCase());
    if (agent) return await install(context, [agent], input.yes);
    throw new AgentgridError("unknown_agent", `No way to install "${input.agent}" is known`, {
      hint: `Agents: ${known.map(({ name }) => name).join(", ")}`,
    });
  },
});

export const installAllOperation = defineOperation({
  ...COMMON,
  details: "It shows each maker's own command, and asks first. One that fails does not stop the others.",
  input: z.object({ yes: YES }),
  commandLine: { shortFlags: { y: "yes" } },

  async run(context, { yes }) {
    // Our entries for ACP are other ways to run the same agents.
    const agents = (await knownAgents(context)).filter(({ install, acp, custom }) => install && (custom || !acp));
    // Several names can stand for one program.
    return await install(
      context,
      agents.filter((one, at) => agents.findIndex(({ install }) => install === one.install) === at),
      yes,
    );
  },
});
