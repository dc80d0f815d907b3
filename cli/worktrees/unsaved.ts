// The work that deleting a worktree would lose, and how it is saved.
import { cpSync } from "node:fs";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { makeFolder, readText, statOf } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import { makeCommit } from "../platform/git/merges.ts";
import { branchIn, gitFolderOf, linkedWorkTreesOf } from "../platform/git/repository.ts";
import { changesBetween, pathsOf, submodulesIn } from "../platform/git/trees.ts";
import { shellLine } from "../platform/shell.ts";
import { listOf } from "../platform/view.ts";
import { registrationOf, type Worktree } from "../platform/worktree_records.ts";
import { isPlainlyClean } from "./clean.ts";
import { copyIgnoredFiles, type IgnoredFiles, ignoredWorkIn, KEPT_MEGABYTES } from "./ignored_files.ts";
import { gitAtHome } from "./origin.ts";
import { commitsMadeIn } from "./reflog.ts";
import { isPresent, scratchForSnapshots, type Snapshot, type SnapshotOptions, takeSnapshot } from "./snapshot.ts";
import { hasUncommittedWork, isUnpushed, removedSubmodulesWithWork, submodulesWithUnreferenced } from "./submodules.ts";

const SAVED = "refs/agentgrid/saved";
const NOT_KEPT = `past the ${KEPT_MEGABYTES} MB that are kept, or not named in UTF-8`;

interface Unsaved {
  /** What a person should decide about, in words. */
  reasons: string[];
  snapshot?: Snapshot;
  /** A HEAD that no branch or tag holds. */
  looseHead?: string | undefined;
  /** The index as a tree, where it holds what neither HEAD nor the files do. */
  staged?: string | undefined;
  /** Submodules and other repositories inside it that hold work of their own. */
  nested: string[];
  ignored: IgnoredFiles;
}

export interface Saved {
  /** Its uncommitted work or, with none, the latest of its commits that nothing else holds. */
  ref: string | null;
  /** Further such commits, from its reflog. */
  other_refs: string[];
  /** Where ignored files and nested repositories were copied to. */
  folder: string | null;
  /** The ignored files that were copied, and those that could not be. */
  files: string[];
  not_kept: string[];
  recover: string | null;
}

async function nestedWork(context: Context, worktree: Worktree): Promise<string[]> {
  const { repository, path: root } = worktree;
  const git = new Git(context, root);
  const others = await git.fields(["ls-files", "-z", "--others", "--exclude-standard"]);
  const nested = others.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1));
  for (const { path } of await submodulesIn(git)) {
    const folder = `${root}/${path}`;
    if (await hasUncommittedWork(context, worktree, path) || await isUnpushed(context, folder, ["--all"])) {
      nested.push(path);
    }
  }
  // An agent may keep worktrees of its own in a folder that git ignores.
  for (const folder of worktreesWithin(repository, root)) {
    if (await hasUncommittedWork(context, worktree, folder)) nested.push(folder);
  }
  return [...new Set(nested)];
}

function worktreesWithin(repository: string, root: string): string[] {
  return linkedWorkTreesOf(repository).filter((folder) => folder.startsWith(`${root}/`))
    .map((folder) => folder.slice(root.length + 1));
}

async function looseHeadOf(context: Context, worktree: Worktree): Promise<string | undefined> {
  const registration = registrationOf(worktree);
  if (!registration || branchIn(registration)) return undefined;
  const git = gitAtHome(context, worktree);
  const head = await git.commitOf(`worktrees/${registration.split("/").at(-1)}/HEAD`);
  return (head && await git.line(["rev-list", "-n1", head, "--not", "--branches", "--tags", "--remotes"])) || undefined;
}

/** The last commit of each line of work that only the reflog or an interrupted rebase or merge still has, newest first. */
async function unreferencedCommits(git: Git, worktree: Worktree): Promise<string[]> {
  const registration = registrationOf(worktree);
  if (!registration) return [];
  const stashes = ["rebase-merge/autostash", "rebase-apply/autostash", "MERGE_AUTOSTASH"]
    .flatMap((name) => readText(`${registration}/${name}`)?.trim() || []);
  const candidates = [...stashes, ...await commitsMadeIn(git, worktree)];
  if (candidates.length === 0) return [];
  const held = ["--not", "--branches", "--tags", "--remotes", "--glob=refs/agentgrid/"];
  const input = candidates.map((id) => `${id}\n`).join("");
  const loose = await git.lines(["rev-list", "--ignore-missing", "--parents", "--stdin", ...held], { input });
  const ids = new Set(loose.map((line) => line.split(" ", 1)[0]));
  const parents = new Set(loose.flatMap((line) => line.split(" ").slice(1)));
  return candidates.filter((id) => ids.has(id) && !parents.has(id));
}

