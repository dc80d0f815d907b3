import * as z from "zod/mini";
import { ALLOWANCES } from "../../agents/allowance.ts";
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
    argv: z.array(z.string()),
  }),
  commandLine: { passthrough: "argv" },
  needsCleanUp: true,

  async run(
    { cwd, env, signal },
    { name, transcripts, conversation, resume, fork, model, allow, argv },
  ): Promise<object> {
    // The SDK logs what it cannot understand, which would be the agent's text straight on the terminal.
    globalThis.console.error = () => {};
    using display = new Display();
    const pane = new AcpPane(
      { name, argv, cwd, env, transcripts, model, unasked: allow, mayLeaveOrphans: true },
      display,
    );
    const opening = { conversation: resume ?? conversation ?? crypto.randomUUID(), isResumed: Boolean(resume), fork };
    await pane.run(opening, signal);
    return {};
  },
  present: () => [],
});
