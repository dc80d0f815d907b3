// Makes the changes that the policy decides on. Call these in a transaction.
import { addNote, type Change as ItemChange, changeItem, checkText } from "../board/changes.ts";
import { type Board, findItem, type Item } from "../board/items.ts";
import { listOf } from "../platform/view.ts";
import { attemptById, type AttemptChange, beginAttempt, changeAttempt, textsOf } from "./attempts.ts";
import { type DispatchEvent, logEvent } from "./events.ts";
import { type Attempt, type Change, entryKey, type Now, type Phase } from "./policy/state.ts";
import { CHANGED_NOTHING, firstLine } from "./policy/transitions.ts";
import { addFeedbackTask, changeGathered } from "./pulls/rows.ts";
import { enqueue, withdraw } from "./queue/queue.ts";
import { changeRun, type Run } from "./runs.ts";

const QUOTE_LENGTH = 240;

/** Each holds for one phase only. */
const CLEARED = {
  active: undefined,
  looked: undefined,
  asks: undefined,
  waits: undefined,
  verdict: undefined,
  fault: undefined,
  notBefore: undefined,
  outcome: undefined,
  pushing: undefined,
};

export interface Place {
  board: Board;
  run: Run;
}

export function log({ board, run }: Place, event: DispatchEvent): void {
  logEvent(board.store, run.id, event);
  // A note stays with the task for the morning.
  if (event.kind === "note" && findItem(board, event.task)) addNote(board, event.task, "agentgrid", event.text);
}

/** Moves an attempt to a phase, and logs how long it was in the last. */
export function enterPhase(place: Place, attempt: Attempt, phase: Phase, change: AttemptChange, now: Now): void {
  const { id, task, asks, since } = attempt;
  const durationMs = (asks?.since ?? now.awake) - since;
  if (durationMs > 0) log(place, { kind: "spent", task, phase: attempt.phase, durationMs });
  if (asks) log(place, { kind: "spent", task, phase: "asking", durationMs: now.awake - asks.since });
  changeAttempt(place.board.store, id, {
    ...change,
    phase,
    progress: {
      ...CLEARED,
      ...(phase !== attempt.phase && { polledAt: undefined }),
      since: now.awake,
      ...change.progress,
    },
  });
}

function conclude(place: Place, attempt: Attempt, conclusion: NonNullable<Change["conclude"]>): void {
  const { board } = place;
  const item = findItem(board, attempt.task);
  const { state, quotesReply, keepsResult, files = [], commit } = conclusion;
  const reply = textsOf(board.store, attempt).reply?.trim() ?? "";
  const line = reply.replace(/\s+/g, " ");
  // A question comes last. The first line of a reason is all that a report shows.
  const words = line.length > QUOTE_LENGTH ? `…${line.slice(-QUOTE_LENGTH).toWellFormed()}\n\n${reply}` : line;
  const isQuestion = conclusion.reason === CHANGED_NOTHING && /[?？][*_"')]*$/.test(line);
  const lead = isQuestion ? "its agent asks" : `${conclusion.reason}, and says`;
  const reason = quotesReply && words ? `${lead}: ${words}` : conclusion.reason;
  const change: ItemChange = state === "blocked"
    ? { state, reason: checkText(reason ?? "") }
    : state === "todo"
    ? { state }
    : keepsResult && item?.result
    ? { state, reason: null }
    : { state, reason: null, result: checkText(`${reply}\n\n${files.length > 0 ? `Files: ${listOf(files)}` : ""}`) };
  if (item) changeItem(board, item, change);
  // Work can land just as its task is put back. The task is done all the same.
  if (commit) board.store.update("task_attempts", { merged_as: commit, is_dropped: 0 }, { id: attempt.id });
  if (commit && place.run.settings.remote?.mode === "gather") changeGathered(place, { isCurrent: false });
  if (conclusion.declines) log(place, { kind: "declined", task: attempt.task, reply: firstLine(line) });
  // The push that puts a task in review has a line of its own.
  if (state === "review" && attempt.phase === "publishing") return;
  log(place, { kind: "concluded", task: attempt.task, state, ...(reason && { reason }), ...(commit && { commit }) });
}

function claim(place: Place, { task, agent, pool, phase = "working" }: NonNullable<Change["claim"]>, now: Now): void {
  const { board, run } = place;
  const { title } = changeItem(board, findItem(board, task) as Item, { state: "doing", assignee: agent });
  beginAttempt(board, run.id, task, { phase, agent, pool, round: 0, since: now.awake, failures: 0 });
  log(place, { kind: "claimed", task, title, agent });
}

function changeOne(
  place: Place,
  { phase, progress = {}, id }: NonNullable<Change["attempt"]>,
  change: Change,
  now: Now,
): void {
  const { board, run, board: { store } } = place;
  const attempt = attemptById(store, id) as Attempt;
  const item = findItem(board, attempt.task);
  enterPhase(place, attempt, phase, { progress, ...(change.feedback && { feedback: change.feedback }) }, now);
  if (phase === "closing" || phase === "syncing") {
    for (const lands of [true, false]) withdraw(store, run.id, entryKey(attempt, lands));
  }
  if (change.conclude) return conclude(place, attempt, change.conclude);
  if (!item || !attempt.isCurrent) return;
  // While a task waits, the board says for what.
  const waits = change.events?.find((event) => event.kind === "interrupted");
  if (attempt.phase === "following" && phase !== "following") changeItem(board, item, { state: "doing", reason: null });
  else if (phase === "working") changeItem(board, item, { assignee: progress.agent ?? attempt.agent, reason: null });
  else if (waits) changeItem(board, item, { reason: waits.reason });
  if (!change.enqueue) return;
  const { lands, isVerified } = change.enqueue;
  enqueue(store, {
    dispatch: run.id,
    key: entryKey({ ...attempt, ...progress }, lands),
    task: item.id,
    title: item.title,
    worktree: attempt.worktree ?? "",
    lands,
    verified: isVerified ? entryKey(attempt, false) : undefined,
  });
}

export function applyChange(place: Place, change: Change, now: Now): void {
  const { board: { store }, run } = place;
  for (const event of change.events ?? []) log(place, event);
  if (change.claim) claim(place, change.claim, now);
  if (change.attempt) changeOne(place, change.attempt, change, now);
  if (change.gathered) changeGathered(place, change.gathered);
  if (change.addTask) log(place, { kind: "added", task: addFeedbackTask(place, change.addTask).id, from: "feedback" });
  for (const [name, health] of Object.entries(change.health ?? {})) {
    store.run("INSERT OR REPLACE INTO dispatch_health VALUES (?, ?, ?)", run.id, name, JSON.stringify(health));
  }
  if (change.stop) changeRun(store, run, { stopped: change.stop.reason, error: change.stop.error ?? run.error });
}
