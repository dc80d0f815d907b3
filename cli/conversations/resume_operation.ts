import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { digestOf } from "../platform/digest.ts";
import { usageError } from "../platform/errors.ts";
import { unlessMissing } from "../platform/files.ts";
import { lock } from "../platform/locks.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { resumeAgent, type Resumed } from "../sessions/resume.ts";
import { describeStarted, SHOW_STARTED } from "../sessions/started.ts";
import { promptsOfRequest } from "../terminal/delivery/prompts.ts";
import { awaitDelivery, awaitReplies } from "../terminal/delivery/results.ts";
import { sendOperation } from "../terminal/delivery/send_operation.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { lookUpAgent } from "../terminal/registry/targets.ts";
import { PROGRAM_INPUTS } from "../terminal/windows/inputs.ts";
import { TRUST } from "../worktrees/inputs.ts";
import { reopenForLocalAgent } from "../worktrees/reopen.ts";
import { resumeConversation } from "./resume_conversation.ts";
import { briefOfAgent } from "./story.ts";
import { selectAgentOrConversation } from "./targets.ts";

const INPUT = z.object({
  target: described(z.string(), "A finished agent's label, id, branch, position or task; or a conversation's id"),
  agent: optionalText("Another agent or command line to run there"),
  args: PROGRAM_INPUTS.args,
  prompt: optionalText("A prompt to send once it is ready"),
  wait: toggle("Wait for the prompt's turn to end, and give the reply"),
  request_id: sendOperation.input.shape.request_id,
  trust: TRUST,
  grid: GRID,
});

type Input = z.output<typeof INPUT>;
type Outcome = Resumed & { repeated?: true };

async function resume(context: Context, input: Input): Promise<Resumed> {
  const requestId = input.request_id;
  const prompt = input.prompt === undefined ? undefined : cleanText(input.prompt);
  // Two at once would both find the conversation closed.
  using turn = new DisposableStack();
  turn.use(await lockAgents(context));
  const found = await selectAgentOrConversation(context, await listAgents(context), input);
  if (!("record" in found)) {
    return await resumeConversation(context, found, {
      ...input,
      prompt,
      requestId,
      onPlaced: () => turn.dispose(),
    });
  }
  turn.dispose();
  return await resumeAgent(context, { target: found.record.id }, {
    ...input,
    prompt,
    requestId,
    reopen: (worktree) => reopenForLocalAgent(context, worktree, input.trust),
    brief: (entry, program) => briefOfAgent(context, entry, { program, asks: prompt }),
  });
}

/** What has become of the prompt, if one with this request id is stored. */
async function earlierOutcome(context: Context, { request_id, wait }: Input): Promise<Outcome | undefined> {
  const prompts = promptsOfRequest(context.store, request_id);
  if (!prompts[0]) return undefined;
  const { record } = await lookUpAgent(context, { target: prompts[0].agent_id });
  const report = await (wait ? awaitReplies : awaitDelivery)(context, prompts);
  return {
    ...await describeStarted(context, { ...report, grid: record.grid.name, panes: [], ids: [record.id] }),
    restored: record.program.traits.resumed ? "resumed" : "fresh",
    repeated: true,
    warning: "That request id was used before, so nothing was started or sent now.",
  };
}

export default defineOperation({
  effect: "write",
  details: "It goes on in its own conversation; another agent starts in the same folder, with a brief of the work. " +
    "A worktree that was removed by hand is made again from its branch.",
  input: INPUT,
  commandLine: {
    arguments: ["target"],
    shortFlags: { a: "agent" },
    passthrough: "args",
    examples: ["resume feat/login -a codex"],
  },
  tool: { omits: ["trust"], blocks: true },

  async run(context, input): Promise<Outcome> {
    if (input.request_id === undefined) return await resume(context, input);
    if (input.prompt === undefined) throw usageError("--request-id is for a prompt", "Give --prompt, or leave it out.");
    // A repeat can come while the first try has started the agent, and has not stored the prompt yet.
    context.state.create();
    const path = context.state.lockFile(`resume-${digestOf(input.request_id).slice(0, 16)}`);
    using _turn = await lock(path, context.signal);
    try {
      return await earlierOutcome(context, input) ?? await resume(context, input);
    } finally {
      unlessMissing(() => Deno.removeSync(path));
    }
  },
  ...SHOW_STARTED,
});
