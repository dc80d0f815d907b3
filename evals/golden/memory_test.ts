import assert from "node:assert/strict";
import { addWorkTree, git } from "../../tests/support/notes.ts";
import { until } from "../../tests/support/world.ts";
import { USAGE as ANTHROPIC } from "../models/anthropic.ts";
import { USAGE as GEMINI } from "../models/gemini.ts";
import { USAGE as OPENAI } from "../models/openai.ts";
import { AGENTS, ALL_AGENTS, golden, PATIENCE_MS } from "../support/stage.ts";

const OPENAI_CALL = [OPENAI.input - OPENAI.cached, OPENAI.cached, 0, OPENAI.output];

/** What the scripted model bills for one call: fresh input, cache reads, cache writes and output. The rest use OpenAI's format. */
const CALL = {
  claude: [
    ANTHROPIC.input_tokens,
    ANTHROPIC.cache_read_input_tokens,
    ANTHROPIC.cache_creation_input_tokens,
    ANTHROPIC.output_tokens,
  ],
  // Cline leaves reasoning out of what it records.
  cline: OPENAI_CALL.with(3, OPENAI.output - OPENAI.reasoning),
  gemini: [
    GEMINI.promptTokenCount - GEMINI.cachedContentTokenCount,
    GEMINI.cachedContentTokenCount,
    0,
    GEMINI.candidatesTokenCount + GEMINI.thoughtsTokenCount,
  ],
};

const SUB_AGENT = {
  claude: '[tool Agent {"description":"sub","prompt":"errand","subagent_type":"general-purpose"}]',
  codex: '[tool multi_agent_v1/spawn_agent {"message":"errand"}]',
  opencode: '[tool task {"description":"sub","prompt":"errand","subagent_type":"general"}]',
};

const RESUME = { claude: "claude --resume", codex: "codex resume", gemini: "gemini --resume", opencode: "opencode -s" };
const FORK = {
  claude: (id) => `claude --resume ${id} --fork-session`,
  codex: (id) => `codex fork ${id}`,
  opencode: (id) => `opencode -s ${id} --fork`,
};

const countsOf = (
  usage,
) => [usage.input_tokens, usage.cache_read_tokens, usage.cache_write_tokens, usage.output_tokens];
const billFor = (agent, calls) => (CALL[agent] ?? OPENAI_CALL).map((tokens) => tokens * calls);
const found = async (stage, query) => (await stage.json(["memory-search", query, "--in", "conversations"])).hits;

/** Agents write their counts a moment after a turn ends. */
async function assertBilled(stage, agent) {
  let report;
  const bill = () => billFor(agent, stage.model.requests.length);
  const isBilled = async () => String(countsOf((report = await stage.json(["usage"])).total)) === String(bill());
  await until("all calls are counted", isBilled, PATIENCE_MS / 4).catch(() => {});
  assert.deepEqual(countsOf(report.total), bill());
  return report;
}

