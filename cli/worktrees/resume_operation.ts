import * as z from "zod/mini";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { resumeAgent, type Resumed } from "../sessions/resume.ts";
import { SHOW_STARTED } from "../sessions/started.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { ANY_AGENT } from "../terminal/registry/targets.ts";
import { PROGRAM_INPUTS } from "../terminal/windows/inputs.ts";
import { TRUST } from "./inputs.ts";
import { reopenWorktree } from "./reopen.ts";

export default defineOperation({
  effect: "write",
  details: "It goes on in its own conversation; another agent starts a new one in the same folder. " +
    "A worktree that was deleted by hand is made again from its branch.",
  input: z.object({
    target: ANY_AGENT,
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

  run: (context, input): Promise<Resumed> =>
    resumeAgent(context, input, {
      ...input,
      prompt: input.prompt === undefined ? undefined : cleanText(input.prompt),
      reopen: (worktree) => reopenWorktree(context, worktree, input.trust),
    }),
  ...SHOW_STARTED,
});
