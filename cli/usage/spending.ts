import { sumTokens } from "../agents/history.ts";
import type { Context } from "../platform/context.ts";
import type { ConversationRef } from "../sessions/history_reader.ts";
import { figuresOf, readCosts, readUsage, totalOf } from "./figures.ts";

export interface Spending {
  tokens: number;
  /** Null if no token has a known price. */
  cost_usd: number | null;
  /** The cost is what the API would charge, and the login may pay in another way, such as a subscription. */
  is_estimate: boolean;
  /** Models whose tokens are not in the cost, since they have no price. */
  unpriced_models?: string[];
}

/** What some conversations have used so far, with their sub-agents. Asking again reads only what is new. */
export async function spentIn(context: Context, conversations: readonly ConversationRef[]): Promise<Spending> {
  const { total_tokens, cost_usd, cost_is_estimate, unpriced_models } = figuresOf(
    await readCosts(context, conversations),
  );
  return { tokens: total_tokens, cost_usd, is_estimate: cost_is_estimate, unpriced_models };
}

/** The tokens alone, which needs no price list. */
export async function tokensIn(context: Context, conversations: readonly ConversationRef[]): Promise<number> {
  return totalOf(sumTokens((await readUsage(conversations, context.signal)).flatMap((usage) => usage?.calls ?? [])));
}