async function stagedTree(git: Git, { head, tree }: Snapshot): Promise<string | undefined> {
  const differs = async (from: string): Promise<string[]> =>
    await git.fields(["diff-index", "--cached", "-z", "--name-only", from]);
  const [fromHead, fromFiles] = [await differs(head), await differs(tree)];
  if (!fromHead.some((path) => fromFiles.includes(path))) return undefined;
  // It fails in the middle of a conflict, whose sides are all in commits.
  const { code, stdout } = await git.attempt(["write-tree"]);
  return code === 0 ? stdout.trim() : undefined;
}

async function findUnsaved(context: Context, worktree: Worktree, options?: SnapshotOptions): Promise<Unsaved> {
  const looseHead = await looseHeadOf(context, worktree);
  const loose = looseHead ? ["commits that no branch holds"] : [];
  if (!isPresent(worktree)) return { reasons: loose, looseHead, nested: [], ignored: { kept: [], notKept: [] } };
  const snapshot = await takeSnapshot(context, worktree, { ...options, seesHidden: true });
  const git = new Git(context, worktree.path, snapshot.objects?.settings);
  const nested = await nestedWork(context, worktree);
  const staged = await stagedTree(git, snapshot);
  const within = worktreesWithin(worktree.repository, worktree.path);
  const ignored = await ignoredWorkIn(context, worktree, { within, except: nested });
  const paths = pathsOf(await changesBetween(git, snapshot.head, snapshot.tree));
  const reasons = [
    ...(paths.length > 0 ? [`uncommitted work (${listOf(paths)})`] : staged ? ["uncommitted work in its index"] : []),
    ...loose,
    ...(nested.length > 0 ? [`work in a submodule or nested repository (${listOf(nested)})`] : []),
    ...(snapshot.trouble && nested.length === 0 ? [`files that git cannot read (${snapshot.trouble})`] : []),
  ];
  return { reasons, snapshot, looseHead, staged, nested, ignored };
}

function describeNotKept(paths: readonly string[]): string {
  return `ignored files that are ${NOT_KEPT} (${listOf(paths)})`;
}

function requireSavable({ snapshot, nested }: Unsaved): void {
  if (!snapshot?.trouble || nested.some((path) => snapshot.trouble?.includes(path))) return;
  throw new AgentgridError("cannot_save", `Not all of ${snapshot.worktree.path} can be saved: ${snapshot.trouble}`, {
    hint: "Make that readable, or remove it yourself. Nothing was removed.",
  });
}

/** Describes a worktree's unsaved work, and stores nothing. With `willSave`, it throws if `saveWork` would fail. */
export async function describeUnsaved(
  context: Context,
  worktree: Worktree,
  { willSave }: { willSave: boolean },
): Promise<{ work: string[]; notKept: string | undefined }> {
  await using scratch = await scratchForSnapshots(context);
  const unsaved = await findUnsaved(context, worktree, { scratch });
  if (willSave) requireSavable(unsaved);
  const { notKept } = unsaved.ignored;
  return {
    work: unsaved.reasons,
    notKept: notKept.length > 0 ? describeNotKept(notKept) : undefined,
  };
}

const COPYING = { recursive: true, verbatimSymlinks: true };

async function copyGitFolder(context: Context, from: string, to: string): Promise<void> {
  cpSync(from, to, COPYING);
  await new Git(context, "/").attempt(["config", "--file", `${to}/config`, "--unset", "core.worktree"]);
}

/** A ref cannot hold another repository, so that is copied whole. A submodule's history lies outside its folder. */
async function copyRepository(context: Context, from: string, to: string): Promise<void> {
  cpSync(from, to, COPYING);
  if (!statOf(`${from}/.git`)?.isFile) return;
  Deno.removeSync(`${to}/.git`);
  await copyGitFolder(context, gitFolderOf(from), `${to}/.git`);
}

