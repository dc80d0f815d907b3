import type { Isolated } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { maskCredentials } from "../platform/credentials.ts";
import { workTreeOf } from "../platform/git/repository.ts";
import { changeWorktree } from "../platform/worktree_records.ts";
import { movedInto, type Program } from "../terminal/windows/program.ts";
import { type Draft, makeWorktree } from "./make.ts";
import { purposeIn } from "./messages.ts";
import { checkBranchName, latestOf, type Origin, originOf } from "./origin.ts";
import { type Project, readProject, requireTrust } from "./project.ts";
import { warningOfNoProjectFile } from "./project_proposal.ts";
import { keepRules, type Rules } from "./rules.ts";

export interface IsolateOptions {
  trust?: boolean | undefined;
  base?: string | undefined;
  /** What `base` has been found to mean, for a caller that makes many worktrees. */
  known?: Origin | undefined;
  /** For a single program: the id of its worktree, and its branch. */
  id?: string | undefined;
  name?: string | undefined;
  /** What the work is for, and what it has to pass. Each worktree keeps both until its work is merged. */
  prompt?: string | undefined;
  rules?: Rules | undefined;
  /** Nothing is copied or set up, since the work is done on a pool. */
  isBare?: boolean | undefined;
}

/** Makes a worktree for each program, from the repository that its folder is in. */
export async function isolate(
  context: Context,
  programs: readonly Program[],
  { trust, base, known, id, name, prompt, rules, isBare }: IsolateOptions,
): Promise<Isolated> {
  const starts = new Map<string, { origin: Origin; project: Project }>();
  for (const folder of new Set(programs.map(({ record }) => record.cwd))) {
    const origin = known?.base && known.base === base && known.root === workTreeOf(folder)
      ? await latestOf(context, known, base)
      : await originOf(context, folder, base);
    if (name !== undefined) await checkBranchName(context, origin, name);
    const project = rules?.project ?? readProject(origin);
    await requireTrust(context, origin, { project, needed: [project.setup], trust });
    starts.set(folder, { origin, project });
  }

  // It becomes a commit message, which is pushed.
  const purpose = prompt === undefined ? null : purposeIn(await maskCredentials(prompt));
  await using stack = new AsyncDisposableStack();
  const drafts: Draft[] = [];
  const moved: Program[] = [];
  // One at a time, since set-ups often share a cache or a database.
  for (const program of programs) {
    const { origin, project } = starts.get(program.record.cwd) as { origin: Origin; project: Project };
    const draft = stack.use(
      await makeWorktree(context, origin, { id, name, project: isBare ? undefined : project, hooks: rules?.hooks }),
    );
    drafts.push(draft);
    if (purpose) changeWorktree(context.store, draft.worktree, { purpose });
    if (rules) keepRules(context.store, draft.worktree, rules);
    moved.push(movedInto(program, draft.worktree, program.record.cwd.slice(origin.root.length)));
  }
  const detached = drafts.some(({ worktree }) => worktree.base === null) && base === undefined
    ? ["HEAD is detached, so the work starts from that commit, and `merge` will need --into BRANCH."]
    : [];
  const unset = [...starts.values()].flatMap(({ origin }) => warningOfNoProjectFile(origin) ?? []);
  const all = stack.move();
  return {
    programs: moved,
    checkout: drafts[0]?.worktree.checkout ?? "",
    warnings: [...new Set([...drafts.flatMap(({ warnings }) => warnings), ...unset]), ...detached],
    keep: () => drafts.forEach((draft) => draft.keep()),
    [Symbol.asyncDispose]: () => all.disposeAsync(),
  };
}
