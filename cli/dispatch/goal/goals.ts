// The stored goal of a run, and how it stands.
import { attemptAt } from "../../board/attempts.ts";
import { type Board, findItem, type Item } from "../../board/items.ts";
import type { Store } from "../../platform/store/store.ts";
import { attemptById } from "../attempts.ts";
import type { StoredMember } from "../settings.ts";
import type { Proposal } from "./proposal.ts";

/** It is stored as JSON, so its keys must not change. */
export interface Goal {
  /** The same for a dry run and the start that follows it, so that the plan that was shown is the one that is run. */
  id: string;
  text: string;
  planner: StoredMember;
  /** The base's commit when it was planned. */
  start: string;
  /** The user has said `--yes`. */
  isAgreed: boolean;
  proposal?: Proposal | undefined;
  /** The titles that the planner first proposed, by which it is later told what the user has taken out. */
  proposed?: string[];
  /** An edit of the proposal that is not valid yet. */
  draft?: string | undefined;
  /** Its tasks on the board, once the plan has been accepted. */
  tasks?: string[];
  story?: string;
  /** Those of them that were added after a comparison, which is done once. */
  added?: string[];
  /** Each task that waits for another only because they touch the same files. */
  apart?: [task: string, first: string][];
  /** The last comparison, and the last that could not be made. `result` is what `resultOf` gave then. */
  comparison?: { result: string; unmet: string[]; note: string };
  failure?: { result: string; reason: string } | undefined;
}

export function goalOf(store: Store, dispatch: string): Goal | undefined {
  const row = store.get<{ goal: string }>("SELECT goal FROM dispatch_goals WHERE dispatch = ?", dispatch);
  return row && JSON.parse(row.goal);
}

export function storeGoal(store: Store, dispatch: string, goal: Goal | undefined): void {
  if (goal) store.run("INSERT OR REPLACE INTO dispatch_goals VALUES (?, ?)", dispatch, JSON.stringify(goal));
  else store.run("DELETE FROM dispatch_goals WHERE dispatch = ?", dispatch);
}

/** Those that have been removed are not among them. */
export function tasksOf(board: Board, { tasks = [] }: Goal): Item[] {
  return tasks.flatMap((id) => findItem(board, id) ?? []);
}

export function isFinished({ state }: Item): boolean {
  return state === "done" || state === "review";
}

/** Names the finished work. It changes when there is more or less of that, but not when it is merged. */
export function resultOf(board: Board, goal: Goal): string {
  return tasksOf(board, goal).filter(isFinished).map(({ id, state }) => {
    const attempt = attemptAt(board, id);
    // Work that is only marked as done is no part of the result, although it was while it waited to be merged.
    return attempt && (state === "review" || attempt.merged_as)
      ? `${id}.${attempt.id}.${attemptById(board.store, attempt.id)?.round}`
      : id;
  }).join(" ");
}

/** Nothing more would come of going on with it. */
export function isSettled(board: Board, goal: Goal): boolean {
  return goal.comparison?.result === resultOf(board, goal) &&
    tasksOf(board, goal).every(({ state }) => state === "done");
}

export function awaitsPerson(goal: Goal | undefined): boolean {
  return goal !== undefined && !goal.tasks && !goal.isAgreed;
}
