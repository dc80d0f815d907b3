// Takes one task from its claim to its end.
import { addNote, type Change, changeItem, checkText } from "../board/changes.ts";
import { findItem, type Item } from "../board/items.ts";
import { changeRun, isUnderWay } from "../board/runs.ts";
import { AgentgridError } from "../platform/errors.ts";
import { TmuxError } from "../platform/tmux/client.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { isKnownAgent } from "../terminal/panes/records.ts";
import { type AgentInfo, listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { requireWorktree } from "../terminal/registry/targets.ts";
import { lockPlacement } from "../terminal/windows/place.ts";
import { gitAtHome } from "../worktrees/origin.ts";
import { remove } from "../worktrees/remove.ts";
import { checksOf } from "../worktrees/rules.ts";
import { describeSaved, listOf, type Saved } from "../worktrees/unsaved.ts";
import { type Job, type Round, runRound, sessionOf } from "./round.ts";
import { taskPrompt } from "./task_prompt.ts";
import { type Judging, type Verdict, verifyTask } from "./verify_task.ts";

const RESULT_LENGTH = 8000;
const SCREEN_LINES = 20;
/** How often one run brings back an agent that vanished. */
const MAX_LOSSES = 3;
const CARRY_ON = "[agentgrid] Your last turn was cut short. Carry on with your task, which was this:";

export interface Policy extends Judging {
  retries: number;
}

/** Tells the person now, and keeps it with the task for the morning. */
function note({ board, run, report }: Job, text: string): void {
  report(text, "attention");
  const item = findItem(board, run.task);
  if (item) addNote(board, item.id, "agentgrid", text);
}

/** Merged work leaves only what had to be saved. Other work keeps its worktree, for `diff`, `resume` and `merge`. */
async function tidy(job: Job, { isMerged }: { isMerged: boolean }): Promise<Saved | null> {
  const { context } = job;
  using _registry = await lockAgents(context);
  using _panes = await lockPlacement(context);
  const registry = await listAgents(context);
  const entry = registry.find(({ ids }) => ids.includes(job.run.worktree ?? ""));
  if (!entry?.worktree) return null;
  const { branch, base, path } = entry.worktree;
  const removal = isMerged &&
    await remove(context, entry, registry, { force: true, dropsIgnored: false }).catch((error) => {
      if (context.signal.aborted || !(error instanceof AgentgridError) || error instanceof TmuxError) throw error;
      note(job, `Its worktree ${path} is kept: ${error.message}`);
    });
  if (!removal) {
    await sessionOf(job).close();
    return null;
  }
  if (removal.saved) note(job, describeSaved(removal.saved).join("\n"));
  const git = gitAtHome(context, entry.worktree);
  if (await git.isAncestor(`refs/heads/${branch}`, `refs/heads/${base}`)) {
    await git.attempt(["update-ref", "-d", `refs/heads/${branch}`]);
  }
  return removal.saved;
}

/** Moves the task on, unless somebody else has meanwhile. */
function conclude({ board, run }: Job, change: Change): void {
  board.store.transaction(() => {
    if (isUnderWay(board, run)) changeItem(board, findItem(board, run.task) as Item, change);
  });
}

/** An agent whose pane has vanished is not at fault. One that was killed in its pane may have run out of memory. */
function hasVanished({ outcome, agent }: Round): boolean {
  return outcome.kind === "lost" && (agent.endedAt === null || agent.status !== "killed" || !agent.observation);
}

async function verdictOn(job: Job, round: Round, item: Item, policy: Policy): Promise<Verdict> {
  const { outcome, agent } = round;
  if (outcome.kind === "cancelled" && outcome.isClosed) return { state: "blocked", reason: "its pane was closed" };
  if (hasVanished(round)) return { state: "blocked", reason: "its pane keeps vanishing" };
  if (outcome.kind !== "done") {
    const reason = "error" in outcome
      ? outcome.error
      : outcome.kind === "lost"
      ? agent.reason
      : "the turn was interrupted";
    const prompt = `[agentgrid] Your last turn failed (${reason}). Try your task again:\n\n${await taskPrompt(
      job.context,
      job.board,
      item,
      checksOf(policy.rules).join(" && "),
    )}`;
    return { state: "blocked", reason: `its turn failed: ${reason}`, prompt: cleanText(prompt) };
  }
  job.report(policy.merges ? "is being checked and merged" : "is being checked");
  return await verifyTask(job.context, requireWorktree(agent), job.label, policy);
}

/** Of a plain command's screen, only the last lines are likely to say what it did. */
function resultIn({ record }: AgentInfo, reply: string): string {
  const text = record.conversation ? reply : reply.split("\n").slice(-SCREEN_LINES).join("\n");
  return text.slice(0, RESULT_LENGTH).toWellFormed();
}

async function rounds(job: Job, policy: Policy): Promise<Saved | null | undefined> {
  const { context, board, run } = job;
  const current = (): Item | undefined => isUnderWay(board, run) ? findItem(board, run.task) : undefined;
  let losses = 0;
  for (let item = current(); item; item = current()) {
    const task = (): Promise<string> => taskPrompt(context, board, item as Item, checksOf(policy.rules).join(" && "));
    if (run.prompt === null) changeRun(board, run, { prompt: await task() });
    const round = await runRound(job);
    const { agent, outcome } = round;
    if (!current()) return;
    const next = { round: run.round + 1, spent: agent.endedAt === null ? null : agent.record.id };
    if (hasVanished(round) && ++losses <= MAX_LOSSES) {
      changeRun(board, run, { ...next, prompt: `${CARRY_ON}\n\n${await task()}` });
      continue;
    }

    const verdict = await verdictOn(job, round, item, policy);
    if (!current()) return;
    if (verdict.state === "blocked" && verdict.prompt && run.failures < policy.retries) {
      job.report(`goes back to its agent: ${verdict.reason.split("\n", 1)[0]}`, "attention");
      // A plain command starts anew each time, and so has forgotten its task.
      const reminder = outcome.kind === "done" && !isKnownAgent(agent.record) ? `\n\n${await task()}` : "";
      changeRun(board, run, { ...next, failures: run.failures + 1, prompt: verdict.prompt + reminder });
      continue;
    }
    if (verdict.state === "blocked") conclude(job, { state: "blocked", reason: verdict.reason });
    else {
      const reply = outcome.kind === "done" ? resultIn(agent, outcome.reply) : "";
      const isEmpty = verdict.files.length === 0;
      if (isEmpty) job.report(`brings no change; \`agentgrid task show ${item.id}\` has its reply`, "attention");
      conclude(job, {
        state: verdict.state,
        result: checkText(`${reply}\n\n${isEmpty ? "" : `Files: ${listOf(verdict.files)}`}`),
      });
    }
    return await tidy(job, { isMerged: verdict.state === "done" });
  }
}

/** It throws if the task could not even be started, and has then put it back. Returns what was saved of its worktree. */
export async function work(job: Job, policy: Policy): Promise<Saved | null | undefined> {
  try {
    return await rounds(job, policy);
  } catch (error) {
    // A server that has died takes the agents with it, and the next run resumes them.
    if (job.context.signal.aborted || !(error instanceof AgentgridError) || error instanceof TmuxError) throw error;
    const hasStarted = job.context.store.get("SELECT 1 FROM agents WHERE id = ?", job.run.worktree ?? "") !== undefined;
    conclude(job, hasStarted ? { state: "blocked", reason: error.message } : { state: "todo" });
    if (!hasStarted) throw error;
  }
}
