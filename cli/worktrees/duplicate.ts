// Makes a worktree that has the commits and the uncommitted work of another folder.
import type { Isolated } from "../launch/launch_agents.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { Git } from "../platform/git/client.ts";
import { changeWorktree, worktreeAt } from "../platform/worktree_records.ts";
import { movedInto, type Program } from "../terminal/windows/program.ts";
import { makeWorktree } from "./make.ts";
import { checkBranchName, gitAtHome, originOf, remoteBranchNamed } from "./origin.ts";
import { readProject, requireTrust } from "./project.ts";
import { snapshotOfFolder, takeSnapshot } from "./snapshot.ts";
import { leftOutOf } from "./unfinished.ts";

/** The program's own folder is only read. The copy has the same base, and has to pass the same checks. */
export async function duplicateFor(
  context: Context,
  program: Program,
  { name, trust }: { name: string | undefined; trust: boolean | undefined },
): Promise<Isolated> {
  const { cwd } = program.record;
  const [origin, ours] = [await originOf(context, cwd), worktreeAt(context, cwd)];
  const snapshot = await (ours ? takeSnapshot(context, ours) : snapshotOfFolder(context, cwd));
  const { git, head, commit, parents, worktree: source } = snapshot;
  if (parents.length > 1) {
    throw refusal("merge_under_way", `${source.path} is in the middle of a merge`, "Finish or abort that first.");
  }
  if (name !== undefined) {
    await checkBranchName(context, origin, name);
    if (await git.commitOf(`refs/heads/${name}`) || await remoteBranchNamed(git, name)) {
      throw refusal("branch_exists", `There is a branch ${name} already`, "Choose another --name.");
    }
  }
  const project = readProject(origin);
  await requireTrust(context, origin, { project, needed: [project.setup], trust });

  // The set-up runs on the files as they are, and what it adds to them is not taken for work.
  await using stack = new AsyncDisposableStack();
  const draft = stack.use(await makeWorktree(context, { ...source, base_commit: commit }, { name, project }));
  const { worktree } = draft;
  const { base_commit, squashed, squashed_as, checks, sandboxed, purpose } = source;
  changeWorktree(context.store, worktree, { base_commit, squashed, squashed_as, checks, sandboxed, purpose });
  let isKept = false;
  if (commit !== head) {
    // A draft deletes its branch only if that is where it was made.
    const putBack = ["update-ref", `refs/heads/${worktree.branch}`, commit, head];
    stack.defer(async () => void (isKept || await gitAtHome(forCleanUp(context), worktree).attempt(putBack)));
    const inCopy = new Git(context, worktree.path);
    await inCopy.run(["reset", "-q", head]);
    // Otherwise `rm` would save the snapshot, as a commit that only the reflog holds.
    await inCopy.run(["reflog", "expire", "--expire=now", "HEAD", `refs/heads/${worktree.branch}`]);
  }
  const leftOut = await leftOutOf(context, snapshot);
  const all = stack.move();
  return {
    programs: [movedInto(program, worktree, cwd.slice(origin.root.length))],
    checkout: worktree.checkout,
    warnings: [
      ...draft.warnings,
      ...(leftOut ? [`Not all was copied, since ${leftOut.detail}. ${leftOut.files.join(", ")}`.trim()] : []),
    ],
    keep(): void {
      isKept = true;
      draft.keep();
    },
    [Symbol.asyncDispose]: () => all.disposeAsync(),
  };
}
