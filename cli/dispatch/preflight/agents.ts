import type { TerminalAdapter } from "../../agents/adapter.ts";
import type { Allowance } from "../../agents/allowance.ts";
import { parseArguments } from "../../agents/arguments.ts";
import { ALLOW_HINT, certain, type Obstacle, possible } from "../../agents/unattended.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, messageOf } from "../../platform/errors.ts";
import { realPathOf } from "../../platform/files.ts";
import { mainWorkTreeOf, repositoryOf } from "../../platform/git/repository.ts";
import { requireSandbox } from "../../sandbox/worker.ts";
import type { Program } from "../../terminal/windows/program.ts";
import type { Finding } from "./finding.ts";

export interface Conditions {
  /** The checkout from which worktrees are made. */
  root: string;
  allow: Allowance | undefined;
  isHeadless: boolean;
}

async function sandboxFindings(context: Context): Promise<Finding[]> {
  try {
    await requireSandbox(context);
    return [];
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    return [{ level: "refuse", code: error.code, message: error.message, hint: error.hint ?? "" }];
  }
}

/** A headless run loads none of the user's permissions, and of its arguments only those and the model. */
function headlessObstacles(adapter: TerminalAdapter, args: readonly string[], { allow }: Conditions): Obstacle[] {
  const own = adapter.permissionsIn(args);
  const ignored = parseArguments(args, adapter.terminal.grammar).filter(({ flag = "", words }) =>
    !["-m", "--model"].includes(flag) &&
    JSON.stringify(adapter.permissionsIn(words)) === JSON.stringify(adapter.permissionsIn([]))
  ).map(({ flag, words }) => flag ?? words[0]);
  const hasRules = own.allowedTools?.length !== adapter.permissionsIn([]).allowedTools?.length;
  return [
    !allow && !own.permissionMode &&
    (hasRules
      ? possible("cannot_edit", "would have its edits refused, unless its rules cover them", ALLOW_HINT)
      : certain("cannot_edit", "would have its edits refused, as nobody can be asked without a pane", ALLOW_HINT)),
    ignored.length > 0 &&
    possible("cannot_start", `is not given ${ignored.join(", ")} without a pane`, "Use panes if it needs that."),
  ].flatMap((obstacle) => obstacle || []);
}

async function obstaclesOf(context: Context, program: Program, conditions: Conditions): Promise<Obstacle[]> {
  const { adapter, declared, argv: [, ...args], env, record: { cwd } } = program;
  if (!adapter) {
    if (!declared) return [];
    const message = conditions.allow === "all"
      ? "sees none of its settings in the sandbox, and only the keys that its command line sets"
      : "may be logged out, or may ask before it edits: its settings are not known";
    return [possible("logged_out", message, "Give it its key and its own flag for working unasked, and try one task.")];
  }
  const repository = repositoryOf(conditions.root);
  const worktrees = realPathOf(context.state.worktrees) ?? context.state.worktrees;
  const mainRoot = (repository && mainWorkTreeOf(repository)) ?? conditions.root;
  const headless = conditions.isHeadless && !adapter.isDeclared ? headlessObstacles(adapter, args, conditions) : [];
  const { obstacles } = await adapter.unattended();
  try {
    return [...obstacles({ args, env, cwd }, { ...conditions, mainRoot, worktrees }), ...headless];
  } catch (error) {
    const message = `has settings that cannot be read: ${messageOf(error).split("\n", 1)[0]}`;
    return [possible("cannot_start", message, "Run it once, and see whether it starts."), ...headless];
  }
}

/** What would keep an agent from working alone in a new worktree. It changes nothing. */
export async function checkAgent(context: Context, program: Program, conditions: Conditions): Promise<Finding[]> {
  const { adapter, record: { traits, name } } = program;
  const title = traits.alias?.split(" ", 1)[0] ?? adapter?.title ?? traits.declared?.title ?? name;
  const obstacles = await obstaclesOf(context, program, conditions);
  return [
    ...conditions.allow === "all" ? await sandboxFindings(context) : [],
    ...obstacles.map(({ isCertain, code, message, hint }): Finding => (
      { level: isCertain ? "refuse" : "unknown", code, message: `${title} ${message}`, hint }
    )),
  ];
}

/** A reviewer or a planner runs with no pane, edits nothing, and is not given its own flags for permissions. */
export async function checkReader(context: Context, program: Program, root: string): Promise<Finding[]> {
  const found = await checkAgent(context, program, { root, allow: "edits", isHeadless: true });
  return found.filter(({ code }) => code === "logged_out");
}
