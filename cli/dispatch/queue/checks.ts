// Runs the queue's checks, and remembers each by its tree, so that none is run again without a reason.
import type { Context } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import type { TreeChange } from "../../platform/git/trees.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { checkCommit, type CheckResult } from "../../worktrees/check.ts";
import { gitAtHome, type Home } from "../../worktrees/origin.ts";
import { checksOf, type Rules } from "../../worktrees/rules.ts";
import { logEvent } from "../events.ts";
import { usualCheckMs } from "./state.ts";

/** What a check says of the base is asked again after this, since a service that it needs may have come or gone. */
const BASE_VERDICT_MS = 5 * 60_000;

export interface Checking {
  context: Context;
  /** Without an id, nothing is remembered or logged. */
  dispatch: { id: string | undefined; home: Home };
  rules: Rules;
}

export interface Subject {
  commit: string;
  tree: string;
  changes: readonly TreeChange[];
  /** Those whose work is in it and not in the base. None for the base itself. */
  tasks: readonly string[];
  /** Their worktrees, which may have been given checks of their own. */
  worktrees: readonly Worktree[];
}

interface CheckRun {
  check: CheckResult;
  /** It was stopped sooner than the user's limit says, and so proves no failure. */
  isCut: boolean;
  durationMs: number;
  at: number;
}

/** The checks of one tree. */
class TreeChecks {
  readonly #checking: Checking;
  readonly #subject: Subject;
  readonly #sandboxed: number;
  readonly #digest: string;
  readonly checks: string[];
  /** Oldest first. */
  readonly runs: CheckRun[];

