// Commits and merges that are made in the object store alone, with no working tree or index.
import { AgentgridError } from "../errors.ts";
import type { Environment } from "../state_folder.ts";
import type { Git } from "./client.ts";

const USAGE_CODE = 129;
const IDENTITY = {
  GIT_AUTHOR_NAME: "agentgrid",
  GIT_AUTHOR_EMAIL: "agentgrid@localhost",
  GIT_COMMITTER_NAME: "agentgrid",
  GIT_COMMITTER_EMAIL: "agentgrid@localhost",
};
/** A fixed time, so that the same work gives the same commit. It is late, since git walks history newest first. */
const SCRATCH = { ...IDENTITY, GIT_AUTHOR_DATE: "@4000000000 +0000", GIT_COMMITTER_DATE: "@4000000000 +0000" };

function parentFlags(parents: readonly string[]): string[] {
  return [...new Set(parents)].flatMap((parent) => ["-p", parent]);
}

/** A commit for comparing and merging, which no branch will hold. */
export function scratchCommit(
  git: Git,
  tree: string,
  parents: readonly string[],
  message = "Snapshot",
): Promise<string> {
  const options = { env: SCRATCH, input: `${message}\n` };
  return git.line(["commit-tree", "--no-gpg-sign", ...parentFlags(parents), tree], options);
}

export interface NewCommit {
  tree: string;
  parents: readonly string[];
  message: string;
  /** The `GIT_AUTHOR_` variables, for a copy of another commit. */
  author?: Environment | undefined;
  /** Skips signing, for a commit that is on no branch of the user's and must not wait for a key or fail without one. */
  isUnsigned?: boolean | undefined;
}

const committers = new WeakMap<Git, Promise<{ isKnown: boolean; signs: boolean }>>();

/** Each client asks once, since it may make many commits. */
function committerOf(git: Git): Promise<{ isKnown: boolean; signs: boolean }> {
  const asking = committers.get(git) ??
    Promise.all([git.attempt(["var", "GIT_COMMITTER_IDENT"]), git.attempt(["config", "--type=bool", "commit.gpgSign"])])
      .then(([user, signing]) => ({ isKnown: user.code === 0, signs: signing.stdout.trim() === "true" }));
  committers.set(git, asking);
  return asking;
}

/** A commit in the user's name if git knows one, and signed if theirs are. */
export async function makeCommit(git: Git, { tree, parents, message, author, isUnsigned }: NewCommit): Promise<string> {
  const { isKnown, signs } = await committerOf(git);
  const sign = signs && !isUnsigned ? "-S" : "--no-gpg-sign";
  const env = { ...(!isKnown && IDENTITY), ...author };
  return await git.line(["commit-tree", sign, ...parentFlags(parents), tree], { env, input: `${message}\n` });
}

export interface TrialMerge {
  tree: string;
  isClean: boolean;
  conflicts: string[];
}

/** Merges each pair of commits, all in one process. */
export async function tryMerges(git: Git, pairs: readonly (readonly [string, string])[]): Promise<TrialMerge[]> {
  if (pairs.length === 0) return [];
  const args = ["merge-tree", "--stdin", "--name-only", "--no-messages", "--allow-unrelated-histories"];
  const result = await git.attempt(args, { input: pairs.map((pair) => `${pair.join(" ")}\n`).join("") });
  if (result.code === USAGE_CODE) {
    throw new AgentgridError("git_too_old", "Trial merges need git 2.39 or later", { hint: "Update git." });
  }
  if (result.code !== 0) throw git.failure(result);
  return result.stdout.split("\0\0").slice(0, pairs.length).map((record) => {
    const [status, tree = "", ...paths] = record.split("\0");
    // In a conflict between a file and a folder, git appends `~COMMIT` to the file's path.
    const conflicts = [...new Set(paths.map((path) => path.replace(/~[\da-f]{40,}$/, "")))];
    return { tree, isClean: status === "1", conflicts };
  });
}

/** Merges two trees from a common one that we choose. `merge-tree --merge-base` would need git 2.40. */
export async function mergeTrees(git: Git, trees: Record<"base" | "ours" | "theirs", string>): Promise<TrialMerge> {
  const base = await scratchCommit(git, `${trees.base}^{tree}`, []);
  const [ours, theirs] = await Promise.all([
    scratchCommit(git, `${trees.ours}^{tree}`, [base]),
    scratchCommit(git, `${trees.theirs}^{tree}`, [base]),
  ]);
  return (await tryMerges(git, [[ours, theirs]]))[0] as TrialMerge;
}
