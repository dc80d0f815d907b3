// Gives the web app a part of an agent's conversation, and waits for it to change.
import * as z from "zod/mini";
import { historyFor } from "../agents/copied_history.ts";
import { conversationOf } from "../conversations/transcript.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { nextStamp, UNLESS } from "../platform/long_poll.ts";
import { defineOperation } from "../platform/operation.ts";
import { conversationsInTurn } from "../sessions/conversations.ts";
import { isPending, textOfMessage, undelivered } from "../terminal/delivery/prompts.ts";
import { currentProgramOf } from "../terminal/panes/records.ts";
import type { AgentInfo } from "../terminal/registry/agents.ts";
import { lookUpAgent } from "../terminal/registry/targets.ts";
import { type Item, itemOf, stepsOf } from "./conversation_items.ts";

const PAGE = 50;
/** Tunnels close a request that is silent for long. */
const LONGEST_WAIT_MS = 20_000;

export interface WaitingPrompt {
  id: string;
  text: string;
  reason: string | null;
  canBeWithdrawn: boolean;
}

export interface ConversationPart {
  /** The agent's id now. It changes at a resume or a handoff. */
  id: string;
  /** Names the conversation. Positions mean the same only while it stays the same. */
  key: string;
  stamp: string;
  /** The position of the first of `items`. */
  first: number;
  items: Item[];
  queued: WaitingPrompt[];
  /** Why there are no items. */
  absence: string | null;
}

function queuedFor({ store }: Context, ids: readonly string[]): WaitingPrompt[] {
  return undelivered(store, ids).filter(isPending).map(({ id, message_id, reason, state }) => (
    { id, text: textOfMessage(store, message_id), reason, canBeWithdrawn: state === "queued" }
  ));
}

async function stampOf(context: Context, agent: AgentInfo): Promise<string> {
  const { ids } = agent;
  const latest = conversationsInTurn(context, agent).at(-1);
  const transcript = latest && (await historyFor(latest))?.find(latest.place, latest.id);
  const prompts = undelivered(context.store, ids).map(({ id, state, reason }) => [id, state, reason]);
  return JSON.stringify([ids.at(-1), latest?.id, transcript?.stamp, prompts]);
}

export default defineOperation({
  effect: "read",
  input: z.object({
    target: z.string(),
    /** A page that ends before this position. Without it, the last page, and whatever else has come since `from`. */
    before: z.optional(z.int().check(z.positive())),
    from: z.optional(z.int().check(z.nonnegative())),
    /** One item, with nothing cut. */
    at: z.optional(z.int().check(z.nonnegative())),
    unless: UNLESS,
  }),

  async run(context, { target, before, from = Infinity, at, unless }): Promise<ConversationPart> {
    const agent = await lookUpAgent(context, { target });
    const stamp = await nextStamp(context, () => stampOf(context, agent), { unless, longestMs: LONGEST_WAIT_MS });
    const part = { id: agent.record.id, key: "", stamp, first: 0, items: [], queued: queuedFor(context, agent.ids) };
    if (stamp === unless) return { ...part, absence: null };
    try {
      const steps = stepsOf(await conversationOf(context, agent, { isFollowed: true }));
      const end = at === undefined ? before ?? steps.length : at + 1;
      const first = at ?? Math.max(0, end - PAGE * 10, Math.min(from, end - PAGE));
      const folder = currentProgramOf(agent.record).cwd;
      const items = steps.slice(first, end).map((step) => itemOf(step, { folder, isWhole: at !== undefined }));
      return { ...part, key: steps[0]?.[0].conversation ?? "", first, items, absence: null };
    } catch (error) {
      if (error instanceof AgentgridError && error.code.startsWith("no_")) return { ...part, absence: error.message };
      throw error;
    }
  },
  present: () => [],
});
