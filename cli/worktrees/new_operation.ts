import * as z from "zod/mini";
import { TERMINAL_ADAPTERS } from "../agents/registry.ts";
import { type Launch, launchAgents } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { usageError } from "../platform/errors.ts";
import { findProgram } from "../platform/files.ts";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { describeStarted, SHOW_STARTED, type Started } from "../sessions/started.ts";
import { defaultAgent, loadConfig } from "../settings/config.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { checkLabel, firstFree } from "../terminal/panes/labels.ts";
import { listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { requireWorktree, selectAgent } from "../terminal/registry/targets.ts";
import { PROGRAM_INPUTS, programFor } from "../terminal/windows/inputs.ts";
import { placePane } from "../terminal/windows/place.ts";
import type { Program } from "../terminal/windows/program.ts";
import { BASE, TRUST } from "./inputs.ts";
import { isolate } from "./isolate.ts";
import { requirePresent } from "./snapshot.ts";

const INPUT = z.object({
  ...PROGRAM_INPUTS,
  agent: optionalText(
    "A known agent such as `claude`, or any command line (default: `default_agent`, or the first installed)",
  ),
  name: optionalText("Its branch and label (default: agentgrid/ID)"),
  base: BASE,
  prompt: optionalText("A first prompt. A plain command also finds it in AGENTGRID_PROMPT"),
  wait: toggle("Wait for the prompt's turn to end, and give the reply"),
  in: optionalText("Join this agent's worktree instead of making one"),
  cwd: optionalText("The folder of the repository that it starts in (default: the current one)"),
  trust: TRUST,
});

type Input = z.output<typeof INPUT>;

async function programIn(context: Context, input: Input, cwd: string): Promise<Program> {
  const isChosen = input.agent ?? input.tool ?? await defaultAgent(context, await loadConfig(context));
  const agent = isChosen
    ? input.agent
    : TERMINAL_ADAPTERS.find(({ name }) => findProgram(name, context.env.PATH, cwd))?.name;
  return await programFor(context, { ...input, agent, cwd });
}

async function launchOne(
  context: Context,
  { wait }: Input,
  launch: Pick<Launch, "panes" | "isolate" | "place">,
): Promise<Started> {
  return await describeStarted(
    context,
    await launchAgents(context, { ...launch, skipsShells: true, waitsForReplies: wait }),
  );
}

async function join(context: Context, input: Input, prompt: string | undefined): Promise<Started> {
  if (input.base !== undefined) throw usageError("--base is for a new worktree", "Leave out --base or --in.");
  using turn = new DisposableStack();
  turn.use(await lockAgents(context));
  const registry = await listAgents(context);
  const host = selectAgent(context, registry, { target: input.in });
  const worktree = requireWorktree(host);
  requirePresent(worktree);
  const label = checkLabel(
    input.name ?? firstFree(registry.map(({ label }) => label), (count) => `${host.label.slice(0, 90)}-${count}`, 2),
  );
  return await launchOne(context, input, {
    panes: [{ program: await programIn(context, input, worktree.path), prompt }],
    async place([program]) {
      const placing = { project: worktree.checkout, label, program: program as Program, near: host.observation?.pane };
      const { id } = await placePane(context, placing);
      turn.dispose();
      return { ids: [id] };
    },
  });
}

async function start(context: Context, input: Input, prompt: string | undefined): Promise<Started> {
  const name = input.name === undefined ? undefined : checkLabel(input.name);
  return await launchOne(context, input, {
    panes: [{ program: await programIn(context, input, input.cwd ?? context.cwd), prompt }],
    isolate: (programs) => isolate(context, programs, { ...input, name, prompt }),
    async place([program], project = "") {
      const label = name ?? `agentgrid/${program?.id}`;
      return { ids: [(await placePane(context, { project, label, program: program as Program })).id] };
    },
  });
}

export default defineOperation({
  effect: "write",
  details: "The agent gets a pane in this repository's grid. `.agentgrid.json` says what to copy and set up. " +
    "If a step fails, nothing is left behind.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: {
    shortFlags: { a: "agent", n: "name" },
    passthrough: "args",
    examples: ['new -a claude -n feat/login --prompt "add a login page"', "new -a codex --in feat/login"],
  },
  tool: { details: "Use `name` as its `pane` in other tools.", omits: ["tool", "trust", "effort"], blocks: true },

  run(context, input): Promise<Started> {
    const prompt = input.prompt === undefined ? undefined : cleanText(input.prompt);
    if (input.wait && prompt === undefined) {
      throw usageError("--wait is for a prompt", "Give --prompt, or use `agentgrid wait`.");
    }
    return (input.in === undefined ? start : join)(context, input, prompt);
  },
  ...SHOW_STARTED,
});
