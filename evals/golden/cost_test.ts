// Tokens and costs, against ccusage and against Claude Code's own sum, on what the real agents wrote.
import assert from "node:assert/strict";
import { namesIn } from "../../cli/platform/files.ts";
import { makeRepository, put } from "../../tests/support/repository.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

/** Each with a model that both price lists have, and a prompt that starts a sub-agent. */
const RUNS = {
  claude: [
    "claude --model claude-sonnet-4-5",
    '[tool Agent {"description":"sub","prompt":"errand","subagent_type":"general-purpose","model":"opus"}]',
  ],
  codex: ["codex -m gpt-5.4 -c service_tier=fast", '[tool multi_agent_v1/spawn_agent {"message":"errand"}]'],
  gemini: ["gemini -m gemini-2.5-pro", '[tool invoke_agent {"agent_name":"generalist","prompt":"errand"}]'],
  opencode: [
    "opencode -m scripted/gpt-5.4",
    '[tool task {"description":"sub","prompt":"errand","subagent_type":"general"}]',
  ],
};

const dollars = (cost) => cost?.toFixed(8);

async function ccusage(stage, agent) {
  const { stdout, stderr } = await stage.spawn("ccusage", [agent, "daily", "--json", "--offline"]).finished;
  assert(stdout, stderr);
  const { totals } = JSON.parse(stdout);
  return {
    input: totals.inputTokens,
    cacheRead: totals.cacheReadTokens,
    cacheWrite: totals.cacheCreationTokens,
    total: totals.totalTokens,
    cost: dollars(totals.totalCost ?? totals.costUSD),
  };
}

golden("tokens and cost agree with ccusage, with a sub-agent and cached tokens", async (stage, agent) => {
  stage.env.ANTHROPIC_DEFAULT_OPUS_MODEL = "claude-opus-4-5";
  const path = `${stage.home}/.config/opencode/opencode.json`;
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace('"models": {', '"models": { "gpt-5.4": {},'));
  const [command, delegating] = RUNS[agent];
  const [{ pane }] = await stage.open("1x1", command);
  await stage.send(pane, delegating, "--wait");
  await until(
    "the sub-agent runs",
    () => stage.model.requests.some(({ prompt }) => prompt.includes("errand") && !prompt.includes("[tool")),
    PATIENCE_MS,
  );
  await stage.wait(pane);
  await stage.send(pane, "and numbats", "--wait");

  let ours, theirs;
  await until("both have read every call", async () => {
    [{ total: ours }, theirs] = [await stage.json(["usage"]), await ccusage(stage, agent)];
    return ours.total_tokens === theirs.total;
  }, PATIENCE_MS / 4).catch(() => {});
  assert(ours.cache_read_tokens > 0);
  assert.deepEqual({
    input: ours.input_tokens,
    cacheRead: ours.cache_read_tokens,
    cacheWrite: ours.cache_write_tokens,
    total: ours.total_tokens,
    cost: dollars(ours.cost_usd),
  }, theirs);
  assert.equal(ours.cost_is_partial, false);
  // OpenCode has no price of its own for this provider, as under a subscription.
  assert.equal(ours.cost_is_estimate, agent === "opencode");
});

golden("the default model is priced as Claude Code prices it, before it has written its own sum", async (stage) => {
  const [{ pane }] = await stage.open("1x1", "claude");
  await stage.send(pane, "where do quokkas nest", "--wait");
  const { total } = await stage.json(["usage"]);
  const { stdout } = await stage.spawn("claude", ["-p", "the same bill", "--output-format", "json"]).finished;
  assert.equal(dollars(total.cost_usd), dollars(JSON.parse(stdout).total_cost_usd));
}, ["claude"]);

golden(
  "after a dispatch, usage agrees with its report, and has its headless worker and its reviewer",
  async (stage, agent) => {
    await makeRepository(stage);
    await stage.json(["task", "add", "Make a file"]);
    await stage.json(["config", "set", "prices.scripted", '{"input": 2, "output": 10}']);
    stage.model.answersWithoutTools = true;
    stage.model.director = ({ prompt }) => {
      const code = /Verdict (\w+): WORD/.exec(prompt)?.[1];
      if (code) return { words: [`Verdict ${code}: APPROVE`] };
      for (const name of namesIn(`${stage.state}/worktrees`)) put(`${stage.state}/worktrees/${name}`, { made: "x\n" });
      return { words: ["word-made"] };
    };
    const flags = ["--headless", "--allow", "edits", "--merge", "--timeout", String(PATIENCE_MS / 1000)];
    await stage.json(["dispatch", "--agents", agent, "--reviewer", "claude", ...flags]);

    const report = await stage.json(["dispatch", "report"]);
    const { agents, total } = await stage.json(["usage"]);
    assert.deepEqual(agents.map(({ label, agent }) => `${label}: ${agent}`).sort(), [
      `T1 Make a file: ${agent}`,
      "T1 review: claude",
    ]);
    assert(agents.every(({ cost_usd }) => cost_usd > 0), JSON.stringify(agents));
    assert.equal(total.total_tokens, report.tokens);
    assert(Math.abs(total.cost_usd - report.cost_usd) < 1e-6, `${total.cost_usd} against ${report.cost_usd}`);
    assert.deepEqual((await stage.json(["usage", "T1"])).total, total);
    assert.equal((await stage.json(["read", "T1"])).text, "word-made");
  },
);
