import assert from "node:assert/strict";
import fc from "fast-check";
import { TranscriptFold } from "../agents/transcript_fold.ts";
import { createContext } from "../platform/context.ts";
import { replaceFile } from "../platform/files.ts";
import { spentIn } from "./spending.ts";

const CODEX_ID = "01a2b092-760f-7860-b2ab-4431efc8eba6";
const FILES = {
  claude: ".claude/projects/any/talk.jsonl",
  codex: `.codex/sessions/2026/12/26/rollout-${CODEX_ID}.jsonl`,
};

function scratchHome() {
  const home = Deno.makeTempDirSync();
  const context = createContext({ env: { HOME: home }, cwd: home, signal: new AbortController().signal });
  const lines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
  return {
    home,
    write: (path, ...entries) => replaceFile(`${home}/${path}`, lines(entries)),
    append: (path, ...entries) => Deno.writeTextFileSync(`${home}/${path}`, lines(entries), { append: true }),
    spent: (adapter = "claude") =>
      spentIn(context, [
        { id: adapter === "codex" ? CODEX_ID : "talk", adapter, place: { cwd: home, settings: { HOME: home } } },
      ]),
    [Symbol.dispose]: () => Deno.removeSync(home, { recursive: true }),
  };
}

const reply = (model, usage) => ({ type: "assistant", message: { id: crypto.randomUUID(), model, usage } });
const SONNET = "claude-sonnet-4-5";

const COSTS = {
  "cache reads, and cache writes for five minutes and for an hour, each have their price": [
    [reply(SONNET, {
      cache_read_input_tokens: 10_000,
      cache_creation_input_tokens: 30_000,
      cache_creation: { ephemeral_1h_input_tokens: 20_000 },
    })],
    0.003 + 0.0375 + 0.12,
  ],
  "a call with a long context is dearer": [
    [reply(SONNET, { input_tokens: 300_000, output_tokens: 1000 })],
    1.8 + 0.0225,
  ],
  "short calls do not add up to a long context": [[1, 2].map(() => reply(SONNET, { input_tokens: 150_000 })), 0.9],
  "each model of a conversation has its price": [
    [SONNET, "claude-haiku-4-5"].map((model) => reply(model, { output_tokens: 1000 })),
    0.015 + 0.005,
  ],
  "a call has the price of its day": [
    ["2026-03-01", "2026-04-01"].map((timestamp) => ({
      ...reply("claude-opus-4-6", { input_tokens: 300_000 }),
      timestamp,
    })),
    3 + 1.5,
  ],
  "Bedrock's name for a model is known": [
    [reply(`us.anthropic.${SONNET}-20250929-v1:0`, { output_tokens: 1000 })],
    0.015,
  ],
  "a web search is paid for": [
    [reply(SONNET, { output_tokens: 1000, server_tool_use: { web_search_requests: 2 } })],
    0.035,
  ],
  "an unknown model is null": [[reply("next", { output_tokens: 1000 })], null],
  "an agent's guess for a model that it does not know is no price": [
    [reply("next", { output_tokens: 1000 }), { type: "cost-state", totalCostUSD: 2, hasUnknownModelCost: true }],
    null,
  ],
  "a speed that the list has no price for takes the agent's own sum": [
    [reply("claude-opus-4-6", { output_tokens: 1000, speed: "fast" }), { type: "cost-state", totalCostUSD: 0.15 }],
    0.15,
  ],
  "counts that make no sense have no price": [[reply(SONNET, { input_tokens: -5, output_tokens: 1000 })], null],
};

for (const [name, [entries, cost]] of Object.entries(COSTS)) {
  Deno.test(`cost: ${name}`, async () => {
    using scratch = scratchHome();
    scratch.write(FILES.claude, ...entries);
    assert.equal((await scratch.spent()).cost_usd?.toFixed(6), cost?.toFixed(6));
  });
}

Deno.test("a model with no price is named, until the user gives one", async () => {
  using scratch = scratchHome();
  scratch.write(
    FILES.claude,
    reply("Next-1.5", { input_tokens: 1e6, cache_read_input_tokens: 1e6, output_tokens: 1e6 }),
  );
  assert.deepEqual((await scratch.spent()).unpriced_models, ["Next-1.5"]);
  scratch.write(".agentgrid/config.json", { prices: { "next-1.5": { input: 2, output: 10, cache_read: 0.5 } } });
  assert.equal((await scratch.spent()).cost_usd, 12.5);
});

Deno.test("Claude Code's cost is an estimate unless it has a key and no account", async () => {
  using scratch = scratchHome();
  scratch.write(FILES.claude, reply(SONNET, { output_tokens: 1000 }));
  scratch.write(".claude.json", { primaryApiKey: "dummy" });
  assert.equal((await scratch.spent()).is_estimate, false);
  scratch.write(".claude.json", { primaryApiKey: "dummy", oauthAccount: {} });
  assert.equal((await scratch.spent()).is_estimate, true);
});

Deno.test("Codex's cost is an estimate once it tells of a plan", async () => {
  using scratch = scratchHome();
  const usage = { output_tokens: 1000 };
  scratch.write(FILES.codex, { type: "token_usage_record", payload: { thread_id: CODEX_ID, model: "gpt-5.4", usage } });
  assert.equal((await scratch.spent("codex")).is_estimate, false);
  scratch.append(FILES.codex, {
    type: "event_msg",
    payload: { type: "token_count", rate_limits: { plan_type: "plus" } },
  });
  assert.equal((await scratch.spent("codex")).is_estimate, true);
});

Deno.test("asking again sees what a sub-agent has used, while its parent's transcript stands still", async () => {
  using scratch = scratchHome();
  const subAgent = FILES.claude.replace(".jsonl", "/subagents/one.jsonl");
  for (const path of [FILES.claude, subAgent]) scratch.write(path, reply(SONNET, { output_tokens: 1 }));
  assert.equal((await scratch.spent()).tokens, 2);
  scratch.append(subAgent, reply(SONNET, { output_tokens: 10 }));
  assert.equal((await scratch.spent()).tokens, 12);
});

Deno.test("a transcript's old lines are not read again, unless it was written anew", () => {
  using scratch = scratchHome();
  const fold = new TranscriptFold();
  const read = [];
  const ask = () => fold.read(`${scratch.home}/t`, [], (all, { n }) => [all, read].forEach((list) => list.push(n)));
  scratch.write("t", { n: 1 });
  ask();
  ask();
  scratch.append("t", { n: 2 });
  ask();
  assert.deepEqual(read, [1, 2]);
  scratch.write("t", { n: 3 }, { n: 4 }, { n: 5 });
  assert.deepEqual(ask(), [3, 4, 5]);
});

Deno.test("each entry counts once, wherever the writes of a transcript were cut", () => {
  using scratch = scratchHome();
  const path = `${scratch.home}/t`;
  fc.assert(
    fc.property(fc.array(fc.string({ unit: "grapheme" })), fc.array(fc.nat(200)), (texts, cuts) => {
      const bytes = new TextEncoder().encode(texts.map((text) => `${JSON.stringify({ text })}\n`).join(""));
      const fold = new TranscriptFold();
      const seen = [...cuts.sort((a, b) => a - b), Infinity].map((cut) => {
        Deno.writeFileSync(path, bytes.subarray(0, cut));
        return fold.read(path, [], (all, { text }) => all.push(text));
      });
      assert.deepEqual(seen.at(-1), texts);
    }),
    { seed: 17, numRuns: 50 },
  );
});
