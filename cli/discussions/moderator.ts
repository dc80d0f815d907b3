// Carries a discussion's grid along. Each step follows from the store, so a chair that is killed loses nothing.
import { terminalAdapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf } from "../platform/errors.ts";
import { isAboutToRun } from "../terminal/delivery/obstacles.ts";
import { changePrompt, ended, openPrompts, promptsOfRequest, recentPrompts } from "../terminal/delivery/prompts.ts";
import { send } from "../terminal/delivery/send.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import type { AgentRecord, ProgramRecord } from "../terminal/panes/records.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeAgents } from "../terminal/status/observe.ts";
import { isAtRest } from "../terminal/status/statuses.ts";
import { type Discussion, eventsOf, readerOf } from "./log.ts";
import { outcomeOf } from "./outcomes.ts";
import { seatedPanes } from "./participants.ts";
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
  observation: PaneObservation;
  addressee: Addressee;
}

function requestFor({ id }: Discussion, position: number, attempt: number): string {
  return `discussion ${id} ${position} ${attempt}`;
}

/** The chair starts with the panes, a moment before their briefs are filed. */
function isUnbriefed({ store }: Context, { id, program, createdAt }: AgentRecord): boolean {
  return !program.traits.follows && Date.now() - createdAt < 10 * GRACE_MS &&
    recentPrompts(store, [id], 1).length === 0;
}

/** One that is at work, or waits in `wait_for_turn`, needs no prompt. */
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
  speaking: SpeakerContext,
  reply: string,
  { isLastTry }: { isLastTry: boolean },
): Promise<string | undefined> {
  const agent = speaking.addressee.participant;
  try {
    await move(speaking, actionsIn(reply, agent));
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    if (!isLastTry || error.code !== "bad_artifact") return error.message;
    return await move(speaking, [{ type: "post", agent, content: reply, artifacts: [], isRelayed: true }]).then(
      () => undefined,
      messageOf,
    );
  }
}

async function handleTurn(speaking: SpeakerContext): Promise<void> {
  const { context, discussion, observation, addressee } = speaking;
  const { store } = context;
  const { participant } = addressee;
  let fault: string | undefined;
  for (let attempt = 1; attempt <= TRIES; attempt++) {
    const requestId = requestFor(discussion, discussion.state.turn, attempt);
    const [prompt] = promptsOfRequest(store, requestId);
    if (prompt) {
      const outcome = outcomeOf(context, observation, prompt);
      fault = outcome &&
        ("fault" in outcome ? outcome.fault : await relay(speaking, outcome.reply, { isLastTry: attempt === TRIES }));
      if (fault === undefined) return;
      continue;
    }
    if (!needsWaking(speaking, fault ? Infinity : discussion.state.turn)) return;
    const events = [...eventsOf(store, discussion, Math.max(1, readerOf(store, discussion, participant).position))];
    // All since its own last message, in case an earlier prompt never reached it.
    const news = events.slice(
      events.findLastIndex((event) => event.type === "message" && event.agent_id === participant) + 1,
    );
    await send(context, [observation], {
      text: turnPrompt(discussion, addressee, { news, fault }),
      requestId,
      mayQueue: true,
    });
    return;
  }
  await move(speaking, [{ type: "skip", reason: `its reply could not be had (${fault?.slice(0, 200)})` }]);
}

/** An agent that does not resume the discussion with the answer has that done for it. */
async function handleAnswer(
  speaking: SpeakerContext,
  { answer, position }: { answer: string; position: number },
): Promise<void> {
  const { context, discussion, observation, addressee } = speaking;
  const requestId = requestFor(discussion, position, 1);
  const [prompt] = promptsOfRequest(context.store, requestId);
  const usesTools = addressee.hasTools || readerOf(context.store, discussion, addressee.participant).pid !== null;
  if (!usesTools || (prompt && outcomeOf(context, observation, prompt))) {
    await move(speaking, [{ type: "resume", agent: addressee.participant, resolution: answer }]);
  } else if (!prompt && needsWaking(speaking, position)) {
    await send(context, [observation], {
      text: answerPrompt(discussion, addressee, answer),
      requestId,
      mayQueue: true,
    });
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

/** Those whose programs have ended leave, and come back if they are resumed. True if any did. */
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

/** One step. False if there will be nothing to do until somebody summons the chair again. */
export async function moderateOnce(context: Context, id: string): Promise<boolean> {
  const { discussion } = await act(context, id);
  const { status, speaker, request, messages } = discussion.state;
  withdrawStale(context, discussion);
  const panes = await seatedPanes(context, discussion);
  // With its whole grid gone, the discussion stays as it is for a restore.
  if (status === "closed" || panes.size === 0 || request?.answer === null) return false;

  const participant = request?.agent_id ?? speaker;
  const pane = panes.get(participant ?? "");
  const [observation] = pane ? await observeAgents(context, [pane.record.id]) : [];
  if (participant && observation) {
    const speaking = { context, discussion, observation, addressee: addresseeOf(participant, pane?.record.program) };
    await (request?.answer ? handleAnswer(speaking, { ...request, answer: request.answer }) : handleTurn(speaking));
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
