// The operations behind the Changes view.
import * as z from "zod/mini";
import { AgentgridError, EXIT } from "../../../platform/errors.ts";
import { defineOperation } from "../../../platform/operation.ts";
import { type DeliveryReport, presentResults } from "../../../terminal/delivery/results.ts";
import { isKnownAgent } from "../../../terminal/panes/records.ts";
import { lookUpAgent } from "../../../terminal/registry/targets.ts";
import { call } from "../../call.ts";

const COMMENT = z.object({
  path: z.string(),
  line: z.int(),
  isRemoved: z.boolean(),
  code: z.string(),
  text: z.string(),
});

export type Comment = z.output<typeof COMMENT>;

function promptOf(comments: readonly Comment[]): string {
  const blocks = comments.map(({ path, line, isRemoved, code, text }) =>
    `${path}:${line}${isRemoved ? " (a line that you removed)" : ""}\n> ${code}\n${text}`
  );
  return ["I have read your changes. Please see to these comments.", ...blocks].join("\n\n");
}

/** Sends review comments to an agent, resuming it if it has ended. */
const sendComments = defineOperation({
  effect: "write",
  input: z.object({ target: z.string(), comments: z.array(COMMENT).check(z.minLength(1)) }),
  async run(context, { target, comments }): Promise<Partial<DeliveryReport>> {
    const { record, label, observation, endedAt } = await lookUpAgent(context, { target });
    const isLive = observation !== undefined && endedAt === null;
    if (isLive ? observation.foreground.kind === "shell" : record.program.kind === "shell" && !isKnownAgent(record)) {
      throw new AgentgridError("not_an_agent", `${label} is a shell, which would run the comments`, {
        hint: "Start an agent there first.",
      });
    }
    const text = promptOf(comments);
    const [id, input] = isLive ? ["pane_send", { message: text }] : ["agent_resume", { prompt: text }];
    return (await call(context, id, { target: record.id, ...input })).result;
  },
  present: ({ results = [] }) => presentResults(results),
  exitCode: ({ exit_code }) => exit_code ?? EXIT.ok,
});

export const REVIEW_OPERATIONS = { _comments: sendComments };
