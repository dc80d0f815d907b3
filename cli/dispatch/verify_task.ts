// Judges the work of a task, and merges it if it passes.
import type { Context } from "../platform/context.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { mergeBaseInto } from "../worktrees/catch_up.ts";
import { mergeWorktree } from "../worktrees/merge.ts";
import { errorFor, promptFor } from "../worktrees/merge_problems.ts";
import type { Rules } from "../worktrees/rules.ts";
import { takeSnapshot } from "../worktrees/snapshot.ts";
import { verifyWork } from "../worktrees/verify.ts";

export interface Judging {
  rules: Rules;
  merges: boolean;
  squash: boolean | undefined;
}

export type Verdict =
  | { state: "done" | "review"; files: string[] }
  /** With a `prompt`, the agent may be able to mend it. */
  | { state: "blocked"; reason: string; prompt?: string };

function promptToResolve(base: string, files: readonly string[]): string {
  return cleanText(
    `[agentgrid] Your work conflicts with ${base}, which has moved on. It is now being merged into your worktree. ` +
      "Resolve the conflict markers in these files, keeping what both sides meant, and end your turn:\n" +
      files.map((path) => `- ${path}`).join("\n"),
  );
}

export async function verifyTask(
  context: Context,
  worktree: Worktree,
  label: string,
  { merges, ...judging }: Judging,
): Promise<Verdict> {
  // With nothing to merge, the base as it stands has to pass.
  const verifying = { ...judging, checksUnchanged: true };
  const { files, check, problem } = merges
    ? await mergeWorktree(context, worktree, { ...verifying, label })
    : await verifyWork(context, await takeSnapshot(context, worktree), verifying);
  if (!problem) return { state: merges ? "done" : "review", files };
  const base = worktree.base ?? "its base";
  const output = check?.passed === false && check.output ? `\n${check.output.slice(-1000).toWellFormed()}` : "";
  const reason = errorFor("it", { base, check }, problem).message + output;
  // The user's own edits are not the agent's to mend.
  if (problem.code === "overlap") return { state: "blocked", reason };
  // The files of a conflict are given their markers, since an agent in a sandbox may not be able to run git.
  const hasMarkers = problem.code === "conflict" &&
    (await mergeBaseInto(context, worktree, { base, tip: `refs/heads/${base}` })).length > 0;
  return {
    state: "blocked",
    reason,
    prompt: hasMarkers ? promptToResolve(base, problem.files) : promptFor({ base, check }, problem),
  };
}
