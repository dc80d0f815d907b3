// What the conversations of a run have used. It is stored, since transcripts do not last.
import type { Context } from "../platform/context.ts";
import type { Store } from "../platform/store/store.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import { spentIn } from "../usage/spending.ts";
import { logEvent } from "./events.ts";
import type { Run } from "./runs.ts";

export interface Spent {
  tokens: number;
  /** Null if tokens were used, and none has a known price. */
  cost_usd: number | null;
  /** Some tokens have no known price. */
  is_partial: boolean;
  is_estimate: boolean;
}

const SUMS = `coalesce(sum(tokens), 0) AS tokens, round(sum(cost_usd), 6) AS cost_usd,
  coalesce(max(is_partial), 0) AS is_partial, coalesce(max(is_estimate), 0) AS is_estimate`;

function spentOf({ tokens, cost_usd, is_partial, is_estimate }: Spent): Spent {
  return { tokens, cost_usd, is_partial: Boolean(is_partial) && cost_usd !== null, is_estimate: Boolean(is_estimate) };
}

function warnOfUnpriced(store: Store, dispatch: string, model: string): void {
  const text =
    `--max-cost does not count ${model}, which has no known price. Give it one in the setting \`prices\`, or use --max-tokens.`;
  const sql = "SELECT 1 FROM dispatch_events WHERE dispatch = ? AND event ->> 'text' = ?";
  if (!store.get(sql, dispatch, text)) logEvent(store, dispatch, { kind: "warning", text });
}

/** A conversation that an earlier run began counts only from where that left it. */
export async function countSpending(
  context: Context,
  { id: dispatch, settings }: Run,
  task: string,
  conversations: readonly ConversationRef[],
): Promise<void> {
  const { store } = context;
  const unpriced: string[] = [];
  for (const conversation of conversations) {
    const { id, adapter, place } = conversation;
    const { tokens, cost_usd, is_estimate, unpriced_models = [] } = await spentIn(context, [conversation]);
    unpriced.push(...unpriced_models);
    const sql = `SELECT ${SUMS} FROM dispatch_spending WHERE conversation = ? AND dispatch != ?`;
    const earlier = store.get<Spent>(sql, id, dispatch) as Spent;
    if (tokens <= earlier.tokens) continue;
    store.run(
      "INSERT OR REPLACE INTO dispatch_spending VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
      dispatch,
      id,
      adapter,
      JSON.stringify({ cwd: place.cwd, settings: place.settings, headlessFolder: place.headlessFolder }),
      task,
      tokens - earlier.tokens,
      cost_usd === null ? null : cost_usd - (earlier.cost_usd ?? 0),
      Number(unpriced_models.length > 0),
      Number(is_estimate),
    );
  }
  if (settings.maxCost !== null) { for (const model of unpriced) warnOfUnpriced(store, dispatch, model); }
}

export function spentBy(store: Store, dispatch: string): Spent {
  return spentOf(store.get(`SELECT ${SUMS} FROM dispatch_spending WHERE dispatch = ?`, dispatch) as Spent);
}

export function spentByTask(store: Store, dispatch: string): Map<string, Spent> {
  const sql = `SELECT task, ${SUMS} FROM dispatch_spending WHERE dispatch = ? GROUP BY task`;
  return new Map(store.all<Spent & { task: string }>(sql, dispatch).map((row) => [row.task, spentOf(row)]));
}
