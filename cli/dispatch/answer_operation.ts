import * as z from "zod/mini";
import { attemptAt, canBeAnswered, wasAnswered } from "../board/attempts.ts";
import { addNote, changeItem, checkText } from "../board/changes.ts";
import { claimantOf } from "../board/claims.ts";
import {
  type Board,
  boardOf,
  describeTask,
  findItem,
  type Item,
  needsOf,
  requireItem,
  type Task,
} from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { messageOf, refusal, usageError } from "../platform/errors.ts";
import { defineOperation, described } from "../platform/operation.ts";
import { pause } from "../platform/time.ts";
import { listOf, warningOf } from "../platform/view.ts";
import { sendOperation } from "../terminal/delivery/send_operation.ts";
import { attemptById, changeAttempt } from "./attempts.ts";
import { logEvent } from "./events.ts";
import { tryLockBoard } from "./lifecycle.ts";
import type { Attempt } from "./policy/state.ts";
import { endsTurns } from "./policy/transitions.ts";
import { prepareStored } from "./prepare.ts";
import { type RunSummary, summarize } from "./report/report.ts";
import { latestRun, type Run, statusOf } from "./runs.ts";
import { startRun } from "./start.ts";

const POLL_MS = 50;

function requireAnswerable(board: Board, { id, state }: Item): Attempt {
  if (state === "doing") {
    const hint = `Use \`agentgrid answer ${id}\` for a dialog, or \`agentgrid send ${id} TEXT\` for a prompt.`;
    throw refusal("task_under_way", `${id} is under way`, hint);
  }
  const attempt = (state === "blocked" || state === "review") && canBeAnswered(board, id) && attemptAt(board, id);
  if (attempt) return attemptById(board.store, attempt.id) as Attempt;
  if (state === "todo") {
    const unmet = needsOf(board, id).filter((need) => findItem(board, need)?.state !== "done");
    throw refusal(
      "no_conversation",
      `${id} has not started${unmet.length > 0 ? `: it waits for ${listOf(unmet)}` : ""}`,
      `To leave a note that its agent will get: agentgrid task update ${id} --note "TEXT"`,
    );
  }
  throw refusal(
    "no_conversation",
    `${id} is ${state}, and has no agent that could go on with it`,
    `To have it tried afresh: agentgrid task update ${id} --state todo --note "TEXT"`,
  );
}

export interface Answered {
  task: Task;
  dispatch: RunSummary | null;
  repeated?: true;
  warning?: string;
}

/** It gets all its retries again. Call it in a transaction. */
function reopen(
  board: Board,
  item: Item,
  { author, text, requestId }: { author: string; text: string; requestId: string | undefined },
): void {
  const { id, round, agent, answerIds = [] } = requireAnswerable(board, item);
  const run = latestRun(board);
  const standing = item.reason ? `was blocked (${item.reason})` : "has passed, and is not merged yet";
  changeAttempt(board.store, id, {
    phase: "ready",
    ...(run && { dispatch: run.id }),
    feedback: `[agentgrid] Your task ${standing}. This is the answer of ${author}:\n\n${text}`,
    progress: {
      round: round + 1,
      since: run?.awake_ms ?? 0,
      failures: 0,
      apiErrors: 0,
      losses: 0,
      conflicts: 0,
      failedReviews: 0,
      objections: [],
      wasEmpty: false,
      wasCutShort: false,
      heldFor: undefined,
      fixing: undefined,
      polledAt: undefined,
      ...(requestId !== undefined && { answerIds: [...answerIds, requestId] }),
    },
  });
  changeItem(board, item, { state: "doing", assignee: agent });
  addNote(board, item.id, author, text);
  if (run) logEvent(board.store, run.id, { kind: "answered", task: item.id });
}

/** Has a dispatcher take the task, unless the user has stopped the run. Returns why none will. */
async function ensureDispatcher(context: Context, board: Board): Promise<string | undefined> {
  for (;; await pause(POLL_MS, context.signal)) {
    context.signal.throwIfAborted();
    const run = latestRun(board);
    if (!run) return "It goes on with the next `agentgrid dispatch`.";
    if (endsTurns(run.stopped)) return "The run was stopped. It goes on with `agentgrid dispatch resume`.";
    if (statusOf(context, run) === "running") return undefined;
    const prepared = await prepareStored(context, run.settings);
    // A dispatcher that has just ended may still hold the lock.
    const held = await tryLockBoard(context, board);
    if (!held) continue;
    await startRun(context, board, {
      ...prepared,
      held,
      earlier: latestRun(board) as Run,
      isRetold: false,
      detaches: true,
    });
    return undefined;
  }
}

export default defineOperation({
  effect: "write",
  details:
    "The agent of a task that is blocked or in review goes on in its conversation, and its work is checked as before. " +
    "If the run is over, it is resumed in the background.",
  input: z.object({
    id: described(z.string(), "A task's id, such as T3"),
    text: z.string(),
    request_id: sendOperation.input.shape.request_id,
  }),
  commandLine: { arguments: ["id"], text: "text", examples: ['task answer T3 "Use Postgres"'] },

  async run(context, input): Promise<Answered> {
    const text = checkText(input.text);
    if (!text) throw usageError("The answer is empty", 'For example: agentgrid task answer T3 "Use Postgres"');
    const board = boardOf(context);
    const { name } = await claimantOf(context, undefined);
    const isRepeat = board.store.transaction(() => {
      const [item, requestId] = [requireItem(board, "task", input.id), input.request_id];
      if (wasAnswered(board, item.id, requestId)) return true;
      reopen(board, item, { author: name === "user" ? "the user" : name, text, requestId });
      return false;
    });
    // The first try may have been cut short before it started a dispatcher.
    const isOpen = requireItem(board, "task", input.id).state === "doing";
    // The answer is stored, so nothing may make the caller give it again.
    const warning = (isOpen || !isRepeat) &&
      await ensureDispatcher(context, board).catch((error) =>
        `No dispatcher could be started (${messageOf(error)}). It goes on with \`agentgrid dispatch resume\`.`
      );
    const run = latestRun(board);
    return {
      task: describeTask(board, requireItem(board, "task", input.id)),
      dispatch: run ? summarize(context, run) : null,
      ...(isRepeat && { repeated: true }),
      ...(warning && { warning }),
    };
  },
  present: ({ task, repeated, warning }) =>
    repeated
      ? ["That request id was used before, so no answer was given now.", ...warningOf(warning)]
      : warning
      ? [`The answer for ${task.id} is stored.`, ...warningOf(warning)]
      : [`${task.id} goes on. Follow it with \`agentgrid dispatch status\`.`],
});
