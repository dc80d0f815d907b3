// A worktree's work as a commit, uncommitted and untracked files included. Its own index and files are not touched.
import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { readText, statOf, unlessMissing } from "../../platform/files.ts";
import { Git, type GitOptions } from "../../platform/git/client.ts";
import { scratchCommit } from "../../platform/git/merges.ts";
import { gitFolderOf, repositoryOf } from "../../platform/git/repository.ts";
import { newId } from "../../platform/ids.ts";
import type { Worktree } from "./records.ts";

export interface Snapshot {
  worktree: Worktree;
  head: string;
  /** HEAD, and what is being merged into it. */
  parents: string[];
  tree: string;
  /** HEAD itself, if nothing is uncommitted. */
  commit: string;
  /** What git could not take in, in its words. */
  trouble?: string | undefined;
}

interface RawChange {
  oldMode: string;
  oldId: string;
  mode: string;
  id: string;
  path: string;
}

export function isPresent({ path, repository }: Worktree): boolean {
  return statOf(`${path}/.git`)?.isFile === true && repositoryOf(path) === repository;
}

export function requirePresent(worktree: Worktree): void {
  if (isPresent(worktree)) return;
  const what = statOf(worktree.path) ? "is no longer a worktree of its repository" : "has been deleted";
  throw new AgentgridError("worktree_missing", `${worktree.path} ${what}`, {
    hint: `What was committed is still in the repository. \`agentgrid resume\` makes the folder again.`,
  });
}

function parseRaw(fields: readonly string[]): RawChange[] {
  return fields.flatMap((field, at) => {
    const [oldMode = "", mode = "", oldId = "", id = ""] = field.slice(1).split(" ");
    return at % 2 === 0 ? { oldMode, mode, oldId, id, path: fields[at + 1] ?? "" } : [];
  });
}

/** What we put there ourselves is not the agent's work, until the agent changes it. */
async function leaveOutGiven(git: Git, given: string, head: string, options: GitOptions): Promise<void> {
  const ids = new Map(Object.entries(JSON.parse(given)));
  const changes = parseRaw(await git.fields(["diff-index", "--cached", "-z", "--no-renames", head], options));
  const input = changes.filter(({ path, id }) => ids.get(path) === id)
    .map(({ oldMode, oldId, path }) => `${oldMode} ${oldId}\t${path}\0`).join("");
  if (input) await git.run(["update-index", "-z", "--index-info"], { ...options, input });
}

/** Has git look at the files that it was told to pass over. */
async function unhide(git: Git, options: GitOptions): Promise<void> {
  const input = (await git.fields(["ls-files", "-z", "-v"], options))
    .filter((line) => /^[hsS]/.test(line) && statOf(`${git.folder}/${line.slice(2)}`))
    .map((line) => `${line.slice(2)}\0`).join("");
  for (const flag of input ? ["--no-assume-unchanged", "--no-skip-worktree"] : []) {
    await git.run(["-c", "core.splitIndex=false", "update-index", flag, "-z", "--stdin"], { ...options, input });
  }
}

async function treeOfFiles(
  context: Context,
  git: Git,
  { path, given }: Worktree,
  { head, seesHidden }: { head: string; seesHidden: boolean },
): Promise<Pick<Snapshot, "tree" | "trouble">> {
  const own = `${gitFolderOf(path)}/index`;
  const copy = `${context.state.root}/run/${newId(10)}.index`;
  const options = { env: { GIT_INDEX_FILE: copy } };
  try {
    const time = statOf(own)?.mtime;
    if (time) {
      unlessMissing(() => {
        Deno.copyFileSync(own, copy);
        // Git trusts a file's size and time only if they are older than the index.
        Deno.utimeSync(copy, time, time);
      });
    }
    if (seesHidden) await unhide(git, options);
    const sparse = statOf(`${gitFolderOf(path)}/info/sparse-checkout`) ? ["--sparse"] : [];
    const settings = ["core.splitIndex=false", "core.safecrlf=false", "advice.addEmbeddedRepo=false"];
    const added = await git.attempt(
      [...settings.flatMap((one) => ["-c", one]), "add", "-A", "--ignore-errors", ...sparse],
      options,
    );
    if (added.code > 1) throw git.failure(added);
    if (given) await leaveOutGiven(git, given, head, options);
    const trouble = /^error: (.*)|^warning: (could not open directory.*)/m.exec(added.stderr)?.slice(1).join("");
    return { tree: await git.line(["write-tree"], options), trouble };
  } finally {
    unlessMissing(() => Deno.removeSync(copy));
  }
}

/** An edit to a file marked assume-unchanged or skip-worktree is not for merging, but is `seesHidden`'s to save. */
export async function takeSnapshot(
  context: Context,
  worktree: Worktree,
  { seesHidden = false } = {},
): Promise<Snapshot> {
  requirePresent(worktree);
  const git = new Git(context, worktree.path);
  const idsOf = (name: string): Promise<string> => git.line(["rev-parse", name, `${name}^{tree}`, "--"]);
  // An orphan branch has no commit yet.
  const [head = "", headTree] = (await idsOf("HEAD").catch(() => idsOf(worktree.base_commit))).split("\n");
  const merging = readText(`${gitFolderOf(worktree.path)}/MERGE_HEAD`)?.split("\n").filter(Boolean) ?? [];
  const parents = [head, ...merging];
  const files = await treeOfFiles(context, git, worktree, { head, seesHidden });
  const isClean = files.tree === headTree && merging.length === 0;
  return { worktree, head, parents, ...files, commit: isClean ? head : await scratchCommit(git, files.tree, parents) };
}

export async function changesBetween(
  git: Git,
  from: string,
  to: string,
  paths: readonly string[] = [],
): Promise<RawChange[]> {
  return parseRaw(await git.fields(["diff-tree", "-r", "-z", "--no-renames", from, to, "--", ...paths]));
}
