// Gives an attempt's agent the prompt of its round, starting or replacing the agent if need be. It can be repeated.
import { findItem, type Item } from "../../board/items.ts";
import { TAKES_OVER } from "../../conversations/brief.ts";
import { summaryFor, workOf } from "../../conversations/story.ts";
import { refusal } from "../../platform/errors.ts";
import { newId } from "../../platform/ids.ts";
import { cutWithEllipsis } from "../../platform/text_width.ts";
import { type Worktree, worktreeById } from "../../platform/worktree_records.ts";
import type { AgentLine } from "../../pools/protocol.ts";
import { isHeadless, sessionOf } from "../../sessions/attach.ts";
import { BackgroundSession, registerBackground } from "../../sessions/background_session.ts";
import { conversationsIn, conversationToGoBackTo } from "../../sessions/conversations.ts";
import { type ConversationRef } from "../../sessions/history_reader.ts";
import { paneSession } from "../../sessions/pane_session.ts";
import type { Turn } from "../../sessions/session.ts";
import { startPaneSession } from "../../sessions/start.ts";
import { cleanText } from "../../terminal/delivery/text.ts";
import { usableLabel } from "../../terminal/panes/labels.ts";
import { isKnownAgent } from "../../terminal/panes/records.ts";
import type { AgentInfo } from "../../terminal/registry/agents.ts";
import { requireWorktree } from "../../terminal/registry/targets.ts";
import { movedInto, type Program, withTraits } from "../../terminal/windows/program.ts";
import { discardWorktree } from "../../worktrees/discard.ts";
import { isolate } from "../../worktrees/isolate.ts";
import { setUpLate } from "../../worktrees/make.ts";
import { startRemoteTurn } from "../../worktrees/remote_turn.ts";
import { isBare, reopenWorktree } from "../../worktrees/reopen.ts";
import { log } from "../apply.ts";
import { changeAttempt, textsOf } from "../attempts.ts";
import { workersOf } from "../policy/pools.ts";
import type { Attempt } from "../policy/state.ts";
import { isolationFor, startOnGround } from "../pulls/ground.ts";
import { restoreWorktree } from "../pulls/worktree.ts";
import { specPrompt } from "../spec_prompt.ts";
import { taskPrompt } from "../task_prompt.ts";
import { noteSaved } from "./clean_up.ts";
import { type Means, type Scope } from "./scope.ts";
import { listenerFor, requestOf, stopWorker, workerOf } from "./workers.ts";

const CUT_SHORT = "[agentgrid] Your last turn was cut short. What you had changed is still in this folder. " +
  "Check it, since a command may have been stopped half-way, and carry on with your task.";
const REPLACES = `${TAKES_OVER} this task over from another agent, whose changes are in this folder. ` +
  "Check them, since a command may have been stopped half-way, and finish the task.";

interface Round extends Scope {
  means: Means;
  attempt: Attempt;
  item: Item;
  program: Program;
}

function goesBackTo({ context, program }: Round, worker: AgentInfo): ConversationRef | undefined {
  return conversationToGoBackTo(context, worker, movedInto(program, requireWorktree(worker)));
}

async function promptFor(round: Round, worker: AgentInfo | undefined, isReplaced = false): Promise<string> {
  const { context, board, attempt, item, means } = round;
  const { feedback } = textsOf(board.store, attempt);
  // An agent may take back a turn that failed, and a plain command starts anew each time.
  const remembers = worker?.endedAt === null && isKnownAgent(worker.record) && !isReplaced &&
    attempt.ending?.kind === "done";
  // A plain command's prompt is a variable, which holds about 40,000 characters.
  const room = round.program.adapter ? { spec: 100_000 } : { spec: 20_000, summary: 8000 };
  const summary = worker && isReplaced &&
    await summaryFor(context, workOf(context, worker), {
      resumes: attempt.pool || worker.record.program.traits.remote ? undefined : goesBackTo(round, worker)?.id,
      isTask: true,
      length: room.summary,
    });
  return cleanText(
    [
      isReplaced ? REPLACES : attempt.wasCutShort && worker && CUT_SHORT,
      summary,
      feedback,
      !remembers &&
      await taskPrompt(context, board, item, {
        rules: means.rules,
        spec: await specPrompt(context, item, means.origin, {
          room: room.spec,
          escapes: !round.run.settings.isHeadless && round.program.adapter?.terminal.keyboard.searchesForMentions,
        }),
      }),
    ].filter(Boolean).join("\n\n"),
  );
}

function labelOf({ id, title }: Item): string {
  return usableLabel(`${id} ${cutWithEllipsis(title, 24)}`, 0);
}

async function startOnPool(round: Round, program: Program, prompt: string, onStart: () => void): Promise<Turn> {
  const { context, run, attempt, item, means: { rules, agentLines } } = round;
  const { turnLimitMs, stallLimitMs } = run.settings;
  const requestId = requestOf(attempt);
  const session = await startRemoteTurn(context, {
    pool: attempt.pool ?? "",
    program,
    label: labelOf(item),
    worktree: worktreeById(context.store, attempt.worktree ?? "") as Worktree,
    project: rules.project,
    agent: agentLines?.get(attempt.agent) as AgentLine,
    prompt,
    requestId,
    turnLimitMs,
    stallLimitMs,
    labels: { dispatch: run.id, task: item.id },
  }, listenerFor(round, attempt));
  onStart();
  return await session.prompt(prompt, requestId);
}

