// All that a dispatch decides by, and the steps that it can take. Both are plain data.
import type { TaskState } from "../../board/states.ts";
import type { ErrorReport } from "../../platform/errors.ts";
import type { PoolHealth } from "../../pools/health.ts";
import type { PoolSlots } from "../../pools/names.ts";
import type { DispatchEvent, StopReason } from "../events.ts";
import type { Gathered, PullProgress, RemoteState, RemoteTerms } from "../pulls/state.ts";
import type { Queue, QueueResult, QueueStep } from "../queue/queue.ts";

/** `wall` is the time of day. `awake` is the run's own clock, by which limits go. Both are milliseconds. */
export interface Now {
  wall: number;
  awake: number;
}

export interface Member {
  label: string;
  /** Equal for members that share a quota. */
  login: string;
  /** Where it works, if not on this machine. */
  pool?: string | undefined;
}

export interface Terms {
  agents: readonly Member[];
  reviewer: Member | null;
  parallel: number;
  /** Without these, all work is done on this machine. */
  pools?: readonly PoolSlots[] | undefined;
  /** How long a pool may be silent before its work is started elsewhere. */
  lostAfterMs?: number | undefined;
  retries: number;
  merges: boolean;
  /** Null is no limit. */
  turnLimitMs: number | null;
  stallLimitMs: number | null;
  maxTokens: number | null;
  maxCost: number | null;
  /** Without this, nothing is pushed. */
  remote?: RemoteTerms | undefined;
  /** It goes on until it is stopped. */
  watches?: boolean | undefined;
  /** It takes the issues that have this label. */
  label?: string | undefined;
}

/** Of one login, or of one agent. */
export interface Health {
  pausedUntil?: number;
  /** How many limits it has met since its last good turn. */
  limits?: number;
  /** Why it gets no more work. */
  out?: string;
  /** The API error that its last turns ended in, and their tasks. */
  errors?: { text: string; tasks: string[] };
}

/**
 * `ready` waits for a slot and an agent. `stopping` ends that agent's processes. `ended` has an `ending` to act on.
 * `checking` and `merging` are in the merge queue. `closing` cleans up. With `--pr`, `syncing` finds what the work stands
 * on, `publishing` pushes it, and `following` waits for its request, or for those that it builds on.
 */
export type Phase =
  | "ready"
  | "working"
  | "stopping"
  | "ended"
  | "checking"
  | "reviewing"
  | "merging"
  | "syncing"
  | "publishing"
  | "following"
  | "closing"
  | "closed";

/** How a turn came out. */
export type Ending =
  | { kind: "done"; hasReply: boolean }
  | { kind: "limited"; error: string; retryAt: number | null }
  | { kind: "failed"; error: string; cause?: "login" | "api" | "missing" | undefined }
  /** A pool says why. */
  | { kind: "vanished"; reason?: string | undefined; isPoolAtFault?: boolean | undefined }
  | { kind: "closed"; hadNoPane?: boolean }
  | { kind: "timed_out"; limit: "turn" | "stall" }
  | { kind: "stopped"; reason: StopReason };

export type Verdict =
  | { kind: "approved" }
  | { kind: "changes" | "unreadable"; text: string }
  | Extract<Ending, { kind: "limited" | "failed" }>;

/** It is stored as JSON, so its keys must not change. */
export interface Progress extends PullProgress {
  /** The label of the agent that has the task. */
  agent: string;
  /** Where that agent works, if not on this machine. */
  pool?: string | undefined;
  /** Counts the prompts that it has been given. */
  round: number;
  /** The request ids of the answers that it has been given. */
  answerIds?: string[];
  /** When its phase began, by the run's clock. */
  since: number;
  /** The retries that it has used. */
  failures: number;
  apiErrors?: number;
  conflicts?: number;
  losses?: number;
  wasEmpty?: boolean;
  /** Its last turn was cut short through no fault of its own. */
  wasCutShort?: boolean;
  objections?: string[];
  failedReviews?: number;
  /** Who had its last turn: the label, and the id in the registry. */
  last?: { agent: string; id: string };
  /** The id of the agent that had already ended when this round began. */
  spent?: string | null;
  /** The last sign of progress in this turn. It is set once the prompt is stored. */
  active?: Now | undefined;
  /** When it was last looked at for such a sign, and what its output or transcript was like then. */
  looked?: { at: number; mark: string } | undefined;
  /** Why its pool has not begun its turn. */
  waits?: string | undefined;
  /** Set while its agent waits for a person. */
  asks?: { reason: string; since: number } | undefined;
  ending?: Ending | undefined;
  verdict?: Verdict | undefined;
  /** Its last step threw, so many times in a row. */
  fault?: { error: ErrorReport; count: number; isPassing: boolean; hasAgent: boolean } | undefined;
  /** It takes no step before this time of day. */
  notBefore?: number | undefined;
  /** The code of what kept its finished work in the merge queue until it was blocked. */
  heldFor?: string | undefined;
  /** While `closing`: its worktree is to be removed too. */
  isFinished?: boolean;
}

