// Gives an agent a message from its conversation view. The way is chosen here, since the page may be behind.
import * as z from "zod/mini";
import { wasAnswered } from "../../board/attempts.ts";
import { boardOf } from "../../board/items.ts";
import type { Answered } from "../../dispatch/answer_operation.ts";
import { type Context, derive } from "../../platform/context.ts";
import { AgentgridError, EXIT } from "../../platform/errors.ts";
import { defineOperation } from "../../platform/operation.ts";
import type { Resumed } from "../../sessions/resume.ts";
import { promptsOfRequest } from "../../terminal/delivery/prompts.ts";
import type { DeliveryReport } from "../../terminal/delivery/results.ts";
import type { AgentInfo } from "../../terminal/registry/agents.ts";
import { describeWithTasks } from "../../terminal/registry/describe.ts";
import { lookUpAgent } from "../../terminal/registry/targets.ts";
import { call } from "../call.ts";

const INPUT = z.object({ target: z.string(), text: z.string(), request_id: z.string() });

type Input = z.output<typeof INPUT>;

export interface Said extends DeliveryReport {
  /** For a message that went to a task's dispatcher. */
  answered?: Answered;
  warning?: string;
}

function isLive({ pane, endedAt }: AgentInfo): boolean {
  return pane !== undefined && endedAt === null;
}

async function send(context: Context, { record }: AgentInfo, { text, request_id }: Input): Promise<Said> {
  const { result: { results, exit_code, error } } = await call<DeliveryReport>(context, "pane_send", {
    target: record.id,
    message: text,
    request_id,
  });
  return { results, exit_code, ...error && { error } };
}

async function resume(context: Context, input: Input): Promise<Said> {
  const { target, text: prompt, request_id } = input;
  try {
    const { result } = await call<Resumed>(context, "agent_resume", { target, prompt, request_id });
    const { results = [], outcome = EXIT.ok, error, warning } = result;
    return { results, exit_code: outcome, ...error && { error }, ...warning && { warning } };
  } catch (error) {
    // Another message has resumed it meanwhile.
    const now = error instanceof AgentgridError && error.code === "still_running" &&
      await lookUpAgent(context, { target });
    if (now && isLive(now)) return await send(context, now, input);
    throw error;
  }
}

export default defineOperation({
  effect: "write",
  input: INPUT,
  async run(context, input): Promise<Said> {
    const { target, text, request_id } = input;
    const agent = await lookUpAgent(context, { target });
    // A repeat goes the way that its first try went, whatever has become of the agent.
    if (promptsOfRequest(context.store, request_id).length > 0) return await send(context, agent, input);
    const task = describeWithTasks(context, [agent])[0]?.task;
    const project = derive(context, { cwd: task?.folder ?? context.cwd });
    if (task && (!agent.pane && task.state !== "done" || wasAnswered(boardOf(project), task.id, request_id))) {
      const { result } = await call<Answered>(project, "task_answer", { id: task.id, text, request_id });
      return { results: [], exit_code: EXIT.ok, answered: result };
    }
    return await (isLive(agent) ? send(context, agent, input) : resume(context, input));
  },
  present: () => [],
  exitCode: ({ exit_code }) => exit_code,
});
