import * as z from "zod/mini";
import { attemptAt } from "../board/attempts.ts";
import { changeItem } from "../board/changes.ts";
import {
  type Board,
  boardOf,
  dependantsOf,
  describeTask,
  findItem,
  type Item,
  requireItem,
  type Task,
} from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { defineOperation, described } from "../platform/operation.ts";
import { pause } from "../platform/time.ts";
import { listOf, warningOf } from "../platform/view.ts";
import { gitAtHome } from "../worktrees/origin.ts";
import { logEvent } from "./events.ts";
import { groundsOf } from "./prepare.ts";
import {
  enqueueRevert,
  nextInQueue,
  performQueueStep,
  type QueueResult,
  readQueue,
  resultOf,
  withdraw,
} from "./queue/queue.ts";
import { latestRun, runById, statusOf } from "./runs.ts";
import type { Means } from "./steps/scope.ts";

const POLL_MS = 100;

interface Reverted {
  task: Task;
  /** The commit that undoes it. Null if the base no longer had its work. */
  commit: string | null;
  /** The tasks that depend on it, directly or not, and have been begun. Their work stays. */
  built_on_it: Task[];
}

type Request = { key: string; task: string; title: string; commit: string };

function builtOn(board: Board, id: string): Item[] {
  const ids = new Set(dependantsOf(board, id));
  for (const one of ids) for (const next of dependantsOf(board, one)) ids.add(next);
  return [...ids].flatMap((one) => findItem(board, one) ?? []).filter(({ state }) => state !== "todo").sort((a, b) =>
    a.number - b.number
  );
}

/** A running dispatcher would keep moving the base under another's check, so it is asked. Undefined if none does it. */
async function throughDispatcher(
  context: Context,
  board: Board,
  request: Request,
  base: string | null,
): Promise<QueueResult | undefined> {
  const run = latestRun(board);
  const isRunning = (): boolean =>
    run !== undefined && statusOf(context, runById(board.store, run.id) ?? run) === "running";
  if (!run || run.settings.base !== base || !isRunning()) return undefined;
  enqueueRevert(board.store, { ...request, dispatch: run.id });
  while (!resultOf(board.store, run.id, request.key) && isRunning() && !context.signal.aborted) {
    await pause(POLL_MS, context.signal);
  }
  withdraw(board.store, run.id, request.key);
  return resultOf(board.store, run.id, request.key);
}

async function alone(context: Context, request: Request, { origin, rules }: Omit<Means, "team">): Promise<QueueResult> {
  const { store, signal } = context;
  const id = `revert ${request.key}`;
  enqueueRevert(store, { ...request, dispatch: id });
  using stack = new DisposableStack();
  stack.defer(() => withdraw(store, id, request.key));
  for (;;) {
    const result = resultOf(store, id, request.key);
    if (result) return result;
    signal.throwIfAborted();
    const [step] = nextInQueue(readQueue(store, id), { now: Date.now(), working: 0, isWaitedFor: true });
    await (step
      ? performQueueStep(context, { id, home: origin, base: origin.base, squash: false }, rules, step)
      : pause(POLL_MS, signal));
  }
}

export default defineOperation({
  effect: "write",
  details:
    "A commit that undoes it goes through the merge queue, with the check of the run that merged it. The task is then " +
    "`blocked`, and what was built on it is named and left as it is.",
  input: z.object({ id: described(z.string(), "A task's id, such as T3") }),
  needsCleanUp: true,
  commandLine: { arguments: ["id"] },
  tool: { blocks: true },

  async run(context, input): Promise<Reverted> {
    const board = boardOf(context);
    const { id, title, state } = requireItem(board, "task", input.id);
    const { merged_as: commit, dispatch } = attemptAt(board, id) ?? {};
    const run = runById(board.store, dispatch ?? "");
    if (state !== "done" || !commit || !run) {
      throw refusal(
        "not_merged",
        `${id} is ${state}, and no commit of it is on record as merged`,
        "Undo other work with `git revert`.",
      );
    }
    if (run.settings.remote?.mode === "each") {
      throw refusal(
        "not_merged",
        `${id} was merged on ${run.settings.remote.name}, by a pull request`,
        "Revert it there.",
      );
    }
    const grounds = await groundsOf(context, run.settings);
    const { origin } = grounds;
    if (!await gitAtHome(context, origin).isAncestor(commit, origin.base_commit).catch(() => false)) {
      throw refusal(
        "not_merged",
        `${origin.base} no longer has ${commit.slice(0, 10)}, the commit of ${id}`,
        "Undo its work with `git revert`.",
      );
    }
    context.progress(`Checking ${origin.base} without ${id}`);
    const request = { key: `revert ${commit} ${Date.now()}`, task: id, title, commit };
    const result = await throughDispatcher(context, board, request, run.settings.base) ??
      await alone(context, request, grounds);
    const later = builtOn(board, id);
    if (result.kind === "rejected") {
      const others = later.length > 0
        ? ` Built on it, and perhaps to be reverted first: ${listOf(later.map(({ id }) => id))}.`
        : "";
      throw refusal(
        result.code,
        `${id} was not reverted: ${[result.reason, result.detail].filter(Boolean).join("\n")}`,
        `Nothing was changed.${others}`,
      );
    }
    const undoing = result.kind === "landed" ? result.commit : null;
    const item = board.store.transaction(() => {
      if (undoing) logEvent(board.store, run.id, { kind: "reverted", task: id, commit: undoing });
      // As `todo`, a running dispatcher would do it again at once.
      const reason = `it was reverted${undoing ? ` by ${undoing.slice(0, 10)}` : ""}`;
      return changeItem(board, requireItem(board, "task", id), { state: "blocked", reason });
    });
    return {
      task: describeTask(board, item),
      commit: undoing,
      built_on_it: later.map((one) => describeTask(board, one)),
    };
  },
  present: ({ task, commit, built_on_it }) => [
    commit
      ? `Reverted ${task.id} ${task.title}, by ${commit.slice(0, 10)}.`
      : `The base no longer had the work of ${task.id}.`,
    ...warningOf(built_on_it.length > 0 ? "These were built on it, and are left as they are:" : undefined),
    ...built_on_it.map(({ id, title, state }) => `  ${id} ${title} (${state})`),
    { text: `It is blocked now. To have it done afresh: agentgrid task update ${task.id} --state todo`, tone: "quiet" },
    { text: `If it is not wanted any more: agentgrid task remove ${task.id}`, tone: "quiet" },
  ],
});
