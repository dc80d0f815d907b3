// Prompts a discussion's speakers, and relays their replies. Each step follows from the store, so being killed loses nothing.
import { terminalAdapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { paneSession } from "../sessions/pane_session.ts";
import type { AgentSession, Turn } from "../sessions/session.ts";
import { isAboutToRun } from "../terminal/delivery/obstacles.ts";
import { changePrompt, ended, openPrompts, recentPrompts } from "../terminal/delivery/prompts.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import type { AgentRecord, ProgramRecord } from "../terminal/panes/records.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeAgents } from "../terminal/status/observe.ts";
import { isAtRest } from "../terminal/status/statuses.ts";
import { type Discussion, eventsOf, readerOf } from "./log.ts";
import { participantPanes } from "./participants.ts";
import { type Addressee, answerPrompt, turnPrompt } from "./prompts.ts";
import { actionsIn } from "./replies.ts";
import type { Action } from "./rules.ts";
import { act } from "./store.ts";

/** How often a speaker is prompted for one turn, before it is skipped. */
const TRIES = 2;
/** A program that gives no status gets this long to call `wait_for_turn` by itself. */
const GRACE_MS = 2000;
const PANE_GONE = "its program has ended";

interface SpeakerContext {
  context: Context;
  discussion: Discussion;
  session: AgentSession;
  observation: PaneObservation;
  addressee: Addressee;
}

function requestFor({ id }: Discussion, position: number, attempt: number): string {
  return `discussion ${id} ${position} ${attempt}`;
}

/** The moderator starts with the panes, a moment before their briefs are stored. */
function isUnbriefed({ store }: Context, { id, program, createdAt }: AgentRecord): boolean {
  return !program.traits.follows && Date.now() - createdAt < 10 * GRACE_MS &&
    recentPrompts(store, [id], 1).length === 0;
}

/** A speaker that is at work, or waits in `wait_for_turn`, needs no prompt. */
function needsWaking({ context, discussion, observation, addressee }: SpeakerContext, position: number): boolean {
  if (observation.foreground.kind === "exit") return false;
  if (isUnbriefed(context, observation.pane.record)) return false;
  if (
    openPrompts(context).some(({ agent_id, state }) =>
      agent_id === observation.pane.record.id && state !== "unconfirmed"
    )
  ) return false;
  if (observation.evidence?.kind !== "command") return isAtRest(observation.status) && !isAboutToRun(observation);
  const isTold = readerOf(context.store, discussion, addressee.participant).position >= position;
  const busyAt = Math.max(discussion.state.updatedAt, observation.pane.record.marks?.writtenAt ?? 0);
  return !isTold && Date.now() - busyAt > GRACE_MS;
}

/** Makes a move, unless the discussion has gone on since it was read. */
async function move({ context, discussion }: SpeakerContext, [action, sequel]: readonly Action[]): Promise<void> {
  const { turn, status } = discussion.state;
  if (action) {
    await act(context, discussion.id, {
      action,
      sequel,
      onlyIf: (now) => now.turn === turn && now.status === status,
    });
  }
}

/** Returns why the reply cannot be posted, if it cannot. */
async function relay(
  speaker: SpeakerContext,
  reply: string,
  { isLastTry }: { isLastTry: boolean },
): Promise<string | undefined> {
  const agent = speaker.addressee.participant;
  try {
    await move(speaker, actionsIn(reply, agent));
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    if (!isLastTry || error.code !== "bad_artifact") return error.message;
    return await move(speaker, [{ type: "post", agent, content: reply, artifacts: [], isRelayed: true }]).then(
      () => undefined,
      messageOf,
    );
  }
}

/** Undefined while there may be more to come. */
async function replyOrFault(turn: Turn): Promise<{ reply: string } | { fault: string } | undefined> {
  const outcome = await turn.peek();
  if (outcome?.kind === "done") return outcome.reply ? { reply: outcome.reply } : { fault: "it was empty" };
  if (outcome && "error" in outcome) return { fault: outcome.error };
  // A person who interrupts a turn is talking to the agent, and is left to it.
  return outcome?.kind === "lost" ? { fault: "the agent was restarted" } : undefined;
}

async function handleTurn(speaker: SpeakerContext): Promise<void> {
  const { context, discussion, session, addressee } = speaker;
  const { store } = context;
  const { participant } = addressee;
  let fault: string | undefined;
  for (let attempt = 1; attempt <= TRIES; attempt++) {
    const requestId = requestFor(discussion, discussion.state.turn, attempt);
    const turn = session.turn(requestId);
    if (turn) {
      const outcome = await replyOrFault(turn);
      fault = outcome &&
        ("fault" in outcome ? outcome.fault : await relay(speaker, outcome.reply, { isLastTry: attempt === TRIES }));
      if (fault === undefined) return;
      continue;
    }
    if (!needsWaking(speaker, fault ? Infinity : discussion.state.turn)) return;
    const events = [...eventsOf(store, discussion, Math.max(1, readerOf(store, discussion, participant).position))];
    // All since its own last message, in case an earlier prompt never reached it.
    const news = events.slice(
      events.findLastIndex((event) => event.type === "message" && event.agent_id === participant) + 1,
    );
    await session.prompt(turnPrompt(discussion, addressee, { news, fault }), requestId);
    return;
  }
  await move(speaker, [{ type: "skip", reason: `its reply could not be had (${fault?.slice(0, 200)})` }]);
}

