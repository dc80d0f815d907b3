// Judges the work of a task, and merges it if it passes.
import { cleanText } from "../../features/delivery/text.ts";
import { mergeBaseInto } from "../../features/worktrees/catch_up.ts";
import { filesChanged, forkOf } from "../../features/worktrees/changes.ts";
import { checkCommit } from "../../features/worktrees/check.ts";
import { type Merge, mergeWorktree, type Problem } from "../../features/worktrees/merge.ts";
import type { Project } from "../../features/worktrees/project.ts";
import { protectedChanges } from "../../features/worktrees/protection.ts";
import type { Worktree } from "../../features/worktrees/records.ts";
import { takeSnapshot } from "../../features/worktrees/snapshot.ts";
import type { Context } from "../../platform/context.ts";
import { Git } from "../../platform/git/client.ts";
import { errorFor, promptFor } from "../worktrees/merge_problems.ts";

export interface Judging {
  project: Project;
  merges: boolean;
  squash: boolean | undefined;
  isSandboxed: boolean | undefined;
}

export type Verdict =
  | { state: "done" | "review"; files: string[] }
  /** With a `prompt`, the agent may be able to mend it. */
  | { state: "blocked"; reason: string; prompt?: string };

/** The files of a conflict are given their markers, since an agent in a sandbox may not be able to run git. */
async function promptAbout(context: Context, worktree: Worktree, merge: Merge, problem: Problem): Promise<string> {
  if (problem.code !== "conflict" || !await mergeBaseInto(context, worktree, merge.base)) {
    return promptFor(merge, problem);
  }
  return cleanText(
    `[agentgrid] Your work conflicts with ${merge.base}, which has moved on. It is now being merged into your worktree. ` +
      `Resolve the conflict markers in these files, keeping what both sides meant, and end your turn:\n${
        problem.files.map((path) => `- ${path}`).join("\n")
      }`,
  );
}

async function review(context: Context, worktree: Worktree, { project, isSandboxed }: Judging): Promise<Merge> {
  const snapshot = await takeSnapshot(context, worktree);
  const fork = await forkOf(context, snapshot);
  const files = (await filesChanged(context, snapshot, fork)).map(({ path }) => path);
  const unmoved = { base: worktree.base ?? "its base", commit: null, files, check: null };
  const flagged = await protectedChanges(context, snapshot, { fork, project });
  if (flagged.length > 0) return { ...unmoved, problem: { code: "protected", files: flagged } };
  return await checked(context, worktree, unmoved, { commit: snapshot.commit, project, isSandboxed });
}

async function checked(
  context: Context,
  worktree: Worktree,
  merge: Merge,
  { project, ...rest }: Pick<Judging, "project" | "isSandboxed"> & { commit: string },
): Promise<Merge> {
  const check = project.check
    ? await checkCommit(context, worktree, { ...rest, project: { ...project, check: project.check } })
    : null;
  return { ...merge, check, ...(check?.passed === false && { problem: { code: "check_failed", files: [] } }) };
}

export async function judge(
  context: Context,
  worktree: Worktree,
  task: { label: string; message: string },
  judging: Judging,
): Promise<Verdict> {
  let merge =
    await (judging.merges
      ? mergeWorktree(context, worktree, { ...task, ...judging })
      : review(context, worktree, judging));
  if (judging.merges && !merge.problem && merge.commit === null) {
    // There was nothing to merge, so the base as it stands has to pass.
    const commit = await new Git(context, worktree.repository).commitOf(`refs/heads/${merge.base}`) ??
      worktree.base_commit;
    merge = await checked(context, worktree, merge, { ...judging, commit });
  }
  const { problem } = merge;
  if (!problem) return { state: judging.merges ? "done" : "review", files: merge.files };
  const output = merge.check?.passed === false && merge.check.output
    ? `\n${merge.check.output.slice(-1000).toWellFormed()}`
    : "";
  const reason = errorFor("it", merge, problem).message + output;
  // The user's own edits are not the agent's to mend.
  return problem.code === "overlap"
    ? { state: "blocked", reason }
    : { state: "blocked", reason, prompt: await promptAbout(context, worktree, merge, problem) };
}
