// Runs the user's commit hooks on work that is about to land, in its trial worktree, as `git commit` would.
import { cpSync } from "node:fs";
import { type Context, forCleanUp } from "../platform/context.ts";
import { makeFolder, statOf, unlessMissing } from "../platform/files.ts";
import { Git } from "../platform/git/client.ts";
import type { Hooks } from "../platform/git/hooks.ts";
import { scratchCommit } from "../platform/git/merges.ts";
import { gitFolderOf } from "../platform/git/repository.ts";
import { changesBetween, setIndexEntries, type TreeChange } from "../platform/git/trees.ts";
import { isWithin } from "../platform/paths.ts";
import { shellQuote } from "../platform/shell.ts";
import { openTrial, Rejection, runSandboxed, type Trial, type TrialHome } from "./check.ts";
import { runForProject } from "./commands.ts";
import type { Approved } from "./commits.ts";
import { type Rules, runsCommitHooks } from "./rules.ts";

/** Hooks often run tools that are installed in the user's checkout. */
const TOOL_FOLDERS = ["node_modules", ".venv", "venv"];
/** The folder that carries the hooks and their input into a sandbox. */
const HOOKS_BUNDLE = ".agentgrid-hooks";

class CommitHooks {
  readonly #context: Context;
  readonly #trial: Trial;
  readonly #hooks: Hooks;

  constructor(context: Context, trial: Trial, hooks: Hooks) {
    this.#context = context;
    this.#trial = trial;
    this.#hooks = hooks;
  }

  /** Shows the hooks the whole change as staged on `tip`. Returns the tree that they leave, since they may format files. */
  async approveChange(
    { tip, tree, branch, isMerge }: { tip: string; tree: string; branch: string | null; isMerge: boolean },
  ): Promise<string> {
    const { git } = this.#trial;
    using _tools = this.#linkTools();
    const status = await git.fields(["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignore-submodules"]);
    const wasDirty = (path: string): boolean => status.some((line) => isWithin(path, line.slice(3)));
    await using _branch = await this.#switchToTemporaryBranch(branch, tip);
    await this.#run("pre-commit");
    if (isMerge) await this.#run("pre-merge-commit");

    // A hook that stages everything must not commit copied files, and the check must not see what a hook left unstaged.
    const strays = (await changesBetween(git, await git.line(["write-tree"]), tree)).filter(({ path }) =>
      wasDirty(path)
    );
    await setIndexEntries(git, strays);
    const unstaged = await git.fields(["diff-files", "-z", "--name-only", "--ignore-submodules"]);
    const input = unstaged.filter((path) => !wasDirty(path)).join("\0");
    if (input) await git.run(["checkout-index", "-f", "-z", "--stdin"], { input });
    return await git.line(["write-tree"]);
  }