/** An agent that does not resume the discussion with the answer has that done for it. */
async function handleAnswer(
  speaker: SpeakerContext,
  { answer, position }: { answer: string; position: number },
): Promise<void> {
  const { context, discussion, session, addressee } = speaker;
  const requestId = requestFor(discussion, position, 1);
  const turn = session.turn(requestId);
  const usesTools = addressee.hasTools || readerOf(context.store, discussion, addressee.participant).pid !== null;
  if (!usesTools || (turn && await replyOrFault(turn))) {
    await move(speaker, [{ type: "resume", agent: addressee.participant, resolution: answer }]);
  } else if (!turn && needsWaking(speaker, position)) {
    await session.prompt(answerPrompt(discussion, addressee, answer), requestId);
  }
}

/** A prompt for a turn that has passed must not go in late. */
function withdrawStale(context: Context, discussion: Discussion): void {
  const { id, state: { turn, request, status } } = discussion;
  for (const prompt of openPrompts(context).filter(({ state }) => state === "queued")) {
    const [kind, own, position] = prompt.request_id?.split(" ") ?? [];
    const isCurrent = status !== "closed" && Number(position) === (request?.position ?? turn);
    if (kind === "discussion" && own === id && !isCurrent) {
      changePrompt(context.store, prompt, ended("skipped", "its turn has passed"));
    }
  }
}

/** A participant whose program has ended leaves, and comes back if it is resumed. True if any did either. */
async function updatePresence(
  context: Context,
  discussion: Discussion,
  panes: ReadonlyMap<string, Pane>,
): Promise<boolean> {
  const { id, state: { participants, absent } } = discussion;
  const isThere = (name: string): boolean => panes.get(name)?.published.exit === "";
  const wasSentOut = (name: string): boolean => {
    const last = [...eventsOf(context.store, discussion)].findLast((event) =>
      event.type === "left" && event.agent_id === name
    );
    return last?.type === "left" && last.reason === PANE_GONE;
  };
  const actions = participants.flatMap((agent): Action[] => {
    if (!absent.includes(agent)) return isThere(agent) ? [] : [{ type: "leave", agent, reason: PANE_GONE }];
    return isThere(agent) && wasSentOut(agent) ? [{ type: "join", agent }] : [];
  });
  for (const action of actions) await act(context, id, { action });
  return actions.length > 0;
}

/** One step. False if there will be nothing to do until the moderator is started again. */
export async function moderateOnce(context: Context, id: string): Promise<boolean> {
  const { discussion } = await act(context, id);
  const { status, speaker: next, request, messages } = discussion.state;
  withdrawStale(context, discussion);
  const panes = await participantPanes(context, discussion);
  // With its whole grid gone, the discussion stays as it is for a restore.
  if (status === "closed" || panes.size === 0 || request?.answer === null) return false;

  const participant = request?.agent_id ?? next;
  const pane = panes.get(participant ?? "");
  const [observation] = pane ? await observeAgents(context, [pane.record.id]) : [];
  if (participant && observation) {
    const speaker = {
      context,
      discussion,
      session: paneSession(context, observation.pane.record.id, { endsWhenQuiet: true, neverRestarts: true }),
      observation,
      addressee: addresseeOf(participant, pane?.record.program),
    };
    await (request?.answer ? handleAnswer(speaker, { ...request, answer: request.answer }) : handleTurn(speaker));
  }
  // A program's last words are relayed before it is counted out.
  if (observation?.foreground.kind === "exit" && Date.now() - observation.since < GRACE_MS) return true;
  if (await updatePresence(context, discussion, panes)) return true;
  if (request?.answer && discussion.state.absent.includes(request.agent_id)) {
    await act(context, id, {
      action: { type: "resume", agent: null, resolution: request.answer },
      onlyIf: (now) => now.status === "paused",
    });
  } else if (participant === null) {
    await act(context, id, {
      action: { type: "close", agent: null, finalizes: messages > 0, reason: "everyone has left" },
    });
  }
  return true;
}

export function addresseeOf(participant: string, program: ProgramRecord | undefined): Addressee {
  return {
    participant,
    hasTools: program?.kind === "agent" && terminalAdapterNamed(program.name)?.terminal.takesServer === true,
  };
}