  constructor(checking: Checking, subject: Subject) {
    const { context, dispatch, rules } = this.#checking = checking;
    const { worktrees, tree } = this.#subject = subject;
    this.checks = [...new Set([{}, ...worktrees].flatMap((kept) => checksOf(rules, kept)))];
    this.#sandboxed = Math.max(rules.sandboxed, ...worktrees.map(({ sandboxed }) => sandboxed));
    this.#digest = digestOf(JSON.stringify([tree, this.checks, rules.project.setup, this.#sandboxed]));
    const sql = "SELECT run FROM queue_checks WHERE dispatch = ? AND digest = ? ORDER BY id";
    const rows = dispatch.id ? context.store.all<{ run: string }>(sql, dispatch.id, this.#digest) : [];
    this.runs = rows.map(({ run }) => JSON.parse(run));
  }

  /** The runs since it last passed. */
  get failures(): CheckRun[] {
    return this.runs.slice(this.runs.findLastIndex(({ check }) => check.passed) + 1);
  }

  /** A limit of so many times what a check usually takes, and no less than `leastMs`. */
  limitOf(times: number, leastMs: number): number {
    const { context, dispatch, rules: { project: { checkLimitMs } } } = this.#checking;
    const usual = (dispatch.id ? usualCheckMs(context.store, dispatch.id) : undefined) ?? checkLimitMs / 10;
    return Math.max(times * usual, Math.min(leastMs, checkLimitMs / 4));
  }

  async run(limitMs = Infinity): Promise<CheckResult> {
    const { context, dispatch, rules } = this.#checking;
    const { commit, changes, tasks } = this.#subject;
    const project = { ...rules.project, checkLimitMs: Math.min(limitMs, rules.project.checkLimitMs) };
    const began = performance.now();
    const home = { ...dispatch.home, sandboxed: this.#sandboxed };
    const check = await checkCommit(context, home, {
      commit,
      changes,
      project,
      hooks: rules.hooks,
      checks: this.checks,
    });
    const durationMs = Math.round(performance.now() - began);
    const isCut = Boolean(check.timed_out) && limitMs < rules.project.checkLimitMs;
    const isFlaky = check.passed && this.failures.some((run) => !run.isCut || run.durationMs > 2 * durationMs);
    const run = { check: check.passed ? { ...check, output: "" } : check, isCut, durationMs, at: Date.now() };
    const isRepeat = this.failures.some((run) => !run.isCut);
    this.runs.push(run);
    const { id } = dispatch;
    if (!id) return check;
    context.store.transaction(() => {
      context.store.insert("queue_checks", {
        dispatch: id,
        digest: this.#digest,
        passed: Number(check.passed),
        duration_ms: durationMs,
        run: JSON.stringify(run),
      });
      const isTimedOut = Boolean(check.timed_out);
      logEvent(context.store, id, {
        kind: "check",
        tasks: [...tasks],
        durationMs,
        passed: check.passed,
        isFlaky,
        isTimedOut,
        isRepeat,
      });
    });
    return check;
  }

  /** Runs it until it passes, or has failed twice and once for certain. So a flaky check blames nobody. */
  async settle(): Promise<CheckResult> {
    for (;;) {
      // A check that hangs needs the whole limit only once.
      const hasHung = this.failures.some(({ check, isCut }) => check.timed_out && !isCut);
      const check = await this.run(hasHung ? this.limitOf(3, 5000) : undefined);
      if (check.passed) return check;
      const { verdict } = this;
      if (verdict) return verdict;
    }
  }

  /** What the runs so far have shown, if anything. */
  get verdict(): CheckResult | undefined {
    const { failures } = this;
    if (failures.length === 0) return this.runs.at(-1)?.check;
    return failures.length > 1 ? failures.findLast(({ isCut }) => !isCut)?.check : undefined;
  }
}

/** For the work of one task: a failure is certain. Null if there is no check. */
export async function checkForCertain(checking: Checking, subject: Subject): Promise<CheckResult | null> {
  const tree = new TreeChecks(checking, subject);
  if (tree.checks.length === 0) return null;
  return tree.verdict?.passed ? tree.verdict : await tree.settle();
}

/**
 * For a batch, or a tree that only explains a failure: one run, on which nobody is blamed. It is stopped once it has
 * taken many times the usual, and sooner after a hang, so that bisecting one costs little.
 */
export async function checkOnce(
  checking: Checking,
  subject: Subject,
  { expectsHang }: { expectsHang: boolean },
): Promise<CheckResult | null> {
  const tree = new TreeChecks(checking, subject);
  if (tree.checks.length === 0) return null;
  return tree.verdict ?? await tree.run(expectsHang ? tree.limitOf(3, 5000) : tree.limitOf(10, 60_000));
}

/** Whether the last check that failed did so by hanging. */
export function hasLastFailureHung({ context, dispatch }: Checking): boolean {
  const sql = "SELECT run FROM queue_checks WHERE dispatch = ? AND passed = 0 ORDER BY id DESC LIMIT 1";
  const row = context.store.get<{ run: string }>(sql, dispatch.id ?? null);
  return row !== undefined && Boolean((JSON.parse(row.run) as CheckRun).check.timed_out);
}

/** Notes that the base has been at a tree that passed. From then on, a base that fails has been broken. */
export function noteBasePassed({ context, dispatch }: Checking): void {
  if (dispatch.id) context.store.run("INSERT OR IGNORE INTO queue_passed_bases VALUES (?)", dispatch.id);
}

export function hasBasePassed({ context, dispatch }: Checking): boolean {
  return context.store.get("SELECT 1 FROM queue_passed_bases WHERE dispatch = ?", dispatch.id ?? null) !== undefined;
}

/** Checks a commit of the base, twice if it fails. Null if there is no check. Without `dispatch`, nothing stays of it. */
export async function checkBase(
  context: Context,
  { home, commit, rules, dispatch }: { home: Home; commit: string; rules: Rules; dispatch?: string | undefined },
): Promise<CheckResult | null> {
  if (checksOf(rules).length === 0) return null;
  const checking = { context, dispatch: { id: dispatch, home }, rules };
  const tree = await gitAtHome(context, home).line(["rev-parse", `${commit}^{tree}`]);
  const known = new TreeChecks(checking, { commit, tree, changes: [], tasks: [], worktrees: [] });
  const { at = 0, durationMs = 0 } = known.runs.at(-1) ?? {};
  const isFresh = Date.now() - at < Math.max(BASE_VERDICT_MS, 5 * durationMs);
  const check = (isFresh ? known.verdict : undefined) ?? await known.settle();
  if (check.passed) noteBasePassed(checking);
  return check;
}
