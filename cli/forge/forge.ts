// What agentgrid needs of a service that hosts a repository, and how a call to one can fail.
import { AgentgridError } from "../platform/errors.ts";
import type { CiState, PullState } from "../platform/pull_records.ts";

export interface Issue {
  number: number;
  url: string;
  title: string;
  body: string;
  author: string;
  labels: string[];
  isOpen: boolean;
  /** False where the forge says that nothing blocks it, which saves asking. */
  mayBeBlocked: boolean;
}

/** The latest time that a label was put on an issue. */
export interface Labelling {
  label: string;
  by: string;
  at: number;
}

export interface IssueHistory {
  labellings: Labelling[];
  /** The latest changes of its title and its text. With no `by`, the forge says only that something has changed. */
  edits: { by: string | null; at: number }[];
}

export interface Pull {
  number: number;
  url: string;
  title: string;
  body: string;
  branch: string;
  base: string;
  /** The tip of its branch, or the commit that was merged. Just after a push it can still be the one before. */
  head: string;
  state: PullState;
  isDraft: boolean;
  /** Null while the forge has not worked that out. */
  hasConflicts: boolean | null;
  /** The commit that it became on its base. */
  mergedAs: string | null;
}

export type NewPull = Pick<Pull, "title" | "body" | "branch" | "base" | "isDraft">;

export type PullChange = Partial<Pick<Pull, "title" | "body" | "base"> & { state: "open" | "closed" }>;

/** A commit status or a check run. */
export interface CiCheck {
  /** It stays the same for one result, and is another when the check is run again. */
  id: string;
  name: string;
  state: Exclude<CiState, "none">;
  url: string | null;
  summary: string;
}

export interface Ci {
  /** `failed` as soon as one has failed, although others may be pending. */
  state: CiState;
  checks: CiCheck[];
}

export interface ReviewComment {
  /** Unique within a repository, and stable. */
  id: string;
  kind: "review" | "inline" | "conversation";
  author: string;
  canPush: boolean;
  isBot: boolean;
  /** Empty only for a review that asks for changes and says no more. */
  body: string;
  /** For a review. */
  verdict: "approved" | "changes_requested" | null;
  path: string | null;
  line: number | null;
  url: string;
  at: number;
}

/** Each method can throw a `ForgeError`. None waits or tries again. */
export interface Forge {
  readonly name: "GitHub" | "Gitea";
  /** Its `id` names it among all repositories, and stays when it is renamed. */
  repository(): Promise<{ id: string; url: string }>;
  /** The login that calls are made with. */
  user(): Promise<string>;
  canPush(login: string): Promise<boolean>;
  /** Whether a branch has rules of protection, which may still let this login push. */
  isProtected(branch: string): Promise<boolean>;

  /** The open issues with a label, or all of them, oldest first. Pull requests are not among them. */
  issues(label?: string): Promise<Issue[]>;
  /** It may be a pull request, since both share their numbers. */
  issue(number: number): Promise<Issue | undefined>;
  issueHistory(number: number): Promise<IssueHistory>;
  /** The open issues of this repository that the forge records as blocking one. */
  blockersOf(number: number): Promise<number[]>;

  /** The open pull request from a branch of this repository. */
  openPullOf(branch: string): Promise<Pull | undefined>;
  /** The latest pull request that is no longer open, and whose branch was at one of some commits. */
  endedPullOf(branch: string, commits: readonly string[]): Promise<Pull | undefined>;
  pull(number: number): Promise<Pull>;
  /** Use `publish`, which never opens a second one. */
  createPull(pull: NewPull): Promise<Pull>;
  updatePull(pull: Pull, change: PullChange): Promise<Pull>;

  ci(commit: string): Promise<Ci>;
  /** The end of a check's log, or else its summary. */
  logOf(check: CiCheck): Promise<string>;
  /** Oldest first. Unsent reviews, dismissed ones, approvals with no text and those of `comment` are left out. */
  comments(number: number): Promise<ReviewComment[]>;
  /** It is marked as agentgrid's, since the login is also the user's own. */
  comment(number: number, text: string): Promise<void>;
}

/**
 * `rate_limited` and `unreachable` pass by themselves, and `logged_out` once a person has logged in. `refused` and
 * `not_found` are answers, which asking again does not change.
 */
export type ForgeFault = "rate_limited" | "logged_out" | "unreachable" | "not_found" | "refused";

/** Its code is `forge_` and the fault. */
export class ForgeError extends AgentgridError {
  readonly fault: ForgeFault;
  /** When a rate limit ends, if the forge says. */
  readonly retryAt: number | null;

  constructor(fault: ForgeFault, message: string, { hint, retryAt }: { hint: string; retryAt?: number | null }) {
    super(`forge_${fault}`, message, { hint });
    this.fault = fault;
    this.retryAt = retryAt ?? null;
  }
}
