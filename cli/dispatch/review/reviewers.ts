// The two kinds of reviewer: a known agent in a session that cannot write, and a plain command.
import { settingsFrom } from "../../agents/environment.ts";
import type { Place } from "../../agents/probe.ts";
import { type Context, derive } from "../../platform/context.ts";
import { shellLine } from "../../platform/shell.ts";
import type { Worktree } from "../../platform/worktree_records.ts";
import { headlessOptionsOf } from "../../sessions/headless_program.ts";
import { type HeadlessOptions, openHeadless } from "../../sessions/headless_session.ts";
import { couldNotRun, limitOfExit } from "../../sessions/plain_limit.ts";
import type { FinalOutcome } from "../../sessions/session.ts";
import type { Program } from "../../terminal/windows/program.ts";
import { runIn } from "../../worktrees/commands.ts";
import { objectionIn, readVerdict, type Verdict, verdictInstruction } from "./verdict.ts";

export type ReviewOutcome = Verdict | Extract<FinalOutcome, { kind: "limited" | "failed" }>;

export interface AgentReview {
  prompt: string;
  code: string;
  /** Some agents keep the conversation there. */
  folder: string;
  onConversation(conversation: { id: string; adapter: string; place: Place }): void;
}

export async function askAgent(
  context: Context,
  program: Program,
  { prompt, code, folder, onConversation }: AgentReview,
): Promise<ReviewOutcome> {
  // Of the program, only its login and its model count. No flag of its own can let it write.
  const { adapter, cwd, env = context.env, model } = headlessOptionsOf(program) as HeadlessOptions;
  const place = { cwd, settings: settingsFrom(env), headlessFolder: `${folder}/agent` };
  const session = openHeadless(context, {
    adapter,
    cwd,
    env,
    model,
    folder: place.headlessFolder,
    permissionMode: "default",
    allowedTools: [],
    disallowedTools: [],
    mustReadFiles: true,
    systemPrompt: "You are reviewing another agent's work. Nobody can answer a question, and you can change nothing.",
    onConversation: (id) => onConversation({ id, adapter: adapter.name, place }),
  });
  async function verdictAfter(text: string): Promise<ReviewOutcome> {
    const turn = await session.prompt(`${text}\n\n${verdictInstruction(code)}`, crypto.randomUUID());
    const outcome = await turn.outcome();
    if (outcome.kind === "done") return readVerdict(outcome.reply, code);
    return "error" in outcome
      ? outcome
      : { kind: "failed", error: `${adapter.title} was stopped before its review was over` };
  }
  try {
    const first = await verdictAfter(prompt);
    if (first.kind !== "unreadable") return first;
    const second = await verdictAfter("[agentgrid] Your verdict could not be read. Give it again, with its reasons.");
    return second.kind === "unreadable" && first.text ? first : second;
  } finally {
    session.remove();
  }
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
