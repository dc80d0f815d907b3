// What a task's work stands on: the remote's base, or the branches of the open requests that it depends on.
import { attemptAt } from "../../board/attempts.ts";
import { type Board, findItem, needsOf } from "../../board/items.ts";
import { refusal } from "../../platform/errors.ts";
import type { Git } from "../../platform/git/client.ts";
import { makeCommit, scratchCommit, type TrialMerge, tryMerges } from "../../platform/git/merges.ts";
import { listOf } from "../../platform/view.ts";
import { attemptById } from "../attempts.ts";
import type { Attempt } from "../policy/state.ts";
import type { Onto, Outcome, Pushed } from "./state.ts";

interface Parents {
  open: (Pushed & { task: string; isClosed: boolean })[];
  /** For each that is done, its commit. Null if that is not known. */
  merged: (string | null)[];
  /** Those that are not done, and have no request. */
  missing: string[];
}

/** It looks behind those that are done, since one may have been merged into an open request, or changed no code. */
function parentsOf(board: Board, task: string): Parents {
  const parents: Parents = { open: [], merged: [], missing: [] };
  const direct = needsOf(board, task);
  const tasks = new Set(direct);
  for (const id of tasks) {
    const [item, attempt] = [findItem(board, id), attemptAt(board, id)];
    const { pushed, seen, phase } = (attempt && attemptById(board.store, attempt.id)) ?? {};
    if (item?.state === "done") {
      if (direct.includes(id) && !item.is_research) parents.merged.push(attempt?.merged_as ?? null);
      for (const need of needsOf(board, id)) tasks.add(need);
    } else if (pushed && phase !== "closed") {
      parents.open.push({ ...pushed, task: id, isClosed: seen?.state === "closed" });
    } else if (direct.includes(id)) parents.missing.push(id);
  }
  return parents;
}

/** One commit that has them all, or the files in which they conflict. The same tips give `earlier` again. */
async function join(git: Git, tips: readonly string[], earlier: string | undefined): Promise<string | string[]> {
  const [first = "", ...others] = tips;
  if (others.length === 0) return first;
  if (earlier && (await git.attempt(["rev-parse", `${earlier}^@`])).stdout.trim() === tips.join("\n")) return earlier;
  let joined = first;
  for (const tip of others) {
    const [{ tree, isClean, conflicts }] = await tryMerges(git, [[joined, tip]]) as [TrialMerge];
    if (!isClean) return conflicts;
    joined = await scratchCommit(git, tree, [joined, tip]);
  }
  return await makeCommit(git, {
    tree: `${joined}^{tree}`,
    parents: tips,
    message: "Merge the work that this builds on",
  });
}

export interface Source {
  board: Board;
  git: Git;
  base: string;
  tipOf(branch: string): Promise<string | undefined>;
}

export async function requireTip({ base, tipOf }: Pick<Source, "base" | "tipOf">): Promise<string> {
  const tip = await tipOf(base);
  if (tip) return tip;
  throw refusal("unknown_base", `The remote has no branch ${base}`, "Push it, or name another with --base.");
}

/** With an `obstacle`, `onto` only says what has to change. */
export async function stackOf(source: Source, attempt: Attempt): Promise<{ onto: Onto; obstacle?: Outcome }> {
  const { board, git, base, tipOf } = source;
  const { open, merged, missing } = parentsOf(board, attempt.task);
  const stack = Object.fromEntries(open.map(({ task, head }) => [task, head]));
  const baseTip = await requireTip(source);
  const hindered = (kind: "waits" | "orphaned", reason: string): { onto: Onto; obstacle: Outcome } => (
    { onto: { base, commit: baseTip, ...attempt.onto, stack }, obstacle: { kind, reason } }
  );
  if (missing.length > 0) return hindered("orphaned", `it builds on ${listOf(missing)}, which has no pull request now`);

  const branches = new Map<string, string>();
  for (const { task, branch, isClosed } of open) {
    const tip = isClosed ? undefined : await tipOf(branch);
    if (!tip) return hindered("waits", `it waits to learn what has become of the branch of ${task}`);
    branches.set(tip, branch);
  }
  const isAmong = async (commit: string | null): Promise<boolean> =>
    commit !== null && (await Promise.all(branches.keys().map((tip) => git.isAncestor(commit, tip)))).includes(true);
  const needsBase = open.length === 0 || (await Promise.all(merged.map(isAmong))).includes(false);
  const all = [...new Set([...branches.keys(), ...(needsBase ? [baseTip] : [])])];
  const latest = all.length > 1 ? await git.lines(["merge-base", "--independent", ...all]) : all;
  const tips = all.filter((tip) => latest.includes(tip));
  const commit = await join(git, tips, attempt.onto?.commit);
  if (typeof commit === "string") return { onto: { base: branches.get(tips[0] ?? "") ?? base, commit, stack } };
  const names = [...Object.keys(stack), ...(needsBase ? [base] : [])];
  return hindered(
    "waits",
    `it builds on ${listOf(names)}, which conflict in ${listOf(commit)}, and waits for one to merge`,
  );
}
