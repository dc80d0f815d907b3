import * as z from "zod/mini";
import chatLine, { type ChatResult } from "../../chat/line_operation.ts";
import { asAgentgridError, type ErrorReport, EXIT } from "../../platform/errors.ts";
import { defineOperation, optionalText } from "../../platform/operation.ts";
import { readLimited } from "../../platform/text_input.ts";
import { abortable } from "../../platform/time.ts";

type Outcome = ChatResult | { lines?: ChatResult[]; error?: ErrorReport };

function resultsIn(outcome: Outcome): ChatResult[] {
  return "action" in outcome ? [outcome] : outcome.lines ?? [];
}

export default defineOperation({
  effect: "write",
  details: "With no LINE it is a console, with completion and history, that shows replies and mail as they come. " +
    "With no terminal either, it runs each line of its input, up to the first that is wrong.",
  input: z.object({
    ...z.omit(chatLine.input, { request_id: true }).shape,
    line: optionalText("Such as `@all TEXT`, `@a,b TEXT` or `@a /interrupt`; `/help` lists the rest"),
  }),
  needsCleanUp: true,
  commandLine: { text: "line", examples: ["chat '@API,Tests the schema has changed'", "chat '@all /interrupt'"] },

  async run(context, { line, ...input }): Promise<Outcome> {
    if (line !== undefined) return await chatLine.run(context, { line, ...input });
    if (context.isInteractive) {
      return await (await import("./console.ts")).runConsole(context, input.grid).then(() => ({}));
    }
    const lines: ChatResult[] = [];
    try {
      const text = await abortable(readLimited(Deno.stdin.readable, "The input"), context.signal);
      for (const line of text.split(/\r\n?|\n/).filter((line) => line.trim())) {
        lines.push(await chatLine.run(context, { line, ...input }));
      }
      return { lines };
    } catch (error) {
      if (lines.length === 0) throw error;
      return { lines, error: asAgentgridError(error).toJSON() };
    }
  },
  present: (outcome) => resultsIn(outcome).flatMap(chatLine.present),
  exitCode: (outcome) =>
    resultsIn(outcome).map((result) => chatLine.exitCode?.(result)).find(Boolean) ??
      (outcome.error ? EXIT.failed : EXIT.ok),
});
