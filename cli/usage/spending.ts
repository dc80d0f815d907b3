import type { Place } from "../agents/probe.ts";
import type { Context } from "../platform/context.ts";
import { figuresOf, readUsage } from "./figures.ts";

export interface Spending {
  tokens: number;
  /** Null if no token has a known price. */
  cost_usd: number | null;
  /** The cost is what the API would charge, and the login pays in another way, such as a subscription. */
  is_estimate: boolean;
}

/** What some conversations have used so far, with their sub-agents. */
export async function spentIn(
  context: Context,
  conversations: readonly { id: string; adapter: string; place: Place }[],
): Promise<Spending> {
  const { total_tokens } = figuresOf(await readUsage(conversations, context.signal));
  return { tokens: total_tokens, cost_usd: null, is_estimate: false };
}
