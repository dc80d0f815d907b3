import { sumTokens, type Tokens, type Usage } from "../agents/history.ts";
import { adapterNamed } from "../agents/registry.ts";
import type { Conversation } from "../memory/conversations.ts";
import { delay } from "../platform/time.ts";

/** What one conversation used. Undefined if its transcript is gone or cannot be read. */
export type Reading = Usage | undefined;

export interface Figures {
  input_tokens: number;
  cache_read_tokens: number;
  cache_write_tokens: number;
  output_tokens: number;
  total_tokens: number;
  cost_usd: number | null;
  /** There is a cost, and it does not cover all the tokens. */
  cost_is_partial: boolean;
  conversations: number;
  unread: number;
}

export async function readUsage(
  conversations: readonly Pick<Conversation, "id" | "adapter" | "place">[],
  signal: AbortSignal,
): Promise<Reading[]> {
  const readings: Reading[] = [];
  for (const { id, adapter, place } of conversations) {
    const history = await adapterNamed(adapter)?.history?.();
    // Yields to the event loop, so that a deadline's timer can fire.
    await delay(0);
    signal.throwIfAborted();
    try {
      readings.push(history?.find(place, id) && history.usage(place, id));
    } catch {
      // One vendor's change of format must not hide the others' figures. It is counted as unread.
      readings.push(undefined);
    }
  }
  return readings;
}

function totalOf({ input, cacheRead, cacheWrite, output }: Tokens): number {
  return input + cacheRead + cacheWrite + output;
}

export function figuresOf(readings: readonly Reading[]): Figures {
  const read = readings.filter((usage) => usage !== undefined);
  const sum = sumTokens(read);
  const costs = read.flatMap(({ cost }) => cost ?? []);
  const lacksCost = (usage: Usage): boolean => usage.cost === undefined ? totalOf(usage) > 0 : !!usage.isCostPartial;
  return {
    input_tokens: sum.input,
    cache_read_tokens: sum.cacheRead,
    cache_write_tokens: sum.cacheWrite,
    output_tokens: sum.output,
    total_tokens: totalOf(sum),
    cost_usd: costs.length > 0 ? Number(costs.reduce((sum, cost) => sum + cost).toFixed(6)) : null,
    cost_is_partial: costs.length > 0 && read.some(lacksCost),
    conversations: readings.length,
    unread: readings.length - read.length,
  };
}
