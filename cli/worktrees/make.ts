import { cpSync, globSync } from "node:fs";
import { type Context, forCleanUp } from "../platform/context.ts";
import { makeFolder, statOf, unlessMissing } from "../platform/files.ts";
import { changesBetween, pathsOf } from "../platform/git/trees.ts";
import { newId } from "../platform/ids.ts";
import { lock } from "../platform/locks.ts";
import { basename, dirname, isWithin } from "../platform/paths.ts";
import { BLANK_WORKTREE, changeWorktree, type Worktree } from "../platform/worktree_records.ts";
import { checkOut, registerWorktree, type SetUp } from "./checkout.ts";
import { endOf, runForProject, SetUpError } from "./commands.ts";
import { deleteFolder, deleteWorktree, lockWorktrees } from "./delete.ts";
import { gitAtHome, type Home, type Origin, remoteBranchNamed } from "./origin.ts";
import { freeBlock } from "./ports.ts";
import type { Project } from "./project.ts";
import { scratchForSnapshots, takeSnapshot } from "./snapshot.ts";

/** A new worktree, which is removed again on disposal unless `keep` was called. */
export interface Draft extends AsyncDisposable {
  worktree: Worktree;
  warnings: string[];
  keep(): void;
}

/** Held while a worktree has no agent yet. A worktree with neither lock nor agent was left by a killed process. */
export function creationLock({ state }: Context, id: string): string {
  return state.lockFile(`worktree-${id}`);
}

/** Copies the listed files from the checkout, and returns the entries that match nothing. */
function copyFiles({ checkout, path }: Worktree, patterns: readonly string[]): string[] {
  return patterns.filter((pattern) => {
    const names = statOf(`${checkout}/${pattern}`) ? [pattern] : globSync(pattern, { cwd: checkout });
    for (const name of names.filter((name) => !/^\.git(\/|$)/.test(name) && statOf(`${checkout}/${name}`))) {
      const target = `${path}/${name}`.replace(/\/+$/, "");
      let existing = target;
      while (!unlessMissing(() => Deno.lstatSync(existing))) existing = dirname(existing);
      // A link in the repository could lead the copy anywhere.
      if (!isWithin(unlessMissing(() => Deno.realPathSync(existing)) ?? "", path)) continue;
      cpSync(Deno.realPathSync(`${checkout}/${name}`), target, {
        recursive: true,
        force: false,
        verbatimSymlinks: true,
      });
    }
    return names.length === 0;
  });
}

/** Copies and sets up. What that changes is not taken for work, but in files that the tree `before` had changed. */
async function prepareFiles(
  context: Context,
  worktree: Worktree,
  { project, isChanged, before }: { project: Project | undefined; isChanged: boolean; before?: string },
): Promise<string[]> {
  const { copy = [], setup } = project ?? {};
  const missing = copyFiles(worktree, copy);
  if (project && setup) {
    context.progress(`Setting up ${worktree.branch ?? "the check"}: ${setup}`);
    const ran = await runForProject(context, worktree, setup, project);
    if (ran.exit_code !== 0) {
      throw new SetUpError("setup_failed", setup, ran, {
        what: `The set-up ${endOf(ran)}: ${setup}`,
        hint: "Mend `worktree.setup` in .agentgrid.json.",
      });
    }
  }
  if (worktree.branch && (setup || copy.length > 0 || isChanged)) {
    await using scratch = await scratchForSnapshots(context);
    const { git, head, tree } = await takeSnapshot(context, { ...worktree, given: null }, {
      scratch,
      seesHidden: true,
    });
    const worked = new Set(before ? pathsOf(await changesBetween(git, head, before)) : []);
    const changes = (await changesBetween(git, head, tree)).filter(({ path }) => !worked.has(path));
    const given = JSON.stringify(Object.fromEntries(changes.map(({ path, id }) => [path, id])));
    changeWorktree(context.store, worktree, { given: changes.length > 0 ? given : null });
  }
  changeWorktree(context.store, worktree, { prepared_at: Date.now() });
  return missing.map((pattern) => `There is no ${pattern} to copy.`);
}

