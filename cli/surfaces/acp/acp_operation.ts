import * as z from "zod/mini";
import { ALLOWANCES } from "../../agents/allowance.ts";
import { asAgentgridError, EXIT } from "../../platform/errors.ts";
import { defineOperation } from "../../platform/operation.ts";
import { Display } from "./display.ts";
import { AcpPane } from "./pane.ts";

export default defineOperation({
  effect: "write",
  input: z.object({
    name: z.string(),
    transcripts: z.string(),
    conversation: z.optional(z.string()),
    resume: z.optional(z.string()),
    fork: z.optional(z.string()),
    model: z.optional(z.string()),
    allow: z.optional(z.enum(ALLOWANCES)),
    hook: z.optional(z.string()),
    refusals: z.optional(z.string()),
    argv: z.array(z.string()),
  }),
  commandLine: { passthrough: "argv" },
  needsCleanUp: true,

  async run({ cwd, env, signal }, input): Promise<{ exit_code: number }> {
    const { name, argv, transcripts, model, allow: unasked, conversation, resume, fork } = input;
    const hook = input.hook && input.refusals ? { file: input.hook, folder: input.refusals } : undefined;
    using display = new Display();
    const pane = new AcpPane(
      { name, argv, cwd, env, transcripts, model, unasked, hook, mayLeaveOrphans: true },
      display,
    );
    const opening = { conversation: resume ?? conversation ?? crypto.randomUUID(), isResumed: Boolean(resume), fork };
    try {
      await pane.run(opening, signal);
      return { exit_code: EXIT.ok };
    } catch (error) {
      // A signal is how a pane is closed or put to sleep, and needs no words.
      if (signal.aborted) return { exit_code: asAgentgridError(signal.reason).exitCode };
      throw error;
    }
  },
  present: () => [],
  exitCode: ({ exit_code }) => exit_code,
});