async function startAgent(round: Round, program: Program, prompt: string, onBegun = (): void => {}): Promise<Turn> {
  const { context, run: { settings }, attempt, item } = round;
  const onStart = (): void => {
    onBegun();
    log(round, {
      kind: "started",
      task: item.id,
      agent: attempt.agent,
      worktree: attempt.worktree ?? "",
      pool: attempt.pool,
    });
  };
  if (attempt.pool !== undefined) return await startOnPool(round, program, prompt, onStart);
  const placing = { project: program.checkout ?? "", label: labelOf(item), program };
  const requestId = requestOf(attempt);
  if (!settings.isHeadless) {
    const session = await startPaneSession(context, { ...placing, prompt, requestId, onStart });
    return session.turn(requestId) ?? session.latestTurn();
  }
  const agent = registerBackground(context, placing);
  onStart();
  return await new BackgroundSession(context, agent, program).prompt(prompt, requestId);
}

async function start(round: Round): Promise<Turn> {
  const { context, board, attempt, item, means: { rules } } = round;
  const prompt = await promptFor(round, undefined);
  board.store.transaction(() => changeAttempt(board.store, attempt.id, { progress: { spent: null } }));
  const restored = await restoreWorktree(round, attempt);
  if (restored) return await startAgent(round, movedInto(round.program, restored), prompt);
  const abandoned = worktreeById(context.store, attempt.worktree ?? "");
  if (abandoned) await discardWorktree(context, abandoned, noteSaved(round, attempt));
  // The id is stored first, so that whatever a crash leaves of the worktree is found.
  const id = attempt.worktree = newId(6);
  board.store.transaction(() => changeAttempt(board.store, attempt.id, { worktree: id }));
  const isolation = {
    id,
    isBare: attempt.pool !== undefined,
    ...isolationFor(round, attempt),
    rules,
    prompt: `${item.id}: ${item.title}`,
  };
  await using isolated = await isolate(context, [round.program], isolation);
  await startOnGround(round, attempt);
  return await startAgent(round, isolated.programs[0] as Program, prompt, isolated.keep);
}

async function promptAgain(round: Round, worker: AgentInfo): Promise<Turn> {
  const { context, attempt, item, program } = round;
  const { last, agent } = attempt;
  const { allow, remote } = worker.record.program.traits;
  // A job has no conversation but its own, so each turn on a pool is a new agent's.
  const isMoved = remote !== undefined || attempt.pool !== undefined;
  const isOther = last?.id === worker.record.id &&
    (last.agent !== agent || (!remote && allow !== program.record.traits.allow));
  const isReplaced = isOther || isMoved;
  const prompt = await promptFor(round, worker, isOther || (isMoved && conversationsIn(context, worker).length > 0));
  if (isReplaced) await stopWorker(context, worker);
  const reopen = (worktree: Worktree): Promise<string[]> => reopenWorktree(context, worktree);
  if (!isHeadless(worker) && !isMoved) {
    return await paneSession(context, worker.record.id, { fallback: program, isReplaced, reopen })
      .prompt(prompt, requestOf(attempt));
  }
  const worktree = requireWorktree(worker);
  await reopen(worktree);
  const { id: _id, ...moved } = movedInto(program, worktree);
  if (attempt.pool === undefined && isBare(context, worktree)) {
    await setUpLate(context, worktree, round.means.rules.project);
  }
  if (isMoved) return await startAgent(round, withTraits(moved, { follows: worker.record.id }), prompt);
  const next = isReplaced
    ? registerBackground(context, {
      program: withTraits(moved, { follows: worker.record.id }),
      label: labelOf(item),
      project: worktree.checkout,
      resumes: goesBackTo(round, worker),
    })
    : worker.record;
  return await new BackgroundSession(context, next, moved).prompt(prompt, requestOf(attempt));
}

/** Undefined if it has no turn yet, and its agent or its pool was one of an earlier dispatch only. */
export async function turnOf(scope: Scope, attempt: Attempt): Promise<Turn | undefined> {
  const { context, board, means, run } = scope;
  const worker = await workerOf(context, attempt);
  const earlier = worker && sessionOf(context, worker, listenerFor(scope, attempt)).turn(requestOf(attempt));
  if (earlier) return earlier;
  // A plain command that was started in this round had the prompt in its environment, even if none was stored.
  const hasRun = worker && !isHeadless(worker) && worker.endedAt !== null && worker.record.id !== attempt.spent &&
    !isKnownAgent(worker.record);
  if (hasRun) return paneSession(context, worker.record.id).latestTurn();

  const item = findItem(board, attempt.task) as Item;
  if (!workersOf(run.settings).some(({ label, pool }) => label === attempt.agent && pool === attempt.pool)) {
    return undefined;
  }
  const program = means?.team.get(attempt.agent);
  if (!means || !program) throw refusal("no_agents", "It has no agent", "Run: agentgrid dispatch resume");
  const round = { ...scope, means, attempt, item, program };
  return await (worker ? promptAgain(round, worker) : start(round));
}
