// The branch that work is merged into, and the user's checkout of it.
import type { Context } from "../../platform/context.ts";
import { AgentgridError, MAKE_ROOM } from "../../platform/errors.ts";
import { namesIn, readText, statOf } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { gitFolderOf } from "../../platform/git/repository.ts";
import { isWithin } from "../../platform/paths.ts";
import { roomIn } from "../../platform/room.ts";
import type { Home } from "./origin.ts";
import { changesBetween } from "./snapshot.ts";
import { listOf } from "./unsaved.ts";

const BLOCK_BYTES = 4096;
/** For refs and their logs. */
const SPARE_BYTES = 64 * 1024;

export interface Move {
  branch: string;
  from: string;
  to: string;
}

/** The work tree that has a branch checked out. */
async function holderOf(context: Context, { repository, checkout }: Home, branch: string): Promise<string | undefined> {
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
  const listing = await new Git(context, repository).run(["worktree", "list", "--porcelain", "-z"]);
  const entry = listing.split("\0\0").map((lines) => lines.split("\0")).find((lines) =>
    lines.includes(`branch refs/heads/${branch}`)
  );
  const path = entry?.[0]?.slice("worktree ".length);
  // Of a submodule, or any checkout whose git folder lies elsewhere, git gives that folder.
  return path === repository ? checkout : path && statOf(path) ? path : undefined;
}

/** The user's uncommitted files, ignored ones too, that moving the branch would write over. */
export async function overlapOf(context: Context, home: Home, { branch, from, to }: Move): Promise<string[]> {
  const holder = await holderOf(context, home, branch);
  if (!holder) return [];
  const git = new Git(context, holder);
  const status = await git.fields(["status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules"]);
  const edited = status.map((line) => line.slice(3).replace(/\/$/, ""));
  const changes = await changesBetween(git, from, to);
  const isInTheWay = ({ path, oldMode }: typeof changes[number]): boolean =>
    edited.some((own) => isWithin(own, path) || isWithin(path, own)) ||
    (oldMode === "000000" && statOf(`${holder}/${path}`)?.isFile === true);
  return changes.filter(isInTheWay).map(({ path }) => path);
}

/** Git rewrites files in place, so a disk that filled on the way would leave the user's cut short. */
async function requireRoom(git: Git, { from, to }: Move): Promise<void> {
  const input = (await changesBetween(git, from, to)).map(({ id }) => `${id}\n`).join("");
  const sizes = (await git.run(["cat-file", "--batch-check=%(objectsize)"], { input })).match(/^\d+$/gm) ?? [];
  const index = statOf(`${gitFolderOf(git.folder)}/index`)?.size ?? 0;
  const needed = sizes.reduce((sum, size) => sum + Number(size) + BLOCK_BYTES, index + SPARE_BYTES);
  if (roomIn(git.folder) >= needed) return;
  throw new AgentgridError("disk_full", `The merge needs ${Math.ceil(needed / 1024)} KB in ${git.folder}`, {
    hint: MAKE_ROOM,
  });
}

/** Moves a branch forward, and its checkout with it. False if the branch is no longer where it was. */
export async function moveBranch(context: Context, home: Home, { branch, from, to }: Move): Promise<boolean> {
  const ref = `refs/heads/${branch}`;
  const holder = await holderOf(context, home, branch);
  const git = new Git(context, holder ?? home.repository);
  if (await git.commitOf(ref) !== from) return false;
  if (holder) await requireRoom(git, { branch, from, to });
  const forward = holder
    ? [
      "-c",
      `branch.${branch}.mergeOptions=`,
      "merge",
      "-q",
      "--ff-only",
      "--no-autostash",
      "--no-overwrite-ignore",
      to,
    ]
    : ["update-ref", "-m", "agentgrid: merge", ref, to, from];
  const result = await git.attempt(forward, { mustFinish: true, env: { GIT_REFLOG_ACTION: "agentgrid merge" } });
  if (result.code === 0) return true;
  if (await git.commitOf(ref) !== from) return false;
  // Git also knows of edits that `status` hides, and of ignored folders.
  const paths = /would be (overwritten|removed)|would lose/.test(result.stderr) && result.stderr.match(/(?<=^\t).+/gm);
  if (!paths) throw git.failure(result);
  throw new AgentgridError("overlap", `The merge would write over your uncommitted ${listOf(paths)}`, {
    hint: "Nothing was changed. Commit or move those first.",
  });
}
