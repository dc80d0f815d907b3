// Gathers what a brief is made of: an agent's transcripts, and the changes in its folder.
import { historyFor } from "../agents/copied_history.ts";
import type { EventOptions, HistoryEvent } from "../agents/history.ts";
import { withoutMentions } from "../agents/mentions.ts";
import { adapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { maskCredentials } from "../platform/credentials.ts";
import { AgentgridError } from "../platform/errors.ts";
import { withoutEscapes } from "../platform/escapes.ts";
import { worktreeAt } from "../platform/worktree_records.ts";
import { conversationsInTurn } from "../sessions/conversations.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import { recentPrompts, textOfMessage } from "../terminal/delivery/prompts.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { currentProgramOf } from "../terminal/panes/records.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { type Program } from "../terminal/windows/program.ts";
import { filesChanged, patchesOf } from "../worktrees/changes.ts";
import { historyOf } from "../worktrees/history.ts";
import { scratchForSnapshots, snapshotOfFolder, takeSnapshot } from "../worktrees/snapshot.ts";
import { BRIEF_LENGTH, briefOf, type Story, summaryOf, TAKES_OVER } from "./brief.ts";

const SENT_PROMPTS = 200;
/** Nothing longer than this is quoted whole, so no more of a text has to be searched for credentials. */
const SEARCHED_LENGTH = 32_000;
const PATCH_OF_FILE = 1500;
/** Room for the words around the summary. */
const FRAME_LENGTH = 600;

export type Reading = Pick<EventOptions, "isFollowed">;

/** One stay in a conversation. A conversation that was left and gone back to is several. */
export interface Stay extends ConversationRef {
  events: HistoryEvent[];
}

async function eventsOf({ id, adapter, place }: ConversationRef, { isFollowed }: Reading): Promise<HistoryEvent[]> {
  const history = await historyFor({ id, adapter });
  return history?.find(place, id) ? history.events(place, id, { withTools: true, withCopied: true, isFollowed }) : [];
}

/** All that was said and done in conversations that followed one another. A brief is where one was gone back to. */
export async function staysIn(all: readonly ConversationRef[], reading: Reading = {}): Promise<Stay[]> {
  const unread = new Map<string, HistoryEvent[]>();
  const stays: Stay[] = [];
  for (const [at, conversation] of all.entries()) {
    const events = unread.get(conversation.id) ?? await eventsOf(conversation, reading);
    const isBrief = (event: HistoryEvent, index: number): boolean =>
      index > 0 && event.type === "prompt" && event.text.startsWith(TAKES_OVER);
    const end = all.slice(at + 1).some(({ id }) => id === conversation.id) ? events.findIndex(isBrief) : -1;
    stays.push({ ...conversation, events: events.splice(0, end < 0 ? Infinity : end) });
    unread.set(conversation.id, events);
  }
  return stays;
}

/** What `/clear` has ended is other work. So a stay counts only if it is the last, or a brief follows it. */
export function sinceLastClear(stays: readonly Stay[]): Stay[] {
  const held = stays.filter(({ events }) => events.length > 0);
  const isFresh = ({ events: [first] }: Stay): boolean =>
    !(first?.type === "prompt" && first.text.startsWith(TAKES_OVER));
  return held.slice(Math.max(0, held.findLastIndex(isFresh)));
}

/** It has had a turn, and has since moved to a conversation that has had none, as `/clear` makes it do. */
export async function isCleared(context: Context, agent: AgentInfo): Promise<boolean> {
  const { conversation, spoken_in, in_doubt } = agent.record;
  if (spoken_in === null || spoken_in === conversation || in_doubt) return false;
  const last = conversationsInTurn(context, agent).at(-1);
  return last !== undefined && (last.id !== conversation || (await eventsOf(last, {})).length === 0);
}

/** For an agent whose transcript cannot be read, there is still what agentgrid has sent it. */
function sentTo({ store }: Context, ids: readonly string[]): HistoryEvent[] {
  return recentPrompts(store, ids, SENT_PROMPTS).filter(({ state }) => state === "confirmed" || state === "typed")
    .flatMap(({ message_id, reply }, line): HistoryEvent[] => [
      { type: "prompt", line, text: textOfMessage(store, message_id) },
      ...(reply ? [{ type: "text", line, text: reply } as const] : []),
    ]);
}

/** A worktree's work against its base, or else what is uncommitted. Nothing, where git cannot tell. */
async function changesIn(context: Context, folder: string): Promise<Pick<Story, "files" | "patch">> {
  const worktree = worktreeAt(context, folder);
  await using scratch = await scratchForSnapshots(context);
  try {
    const snapshot = worktree
      ? await takeSnapshot(context, worktree, { scratch })
      : await snapshotOfFolder(context, folder, { scratch });
    const since = worktree ? (await historyOf(snapshot)).fork : snapshot.head;
    const files = await filesChanged(snapshot, since);
    const { patches } = await patchesOf(snapshot, since, files);
    // A new file may be one of secrets that nobody has ignored yet, and the receiver can read it if it needs to.
    const shown = files.flatMap(({ status }, at) => status === "modified" ? patches[at] ?? [] : []);
    return {
      files: files.map(({ path, status, added, deleted }) =>
        `- ${path}: ${status}${added === null ? "" : `, +${added} -${deleted}`}`
      ),
      patch: shown.filter(({ length }) => length <= PATCH_OF_FILE).slice(0, 100).join(""),
    };
  } catch (error) {
    context.signal.throwIfAborted();
    if (error instanceof AgentgridError) return { files: [], patch: "" };
    throw error;
  }
}

/** It goes to another vendor. Credentials are masked before anything is cut, since half of one would not be known. */
async function safe(text: string): Promise<string> {
  const half = SEARCHED_LENGTH / 2;
  const ends = text.length > SEARCHED_LENGTH ? `${text.slice(0, half)}\n${text.slice(-half)}`.toWellFormed() : text;
  return withoutMentions(await maskCredentials(withoutEscapes(ends)));
}

/** JSON's escapes would hide a credential from the rules that look at what is around it. */
function textOfInput(input: unknown): string {
  if (typeof input !== "object" || input === null) return String(input ?? "");
  if (Array.isArray(input)) return input.map(textOfInput).join(" ");
  return Object.entries(input).map(([name, value]) => `${name}: ${textOfInput(value)}`).join("\n");
}

async function safeEvent(event: HistoryEvent): Promise<HistoryEvent> {
  if (event.type === "tool_result") return { ...event, output: await safe(event.output) };
  if (event.type === "tool_call") return { ...event, input: await safe(textOfInput(event.input)) };
  return { ...event, text: await safe(event.text) };
}

export interface Receiver {
  /** The conversation that it goes on in. */
  resumes?: string | undefined;
  isTask?: boolean;
  length?: number | undefined;
}

/** Work that another agent may carry on. */
export interface Work {
  conversations: readonly ConversationRef[];
  folder: string;
  /** Of the agents that have done it. */
  ids: readonly string[];
}

export function workOf(context: Context, agent: AgentInfo): Work {
  return {
    conversations: conversationsInTurn(context, agent),
    folder: currentProgramOf(agent.record).cwd,
    ids: agent.ids,
  };
}

/** Empty if nothing is known of what was asked. */
export async function summaryFor(
  context: Context,
  work: Work,
  { resumes, isTask = false, length = BRIEF_LENGTH }: Receiver,
): Promise<string> {
  const stays = sinceLastClear(await staysIn(work.conversations));
  const all = stays.length > 0 || isTask ? stays.flatMap(({ events }) => events) : sentTo(context, work.ids);
  if (all.length === 0) return "";
  const own =
    stays.slice(0, stays.findLastIndex(({ id }) => id === resumes) + 1).flatMap(({ events }) => events).length;
  // Of the steps, only the last can fit.
  const firstStep = Math.max(own, all.length - length / 40);
  const earlier = all.slice(0, firstStep).filter(({ type }) => type === "prompt");
  const events = await Array.fromAsync([...earlier, ...all.slice(firstStep)], safeEvent);
  const { files, patch } = await changesIn(context, work.folder);
  const changes = { files: files.map(withoutMentions), patch: await safe(patch) };
  // A cut can part an at sign from its backslash.
  return withoutMentions(summaryOf({ events, known: earlier.length, isTask, ...changes }, length - FRAME_LENGTH));
}

/** The brief for a program that takes an agent's place. */
export async function briefOfAgent(
  context: Context,
  agent: AgentInfo,
  { program, asks }: { program: Program; asks: string | undefined },
): Promise<string | undefined> {
  if (await isCleared(context, agent)) return undefined;
  return await briefFor(context, workOf(context, agent), { program, from: currentProgramOf(agent.record).name, asks });
}

/** The first prompt of a program that takes work over. Undefined if it is no agent, or there is nothing to tell. */
export async function briefFor(
  context: Context,
  work: Work,
  { program: { adapter, declared, record }, from, asks }: { program: Program; from: string; asks: string | undefined },
): Promise<string | undefined> {
  const summary = (adapter || declared) && await summaryFor(context, work, { resumes: record.traits.resumed });
  return summary ? cleanText(briefOf(summary, { from: adapterNamed(from)?.title ?? from, asks })) : undefined;
}
