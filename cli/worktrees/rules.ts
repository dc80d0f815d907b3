// What a piece of work has to pass: the project's rules, what the caller gives, and the checks that it was given before.
import { isLead } from "../agents/caller.ts";
import { LOCAL } from "../hosts/host_status.ts";
import type { Context } from "../platform/context.ts";
import { wasDispatched } from "../platform/dispatch_records.ts";
import { requireLimit } from "../platform/duration.ts";
import { AgentgridError, EXIT, usageError } from "../platform/errors.ts";
import { Hooks } from "../platform/git/hooks.ts";
import type { Store } from "../platform/store/store.ts";
import { changeWorktree, SANDBOXED, type Worktree } from "../platform/worktree_records.ts";
import { gitAtHome, type Home } from "./origin.ts";
import { type Project, readProject, requireTrust } from "./project.ts";

export const COMMIT_HOOKS = ["pre-commit", "pre-merge-commit", "prepare-commit-msg", "commit-msg"];

export interface Rules {
  /** The caller's `check_limit` has taken the place of the file's. */
  project: Project;
  hooks: Hooks;
  /** The check that the caller gave. */
  given: string | undefined;
  /** A person's check takes the place of all others. An agent's is added to them. */
  replaces: boolean;
  /** One of `SANDBOXED`. */
  sandboxed: number;
  allowsProtected: boolean;
  skipsHooks: boolean;
}

export interface RuleInputs {
  check?: string | undefined;
  check_limit?: string | undefined;
  /** The name of a pool. */
  check_on?: string | undefined;
  /** With `local`, nothing is sent to E2B. */
  sandbox?: boolean | "local" | undefined;
  allow_protected?: boolean | undefined;
  no_verify?: boolean | undefined;
  trust?: boolean | undefined;
  /** They are for the work of a dispatch that is to come. */
  isDispatch?: boolean | undefined;
}

type Kept = Partial<Pick<Worktree, "id" | "checks" | "sandboxed">>;

function givenChecks({ given, replaces }: Rules, { checks }: Kept): string[] {
  const kept: string[] = replaces ? [] : JSON.parse(checks ?? "[]");
  return [...new Set([...kept, ...(given ? [given] : [])])];
}

/** In the order in which they run. The project's is first, so that no other can prepare the files for it. */
export function checksOf(rules: Rules, kept: Kept = {}): string[] {
  const own = rules.replaces ? undefined : rules.project.check;
  return [...new Set([...(own ? [own] : []), ...givenChecks(rules, kept)])];
}

export function runsCommitHooks({ hooks, skipsHooks }: Rules): boolean {
  return !skipsHooks && COMMIT_HOOKS.some((name) => hooks.has(name));
}

/** Stores what the caller gave with the work, so that it holds for whoever merges that later. */
export function keepRules(store: Store, worktree: Worktree, rules: Rules): void {
  if (!rules.given && !rules.sandboxed) return;
  const sandboxed = Math.max(rules.sandboxed, rules.replaces ? SANDBOXED.no : worktree.sandboxed);
  changeWorktree(store, worktree, { checks: JSON.stringify(givenChecks(rules, worktree)), sandboxed });
}

/** The rules as the project has them, for showing. Nothing may be run by them, since trust has not been asked for. */
export async function projectRules(context: Context, home: Home, project: Project): Promise<Rules> {
  const hooks = await Hooks.of(gitAtHome(context, home));
  return {
    project,
    hooks,
    given: undefined,
    replaces: false,
    sandboxed: SANDBOXED.no,
    allowsProtected: false,
    skipsHooks: false,
  };
}

/** Throws unless the user trusts what these rules will run. A check that the caller gives needs no trust. */
export async function rulesFor(context: Context, home: Home & Kept, input: RuleInputs): Promise<Rules> {
  if (input.check?.trim() === "") throw usageError("The check is empty", "To run none, use: --check true");
  if (isLead(context) && (input.allow_protected || input.no_verify)) {
    const what = input.allow_protected ? "Changes to protected files are" : "Work that skips the commit hooks is";
    throw new AgentgridError("needs_person", `${what} for a person to merge`, {
      hint: "Ask the user to read the diff, and to run this themselves.",
      exitCode: EXIT.needsPerson,
    });
  }
  const own = readProject(home);
  const project = {
    ...own,
    checkLimitMs: input.check_limit === undefined ? own.checkLimitMs : requireLimit("--check-limit", input.check_limit),
    checkPool: input.check_on === LOCAL ? undefined : input.check_on,
    withholdsTokens: input.isDispatch || (home.id !== undefined && wasDispatched(context.store, home.id)),
  };
  const rules: Rules = {
    ...await projectRules(context, home, project),
    given: input.check,
    replaces: input.check !== undefined && !isLead(context),
    sandboxed: SANDBOXED[input.sandbox === "local" ? "local" : input.sandbox ? "any" : "no"],
    allowsProtected: input.allow_protected ?? false,
    skipsHooks: input.no_verify ?? false,
  };
  const runsAnything = checksOf(rules, home).length > 0 || runsCommitHooks(rules);
  const needed = runsAnything ? [project.setup, rules.replaces ? undefined : project.check] : [];
  await requireTrust(context, home, { project, needed, trust: input.trust });
  return rules;
}