/** Unsigned, since saving must not depend on a key. */
async function commitUnsaved(git: Git, { snapshot, staged, looseHead }: Unsaved): Promise<string | undefined> {
  if (!snapshot || (!staged && snapshot.commit === snapshot.head)) return looseHead;
  const { tree, head, worktree } = snapshot;
  const index = staged &&
    await makeCommit(git, { tree: staged, parents: [head], message: "Staged work", isUnsigned: true });
  const parents = [index || head, ...snapshot.parents.slice(1)];
  return await makeCommit(git, { tree, parents, message: `Uncommitted work on ${worktree.branch}`, isUnsigned: true });
}

/** Saves all that deleting a worktree would lose. Undefined if there is nothing. With `losesNothing`, it throws if some cannot be. */
export async function saveWork(
  context: Context,
  worktree: Worktree,
  { losesNothing = false } = {},
): Promise<Saved | undefined> {
  if (await isPlainlyClean(context, worktree)) return undefined;
  const unsaved = await findUnsaved(context, worktree);
  const { ignored, snapshot } = unsaved;
  requireSavable(unsaved);
  if (losesNothing && ignored.notKept.length > 0) {
    throw new AgentgridError("unsaved_work", `it has ${describeNotKept(ignored.notKept)}`, {
      hint: "Move out what you need, and remove it with `agentgrid rm --force`.",
    });
  }
  const nested = new Set([
    ...unsaved.nested,
    ...(snapshot ? await submodulesWithUnreferenced(context, worktree.path) : []),
  ]);
  const folder = `${context.state.keptFolder("worktrees")}/${worktree.id}`;
  const removed = await removedSubmodulesWithWork(context, worktree);
  const hasFiles = nested.size + removed.size + ignored.kept.length > 0;
  if (hasFiles) makeFolder(folder);
  for (const path of nested) await copyRepository(context, `${worktree.path}/${path}`, `${folder}/${path}`);
  for (const [name, gitFolder] of removed) await copyGitFolder(context, gitFolder, `${folder}/${name}.git`);
  copyIgnoredFiles(worktree, ignored.kept, folder);

  const git = gitAtHome(context, worktree);
  const names: string[] = [];
  async function keep(commit: string): Promise<void> {
    // A worktree that was made again can have been saved before.
    const isTaken = names.length > 0 || await git.commitOf(`${SAVED}/${worktree.id}`);
    names.push(isTaken ? `${worktree.id}-${commit.slice(0, 12)}` : worktree.id);
    await git.run(["update-ref", "--create-reflog", `${SAVED}/${names.at(-1)}`, commit]);
  }
  const commit = await commitUnsaved(git, unsaved);
  if (commit) await keep(commit);
  const within = worktreesWithin(worktree.repository, worktree.path).map((path) => ({
    ...worktree,
    path: `${worktree.path}/${path}`,
    branch: null,
  }));
  for (const one of [worktree, ...within]) for (const commit of await unreferencedCommits(git, one)) await keep(commit);
  const [ref = null, ...others] = names.map((name) => `${SAVED}/${name}`);
  if (!ref && !hasFiles && ignored.notKept.length === 0) return undefined;
  return {
    ref,
    other_refs: others,
    folder: hasFiles ? folder : null,
    files: ignored.kept,
    not_kept: ignored.notKept,
    recover: ref && shellLine(["git", "-C", git.folder, "branch", `recovered-${names[0]}`, ref]),
  };
}

/** Says where saved work is, a line for each fact. */
export function describeSaved({ ref, other_refs, folder, files, not_kept, recover }: Saved): string[] {
  const copied = files.length > 0 ? `Files that git ignores (${listOf(files)})` : "The repositories inside it";
  return [
    ref && `Its work is saved as ${ref}`,
    recover && `To get it back: ${recover}`,
    other_refs.length > 0 && `Other commits that no branch holds are saved as ${listOf(other_refs)}`,
    folder && `${copied} are copied to ${folder}`,
    not_kept.length > 0 && `Deleted, since they are ${NOT_KEPT}: ${listOf(not_kept)}`,
  ].filter((line) => typeof line === "string");
}
