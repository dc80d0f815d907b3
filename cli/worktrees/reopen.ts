import { type Context, forCleanUp } from "../platform/context.ts";
import { wasDispatched } from "../platform/dispatch_records.ts";
import { statOf } from "../platform/files.ts";
import { branchNowOf, changeWorktree, type Worktree } from "../platform/worktree_records.ts";
import { registerWorktree } from "./checkout.ts";
import { deleteFolder } from "./delete.ts";
import { makeWorktree, setUpLate, setUpWorktree } from "./make.ts";
import { gitAtHome, type Origin } from "./origin.ts";
import { type Project, readProject, requireTrust } from "./project.ts";
import { keepRules, type Rules } from "./rules.ts";
import { requirePresent } from "./snapshot.ts";
import { saveWork } from "./unsaved.ts";

async function trustedProjectOf(context: Context, worktree: Worktree, trust: boolean | undefined): Promise<Project> {
  const project = { ...readProject(worktree), withholdsTokens: wasDispatched(context.store, worktree.id) };
  await requireTrust(context, worktree, { project, needed: [project.setup], trust });
  return project;
}

/** Only agents on pools have worked in it, so it has not been set up. */
export function isBare({ store }: Context, { path }: Worktree): boolean {
  const sql = "SELECT min(traits ->> 'remote' IS NOT NULL) AS is_bare FROM programs WHERE instr(cwd || '/', ?) = 1";
  return store.get<{ is_bare: number | null }>(sql, `${path}/`)?.is_bare === 1;
}

/** Readies a worktree for an agent to go on in. A folder that was deleted is made again from its branch. Returns warnings. */
export async function reopenWorktree(context: Context, worktree: Worktree, trust?: boolean): Promise<string[]> {
  if (statOf(worktree.path)) {
    requirePresent(worktree);
    return [];
  }
  const project = await trustedProjectOf(context, worktree, trust);
  const saved = await saveWork(context, worktree);
  changeWorktree(context.store, worktree, { branch: branchNowOf(worktree) });
  await deleteFolder(context, worktree);
  await registerWorktree(context, worktree);
  await setUpWorktree(context, worktree, { project }).catch(async (error) => {
    await deleteFolder(forCleanUp(context), worktree);
    throw error;
  });
  return saved ? [`It had commits that no branch holds. To get them back: ${saved.recover}`] : [];
}

/** The same, for an agent that is to run on this machine. */
export async function reopenForLocalAgent(context: Context, worktree: Worktree, trust?: boolean): Promise<string[]> {
  const needsSetUp = statOf(worktree.path) && isBare(context, worktree);
  const warnings = await reopenWorktree(context, worktree, trust);
  if (needsSetUp) await setUpLate(context, worktree, await trustedProjectOf(context, worktree, trust));
  return warnings;
}

/** Makes a worktree that was removed again, with its old id. It is at `head`, unless its branch was kept. */
export async function remakeWorktree(
  context: Context,
  origin: Origin,
  { id, head, rules }: { id: string; head: string; rules: Rules },
): Promise<Worktree> {
  const [git, name] = [gitAtHome(context, origin), `agentgrid/${id}`];
  if (!await git.commitOf(`refs/heads/${name}`)) await git.run(["branch", "--no-track", name, head]);
  await using draft = await makeWorktree(context, origin, { id, name, project: rules.project, hooks: rules.hooks });
  keepRules(context.store, draft.worktree, rules);
  draft.keep();
  return draft.worktree;
}
