// Hands a review's comments, or what stopped a merge, to the agent. Each goes once, however often it is asked for.
import * as z from "zod/mini";
import { type Context, derive } from "../../../platform/context.ts";
import { EXIT, refusal } from "../../../platform/errors.ts";
import { defineOperation } from "../../../platform/operation.ts";
import type { Store } from "../../../platform/store/store.ts";
import { needsPerson, tasksByWorktree } from "../../../platform/task_records.ts";
import { warningOf } from "../../../platform/view.ts";
import type { DeliveryReport } from "../../../terminal/delivery/results.ts";
import { cleanText } from "../../../terminal/delivery/text.ts";
import { isKnownAgent } from "../../../terminal/panes/records.ts";
import type { AgentInfo } from "../../../terminal/registry/agents.ts";
import { lookUpAgent, requireWorktree } from "../../../terminal/registry/targets.ts";
import { lastVerificationOf, markSentBack } from "../../../worktrees/last_verification.ts";
import { promptFor } from "../../../worktrees/merge_problems.ts";
import { call } from "../../call.ts";
import { commentsOn, markSent } from "./records.ts";

type Sent = Partial<DeliveryReport> & { warning?: string };

interface Unsent {
  text: string;
  mark(at: number | null): void;
}

function unsentComments(store: Store, worktree: string): Unsent | undefined {
  const comments = commentsOn(store, worktree).filter(({ sentAt }) => sentAt === null);
  if (comments.length === 0) return undefined;
  const blocks = comments.map(({ path, line, isRemoved, code, text }) =>
    `${path}:${line}${isRemoved ? " (a line that you removed)" : ""}\n> ${code}\n${text}`
  );
  return {
    text: cleanText(["I have read your changes. Please see to these comments.", ...blocks].join("\n\n")),
    mark: (at) => markSent(store, worktree, comments, at),
  };
}

function unsentProblem(store: Store, worktree: string): Unsent | undefined {
  const last = lastVerificationOf(store, worktree);
  if (!last?.problem || last.sent_at !== null) return undefined;
  return { text: promptFor(last, last.problem), mark: (at) => markSentBack(store, worktree, at) };
}

/** An agent that has ended is resumed. A task that waits goes back to its run, so that the new work is checked too. */
async function tell(context: Context, agent: AgentInfo, text: string): Promise<Sent> {
  const { record, label, observation, endedAt } = agent;
  const { id, checkout } = requireWorktree(agent);
  const task = tasksByWorktree(context.store).get(id);
  if (task && needsPerson(task)) {
    const inProject = derive(context, { cwd: checkout });
    const { warning } = (await call<Sent>(inProject, "task_answer", { id: task.id, text })).result;
    return { ...warning && { warning } };
  }
  const isLive = observation !== undefined && endedAt === null;
  if (isLive ? observation.foreground.kind === "shell" : record.program.kind === "shell" && !isKnownAgent(record)) {
    throw refusal("not_an_agent", `${label} is a shell, which would run the text`, "Start an agent there first.");
  }
  const [operation, input] = isLive ? ["pane_send", { message: text }] : ["agent_resume", { prompt: text }];
  return (await call<Sent>(context, operation, { target: record.id, ...input })).result;
}

export default defineOperation({
  effect: "write",
  input: z.object({ target: z.string(), what: z.enum(["comments", "problem"]) }),
  async run(context, { target, what }): Promise<Sent & { summary: string }> {
    const { store } = context;
    const agent = await lookUpAgent(context, { target });
    // It is marked before it goes, so that a second tab finds nothing to send.
    const unsent = store.transaction(() => {
      const found = (what === "comments" ? unsentComments : unsentProblem)(store, requireWorktree(agent).id);
      found?.mark(Date.now());
      return found;
    });
    if (!unsent) return { summary: `${agent.label} has been sent that already.` };
    let sent: Sent | undefined;
    try {
      sent = await tell(context, agent, unsent.text);
      return { ...sent, summary: sent.exit_code ? "" : `Sent to ${agent.label}.` };
    } finally {
      if (!sent || sent.exit_code) unsent.mark(null);
    }
  },
  present: ({ summary, warning }) => [summary, ...warningOf(warning)],
  exitCode: ({ exit_code }) => exit_code ?? EXIT.ok,
});
