// Runs a dispatch: it reads the rows, asks the policy what is due, and does that, until the policy says that it is over.
import { releaseDead } from "../board/claims.ts";
import { derive } from "../platform/context.ts";
import { AgentgridError, asAgentgridError } from "../platform/errors.ts";
import { Notifications } from "../platform/notifications.ts";
import { TmuxError } from "../platform/tmux/client.ts";
import { applyChange, log } from "./apply.ts";
import { attemptById } from "./attempts.ts";
import { pursueGoal } from "./goal/comparing.ts";
import { PROGRAM_BYTES, spareMemory } from "./machine.ts";
import { backOff } from "./policy/health.ts";
import { next } from "./policy/next.ts";
import type { Attempt, Job, Plan, RunState } from "./policy/state.ts";
import { PoolMonitor } from "./pools/monitor.ts";
import { isOutage } from "./pulls/access.ts";
import { performPullJob, queueOwnerOf } from "./pulls/jobs.ts";
import { isAnyLeft, performQueueStep } from "./queue/queue.ts";
import { readState } from "./read_state.ts";
import { changeRun } from "./runs.ts";
import { closeAttempt } from "./steps/clean_up.ts";
import { runReview } from "./steps/review.ts";
import { record, type Scope } from "./steps/scope.ts";
import { lookForProgress } from "./steps/stall.ts";
import { haltTurn, runTurn } from "./steps/turn.ts";
import { countWorker, workerOf } from "./steps/workers.ts";

/** Deadlines, and changes that others make to the board, are seen within this time. */
const TICK_MS = 200;
/** For chores: storing the clock, counting against a budget, and freeing the tasks of agents that have ended. */
const CHORE_MS = 2000;
/** An agent has taken its memory so long after its start. */
const START_UP_MS = 20_000;
/** A shorter gap in the clock is more likely a busy machine than sleep. */
const SLEEP_MS = 30_000;
const FIRST_RETRY_MS = 500;
/** A start that takes longer is waiting for its set-up, and no longer for this process. */
const QUICK_START_MS = 1000;
/** The longest that merging and cleaning up wait for a row of starts. */
const LONGEST_YIELD_MS = 4000;

interface Running {
  job: Job;
  cancel: AbortController;
  ended: Promise<void>;
}

function isSame(a: Job, b: Job): boolean {
  return a.kind === b.kind && (!("attempt" in a && "attempt" in b) || a.attempt.round === b.attempt.round);
}

export class Executor {
  readonly #scope: Scope;
  readonly #pools: PoolMonitor;
  readonly #running = new Map<string, Running>();
  readonly #notifications = new Notifications();
  /** When each turn that has no prompt yet was begun, by its key. */
  readonly #unprompted = new Map<string, number>();
  #yieldsSince: number | undefined;
  #starts: number[] = [];
  #claims = 0;
  #hasStarted = false;
  #isShortOfMemory = false;
  #failure: unknown;

  constructor(scope: Scope) {
    this.#scope = scope;
    this.#pools = new PoolMonitor(scope);
  }

