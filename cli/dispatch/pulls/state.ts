// What a dispatch knows of its remote and its pull requests. It is stored as JSON, so its keys must not change.
import type { CiState, PullState } from "../../platform/pull_records.ts";

export interface RemoteTerms {
  /** `each` opens a request for each task, `push` pushes the run's base, and `gather` also opens a request from that. */
  mode: "each" | "push" | "gather";
  /** The remote's name, and its branch that the work is meant for. */
  name: string;
  base: string;
  /** How long a run that does not watch waits for CI, or for a remote that is away. Null is no limit. */
  ciLimitMs: number | null;
}

/** What a task's work stands on. */
export interface Onto {
  /** The branch that its request goes into. */
  base: string;
  commit: string;
  /** The open requests that it builds on: for each task, the commit that its branch was at. */
  stack: Record<string, string>;
}

/** A task's branch on the remote. Its worktree has `head` in it. */
export interface Pushed {
  branch: string;
  head: string;
  /** The commit that it stood on, and the round whose work it has. */
  onto: string;
  round: number;
  /** The latest commit that somebody else has pushed there. With one, the branch is never rewritten. */
  theirs?: string | undefined;
}

/** Something on a request that an agent should act on. */
export interface Feedback {
  /** It goes back once for each key. */
  key: string;
  kind: "ci" | "comment";
  /** A check's name, or a comment's author. */
  source: string;
  /** For the agent, with others' words quoted. */
  text: string;
}

/** A request as it was last seen. */
export interface Seen {
  /** Null on a remote that is no known forge. */
  number: number | null;
  state: PullState;
  head: string;
  ci: CiState;
  mergedAs: string | null;
  /** It was merged into its parent's branch after that had been merged, so its work has reached no base. */
  isStranded?: boolean;
  /** The tip of its base, if it conflicts with that. */
  conflictsWith: string | null;
  /** What has not gone back yet. */
  feedback: Feedback[];
  /** When its head or its CI last changed, by the run's clock. */
  since: number;
}

/** How a request is being followed. */
export interface Following {
  seen?: Seen | undefined;
  /** The time of day of the last look. Without it, `seen` is out of date and is not acted on. */
  polledAt?: number | undefined;
  /** Why the last look failed. `seen` is then out of date too. */
  lookError?: string | undefined;
  /** The keys of all that has gone back. */
  handled?: string[];
  /** How often a failing CI has gone back since it last passed, and how often comments have. */
  ciFailures?: number;
  commentRounds?: number;
}

/** How the job of `syncing` or `publishing` came out. */
export type Outcome =
  | { kind: "synced" }
  | { kind: "conflict"; reason: string; prompt: string }
  /** What it builds on cannot be had until a request changes. */
  | { kind: "waits"; reason: string }
  | { kind: "orphaned"; reason: string }
  | { kind: "published"; isChanged: boolean; files: string[] }
  /** The remote has changed since the work was checked. */
  | { kind: "moved" }
  /** Its request is no longer open. */
  | { kind: "ended" };

/** The part of an attempt's progress that is about its request. */
export interface PullProgress extends Following {
  /** Only a run with `--pr` carries on with an attempt that has this. */
  onto?: Onto;
  pushed?: Pushed;
  outcome?: Outcome | undefined;
  /** The commit that it is publishing. */
  pushing?: string | undefined;
  /** Counts its checks, since a base that moves has the same round checked again. */
  syncs?: number;
  /** What this round is for. */
  fixing?: { kind: Feedback["kind"]; subject: string } | undefined;
  /** It has work, or a move, that could not be pushed. */
  isUnsent?: boolean;
  /** A cause that can pass by itself, and then unblocks the task. */
  blockedFor?: "closed" | "parent" | "ci" | undefined;
  /** Its request is stranded, and it is to get another. */
  startsAnew?: boolean;
  /** The forge has closed its request with the branch that it went into, and we are undoing that. */
  isReopening?: boolean;
}

/** The remote cannot be used for now. */
export interface Outage {
  fault: "rate_limited" | "logged_out" | "unreachable";
  error: string;
  hint: string;
  /** When it began, by the run's clock, and the time of day of the next try. */
  since: number;
  until: number;
  tries: number;
}

/** The one request of a run that gathers its tasks on a branch. */
export interface Gathered extends Following {
  /** False while the branch may have work that the request does not describe. */
  isCurrent?: boolean;
  /** A run made its branch. Any other may be meant to last, and is never deleted or reset. */
  isOwn?: boolean;
  /** Why it could not be opened or updated. */
  error?: string | undefined;
  /** The tasks that were added for its feedback. */
  fixes?: string[];
  /** Those of them that are for comments alone, which a reply may settle. */
  forComments?: string[];
  /** The task that merges the base into the branch, and the commit that it merges. */
  merging?: { task: string; commit: string };
}

export interface RemoteState {
  outage?: Outage | undefined;
  gathered?: Gathered;
  /** The time of day of the last look for issues, and of the last that found one. */
  issues?: { at: number; foundAt: number } | undefined;
}
