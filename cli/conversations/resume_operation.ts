import * as z from "zod/mini";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { resumeAgent, type Resumed } from "../sessions/resume.ts";
import { SHOW_STARTED } from "../sessions/started.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { PROGRAM_INPUTS } from "../terminal/windows/inputs.ts";
import { TRUST } from "../worktrees/inputs.ts";
import { reopenWorktree } from "../worktrees/reopen.ts";
import { resumeConversation } from "./resume_conversation.ts";
import { briefOfAgent } from "./story.ts";
import { selectAgentOrConversation } from "./targets.ts";

export default defineOperation({
  effect: "write",
  details: "It goes on in its own conversation; another agent starts in the same folder, with a brief of the work. " +
    "A worktree that was deleted by hand is made again from its branch.",
  input: z.object({
    target: described(z.string(), "A finished agent's label, id, branch, position or task; or a conversation's id"),
    agent: optionalText("Another agent or command line to run there"),
    args: PROGRAM_INPUTS.args,
    prompt: optionalText("A prompt to send once it is ready"),
    wait: toggle("Wait for the prompt's turn to end, and give the reply"),
    trust: TRUST,
    grid: GRID,
  }),
  commandLine: {
    arguments: ["target"],
    shortFlags: { a: "agent" },
    passthrough: "args",
    examples: ["resume feat/login -a codex"],
  },
  tool: { omits: ["trust"], blocks: true },

  async run(context, input): Promise<Resumed> {
    const prompt = input.prompt === undefined ? undefined : cleanText(input.prompt);
    // Two at once would both find the conversation closed.
    using turn = new DisposableStack();
    turn.use(await lockAgents(context));
    const found = await selectAgentOrConversation(context, await listAgents(context), input);
    if (!("record" in found)) {
      return await resumeConversation(context, found, {
        ...input,
        prompt,
        onPlaced: () => turn.dispose(),
      });
    }
    turn.dispose();
    return await resumeAgent(context, { target: found.record.id }, {
      ...input,
      prompt,
      reopen: (worktree) => reopenWorktree(context, worktree, input.trust),
      brief: (entry, program) => briefOfAgent(context, entry, { program, asks: prompt }),
    });
  },
  ...SHOW_STARTED,
});
