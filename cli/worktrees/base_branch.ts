// The branch that work is merged into, and the user's checkout of it.
import { type Context, forCleanUp } from "../platform/context.ts";
import { freeBytesIn } from "../platform/disk_space.ts";
import { AgentgridError, MAKE_ROOM } from "../platform/errors.ts";
import { namesIn, readText, statOf } from "../platform/files.ts";
import { Git, type GitResult } from "../platform/git/client.ts";
import { branchOf, gitFolderOf, repositoryOf } from "../platform/git/repository.ts";
import { ABSENT, changesBetween, pathsOf, sizesOf, SUBMODULE, type TreeChange } from "../platform/git/trees.ts";
import { isWithin } from "../platform/paths.ts";
import { listOf } from "../platform/view.ts";
import { runForProject } from "./commands.ts";
import { gitAtHome, type Home } from "./origin.ts";
import { backUp } from "./rollback.ts";
import type { Rules } from "./rules.ts";

const BLOCK_BYTES = 4096;
/** For refs and their logs. */
const SPARE_BYTES = 64 * 1024;
const WOULD_OVERWRITE = /would be (overwritten|removed)|would lose/;

export interface Move {
  branch: string;
  from: string;
  to: string;
}

/** The work tree that has a branch checked out. */
async function holderOf(context: Context, { repository, checkout }: Home, branch: string): Promise<string | undefined> {
  // A rebase detaches HEAD.
  if (repositoryOf(checkout) === repository && branchOf(checkout) === branch) return checkout;
  const gitFolders = [
    repository,
    ...namesIn(`${repository}/worktrees`).map((name) => `${repository}/worktrees/${name}`),
  ];
  const rebasing = gitFolders.flatMap((folder) =>
    ["merge", "apply"].map((kind) => readText(`${folder}/rebase-${kind}/head-name`))
  );
  if (rebasing.includes(`refs/heads/${branch}\n`)) {
    throw new AgentgridError("base_busy", `${branch} is being rebased`, { hint: "Finish or abort the rebase first." });
  }
  const listing = await gitAtHome(context, { repository, checkout }).run(["worktree", "list", "--porcelain", "-z"]);
  const entry = listing.split("\0\0").map((lines) => lines.split("\0")).find((lines) =>
    lines.includes(`branch refs/heads/${branch}`)
  );
  const path = entry?.[0]?.slice("worktree ".length);
  // Of a submodule, or any checkout whose git folder lies elsewhere, git gives that folder.
  return path === repository ? checkout : path && statOf(path) ? path : undefined;
}

/** Gives, for any change to a branch, the user's uncommitted files that it would write over, ignored ones too. */
export async function overlapFinder(
  context: Context,
  home: Home,
  branch: string,
): Promise<(changes: readonly TreeChange[]) => string[]> {
  const holder = await holderOf(context, home, branch);
  if (!holder) return () => [];
  const git = new Git(context, holder);
  const status = await git.fields(["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules"]);
  const edited = status.map((line) => line.slice(3).replace(/\/$/, ""));
  const isInTheWay = ({ path, oldMode }: TreeChange): boolean =>
    edited.some((own) => isWithin(own, path) || isWithin(path, own)) ||
    (oldMode === ABSENT && statOf(`${holder}/${path}`)?.isFile === true);
  return (changes) => pathsOf(changes.filter(isInTheWay));
}

/** It is better not to begin a checkout than to have to roll it back. */
async function requireRoom(git: Git, changes: readonly TreeChange[]): Promise<void> {
  const sizes = await sizesOf(git, changes.map(({ id }) => id));
  const index = statOf(`${gitFolderOf(git.folder)}/index`)?.size ?? 0;
  const needed = changes.reduce((sum, { id }) => sum + (sizes.get(id) ?? 0) + BLOCK_BYTES, index + SPARE_BYTES);
  if (freeBytesIn(git.folder) >= needed) return;
  throw new AgentgridError("disk_full", `The merge needs ${Math.ceil(needed / 1024)} KB in ${git.folder}`, {
    hint: MAKE_ROOM,
  });
}