golden("a prompt and its reply are found, and their tokens counted", async (stage, agent) => {
  const [first, second] = await stage.open("1x2", agent);
  await stage.send(first.pane, "where do quokkas nest", "--wait");
  const { conversation } = await stage.status(first.pane);
  const hits = await found(stage, "Where does a quokka nest?");
  assert.deepEqual(
    hits.map((hit) => [hit.heading, hit.snippet, hit.agent, hit.agent_id, hit.label, hit.conversation]).sort(),
    [["prompt", "where do quokkas nest"], ["reply", "ECHO: where do quokkas nest"]]
      .map((said) => [...said, agent, first.id, first.label, conversation]),
  );
  for (const { path, line } of hits.filter(({ path }) => path.endsWith(".jsonl"))) {
    assert.match(Deno.readTextFileSync(path).split("\n")[line - 1], /quokkas/);
  }
  assert.deepEqual((await stage.json(["memory-search", "quokka"], { cwd: stage.home })).hits, []);

  await stage.send(second.pane, "count wombats [run echo burrows]", "--wait");
  await stage.send(first.pane, AGENTS[agent].clear, "--wait");
  await stage.send(first.pane, "and numbats", "--wait");
  const { agents, grids, total } = await assertBilled(stage, agent);
  assert.deepEqual(agents.map(countsOf), [billFor(agent, 2), billFor(agent, 2)]);
  assert.deepEqual(agents.map(({ conversations }) => conversations), [2, 1]);
  assert.deepEqual(grids, [{ grid: first.grid, ...total }]);
  // The others are set up with a model that no list has.
  assert.equal(total.cost_usd === null, !["claude", "gemini"].includes(agent));

  await stage.json(["kill", second.pane]);
  assert.deepEqual((await assertBilled(stage, agent)).agents.map(({ pane }) => pane), [first.pane, null]);
  for (const [word, count] of Object.entries({ quokka: 2, wombat: 1, numbat: 2 })) {
    assert.equal((await found(stage, word)).length, count, word);
  }
}, ALL_AGENTS);

golden("a conversation outlasts the work tree that it was had in", async (stage, agent) => {
  const tree = `${stage.project}/tree`;
  await git(stage, "worktree", "move", await addWorkTree(stage), tree);
  const { panes: [{ pane, id }] } = await stage.json(["1x1", agent], { cwd: tree });
  await stage.send(pane, "where do quokkas nest", "--wait");
  await stage.json(["kill", pane]);
  await git(stage, "worktree", "remove", "--force", tree);
  await git(stage, "init", tree);
  assert.deepEqual((await found(stage, "quokka")).map(({ agent_id }) => agent_id), [id, id]);
  assert.deepEqual((await stage.json(["memory-search", "quokka"], { cwd: tree })).hits, []);
}, ["opencode"]);

golden("a resumed conversation is found and counted once", async (stage, agent) => {
  const [first] = await stage.open("1x1", agent);
  await stage.send(first.pane, "where do quokkas nest", "--wait");
  const { conversation } = await stage.status(first.pane);
  await assertBilled(stage, agent);
  const [second] = await stage.open("1x1", "sh", "--name", "later");
  await stage.json(["kill", first.pane]);
  const { panes: [heir] } = await stage.json([
    "add",
    "right",
    `${RESUME[agent]} ${conversation}`,
    "--grid",
    second.grid,
  ]);
  await stage.send(heir.pane, "and numbats", "--wait");

  const { agents } = await assertBilled(stage, agent);
  assert.deepEqual(countsOf(agents.find(({ id }) => id === heir.id)), billFor(agent, 2));
  const hits = await found(stage, "quokka numbat");
  assert.deepEqual(hits.map((hit) => [hit.agent_id, hit.conversation]), Array(4).fill([heir.id, conversation]));
});

golden("sub-agents are counted, and what a fork copies is not", async (stage, agent) => {
  const [first] = await stage.open("1x1", agent);
  await stage.send(first.pane, "where do quokkas nest", "--wait");
  await stage.send(first.pane, SUB_AGENT[agent], "--wait");
  await until("the sub-agent runs", () => stage.model.requests.some(({ prompt }) => prompt.trim() === "errand"));
  await stage.wait(first.pane);
  await assertBilled(stage, agent);

  const { conversation } = await stage.status(first.pane);
  const { panes: [fork] } = await stage.json(["add", "right", FORK[agent](conversation)]);
  await stage.send(fork.pane, "and numbats", "--wait");
  assert.deepEqual(countsOf((await assertBilled(stage, agent)).agents[1]), billFor(agent, 1));
  assert.deepEqual((await found(stage, "quokka")).map(({ agent_id }) => agent_id), [first.id, first.id]);
  assert.deepEqual((await found(stage, "numbat")).map(({ agent_id }) => agent_id), [fork.id, fork.id]);
}, Object.keys(FORK));