  /** Returns the message as the hooks leave it. With no `source`, it is that of a commit which has been made already. */
  async approveMessage(
    message: string,
    { branch, source }: { branch: string | null; source?: "message" | "merge" },
  ): Promise<string> {
    const { git, worktree } = this.#trial;
    if (!this.#hooks.has("commit-msg") && !this.#hooks.has("prepare-commit-msg")) return message;
    using _tools = this.#linkTools();
    const file = `${gitFolderOf(worktree.path)}/COMMIT_EDITMSG`;
    Deno.writeTextFileSync(file, `${message}\n`);
    // Many of these hooks take a ticket's number from the name of the branch.
    if (branch) await git.run(["symbolic-ref", "HEAD", `refs/heads/${branch}`]);
    if (source) await this.#run("prepare-commit-msg", [file, source], message);
    await this.#run("commit-msg", [file], message);
    return Deno.readTextFileSync(file).trim();
  }

  /** Moves the trial's HEAD, and neither its files nor a branch. */
  async detachAt(commit: string): Promise<void> {
    await this.#trial.git.run(["update-ref", "--no-deref", "HEAD", commit], { config: ["core.hooksPath=/dev/null"] });
  }

  /** A sandbox has only files, so a repository is made of them there. Its hooks can refuse, but change nothing. */
  async approveInSandbox(
    { tip, branch, messages }: { tip: string; branch: string | null; messages: readonly string[] },
  ): Promise<void> {
    const { git, worktree: { path, checkout } } = this.#trial;
    const { folder } = this.#hooks;
    const isInFiles = isWithin(folder, checkout) && !isWithin(folder, `${checkout}/.git`);
    // Husky's hooks find their scripts from where they lie.
    const place = isInFiles ? folder.slice(checkout.length + 1) : ".git/hooks";
    const bundle = `${path}/${HOOKS_BUNDLE}`;
    Deno.mkdirSync(bundle);
    makeFolder(`${bundle}/hooks`);
    if (statOf(folder)) cpSync(folder, `${bundle}/hooks`, { recursive: true, dereference: true });
    await git.run(["diff-tree", "-p", "--binary", `--output=${bundle}/undo`, "HEAD", tip]);
    messages.forEach((message, at) => Deno.writeTextFileSync(`${bundle}/message-${at}`, `${message}\n`));
    await git.run(["add", "-f", "--sparse", HOOKS_BUNDLE]);

    const before = [
      `git init -q --template= . && mv ${HOOKS_BUNDLE} .git/parcel && git add -Af && tree=$(git write-tree)`,
      `git symbolic-ref HEAD ${shellQuote(`refs/heads/${branch ?? "agentgrid"}`)}`,
      "git apply --cached .git/parcel/undo",
      "git -c user.name=agentgrid -c user.email=agentgrid@localhost commit -q --allow-empty -m Base",
      `git read-tree $tree && mkdir -p ${shellQuote(place)} && cp -R .git/parcel/hooks/. ${shellQuote(place)}`,
    ].join(" && ");
    const lineFor = (name: string, argument = ""): string[] =>
      this.#hooks.fileOf(name) ? [`${shellQuote(`./${place}/${name}`)} ${argument}`] : [];
    const lines = [
      ...lineFor("pre-commit"),
      ...messages.flatMap((_, at) => lineFor("commit-msg", `.git/parcel/message-${at}`)),
    ];
    const ran = await runSandboxed(this.#context, this.#trial, { before, lines });
    const hook = ["pre-commit", "commit-msg"].filter((name) => this.#hooks.has(name)).join(" or ");
    if (ran.exit_code !== 0) throw new Rejection({ command: hook, hook, passed: false, ...ran });
    await git.run(["rm", "-qrf", "--sparse", HOOKS_BUNDLE]);
  }

  async #run(hook: string, args: readonly string[] = [], message?: string): Promise<void> {
    if (!this.#hooks.has(hook)) return;
    const { worktree, project } = this.#trial;
    this.#context.progress(`Running the ${hook} hook`);
    const variables = `GIT_EDITOR=: GIT_INDEX_FILE=${shellQuote(`${gitFolderOf(worktree.path)}/index`)}`;
    const ran = await runForProject(
      this.#context,
      worktree,
      `${variables} ${this.#hooks.lineFor(hook, args)}`,
      project,
    );
    if (ran.exit_code === 0) return;
    const about = message === undefined ? "" : `The message was: ${message.split("\n", 1)[0]}\n`;
    throw new Rejection({ command: hook, hook, passed: false, ...ran, output: `${about}${ran.output}`.trimEnd() });
  }

  /** Hooks ask which branch they are on. The agent's is not at `tip`, so this is one with nearly its name. */
  async #switchToTemporaryBranch(branch: string | null, tip: string): Promise<AsyncDisposable> {
    const { id, path } = this.#trial.worktree;
    const git = new Git(forCleanUp(this.#context), path, { config: ["core.hooksPath=/dev/null"] });
    const ref = `refs/heads/${branch ?? "agentgrid"}-${id}`;
    await using undoing = new AsyncDisposableStack();
    await git.run(["update-ref", ref, tip, ""]);
    undoing.defer(async () => {
      await git.attempt(["update-ref", "--no-deref", "HEAD", tip]);
      await git.attempt(["update-ref", "-d", ref]);
    });
    await git.run(["symbolic-ref", "HEAD", ref]);
    return undoing.move();
  }

  /** Links the checkout's tool folders into the trial worktree, unless the project's set-up installs them. */
  #linkTools(): Disposable {
    const { project, worktree: { path, checkout } } = this.#trial;
    const links = new DisposableStack();
    for (const name of project.setup ? [] : TOOL_FOLDERS) {
      if (!statOf(`${checkout}/${name}`) || unlessMissing(() => Deno.lstatSync(`${path}/${name}`))) continue;
      Deno.symlinkSync(`${checkout}/${name}`, `${path}/${name}`);
      links.defer(() => unlessMissing(() => Deno.removeSync(`${path}/${name}`, { recursive: true })));
    }
    return links;
  }
}

/** A change that is to be committed on top of `tip`. */
export interface Proposal {
  git: Git;
  home: TrialHome;
  tip: string;
  tree: string;
  changes: readonly TreeChange[];
  /** The branch that the hooks are told of. */
  branch: string | null;
  isMerge: boolean;
}

/**
 * Has `commit` make the commits for a change, as the hooks leave it. Throws a `Rejection`. If there are hooks, the trial
 * that they ran in is left at the result, and on `stack`.
 */
export async function commitThroughHooks<Made extends { result: string }>(
  context: Context,
  { git, home, tip, changes, branch, isMerge, ...proposal }: Proposal,
  { rules, stack, commit }: { rules: Rules; stack: AsyncDisposableStack; commit(approved: Approved): Promise<Made> },
): Promise<{ commits: Made & { tree: string }; trial: Trial | undefined }> {
  const { project } = rules;
  const trial = runsCommitHooks(rules)
    ? stack.use(
      await openTrial(context, home, { commit: await scratchCommit(git, proposal.tree, [tip]), changes, project }),
    )
    : undefined;
  const hooks = trial && new CommitHooks(context, trial, rules.hooks);
  const local = trial?.sandboxed ? undefined : hooks;

  const tree = await local?.approveChange({ tip, tree: proposal.tree, branch, isMerge }) ?? proposal.tree;
  const messages: string[] = [];
  const made = await commit({
    tree,
    isAltered: tree !== proposal.tree,
    approve: async (message, source) => {
      messages.push(message);
      return await local?.approveMessage(message, { branch, source }) ?? message;
    },
  });
  if (hooks && !local) await hooks.approveInSandbox({ tip, branch, messages });
  await hooks?.detachAt(made.result);
  return { commits: { ...made, tree }, trial };
}