  /**
   * Returns when the run is over, and throws if its caller goes first. `onTick` is called whenever something may have been
   * logged, and `onOver` in a transaction in which nothing is left to do.
   */
  async run({ onTick, onOver }: { onTick(): Promise<void>; onOver(): void }): Promise<void> {
    const { context: { signal, store }, clock } = this.#scope;
    using wakes = this.#notifications.listen("step");
    let chores: Promise<unknown> | undefined;
    const timer = setInterval(() => {
      // What fails in a chore is tried again with the next.
      chores ??= this.#doChores().catch(() => {}).finally(() => chores = undefined);
    }, CHORE_MS);
    try {
      while (true) {
        signal.throwIfAborted();
        if (this.#failure) throw this.#failure;
        this.#pools.tend();
        const plan = this.#plan();
        this.#follow(plan);
        if (plan.isOver && this.#running.size === 0) await this.#pools.sweepAll();
        await onTick();
        const isOver = plan.isOver && this.#running.size === 0 && store.transaction(() => {
          const { isOver } = next(this.#read(), clock.now());
          if (isOver) onOver();
          return isOver;
        });
        if (isOver) return;
        await wakes.next(TICK_MS, signal);
      }
    } finally {
      clearInterval(timer);
      for (const { cancel } of this.#running.values()) cancel.abort();
      await Promise.all([chores, ...this.#running.values().map(({ ended }) => ended)]);
    }
  }

  #read(): RunState {
    const { board, run, means } = this.#scope;
    const isHeavy = means?.team.values().some(({ adapter, declared }) => adapter ?? declared);
    this.#starts = this.#starts.filter((at) => Date.now() - at < START_UP_MS);
    const room = Math.floor(spareMemory() / PROGRAM_BYTES[isHeavy ? "agent" : "command"]) -
      (isHeavy ? this.#starts.length : 0);
    return readState(board, run, {
      claims: this.#claims,
      hasStarted: this.#hasStarted,
      room,
      pools: this.#pools.read(),
    });
  }

  #plan(): Plan {
    const { board, run, clock } = this.#scope;
    const now = clock.now();
    const plan = next(this.#read(), now);
    if (plan.changes.length === 0) return plan;
    // It is decided again under the lock, since others may change the board.
    return board.store.transaction(() => {
      changeRun(board.store, run, { awake_ms: now.awake });
      while (true) {
        const plan = next(this.#read(), now);
        if (plan.changes.length === 0) return plan;
        for (const change of plan.changes) {
          applyChange(this.#scope, change, now);
          if (change.claim) this.#claims++;
          const starts = (change.claim && !change.claim.phase) || change.attempt?.phase === "working";
          if (starts && !(change.claim ?? change.attempt?.progress)?.pool) this.#starts.push(now.wall);
        }
      }
    });
  }

  /** A slot stands idle until its agent starts, while merging and cleaning up can be done as agents work. */
  #yieldsToStarts(): boolean {
    const now = performance.now();
    const isStarting = this.#unprompted.values().some((since) => now - since < QUICK_START_MS);
    this.#yieldsSince = isStarting ? this.#yieldsSince ?? now : undefined;
    return now - (this.#yieldsSince ?? -Infinity) < LONGEST_YIELD_MS;
  }

  /** Starts the jobs that are due, and cancels those that no longer are. */
  #follow({ jobs, isShortOfMemory, isOver }: Plan): void {
    if (isShortOfMemory && !this.#isShortOfMemory) log(this.#scope, { kind: "memory_short" });
    this.#isShortOfMemory = isShortOfMemory;
    const due = new Map(jobs.map((job) => [job.key, job]));
    for (const [key, { job, cancel }] of this.#running) {
      const wanted = due.get(key);
      // A step of the queue changes what is due as it goes, so it is cancelled only once its work is withdrawn.
      const isWanted = job.kind === "queue"
        ? isAnyLeft(this.#scope.board.store, job.entries)
        : wanted && isSame(job, wanted);
      if (isOver || !isWanted) cancel.abort();
    }
    const fresh = isOver ? [] : jobs.filter(({ key }) => !this.#running.has(key));
    for (const { kind, key } of fresh) if (kind === "turn") this.#unprompted.set(key, performance.now());
    const yields = this.#yieldsToStarts();
    for (const job of fresh.filter(({ kind }) => !yields || (kind !== "queue" && kind !== "close"))) {
      const cancel = new AbortController();
      const ended = this.#perform(job, cancel.signal).catch((error) => void (this.#failure ??= error)).finally(() => {
        this.#running.delete(job.key);
        this.#unprompted.delete(job.key);
        this.#notifications.notify("step");
      });
      this.#running.set(job.key, { job, cancel, ended });
    }
  }

  async #perform(job: Job, cancelled: AbortSignal): Promise<void> {
    const signal = AbortSignal.any([this.#scope.context.signal, cancelled]);
    const scope = { ...this.#scope, context: derive(this.#scope.context, { signal }) };
    const { context, means } = scope;
    const onPrompted = (): void => {
      this.#hasStarted = true;
      this.#unprompted.delete(job.key);
      this.#notifications.notify("step");
    };
    try {
      switch (job.kind) {
        case "turn":
          this.#pools.add(job.attempt.pool);
          return await runTurn(scope, job.attempt, onPrompted);
        case "halt":
          return await haltTurn(scope, job.attempt);
        case "look":
          return await lookForProgress(scope, job.attempt);
        case "review":
          return await runReview(scope, job.attempt);
        case "close":
          return await closeAttempt(scope, job.attempt);
        case "goal":
          return means && await pursueGoal({ ...scope, means });
        case "queue":
          return means && await performQueueStep(context, queueOwnerOf({ ...scope, means }), means.rules, job);
        default:
          return means && await performPullJob({ ...scope, means }, job);
      }
    } catch (error) {
      // An outage is stored where it is met, and the job is due again after it.
      if (signal.aborted || isOutage(error)) return;
      if (!("attempt" in job)) throw error;
      this.#noteFault(job.attempt, error);
    }
  }

  #noteFault(attempt: Attempt, error: unknown): void {
    const { store } = this.#scope.board;
    const { fault, worktree } = attemptById(store, attempt.id) ?? attempt;
    const count = (fault?.count ?? 0) + 1;
    record(this.#scope, attempt, {
      progress: {
        notBefore: Date.now() + backOff(FIRST_RETRY_MS, count - 1),
        fault: {
          error: asAgentgridError(error).toJSON(),
          count,
          // A tmux server that has died is started again by the next try.
          isPassing: error instanceof TmuxError || !(error instanceof AgentgridError),
          hasAgent: store.get("SELECT 1 FROM agents WHERE id = ?", worktree) !== undefined,
        },
      },
    });
  }

  async #doChores(): Promise<void> {
    const scope = this.#scope;
    const { context, board, run, clock, run: { settings } } = scope;
    changeRun(board.store, run, { awake_ms: clock.now().awake });
    const durationMs = clock.takeAsleep();
    if (durationMs >= SLEEP_MS) log(scope, { kind: "slept", durationMs });
    this.#pools.sweep();
    await releaseDead(context, board);
    if (settings.maxCost === null && settings.maxTokens === null) return;
    for (const { job } of [...this.#running.values()]) {
      const worker = job.kind === "turn" && await workerOf(context, job.attempt);
      if (worker) await countWorker(scope, job.attempt, worker);
    }
  }
}