export interface Attempt extends Progress {
  id: number;
  task: string;
  phase: Phase;
  worktree: string | null;
  isResearch: boolean;
  /** Its plan asks only to run or verify something, so it need change no file. */
  onlyChecks?: boolean;
  /** False once somebody else has moved its task, or removed it. */
  isCurrent: boolean;
  /** Its task is blocked, or done, while it is `following`. */
  isBlocked?: boolean;
  isDone?: boolean;
  /** What the merge queue has said of it. */
  result?: QueueResult | undefined;
}

export interface ReadyTask {
  id: string;
  assignee: string | null;
}

export interface RunState {
  terms: Terms;
  stopped: StopReason | null;
  /** By login, and by label. */
  health: Readonly<Record<string, Health>>;
  /** Those that are not closed, oldest first. */
  attempts: readonly Attempt[];
  /** The first of the tasks that these agents could take, the most pressing first. */
  ready: readonly ReadyTask[];
  /** Some task waits for another. */
  hasDependants: boolean;
  /** No task is left to take, and the run's goal has a step of its own. */
  isGoalDue?: boolean;
  /** How many tasks it has begun. */
  claims: number;
  /** An agent has been started since this process took the run up. */
  hasStarted: boolean;
  queue: Queue;
  spent: { tokens: number; cost: number };
  /** How many more agents the memory has room for. */
  room: number;
  remote?: RemoteState;
  /** By name. */
  pools?: Readonly<Record<string, PoolHealth>>;
}

/** A change of rows, which is made in one transaction. */
export interface Change {
  kind: "change";
  attempt?: { id: number; task: string; phase: Phase; progress?: Partial<Progress> };
  /** What the attempt's agent is told next. */
  feedback?: string;
  claim?: { task: string; agent: string; pool?: string; phase?: Phase };
  /** With `quotesReply`, the agent's last words follow the reason. With `keepsResult`, they do not replace a result. */
  conclude?: {
    state: TaskState;
    reason?: string;
    quotesReply?: boolean;
    keepsResult?: boolean;
    files?: string[];
    commit?: string;
    /** The agent has answered a comment with words alone. */
    declines?: boolean;
  };
  gathered?: Gathered;
  /** A task for the feedback on a gathered request. It starts by merging the commit `merges`. */
  addTask?: { title: string; description: string; merges?: string; isForComments?: boolean };
  enqueue?: { lands: boolean; isVerified: boolean };
  health?: Record<string, Health>;
  stop?: { reason: StopReason; error?: ErrorReport };
  events?: DispatchEvent[];
}

/** Work that takes time. Two with one key never run at once, and each can safely be repeated. */
export type Job =
  | { kind: "turn" | "halt" | "review" | "close" | "look" | "sync" | "publish" | "poll"; key: string; attempt: Attempt }
  | { kind: "run"; key: string; action: "issues" | "publish" | "poll" }
  | { kind: "goal"; key: string }
  | QueueStep;

export interface Plan {
  /** If there are any, they are made first, and then the plan is made again. */
  changes: Change[];
  /** All that should be under way. Whatever else is under way for an attempt is to be cancelled. */
  jobs: Job[];
  /** Starts are held back for lack of memory. */
  isShortOfMemory: boolean;
  isOver: boolean;
}

/** Names the entry of the merge queue that holds an attempt's latest work. */
export function entryKey({ id, round, syncs }: Pick<Attempt, "id" | "round" | "syncs">, lands: boolean): string {
  return `${id} ${round}${syncs ? `.${syncs}` : ""} ${lands ? "merge" : "check"}`;
}
