// Every change of a discussion is one transaction here, so any number of processes can take part.
import { type Context, onServer } from "../platform/context.ts";
import { type ElectionLocks, isElected } from "../platform/election.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { FileEvents } from "../platform/file_events.ts";
import { replaceFile } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { homeOf } from "../platform/projects.ts";
import { checkName, normalizeName } from "../terminal/panes/labels.ts";
import { startModerator } from "../terminal/status/watcher_start.ts";
import {
  appendEvent,
  type Discussion,
  eventsOf,
  findDiscussion,
  messageOfRequest,
  requireAccessibleDiscussion,
  requireDiscussion,
} from "./log.ts";
import { planAsMarkdown } from "./markdown.ts";
import { syncPage } from "./page.ts";
import { compilePlan } from "./plan.ts";
import { type Action, deadlineOf, decide, dueIn } from "./rules.ts";
import { apply, type DiscussionSettings, type EventData, openedBy, type State } from "./state.ts";

const MAX_PARTICIPANTS = 10;
const MAX_TOPIC_LENGTH = 20_000;
/** A process that is killed just after its commit sends no notification. */
const QUIET_MS = 5000;

export function planPath({ state }: Context, id: string): string {
  return `${state.discussions}/${id}/plan.md`;
}

export function writePlan(context: Context, discussion: Discussion): void {
  replaceFile(
    planPath(context, discussion.id),
    planAsMarkdown(discussion, compilePlan(eventsOf(context.store, discussion))),
  );
}

export function moderatorLocks({ state }: Context, id: string): ElectionLocks {
  // A moderator from before an update may still hold these, so their names stay.
  const presence = state.lockFile(`chair-${id}`);
  return { election: `${presence}.election`, presence };
}

/** The moderator is the process that prompts the agents of a discussion's grid. */
export async function ensureModerator(context: Context, { id, socket, state }: Discussion): Promise<void> {
  if (socket === null || state.status === "closed" || isElected(moderatorLocks(context, id))) return;
  const there = onServer(context, socket);
  // With tmux gone there is nobody to prompt, and a restore starts it.
  await there.tmux.run([startModerator(there, id)]).catch(() => {});
}

function checkTerms({ topic, participants, ...limits }: DiscussionSettings): DiscussionSettings {
  if (topic.trim() === "" || topic.length > MAX_TOPIC_LENGTH) {
    throw usageError(`A topic has 1 to ${MAX_TOPIC_LENGTH} characters`, "Put the detail in a file, and name that.");
  }
  if (participants.length < 2 || participants.length > MAX_PARTICIPANTS) {
    throw usageError(`A discussion has 2 to ${MAX_PARTICIPANTS} participants`, "List them in speaking order.");
  }
  const names = participants.map((name) => checkName(name, "participant's name"));
  const twin = names.find((name, at) => names.map(normalizeName).indexOf(normalizeName(name)) < at);
  if (twin) throw usageError(`The participant "${twin}" is listed twice`, "Give each a name of its own.");
  return { topic: topic.trim(), participants: names, ...limits };
}

/** Makes a discussion, unless there is one of that id. */
export function openDiscussion(
  context: Context,
  { id = newId(8), socket = null, terms }: {
    id?: string | undefined;
    socket?: string | null;
    terms(): DiscussionSettings;
  },
): { discussion: Discussion; isNew: boolean } {
  const { store } = context;
  if (!/^[a-z\d][\w.-]{0,99}$/i.test(id)) {
    throw usageError(
      `"${id.slice(0, 100)}" cannot be the id of a discussion`,
      "Use up to 100 letters, digits and dashes, or give none.",
    );
  }
  return store.transaction(() => {
    const earlier = findDiscussion(store, id);
    if (earlier) return { discussion: earlier, isNew: false };
    const event = { type: "opened", ...checkTerms(terms()), at: Date.now() } as const;
    const discussion = { id, state: openedBy(event, event.at), project: homeOf(context.cwd), socket };
    appendEvent(store, discussion, event);
    return { discussion, isNew: true };
  });
}

export interface Ruling {
  discussion: Discussion;
  /** What the action came to, if anything. */
  event?: EventData | undefined;
  /** For a post: its number, and whether its request id had been used. */
  seq?: number;
  isRepeat?: boolean;
}

export interface Move {
  action: Action;
  /** A question that goes with a post, and so pauses even the last round. */
  sequel?: Action | undefined;
  request?: string | undefined;
  /** It is dropped unless this holds of the state that it would apply to. */
  onlyIf?(state: State): boolean;
}

function rule(context: Context, discussion: Discussion, move: Move | undefined): Ruling | AgentgridError {
  const { store } = context;
  function record(happening: EventData, request?: string): void {
    const event = { ...happening, at: Date.now() };
    discussion.state = apply(discussion.state, event);
    appendEvent(store, discussion, event, request);
    if (event.type === "closed" && event.finalized) writePlan(context, discussion);
  }
  function settle(): void {
    for (let due; (due = dueIn(discussion.state, Date.now()));) record(due);
  }

  settle();
  if (!move || move.onlyIf?.(discussion.state) === false) return { discussion };
  const { action } = move;
  let event: EventData | undefined;
  let sequel: EventData | undefined;
  const request = action.type === "post" && move.request !== undefined
    ? JSON.stringify([normalizeName(action.agent), move.request])
    : undefined;
  const earlier = request && messageOfRequest(store, discussion, request);
  if (earlier) return { discussion, seq: earlier, isRepeat: true };
  try {
    event = decide(discussion.state, action);
    sequel = event && move.sequel && decide(apply(discussion.state, { ...event, at: 0 }), move.sequel);
  } catch (error) {
    // A skip that was due stands, though the action does not.
    if (error instanceof AgentgridError) return error;
    throw error;
  }
  if (event) record(event, request);
  if (sequel) record(sequel);
  const seq = discussion.state.messages;
  settle();
  return { discussion, event: sequel ?? event, ...(action.type === "post" && { seq }) };
}

/** Records what is due by now, and then the move, if there is one and the rules allow it. */
export async function act(context: Context, id: string, move?: Move): Promise<Ruling> {
  const { store, state } = context;
  const before = await requireAccessibleDiscussion(context, id);
  if (!move && !dueIn(before.state, Date.now())) return { discussion: before };
  let discussion = before;
  const ruling = store.transaction(() => rule(context, discussion = requireDiscussion(store, id), move));
  if (discussion.state.position !== before.state.position) {
    state.notifyChange();
    syncPage(context, discussion.id);
    await ensureModerator(context, discussion);
  }
  if (ruling instanceof AgentgridError) throw ruling;
  if (ruling.event?.type === "human_request") await (await import("./alert.ts")).alertOf(context, discussion);
  return ruling;
}

/** Gives the discussion now, and after each change, until it closes or `until` has come. */
export async function* changesOf(context: Context, id: string, until = Infinity): AsyncGenerator<Discussion> {
  using events = new FileEvents();
  context.state.create();
  events.watch([context.state.changeFolder]);
  for (let position = 0;;) {
    const { discussion } = await act(context, id);
    if (discussion.state.position !== position) yield discussion;
    position = discussion.state.position;
    if (discussion.state.status === "closed" || Date.now() >= until) return;
    await events.next(
      Math.min(until, deadlineOf(discussion.state), Date.now() + QUIET_MS) - Date.now(),
      context.signal,
    );
  }
}
