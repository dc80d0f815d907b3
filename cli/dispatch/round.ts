// One round of a task: a prompt to its agent, and how that turn ends. Another dispatcher can repeat any step safely.
import { type Board, findItem } from "../board/items.ts";
import { changeRun, type Run } from "../board/runs.ts";
import type { Context } from "../platform/context.ts";
import type { Tone } from "../platform/view.ts";
import { worktreeById } from "../platform/worktree_records.ts";
import { hasTranscript } from "../sessions/pane_outcome.ts";
import { type PaneSession, paneSession } from "../sessions/pane_session.ts";
import type { FinalOutcome } from "../sessions/session.ts";
import { startPaneSession } from "../sessions/start.ts";
import { finalOutcome } from "../sessions/waiting.ts";
import { isKnownAgent } from "../terminal/panes/records.ts";
import { type AgentInfo, findAgent } from "../terminal/registry/agents.ts";
import type { Program } from "../terminal/windows/program.ts";
import { deleteWorktree } from "../worktrees/delete.ts";
import { isolate } from "../worktrees/isolate.ts";
import { reopenWorktree } from "../worktrees/reopen.ts";
import type { Rules } from "../worktrees/rules.ts";
import { saveWork } from "../worktrees/unsaved.ts";

export interface Job {
  context: Context;
  board: Board;
  run: Run;
  /** Its pane's label. */
  label: string;
  program: Program;
  base: string | undefined;
  rules: Rules;
  /** Says what has happened to the task. */
  report(text: string, tone?: Tone): void;
}

export interface Round {
  agent: AgentInfo;
  outcome: FinalOutcome;
}

function requestOf({ worktree, round }: Run): string {
  return `dispatch ${worktree} ${round}`;
}

async function start(job: Job, prompt: string): Promise<void> {
  const { context, board, run, label } = job;
  const abandoned = worktreeById(context.store, run.worktree ?? "");
  if (abandoned) await saveWork(context, abandoned).then(() => deleteWorktree(context, abandoned));
  const isolation = { base: job.base, rules: job.rules, prompt: `${run.task}: ${findItem(board, run.task)?.title}` };
  await using isolated = await isolate(context, [job.program], isolation);
  const [program] = isolated.programs as [Program];
  changeRun(board, run, { worktree: program.id ?? null, spent: null });
  await startPaneSession(context, {
    project: isolated.checkout,
    label,
    program,
    prompt,
    requestId: requestOf(run),
    onStart(id) {
      isolated.keep();
      job.report(`started by ${program.record.name}, as ${id}`, "busy");
    },
  });
}

/** The session of the task's agent. Its id is that of its worktree. */
export function sessionOf({ context, run, program }: Job): PaneSession {
  return paneSession(context, run.worktree ?? "", {
    fallback: program,
    reopen: (worktree) => reopenWorktree(context, worktree),
  });
}

export async function runRound(job: Job): Promise<Round> {
  const { context, run } = job;
  const prompt = run.prompt ?? "";
  const before = await findAgent(context, run.worktree ?? "");
  if (!before) await start(job, prompt);
  const session = sessionOf(job);
  // A plain command that was started in this round had the prompt in its environment, even if none was stored.
  const hasRun = before && before.endedAt !== null && before.record.id !== run.spent && !isKnownAgent(before.record);
  const turn = session.turn(requestOf(run)) ??
    (hasRun ? session.latestTurn() : await session.prompt(prompt, requestOf(run)));
  const own = await finalOutcome(turn, {
    signal: context.signal,
    onNeedsInput: (reason) => job.report(`needs you (${reason}); \`agentgrid next\` takes you there`, "attention"),
  });
  // After its own turn went wrong, a person may have got the agent through, or closed its pane.
  const later = own.kind === "done" || own.kind === "lost" ? undefined : await session.latestTurn().peek();
  const outcome = later?.kind === "done" || (later?.kind === "cancelled" && later.isClosed) ? later : own;
  const agent = await session.agent();
  // A program that is only idle may never have begun, and its task must not pass as one that needed no change.
  const isUnproven = outcome.kind === "done" && agent.status === "idle" && !hasTranscript(agent);
  return { agent, outcome: isUnproven ? { kind: "failed", error: agent.reason ?? "it is idle" } : outcome };
}
