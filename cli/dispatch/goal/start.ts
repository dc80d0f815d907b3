// From `--goal` to the goal that a run starts with. It spends no tokens.
import { isLead } from "../../agents/caller.ts";
import { TERMINAL_ADAPTERS } from "../../agents/registry.ts";
import { type Board, boardOf } from "../../board/items.ts";
import type { Context } from "../../platform/context.ts";
import { digestOf } from "../../platform/digest.ts";
import { AgentgridError, EXIT, usageError } from "../../platform/errors.ts";
import { findProgram, typedPath } from "../../platform/files.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import { readTextFile } from "../../platform/text_input.ts";
import { loginOf } from "../../sessions/login.ts";
import { defaultAgent, loadConfig } from "../../settings/config.ts";
import { resolveAgents } from "../../terminal/windows/agent_lists.ts";
import { programFor } from "../../terminal/windows/inputs.ts";
import type { Program } from "../../terminal/windows/program.ts";
import { checkReader } from "../preflight/agents.ts";
import type { Finding } from "../preflight/finding.ts";
import type { Prepared } from "../prepare.ts";
import { whyNotReadOnly } from "../review/read_only.ts";
import { latestRun, type Run } from "../runs.ts";
import type { Input } from "../settings.ts";
import { awaitsPerson, type Goal, goalOf, isSettled } from "./goals.ts";
import { plannerOf } from "./planner.ts";

const MAX_GOAL_LENGTH = 100_000;
const USUAL_PARALLEL = 3;

export async function goalTextOf(
  { cwd, env }: Context,
  { goal, goal_file, planner, plan }: Input,
): Promise<string | undefined> {
  if ([goal, goal_file, plan].filter((given) => given !== undefined).length > 1) {
    throw usageError("Only one of --goal, --goal-file and --plan can be given", "Leave out the others.");
  }
  const given = goal_file === undefined ? goal : await readTextFile(typedPath(goal_file, cwd, env.HOME));
  if (given === undefined && planner !== undefined) throw usageError("There is no goal to plan", 'Add --goal "TEXT".');
  const text = given?.replace(/\r\n?/g, "\n").replaceAll("\0", "").trim();
  if (text === undefined || (text !== "" && text.length <= MAX_GOAL_LENGTH)) return text;
  throw usageError(
    text ? `The goal is longer than ${MAX_GOAL_LENGTH} characters` : "The goal is empty",
    text ? "Commit it as a file, and name that in the goal." : 'For example: --goal "Add a dark mode"',
  );
}

/** With no `--agents`, the user's default agent works in the way that needs nobody there. Also says what was chosen. */
export async function withDefaultAgent(context: Context, input: Input): Promise<{ input: Input; notes: string[] }> {
  if (input.agents.length > 0) return { input, notes: [] };
  const agent = await defaultAgent(context, await loadConfig(context)) ??
    TERMINAL_ADAPTERS.find(({ name }) => findProgram(name, context.env.PATH, context.cwd))?.name;
  if (!agent) {
    throw usageError("No agent is installed", "Install one with `agentgrid init`, or name one with --agents.");
  }
  const isBuiltIn = Boolean((await programFor(context, { agent })).adapter?.headless);
  const parallel = input.parallel ?? USUAL_PARALLEL;
  const allow = input.allow ?? (isBuiltIn && !isLead(context) ? "edits" : undefined);
  const headless = input.headless ?? isBuiltIn;
  const flags = [
    `--agents ${withoutSecrets(agent)} --parallel ${parallel}`,
    headless && "--headless",
    allow && `--allow ${allow}`,
  ];
  return {
    input: { ...input, agents: [agent], parallel, headless, ...(allow && { allow }) },
    notes: [`No agents were named, so it runs with ${flags.filter(Boolean).join(" ")}.`],
  };
}

