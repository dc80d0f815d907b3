// One round of a task: its prompt goes to an agent, and that comes to rest. A second dispatcher can take up any step.
import { type Board, findItem } from "../board/items.ts";
import { changeRun, type Run } from "../board/runs.ts";
import { sendInitialPrompts } from "../launch/open_grid.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import { statOf } from "../platform/files.ts";
import { delay } from "../platform/time.ts";
import type { Tone } from "../platform/view.ts";
import { worktreeById } from "../platform/worktree_records.ts";
import { type Prompt, promptById, promptsOfRequest } from "../terminal/delivery/prompts.ts";
import { awaitReplies } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { waitForAgents } from "../terminal/delivery/waiting.ts";
import { isKnownAgent } from "../terminal/panes/records.ts";
import { type AgentInfo, listAgents } from "../terminal/registry/agents.ts";
import { describe } from "../terminal/status/describe.ts";
import { lastLines, lastReply } from "../terminal/status/readings.ts";
import { placePane } from "../terminal/windows/place.ts";
import { type Program, withFirstPrompt } from "../terminal/windows/program.ts";
import { deleteWorktree } from "../worktrees/delete.ts";
import { isolate } from "../worktrees/isolate.ts";
import { resume } from "../worktrees/resume.ts";
import type { Rules } from "../worktrees/rules.ts";
import { saveWork } from "../worktrees/unsaved.ts";

const DIALOG_POLL_MS = 1000;
const SCREEN_LINES = 20;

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

export type Turn =
  | { entry: AgentInfo; ending: "done"; reply: string }
  | { entry: AgentInfo; ending: "failed"; reason: string }
  | { entry: AgentInfo; ending: "closed" | "lost" };

async function entryOf({ context, run }: Job): Promise<AgentInfo | undefined> {
  return (await listAgents(context)).find(({ ids }) => ids.includes(run.worktree ?? ""));
}

function requestOf({ worktree, round }: Run): string {
  return `dispatch ${worktree} ${round}`;
}

async function start(job: Job, prompt: string): Promise<void> {
  const { context, board, run, label } = job;
  const abandoned = worktreeById(context.store, run.worktree ?? "");
  if (abandoned) await saveWork(context, abandoned).then(() => deleteWorktree(context, abandoned));
  const isolation = { base: job.base, rules: job.rules, prompt: `${run.task}: ${findItem(board, run.task)?.title}` };
  await using isolated = await isolate(context, [withFirstPrompt(job.program, prompt)], isolation);
  const [program] = isolated.programs as [Program];
  changeRun(board, run, { worktree: program.id ?? null, spent: null });
  const { id } = await placePane(context, { project: isolated.checkout, label, program });
  isolated.keep();
  job.report(`started by ${program.record.name}, as ${id}`, "busy");
  await sendInitialPrompts(context, [id], {
    panes: [{ label, program, prompt, requestId: requestOf(run) }],
    leavesPrompts: true,
  });
}

async function handOver(job: Job): Promise<void> {
  const { context, run } = job;
  const [prompt, requestId] = [run.prompt ?? "", requestOf(run)];
  const entry = await entryOf(job);
  if (!entry) return await start(job, prompt);
  if (promptsOfRequest(context.store, requestId).length > 0) return;
  if (entry.observation && entry.endedAt === null) {
    return void await send(context, [entry.observation], { text: prompt, requestId, mayQueue: true });
  }
  // A plain command that was started in this round had the prompt in its environment.
  if (entry.record.id !== run.spent && !isKnownAgent(entry.record)) return;
  await resume(context, { target: entry.record.id }, { prompt, requestId, fallback: job.program });
}

async function awaitRest(job: Job, { observation }: AgentInfo): Promise<void> {
  const agents = describe(observation ? [observation] : []);
  for (let said = ""; agents.length > 0;) {
    const { standings: [standing] } = await waitForAgents(job.context, agents, {});
    job.context.signal.throwIfAborted();
    if (standing?.code !== EXIT.needsPerson || standing.agent.exit_code !== null) return;
    const words = `needs you (${standing.agent.reason}); \`agentgrid next\` takes you there`;
    if (words !== said) job.report(said = words, "attention");
    await delay(DIALOG_POLL_MS);
  }
}

/** The prompt's own record is a step behind its agent's status. */
async function settledPrompt({ context, run }: Job): Promise<Prompt | undefined> {
  const [prompt] = promptsOfRequest(context.store, requestOf(run));
  if (prompt?.state !== "confirmed" || prompt.status !== null) return prompt;
  await awaitReplies(context, [prompt]);
  context.signal.throwIfAborted();
  return promptById(context.store, prompt.id);
}

export async function takeTurn(job: Job): Promise<Turn> {
  const { context } = job;
  await handOver(job);
  await awaitRest(job, await entryOf(job) as AgentInfo);
  const prompt = await settledPrompt(job);
  const entry = await entryOf(job);
  if (!entry) throw new AgentgridError("agent_removed", "its agent was removed", { hint: "" });
  const { record, observation, status, reason, exitCode } = entry;
  const isOwn = !prompt || prompt.agent_id === record.id;
  if (prompt?.status === "done") return { entry, ending: "done", reply: prompt.reply ?? "" };
  if (!isOwn || (!observation && !statOf(context.state.exitFile(record.id)))) {
    return { entry, ending: isOwn && statOf(context.state.closedFile(record.id)) ? "closed" : "lost" };
  }
  const isPlain = record.program.kind !== "agent" && !record.manual;
  if (status === "done" && (isPlain || exitCode === null)) {
    const shown = observation &&
      (lastReply(observation.pane) ?? await lastLines(context, observation.pane, SCREEN_LINES));
    const echoed = new Set(job.run.prompt?.split("\n"));
    // A shell takes over after the program, and its prompt is no part of the reply.
    const own = shown?.replace(/^\[agentgrid\] exited with[^]*/m, "").split("\n").filter((line) =>
      !line.startsWith("[agentgrid] ") && !echoed.has(line)
    );
    return { entry, ending: "done", reply: own?.join("\n").trim() ?? "" };
  }
  return { entry, ending: "failed", reason: (isPlain ? reason : prompt?.reason ?? reason) ?? `it is ${status}` };
}
