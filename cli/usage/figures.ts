import { historyFor } from "../agents/copied_history.ts";
import { type ModelCall, sumTokens, type Tokens, type Usage } from "../agents/history.ts";
import type { Context } from "../platform/context.ts";
import { delay } from "../platform/time.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import { loadConfig } from "../settings/config.ts";
import type { Price } from "./prices.ts";

/** What one conversation used. Undefined if its transcript is gone or cannot be read. */
export type Reading = Tokens & Cost | undefined;

interface Cost {
  /** Undefined if no token has a price. */
  cost: number | undefined;
  /** Some tokens are not in `cost`, or are there at too low a price. */
  isPartial: boolean;
  isEstimate: boolean;
  unpricedModels: string[];
}

export interface Figures {
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cost_usd: number | null;
  /** There is a cost, and it does not cover all the tokens. */
  cost_is_partial: boolean;
  /** Some of the cost is what the API would have charged, for a login that may not pay by the token. */
  cost_is_estimate: boolean;
  /** Models that were used and have no price. */
  unpriced_models: string[];
  conversations: number;
  unread: number;
}

export function totalOf({ input, cacheRead, cacheWrite, output }: Tokens): number {
  return input + cacheRead + cacheWrite + output;
}

export async function readUsage(
  conversations: readonly ConversationRef[],
  signal: AbortSignal,
): Promise<(Usage | undefined)[]> {
  const all: (Usage | undefined)[] = [];
  for (const { id, adapter, place } of conversations) {
    const history = await historyFor({ id, adapter });
    // Yields to the event loop, so that a deadline's timer can fire.
    await delay(0);
    signal.throwIfAborted();
    try {
      all.push(history?.find(place, id) && history.usage(place, id));
    } catch {
      // One vendor's change of format must not hide the others' figures. It is counted as unread.
      all.push(undefined);
    }
  }
  return all;
}

/** A transcript that is polled gives the same objects for its old calls. Their prices hold until the user's change. */
let priced = { ownPrices: "", calls: new WeakMap<ModelCall, Price | undefined>() };

async function pricerFor(context: Context): Promise<(call: ModelCall) => Price | undefined> {
  const [{ priceOf }, { prices }] = await Promise.all([import("./prices.ts"), loadConfig(context)]);
  const ownPrices = JSON.stringify([...prices]);
  if (priced.ownPrices !== ownPrices) priced = { ownPrices, calls: new WeakMap() };
  const { calls } = priced;
  return (call) => {
    if (call.cost && !prices.has(call.model?.toLowerCase() ?? "")) return { usd: call.cost, isTooLow: false };
    if (!calls.has(call)) calls.set(call, priceOf(call, prices));
    return calls.get(call);
  };
}

function costOf({ calls, recorded, isMetered }: Usage, priceOf: (call: ModelCall) => Price | undefined): Cost {
  const used = calls.filter((call) => totalOf(call) > 0);
  const prices = used.map(priceOf);
  const known = prices.filter((price) => price !== undefined);
  const sum = known.reduce((sum, { usd }) => sum + usd, 0);
  const isPartial = prices.some((price) => !price || price.isTooLow);
  const isEstimate = !isMetered;
  const unpricedModels = used.flatMap(({ model }, at) => !prices[at] && model || []);
  if (!isPartial || !recorded || recorded.cost < sum) {
    return { cost: known.length > 0 ? sum : undefined, isPartial, isEstimate, unpricedModels };
  }
  // The agent knows prices that the list does not.
  const isBehind = recorded.isBehind;
  return { cost: recorded.cost, isPartial: isBehind, isEstimate, unpricedModels: isBehind ? unpricedModels : [] };
}

/** The price list is large, so it is loaded only once there is something to price. */
export async function readCosts(context: Context, conversations: readonly ConversationRef[]): Promise<Reading[]> {
  const all = await readUsage(conversations, context.signal);
  const priceOf = all.some((usage) => usage?.calls.length) ? await pricerFor(context) : () => undefined;
  return all.map((usage) => usage && { ...sumTokens(usage.calls), ...costOf(usage, priceOf) });
}

export function figuresOf(readings: readonly Reading[]): Figures {
  const read = readings.filter((usage) => usage !== undefined);
  const sum = sumTokens(read);
  const costs = read.flatMap(({ cost }) => cost ?? []);
  return {
    input_tokens: sum.input,
    cache_read_tokens: sum.cacheRead,
    cache_write_tokens: sum.cacheWrite,
    output_tokens: sum.output,
    total_tokens: totalOf(sum),
    cost_usd: costs.length > 0 ? Number(costs.reduce((sum, cost) => sum + cost).toFixed(9)) : null,
    cost_is_partial: costs.length > 0 && read.some(({ isPartial }) => isPartial),
    cost_is_estimate: read.some(({ cost, isEstimate }) => cost !== undefined && isEstimate),
    unpriced_models: [...new Set(read.flatMap(({ unpricedModels }) => unpricedModels))].sort(),
    conversations: readings.length,
    unread: readings.length - read.length,
  };
}
