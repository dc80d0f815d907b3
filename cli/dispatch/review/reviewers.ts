// The two kinds of reviewer: a known agent in a session that cannot write, and a plain command.
import { type Context, derive } from "../../platform/context.ts";
import { shellLine } from "../../platform/shell.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { couldNotRun, limitOfExit } from "../../sessions/plain_limit.ts";
import type { Program } from "../../terminal/windows/program.ts";
import { runIn } from "../../worktrees/commands.ts";
import { type Failure, type Keeping, openReadOnly } from "./read_only.ts";
import { objectionIn, readVerdict, type Verdict, verdictInstruction } from "./verdict.ts";

export type ReviewOutcome = Verdict | Failure;

export async function askAgent(
  context: Context,
  program: Program,
  { prompt, code, ...keeping }: Keeping & { prompt: string; code: string },
): Promise<ReviewOutcome> {
  using agent = openReadOnly(context, program, { ...keeping, role: "reviewing another agent's work" });
  async function verdictAfter(text: string): Promise<ReviewOutcome> {
    const said = await agent.say(`${text}\n\n${verdictInstruction(code)}`);
    return said.kind === "done" ? readVerdict(said.reply, code) : said;
  }
  const first = await verdictAfter(prompt);
  if (first.kind !== "unreadable") return first;
  const second = await verdictAfter("[agentgrid] Your verdict could not be read. Give it again, with its reasons.");
  return second.kind === "unreadable" && first.text ? first : second;
}

export async function askCommand(
  context: Context,
  { argv, env, ownEnv }: Program,
  { worktree, prompt }: { worktree: Worktree; prompt: string },
): Promise<ReviewOutcome> {
  const own = derive(context, { env: { ...env, ...ownEnv, AGENTGRID_PROMPT: prompt } });
  const { exit_code, output } = await runIn(own, worktree, shellLine(argv), Infinity);
  if (exit_code === 0) return { kind: "approved" };
  if (couldNotRun(exit_code)) return { kind: "failed", cause: "api", error: `it could not be run: ${output}` };
  return limitOfExit(exit_code, output, Date.now()) ??
    { kind: "changes", text: objectionIn(output) || `The reviewer exited with code ${exit_code}, and gave no reason.` };
}
