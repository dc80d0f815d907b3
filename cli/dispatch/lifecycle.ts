// Taking a run up, carrying it out, and recording its end.
import { type Board, itemsOf } from "../board/items.ts";
import { type Context, derive, forCleanUp, onServer } from "../platform/context.ts";
import { boardLocks } from "../platform/dispatch_records.ts";
import { tryElection } from "../platform/election.ts";
import { AgentgridError, asAgentgridError } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { endAbandonedStarts } from "../terminal/windows/tmux_sessions.ts";
import { removeAbandonedTrials } from "../worktrees/check.ts";
import { alertOf } from "./alerts.ts";
import { changeAttempt, isHalfWay, openAttempts } from "./attempts.ts";
import { RunClock } from "./clock.ts";
import { lastEventOf, logEvent } from "./events.ts";
import { Executor } from "./executor.ts";
import { type Goal, storeGoal } from "./goal/goals.ts";
import { settlePlan } from "./goal/planning.ts";
import { reopenHeldWork } from "./held_work.ts";
import { markFollowed } from "./machine.ts";
import { isVerifying } from "./policy/slots.ts";
import { entryKey } from "./policy/state.ts";
import { checkOnBase, refuseFor, sentencesOf } from "./preflight/preflight.ts";
import { asStarter, type Prepared } from "./prepare.ts";
import { setUpBase } from "./pulls/jobs.ts";
import { resumed } from "./pulls/pace.ts";
import { forgetRemote } from "./pulls/rows.ts";
import { withdraw } from "./queue/queue.ts";
import { LogFollower } from "./report/log.ts";
import { changeRun, insertRun, type Run, runById } from "./runs.ts";
import type { Settings } from "./settings.ts";
import { spentBy } from "./spending.ts";
import type { Means } from "./steps/scope.ts";

const STOP_POLL_MS = 200;

/** Undefined if another process works the board. */
export function tryLockBoard(context: Context, { project }: Board): Promise<Disposable | undefined> {
  return tryElection(boardLocks(context, project));
}

export async function lockBoard(context: Context, board: Board): Promise<Disposable> {
  const held = await tryLockBoard(context, board);
  if (held) return held;
  throw new AgentgridError("already_dispatching", "A dispatcher is at work on this board already", {
    hint: "See: agentgrid dispatch status",
  });
}

/** The same budget again counts from now. */
export function withFreshBudget({ store }: Board, { id }: Run, settings: Settings): Settings {
  const { tokens, cost_usd } = spentBy(store, id);
  return { ...settings, spentBefore: { tokens, cost: cost_usd ?? 0 } };
}

/**
 * Marks a run as running, or makes a new one, and gives it the board's unfinished attempts. With `isRetold` its settings
 * come from a new command line. Hold the board's lock.
 */
export function takeUp(
  board: Board,
  earlier: Run | undefined,
  settings: Settings,
  { isRetold, goal }: { isRetold: boolean; goal: Goal | undefined },
): Run {
  const { store } = board;
  return store.transaction(() => {
    const run = earlier ?? insertRun(board, settings);
    const attempts = openAttempts(board);
    const is_cleared = Number(settings.skipsPreflight || (Boolean(run.is_cleared) && attempts.length > 0));
    changeRun(store, run, { settings, state: "running", stopped: null, error: null, ended_at: null, is_cleared });
    storeGoal(store, run.id, goal);
    // Whoever starts it again may have mended a login. A pause holds, unless the agents are named anew.
    const forget = isRetold
      ? "DELETE FROM dispatch_health"
      : "UPDATE dispatch_health SET health = json_remove(health, '$.out', '$.errors')";
    store.run(`${forget} WHERE dispatch = ?`, run.id);
    forgetRemote({ board, run }, !earlier);
    for (const attempt of attempts) {
      // Work that waits is judged by the new flags, which may no longer say --merge.
      const isWithdrawn = isRetold && isVerifying(attempt) &&
        withdraw(store, run.id, entryKey(attempt, attempt.phase === "merging"));
      const active = attempt.active && { wall: Date.now(), awake: run.awake_ms };
      // A dialog that is still open is found again, and gets its time anew.
      const since = Math.min(attempt.since + (attempt.asks ? run.awake_ms - attempt.asks.since : 0), run.awake_ms);
      changeAttempt(store, attempt.id, {
        dispatch: run.id,
        ...(isWithdrawn && { phase: "ended" }),
        progress: {
          losses: 0,
          fault: undefined,
          notBefore: undefined,
          active,
          since,
          asks: undefined,
          ...resumed(attempt, run.awake_ms, !earlier),
        },
      });
    }
    logEvent(store, run.id, { kind: "began", isResumed: earlier !== undefined });
    return run;
  });
}

