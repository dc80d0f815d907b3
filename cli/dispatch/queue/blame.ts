// Why the check fails with one entry on the base: the base itself, the work itself, or the work with another's.
import { type CheckResult } from "../../worktrees/check.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { mergeWork } from "../../worktrees/verify.ts";
import { checkBase, checkOnce, hasBasePassed, type Subject } from "./checks.ts";
import type { Entry } from "./entries.ts";
import { type Scope, snapshotOf, worktreeOf } from "./scope.ts";
import { usualCheckMs } from "./state.ts";

/** The queue stands still while it looks for the other task, and all that it gains is a more exact message. */
const SEARCH_MS = 5 * 60_000;

/** The check that fails on the base, if that has passed before. On one that never has, tasks are there to mend it. */
export async function failureOfBase(scope: Scope, tip: string): Promise<CheckResult | undefined> {
  const { context, dispatch: { id, home }, rules } = scope;
  const check = hasBasePassed(scope) ? await checkBase(context, { home, commit: tip, rules, dispatch: id }) : null;
  return check?.passed === false ? check : undefined;
}

/** If the work passes alone, the subjects of the commits on the base that it may fail with: one, if there was time. */
export async function failsWith(
  scope: Scope,
  entry: Entry,
  { tip, subject, check }: { tip: string; subject: Subject; check: CheckResult },
): Promise<string[] | undefined> {
  const { context, git, dispatch } = scope;
  const worktree = worktreeOf(scope, entry);
  if (!worktree || !entry.screened || entry.screened.snapshot.tree === subject.tree) return undefined;
  const { history } = entry.screened;
  const snapshot = snapshotOf(scope, worktree, entry.screened);
  const passes = async (commit: string, tree: string): Promise<boolean> =>
    (await checkOnce(scope, { ...subject, commit, tree }, { expectsHang: Boolean(check.timed_out) }))?.passed === true;
  if (!await passes(snapshot.commit, snapshot.tree)) return undefined;

  const flags = ["--first-parent", "--reverse", "--no-show-signature", "--format=%H %s"];
  let others = (await git.lines(["log", ...flags, `${history.fork}..${tip}`, "--"])).map((line) =>
    line.split(/ (.*)/s)
  );
  const checkMs = usualCheckMs(context.store, dispatch.id) ?? 0;
  for (const deadline = performance.now() + SEARCH_MS; others.length > 1 && performance.now() + checkMs < deadline;) {
    const half = Math.floor(others.length / 2);
    const target = others[half - 1]?.[0] ?? "";
    const { tree, conflict } = await mergeWork(snapshot, { ...history, target });
    if (conflict) break;
    others = await passes(await scratchCommit(git, tree, [target]), tree) ? others.slice(half) : others.slice(0, half);
  }
  return others.length > 0 ? others.map(([, text = ""]) => text) : [`what ${worktree.base} has dropped since`];
}
