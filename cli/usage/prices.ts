// What a model call costs. The prices are those bundled with @pydantic/genai-prices, and nothing is fetched.
import { calcPrice, type ModelInfo, type PriceCalculation, type PriceOptions } from "@pydantic/genai-prices";
import type { ModelCall } from "../agents/history.ts";
import type { Config } from "../settings/defaults.ts";

export interface Price {
  usd: number;
  /** The call was made in a dearer tier, whose prices are not known. */
  isTooLow: boolean;
}

const STANDARD_TIERS = [undefined, "standard", "default", "auto"];

/** Models that are newer than the list, at the prices that their maker's own CLI charges. A golden task compares them. */
const NEWER_MODELS: ModelInfo[] = [{
  id: "claude-opus-5-6",
  match: { equals: "claude-opus-5-6" },
  prices: {
    input_mtok: 4,
    cache_read_mtok: 0.2,
    cache_write_mtok: 5,
    cache_write_1h_mtok: 8,
    output_mtok: 20,
    web_searches_kcount: 10,
  },
}];

function among(models: ModelInfo[]): PriceOptions {
  return { provider: { id: "own", name: "own", api_pattern: "", models } };
}

function ownModel(id: string, prices: Config["prices"]): ModelInfo[] {
  const price = prices.get(id);
  if (!price) return [];
  const { input, output, cacheRead = input, cacheWrite = input } = price;
  return [{
    id,
    match: { equals: id },
    prices: { input_mtok: input, cache_read_mtok: cacheRead, cache_write_mtok: cacheWrite, output_mtok: output },
  }];
}

/** Each call is priced by itself, since its length and its date can change the rates. `own` comes before the list. */
export function priceOf(call: ModelCall, own: Config["prices"]): Price | undefined {
  const { input, cacheRead, cacheWrite, output, at, provider, tier } = call;
  const model = call.model?.toLowerCase();
  // The library throws at counts that make no sense.
  if (!model || ![input, cacheRead, cacheWrite, output].every((count) => Number.isFinite(count) && count >= 0)) {
    return undefined;
  }
  const usage = {
    input_tokens: input + cacheRead + cacheWrite,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
    cache_write_1h_tokens: Math.min(call.cacheWriteForHour ?? 0, cacheWrite),
    output_tokens: output,
    web_searches: call.webSearches ?? 0,
  };
  const when = { timestamp: new Date(at || Date.now()), priceContext: tier ? { service_tier: tier } : undefined };
  const lookUp = (name: string, options: PriceOptions = {}): PriceCalculation | null =>
    calcPrice(usage, name, { ...when, ...options });

  const mine = lookUp(model, among(ownModel(model, own)));
  if (mine) return { usd: mine.total_price, isTooLow: false };
  // A gateway puts the maker before the name, and Bedrock a region too: `openai/gpt-5`, `us.anthropic.claude-…-v1:0`.
  const name = model.replace(/^.*(\/|\banthropic\.)/, "");
  const found = (provider && lookUp(model, { providerId: provider })) || lookUp(name) ||
    lookUp(name, among(NEWER_MODELS));
  if (!found) return undefined;
  const hasTier = STANDARD_TIERS.includes(tier) ||
    found.model.price_variants?.some(({ when }) => when.service_tier === tier);
  return { usd: found.total_price, isTooLow: !hasTier };
}