/** Checks out, copies and sets up. With no project, nothing is run. Returns warnings. */
export async function setUpWorktree(
  context: Context,
  worktree: Worktree,
  { project, hooks }: SetUp,
): Promise<string[]> {
  const { warnings, hasRunHook } = await checkOut(context, worktree, { project, hooks });
  return [...warnings, ...await prepareFiles(context, worktree, { project, isChanged: hasRunHook })];
}

/** Sets up a worktree that was made with no project, for an agent on a pool. The work that it holds stays work. */
export async function setUpLate(context: Context, worktree: Worktree, project: Project): Promise<void> {
  if (!project.setup && project.copy.length === 0) return;
  const { tree: before } = await takeSnapshot(context, worktree);
  await prepareFiles(context, worktree, { project, isChanged: false, before });
}

type Start = Home & Pick<Origin, "base" | "base_commit">;

/** Makes a worktree on a branch, which is made too if need be. With a null branch its HEAD is detached. */
export async function makeWorktree(
  context: Context,
  { repository, checkout, base, base_commit }: Start,
  { name, id = newId(6), ...setUp }: SetUp & { id?: string | undefined; name?: string | null | undefined },
): Promise<Draft> {
  const { store, state } = context;
  const branch = name === undefined ? `agentgrid/${id}` : name;
  makeFolder(state.worktrees);
  const stem = basename(checkout).replace(/[^\p{L}\p{N}_.-]+/gu, "-").replace(/^\.+/, "").slice(0, 60);
  const path = `${Deno.realPathSync(state.worktrees)}/${stem || "repo"}-${id}`;
  const worktree: Worktree = {
    ...BLANK_WORKTREE,
    id,
    repository,
    checkout,
    path,
    branch,
    base: base === branch ? null : base,
    base_commit,
  };
  const warnings: string[] = [];
  let isKept = false;

  await using undoing = new AsyncDisposableStack();
  const undo = (step: (context: Context) => Promise<unknown>): void =>
    undoing.defer(async () => void (isKept || await step(forCleanUp(context))));
  undoing.use(await lock(creationLock(context, id)));
  undoing.defer(() => Deno.removeSync(creationLock(context, id)));
  const git = gitAtHome(context, worktree);
  const ref = `refs/heads/${branch}`;
  async function makeBranch(start: string): Promise<void> {
    await git.run(["update-ref", "-m", "agentgrid: new", ref, start, ""], { mustFinish: true });
    undo((context) => gitAtHome(context, worktree).attempt(["update-ref", "-d", ref, start]));
  }
  // The record comes first, so that whatever a crash leaves is found.
  store.transaction(() => {
    worktree.port = freeBlock(
      new Set(store.all<{ port: number }>("SELECT port FROM worktrees").map(({ port }) => port)),
    );
    store.insert("worktrees", { ...worktree });
  });
  undo((context) => deleteWorktree(context, worktree));
  // Nobody else can have, or want, a branch with a new id in its name.
  if (name === undefined) await makeBranch(base_commit);
  {
    using _lock = await lockWorktrees(context);
    if (name && await git.commitOf(ref)) {
      warnings.push(`The branch ${name} was there already, and goes on from where it was.`);
    } else if (name) {
      const remote = await remoteBranchNamed(git, name);
      await makeBranch(remote && await git.commitOf(remote) || base_commit);
      if (remote) {
        await git.attempt(["branch", "-q", `--set-upstream-to=${remote}`, name]);
        undo((context) => gitAtHome(context, worktree).attempt(["branch", "--unset-upstream", name]));
        warnings.push(`The branch ${name} goes on from ${remote.replace("refs/remotes/", "")}.`);
      }
    }
    undo((context) => deleteFolder(context, worktree));
    await registerWorktree(context, worktree);
  }
  warnings.push(...await setUpWorktree(context, worktree, setUp));
  context.signal.throwIfAborted();
  const steps = undoing.move();
  return { worktree, warnings, keep: () => void (isKept = true), [Symbol.asyncDispose]: () => steps.disposeAsync() };
}