/** Moves a checkout and its branch forward, or leaves both as they were. */
async function fastForward(
  context: Context,
  holder: string,
  { branch, from, to }: Move,
  limitMs: number,
): Promise<GitResult> {
  const git = new Git(context, holder);
  const changes = await changesBetween(git, from, to);
  await requireRoom(git, changes);
  const paths = pathsOf(changes);
  using backup = backUp(holder, paths);
  const result = await git.attempt(["merge", "-q", "--ff-only", "--no-autostash", "--no-overwrite-ignore", to], {
    // The backup's links have changed the files' ctime.
    config: [`branch.${branch}.mergeOptions=`, "core.trustCtime=false"],
    env: { GIT_REFLOG_ACTION: "agentgrid merge" },
    mustFinish: true,
    hookLimitMs: limitMs,
  });
  if (result.code === 0) return result;
  const after = new Git(forCleanUp(context), holder);
  const head = await after.commitOf("HEAD");
  if (head === to) return { ...result, code: 0 };
  // In these cases the checkout never began, so any change was made by another git process.
  if (head !== from || WOULD_OVERWRITE.test(result.stderr) || /index\.lock': File exists/.test(result.stderr)) {
    return result;
  }
  const staged = new Set(await after.fields(["diff-index", "--cached", "-z", "--name-only", "--no-renames", from]));
  backup.restore({ index: paths.some((path) => staged.has(path)) });
  return result;
}

/** Moves a branch forward, and its checkout with it. False if the branch is no longer where it was. */
export async function moveBranch(context: Context, home: Home, move: Move, hookLimitMs: number): Promise<boolean> {
  const { branch, from, to } = move;
  const ref = `refs/heads/${branch}`;
  const holder = await holderOf(context, home, branch);
  const git = gitAtHome(context, home);
  if (await git.commitOf(ref) !== from) return false;
  const result = holder
    ? await fastForward(context, holder, move, hookLimitMs)
    : await git.attempt(["update-ref", "-m", "agentgrid: merge", ref, to, from], { mustFinish: true, hookLimitMs });
  if (result.code === 0) return true;
  if (await git.commitOf(ref) !== from) return false;
  // Git also knows of edits that `status` hides, and of ignored folders.
  const paths = WOULD_OVERWRITE.test(result.stderr) && result.stderr.match(/(?<=^\t).+/gm);
  if (!paths) throw git.failure(result);
  throw new AgentgridError("overlap", `The merge would write over your uncommitted ${listOf(paths)}`, {
    hint: "Nothing was changed. Commit or move those first.",
  });
}

/** As in git, the hook cannot change the outcome. */
export async function runPostCommit(
  context: Context,
  worktree: Home & { port?: number },
  branch: string,
  { hooks, project }: Rules,
): Promise<void> {
  if (!hooks.has("post-commit")) return;
  await holderOf(context, worktree, branch).then((path) =>
    path ? runForProject(context, { ...worktree, path }, hooks.lineFor("post-commit"), project) : undefined
  ).catch(() => {});
}

/** Git leaves a checkout's submodules where they were, and the next `git commit -a` would then undo the work. */
export async function submoduleWarning(
  context: Context,
  home: Home,
  branch: string,
  changes: readonly TreeChange[],
): Promise<string | undefined> {
  const moved = pathsOf(changes.filter(({ mode }) => mode === SUBMODULE));
  if (moved.length === 0 || !await holderOf(context, home, branch)) return undefined;
  return `It changes submodules (${listOf(moved)}). Run \`git submodule update --init\` before your next commit.`;
}

/** Warns if the branch is behind its upstream, as of the last fetch. */
export async function upstreamWarning(git: Git, branch: string): Promise<string | undefined> {
  const format = "--format=%(refname) %(upstream:short) %(upstream:track)";
  const line = (await git.lines(["for-each-ref", format, `refs/heads/${branch}`])).find((line) =>
    line.startsWith(`refs/heads/${branch} `)
  );
  const [, upstream, count] = / (\S+) \[.*behind (\d+)/.exec(line ?? "") ?? [];
  return count &&
    `${branch} is ${count} ${
      count === "1" ? "commit" : "commits"
    } behind ${upstream}, so the work was not tried with the latest. Pull before you push.`;
}