/** The first known agent, or else the first plain command. */
function usualPlanner({ settings: { agents, allow }, means: { team }, lines }: Prepared): string {
  const able = (test: (program: Program) => unknown): string | undefined =>
    agents.find(({ label }) => test(team.get(label) as Program))?.label;
  // A command plans with the user's rights, which one that was to be sandboxed must not get unasked.
  const label = able((program) => program.adapter && !whyNotReadOnly(program)) ??
    (allow === "all" ? undefined : able((program) => !whyNotReadOnly(program)));
  if (label) return lines[label] as string;
  throw usageError("None of the agents can plan", "Name a built-in agent, or a command of your own, with --planner.");
}

/** Also gives `prepared` with the planner's command line, which is not stored whole. */
export async function newGoal(
  context: Context,
  prepared: Prepared,
  { text, planner: named }: { text: string; planner: string | undefined },
): Promise<{ goal: Goal; prepared: Prepared }> {
  if (named?.trim() === "") throw usageError("The planner is empty", "Name an agent, or leave out --planner.");
  const line = named ?? usualPlanner(prepared);
  const { origin } = prepared.means;
  const [{ label: name, program }] = await resolveAgents(context, [line], { cwd: origin.root }) as [
    { label: string; program: Program },
  ];
  const why = whyNotReadOnly(program);
  if (why) {
    throw usageError(
      `${program.record.name} cannot plan, since ${why}`,
      "Give one of the built-in agents, or a command that reads AGENTGRID_PROMPT and prints its answer.",
    );
  }
  const label = `${name} (planner)`;
  const planner = { label, login: loginOf(program), line: withoutSecrets(line), settings: program.record.settings };
  const [board, start] = [boardOf(context), origin.base_commit];
  const id = digestOf(JSON.stringify([board.project, latestRun(board)?.id, start, planner.line, text])).slice(0, 16);
  const lines = { ...prepared.lines, [label]: line };
  return { goal: { id, text, planner, start, isAgreed: false }, prepared: { ...prepared, lines } };
}

/** The latest run's goal, if there is more to come of it. */
function unsettledGoal(board: Board): Goal | undefined {
  const goal = goalOf(board.store, latestRun(board)?.id ?? "");
  return goal && !isSettled(board, goal) ? goal : undefined;
}

/** A goal that is given again is not planned again. */
export function sameGoalAs(board: Board, given: Goal): Goal | undefined {
  const open = unsettledGoal(board);
  if (open?.text !== given.text) return undefined;
  return open.tasks || open.proposal || open.planner.line === given.planner.line
    ? { ...open, planner: given.planner }
    : given;
}

/** With none given, a run that goes on keeps its own, and a new one takes over a goal whose tasks it will work on. */
export function goalToPursue(
  { isInteractive }: Context,
  board: Board,
  { goal: given, yes, earlier }: { goal?: Goal | undefined; yes?: boolean | undefined; earlier: Run | undefined },
): { goal: Goal | undefined; warnings: string[] } {
  const open = unsettledGoal(board);
  const found = given
    ? sameGoalAs(board, given) ?? given
    : earlier
    ? goalOf(board.store, earlier.id)
    : open?.tasks && open;
  // Whoever starts it again may have mended what made a comparison fail.
  const goal = found && { ...found, isAgreed: Boolean(yes || (found.isAgreed && !given)), failure: undefined };
  if (!isInteractive && awaitsPerson(goal)) {
    throw new AgentgridError(
      "needs_consent",
      "A goal's plan is shown before it runs, and there is no terminal to ask at",
      {
        hint: "Pass --yes to run it unseen. `dispatch --goal TEXT --dry-run` shows it first. Nothing was started.",
        exitCode: EXIT.needsPerson,
      },
    );
  }
  const isReplaced = open?.tasks && open.id !== goal?.id;
  return {
    goal,
    warnings: isReplaced ? ["The last goal is unfinished, and this one replaces it. Its tasks stay on the board."] : [],
  };
}

export async function checkPlanner(context: Context, goal: Goal | undefined, prepared: Prepared): Promise<Finding[]> {
  // Tasks that are planned are worth doing even if the comparison then fails, which the report says.
  if (!goal || goal.tasks) return [];
  return await checkReader(context, await plannerOf(context, goal, prepared), prepared.settings.root);
}