/** Call it in a transaction. */
function recordEnd(board: Board, run: Run, change: Partial<Run> = {}): void {
  const { stopped = null } = { ...runById(board.store, run.id), ...change };
  const state = stopped ? "stopped" : "finished";
  changeRun(board.store, run, { ...change, stopped, state, ended_at: Date.now() });
  const left = itemsOf(board, "task").filter(({ state }) => state === "todo").map(({ id }) => id);
  logEvent(board.store, run.id, { kind: "ended", stopped, left });
}

/** Work that an earlier release left half-way is carried on whatever the base is like. */
async function clearBase(context: Context, board: Board, run: Run, means: Means): Promise<void> {
  const findings = await checkOnBase(context, means, run.id);
  if (!isHalfWay(board)) refuseFor(findings);
  for (const text of sentencesOf(findings)) logEvent(board.store, run.id, { kind: "warning", text });
  changeRun(board.store, run, { is_cleared: 1 });
}

/**
 * Works until the run is over, and records how it ended, also after an error. With `onlyPlans` it leaves the run running
 * once its goal has tasks. Hold the board's lock.
 */
export async function carryOut(
  caller: Context,
  board: Board,
  run: Run,
  prepared: Prepared | undefined,
  { onlyPlans = false } = {},
): Promise<void> {
  const { means, lines } = prepared ?? {};
  const { socket } = run.settings;
  const placed = socket !== caller.tmux.socket && statOf(socket) ? onServer(caller, socket) : caller;
  const context: Context = Object.create(asStarter(placed, run.settings), {
    progress: { value: () => {} },
    isInteractive: { value: false },
  });
  const log = new LogFollower(board, run.id, lastEventOf(board.store, run.id, "began")?.id ?? 0);
  const onTick = async (): Promise<void> => {
    for (const event of await log.show(caller)) await alertOf(forCleanUp(caller), board, run, event);
  };
  using _awake = markFollowed(context.env);
  using clock = new RunClock(run.awake_ms);
  try {
    await endAbandonedStarts(context);
    await removeAbandonedTrials(context);
    const scope = { context, board, run, clock, means, lines };
    if (means) await whileWanted(context, run, (context) => setUpBase({ ...scope, context, means }));
    if (means && !run.is_cleared) await whileWanted(caller, run, (context) => clearBase(context, board, run, means));
    if (means) await whileWanted(caller, run, (context) => settlePlan({ ...scope, context, means }, onTick));
    const goesOn = !runById(board.store, run.id)?.stopped;
    if (onlyPlans && goesOn) return await onTick();
    // Any sooner, it would count as work that is half-way, for which the preflight refuses nothing.
    if (means && goesOn) board.store.transaction(() => reopenHeldWork(board, run));
    await new Executor(scope).run({ onTick, onOver: () => recordEnd(board, run) });
  } catch (error) {
    const failure = context.signal.aborted
      ? { stopped: "interrupted" as const }
      : { stopped: "error" as const, error: asAgentgridError(error).toJSON() };
    board.store.transaction(() => recordEnd(board, run, failure));
  }
  await onTick();
}

/** Does work that `dispatch stop` cancels. */
async function whileWanted(context: Context, { id }: Run, work: (context: Context) => Promise<void>): Promise<void> {
  const stopping = new AbortController();
  const poll = setInterval(() => runById(context.store, id)?.stopped && stopping.abort(), STOP_POLL_MS);
  await work(derive(context, { signal: AbortSignal.any([context.signal, stopping.signal]) }))
    .catch((error) => stopping.signal.aborted || Promise.reject(error)).finally(() => clearInterval(poll));
}
