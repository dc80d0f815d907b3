// Asks the planner, a known agent or a plain command, in a checkout that is thrown away.
import { type Context, derive } from "../../platform/context.ts";
import { replaceFile } from "../../platform/files.ts";
import { shellLine, shellQuote } from "../../platform/shell.ts";
import { readTextFile } from "../../platform/text_input.ts";
import { LONGEST_TIMER_MS } from "../../platform/time.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { limitOfExit } from "../../sessions/plain_limit.ts";
import { type Program, PROMPT_VARIABLE_LENGTH } from "../../terminal/windows/program.ts";
import { runIn } from "../../worktrees/commands.ts";
import type { Prepared } from "../prepare.ts";
import { askOnce, type Failure, openCheckout, openReadOnly, type Remembered, type Reply } from "../review/read_only.ts";
import { storedTeam } from "../team.ts";
import type { Goal } from "./goals.ts";
import { correctionOf } from "./prompts.ts";
import { refuseProtected } from "./protected.ts";
import { InvalidProposal, objectIn, type Proposal } from "./proposal.ts";

/** How many answers it may give to one question. */
const ANSWERS = 3;
/** How much of its last answer a command is reminded of. */
const REMINDER_LENGTH = 8000;

export interface Question<Value extends Proposal> {
  /** The same gives the same answer, and asks nobody again. */
  request: string;
  commit: string;
  prompt(checkout: { folder: string; program: Program }): string | Promise<string>;
  /** Throws an `InvalidProposal`. */
  read(answer: unknown): Value;
  onInvalid?(problems: string): void;
}

export type Answer<Value> = { kind: "answered"; value: Value };

export async function plannerOf(
  context: Context,
  { planner }: Goal,
  { settings, lines }: Omit<Prepared, "means">,
): Promise<Program> {
  const team = await storedTeam(context, { ...settings, agents: [], reviewer: planner }, lines);
  return team.get(planner.label) as Program;
}

/** It finds the prompt on its stdin and in a variable, and prints its answer. */
async function runCommand(
  context: Context,
  { argv, env, ownEnv }: Program,
  { worktree, folder, prompt }: { worktree: Worktree; folder: string; prompt: string },
): Promise<Reply> {
  const [input, answer] = [`${folder}/prompt`, `${folder}/answer`];
  replaceFile(input, prompt);
  const variable = prompt.length <= PROMPT_VARIABLE_LENGTH && { AGENTGRID_PROMPT: prompt };
  const own = derive(context, { env: { ...env, ...ownEnv, ...variable } });
  const line = `${shellLine(argv)} <${shellQuote(input)} >${shellQuote(answer)}`;
  const { exit_code, output } = await runIn(own, worktree, line, Infinity);
  const reply = await readTextFile(answer);
  if (exit_code === 0) return { kind: "done", reply };
  return limitOfExit(exit_code, `${output}\n${reply}`, Date.now()) ??
    { kind: "failed", error: `it exited with code ${exit_code}${output && `: ${output}`}` };
}

/** A failure with `isInvalid` has had its corrections, and is not worth another try. */
export function askPlanner<Value extends Proposal>(
  context: Context,
  goal: Goal,
  prepared: Prepared,
  { request, commit, prompt: promptIn, read, onInvalid }: Question<Value>,
): Promise<Remembered<Answer<Value>> & { isInvalid?: true }> {
  const { settings, means: { origin, rules } } = prepared;
  const limitMs = Math.min(settings.turnLimitMs ?? Infinity, LONGEST_TIMER_MS);
  return askOnce<Answer<Value>>(context, { request, limitMs }, async (context, keeping) => {
    const home = { ...origin, sandboxed: rules.sandboxed };
    const planner = await plannerOf(context, goal, prepared);
    await using checkout = await openCheckout(context, planner, { home, commit, changes: [], project: rules.project });
    const { program, worktree } = checkout;
    using agent = program.adapter &&
      openReadOnly(context, program, { ...keeping, role: "planning work for other agents" });
    const first = await promptIn({ folder: worktree.path, program });
    for (let count = 1, prompt = first;; count++) {
      const said =
        await (agent?.say(prompt) ?? runCommand(context, program, { worktree, folder: keeping.folder, prompt }));
      if (said.kind !== "done") return said;
      try {
        const value = read(objectIn(said.reply));
        await refuseProtected(context, prepared.means, value, commit);
        return { kind: "answered", value };
      } catch (error) {
        if (!(error instanceof InvalidProposal)) throw error;
        const problems = error.message.replaceAll("\n", " ");
        if (count === ANSWERS) {
          return {
            kind: "failed",
            error: `none of its ${ANSWERS} answers could be used. ${problems}`,
            isInvalid: true,
          } as Failure;
        }
        onInvalid?.(problems);
        // A command starts anew each time.
        const reminder = `${first}\n\nYou answered:\n${
          said.reply.slice(-REMINDER_LENGTH).toWellFormed().replaceAll("\0", "")
        }\n\n`;
        prompt = (agent ? "" : reminder) + correctionOf(error.message);
      }
    }
  });
}
