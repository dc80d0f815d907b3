// Where a new worktree comes from.
import type { Context } from "../platform/context.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { looseTipOf, repositoryOf, workTreeOf } from "../platform/git/repository.ts";
import { type Worktree, worktreeAt } from "../platform/worktree_records.ts";
import { normalizeName } from "../terminal/panes/labels.ts";

export type Home = Pick<Worktree, "repository" | "checkout">;

export interface Origin extends Home, Pick<Worktree, "base" | "base_commit"> {
  /** The work tree that it was asked for in. */
  root: string;
}

/** From inside a worktree of ours, the checkout is still the user's. */
export function homeOf(context: Context, folder: string): Home & { root: string } {
  const root = workTreeOf(folder);
  const repository = repositoryOf(folder);
  if (root && repository) return { root, repository, checkout: worktreeAt(context, root)?.checkout ?? root };
  if (statOf(`${folder}/HEAD`) && statOf(`${folder}/objects`)) {
    throw new AgentgridError("no_repository", `${folder} is a bare repository, which has no checkout to start from`, {
      hint: "Run this in one of its work trees. `git worktree add PATH BRANCH` makes one.",
    });
  }
  throw new AgentgridError("no_repository", `${folder} is not a git repository, and a worktree needs one`, {
    hint: "Run `git init` and commit, or open a grid with no worktrees: agentgrid 1x2 AGENT",
  });
}

/** Git in the user's checkout, so that its .gitattributes and hooks count, and no agent's do. */
export function gitAtHome(context: Context, { repository, checkout }: Home): Git {
  if (repositoryOf(checkout) === repository) return new Git(context, checkout);
  // With `safe.bareRepository=explicit`, git works in a git folder only if it is named.
  return new Git(context, repository, { env: { GIT_DIR: repository } });
}

/** The local branch that a name stands for. `origin/main` stands for `main`, if that is there. */
async function localBranchOf(git: Git, name: string): Promise<string | null> {
  const { stdout } = await git.attempt([
    "rev-parse",
    "-q",
    "--verify",
    "--symbolic-full-name",
    "--end-of-options",
    name,
  ]);
  const branch = /^refs\/(?:heads|remotes\/[^/]+)\/(.+)$/m.exec(stdout)?.[1];
  return branch && await git.commitOf(`refs/heads/${branch}`) ? branch : null;
}

export async function originOf(context: Context, folder: string, base = "HEAD"): Promise<Origin> {
  const home = homeOf(context, folder);
  const git = new Git(context, home.root);
  const [commit, branch] = await Promise.all([git.commitOf(base), localBranchOf(git, base)]);
  if (commit) return { ...home, base: branch, base_commit: commit };
  // This throws if git will not work here at all, as in a folder of another user's.
  if (await git.line(["rev-list", "-n1", "--all"]) === "" || base === "HEAD") {
    throw new AgentgridError("no_commits", `${home.root} has no commits yet, and a worktree starts from one`, {
      hint: "Commit something first: git commit --allow-empty -m init",
    });
  }
  throw new AgentgridError("unknown_base", `There is no branch, tag or commit "${base}"`, { hint: "Check --base." });
}

/** The same origin, at its branch's latest commit. */
export async function latestOf(context: Context, origin: Origin, branch: string): Promise<Origin> {
  const tip = looseTipOf(origin.repository, branch);
  return tip ? { ...origin, base_commit: tip } : await originOf(context, origin.root, branch);
}

export async function checkBranchName(context: Context, { root }: Origin, name: string): Promise<string> {
  const git = new Git(context, root);
  const [{ code }, listing] = await Promise.all([
    git.attempt(["check-ref-format", `refs/heads/${name}`]),
    git.line(["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"]),
  ]);
  if (code !== 0 || /^(-|HEAD$|@$)/.test(name)) {
    throw usageError(`"${name}" cannot be the name of a branch`, "Use letters, digits, dashes and slashes: feat/login");
  }
  // On a Mac's disk the two are one file, so an agent on `Main` would commit to `main`.
  const branches = listing.split("\n");
  const clash = branches.includes(name)
    ? undefined
    : branches.find((branch) => normalizeName(branch) === normalizeName(name));
  if (clash === undefined) return name;
  throw usageError(`"${name}" differs from the branch ${clash} only in letter case`, `Use ${clash}, or another name.`);
}

/** The remote-tracking branch that `git switch NAME` would start from. */
export async function remoteBranchNamed(git: Git, name: string): Promise<string | undefined> {
  const refs = await git.lines(["for-each-ref", "--format=%(refname)", `refs/remotes/*/${name}`]);
  const found = refs.filter((ref) => ref.split("/").slice(3).join("/") === name);
  if (found.length <= 1) return found[0];
  const preferred = (await git.attempt(["config", "checkout.defaultRemote"])).stdout.trim() || "origin";
  if (found.includes(`refs/remotes/${preferred}/${name}`)) return `refs/remotes/${preferred}/${name}`;
  throw usageError(
    `Several remotes have a branch ${name}`,
    `Choose one first: git branch --track ${name} REMOTE/${name}`,
  );
}
