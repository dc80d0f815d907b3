// The golden tasks read what the real agents write. These cover what is hard to make them do.
import assert from "node:assert/strict";
import { zstdCompressSync } from "node:zlib";
import { StateFolder } from "../cli/platform/state_folder.ts";
import { Store } from "../cli/platform/store/store.ts";
import { logConversation as log } from "../cli/terminal/panes/conversation_log.ts";
import { addWorkTree, git, search, writeFiles } from "./support/notes.ts";
import { World } from "./support/world.ts";

const CODEX_ID = "01a2b092-760f-7860-b2ab-4431efc8eba6";
const jsonLines = (entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");
const prompt = (content) => ({ type: "user", message: { content } });
const reply = (id, text, output_tokens) => (
  {
    type: "assistant",
    message: { id, content: [{ type: "text", text }], usage: { input_tokens: 1000, output_tokens } },
  }
);

async function openShell(world, name, cwd = world.project) {
  return (await world.json(["1x1", "--name", name], { cwd })).panes[0];
}

function logConversation(world, agent, id, adapter = "claude") {
  const store = new Store(new StateFolder(world.env, world.project));
  log(store, { record: agent, label: agent.label }, { id, adapter, cwd: agent.cwd, settings: { HOME: world.home } });
  store.close();
}

function converse(world, agent, id, entries) {
  writeFiles(world.home, { [`.claude/projects/any/${id}.jsonl`]: jsonLines(entries) });
  logConversation(world, agent, id);
  return `${world.home}/.claude/projects/any/${id}.jsonl`;
}

Deno.test("a conversation shows in each work tree of its project, and in no other project", async () => {
  await using world = new World();
  const tree = await addWorkTree(world);
  const nested = `${world.project}/nested`;
  await git(world, "init", nested);
  for (const [id, cwd] of Object.entries({ main: world.project, tree, nested, plain: world.bin })) {
    converse(world, await openShell(world, id, cwd), id, [prompt("needle")]);
  }
  const seenFrom = async (cwd) => (await search(world, "needle", { cwd })).map((hit) => hit.conversation).sort();
  assert.deepEqual(await seenFrom(world.project), ["main", "tree"]);
  assert.deepEqual(await seenFrom(tree), ["main", "tree"]);
  assert.deepEqual(await seenFrom(nested), ["nested"]);
  assert.deepEqual(await seenFrom(world.bin), ["plain"]);

  const [added] = (await world.json(["add", "--cwd", tree, "--grid", "main"])).panes;
  converse(world, added, "added", [prompt("needle")]);
  await git(world, "worktree", "remove", tree);
  assert((await seenFrom(world.project)).includes("added"));
});

Deno.test("a key that was typed into a conversation is masked in its hit", async () => {
  await using world = new World();
  const key = `sk-ant-api03-${"Zq7Xw".repeat(19)}AA`;
  converse(world, await openShell(world, "a"), "a", [prompt(`needle ${key}`), reply("r", `Using ${key}, needle`, 1)]);
  const snippets = (await search(world, "needle")).map(({ snippet }) => snippet);
  assert.deepEqual(snippets.sort(), ["Using ***, needle", "needle ***"]);
});

const conversationsSeen = async (world, cwd) =>
  (await search(world, "needle", { cwd })).map((hit) => hit.conversation).sort();

Deno.test("a conversation stays its repository's when its work tree goes, and another takes that path", async () => {
  await using world = new World();
  const tree = await addWorkTree(world);
  converse(world, await openShell(world, "first", tree), "first", [prompt("needle")]);
  await git(world, "worktree", "remove", tree);
  assert.deepEqual(await conversationsSeen(world, world.project), ["first"]);

  await git(world, "init", tree);
  converse(world, await openShell(world, "second", tree), "second", [prompt("needle")]);
  assert.deepEqual(await conversationsSeen(world, world.project), ["first"]);
  assert.deepEqual(await conversationsSeen(world, tree), ["second"]);
});

Deno.test("a plain folder keeps its conversations through git init and back, and gets no other's", async () => {
  await using world = new World();
  const [inside, outside] = [`${world.project}/inside`, `${world.root}/outside`];
  const agent = await openShell(world, "shop");
  for (const [id, cwd] of Object.entries({ inside, outside })) {
    Deno.mkdirSync(cwd);
    converse(world, { ...agent, cwd }, id, [prompt("needle")]);
    Deno.removeSync(cwd);
  }
  assert.deepEqual(await conversationsSeen(world), ["inside"]);
  await git(world, "init");
  converse(world, agent, "later", [prompt("needle")]);
  assert.deepEqual(await conversationsSeen(world), ["inside", "later"]);
  Deno.removeSync(`${world.project}/.git`, { recursive: true });
  assert.deepEqual(await conversationsSeen(world), ["inside", "later"]);
});

Deno.test("a hit has the label that its pane has now", async () => {
  await using world = new World();
  const agent = await openShell(world, "shop");
  converse(world, agent, "c1", [prompt("needle")]);
  await world.json(["name", "Payments", "--pane", agent.pane]);
  assert.deepEqual((await search(world, "needle")).map(({ label }) => label), ["Payments"]);
});

Deno.test("usage does not claim that a program with no transcripts used nothing", async () => {
  await using world = new World();
  const [known] = (await world.json(["1x2", "cat"])).panes;
  converse(world, known, "c1", [reply("m1", "a", 1)]);
  assert.deepEqual((await world.json(["usage"])).agents.map(({ is_counted }) => is_counted), [true, false]);
  assert.match((await world.run(["usage"])).stdout, /^Agent 2 +cat( +-){5}\n[^]*^- Not counted/m);
});

Deno.test("a transcript is followed as it grows and goes, and --in picks a kind", async () => {
  await using world = new World();
  writeFiles(world.project, { "a.md": "needle" });
  const long = `${"日本語 ".repeat(200_000)}\0 a needle`;
  const path = converse(world, await openShell(world, "shop"), "c1", [prompt("hello"), reply("m1", long, 1)]);
  const found = async (...flags) =>
    (await search(world, "needle", { flags })).map((hit) => `${hit.source} ${hit.line}`).sort();
  assert.deepEqual(await found(), ["conversations 2", "notes 1"]);
  assert.deepEqual(await found("--in", "notes"), ["notes 1"]);
  Deno.writeTextFileSync(path, `{"torn\n${JSON.stringify(prompt("one\nmore needle"))}`, { append: true });
  assert.deepEqual(await found("--in", "conversations"), ["conversations 2", "conversations 4"]);
  Deno.removeSync(path);
  assert.deepEqual(await found(), ["notes 1"]);
});

Deno.test("a transcript that cannot be read is reported, and hides no other", async () => {
  await using world = new World();
  const agent = await openShell(world, "shop");
  converse(world, agent, "c1", [reply("m1", "needle", 5)]);
  writeFiles(world.home, { ".local/share/opencode/opencode.db": "This is not a database. ".repeat(100) });
  logConversation(world, agent, "ses_1", "opencode");
  logConversation(world, agent, "deleted");
  const { hits, warning } = await world.json(["mem", "needle"]);
  assert.equal(hits.length, 1);
  assert.match(warning, /^Cannot read conversation ses_1 of .*not a database$/);
  const { total } = await world.json(["usage"]);
  assert.equal(total.total_tokens, 1005);
  assert.equal(total.conversations, 3);
  assert.equal(total.unread, 2);
});

Deno.test("usage counts a repeated record once, and takes the agent's own cost where it knows no price", async () => {
  await using world = new World();
  assert.deepEqual((await world.json(["usage"])).agents, []);
  const [shop, blog] = [await openShell(world, "shop"), await openShell(world, "blog")];
  const cost = { type: "cost-state", totalCostUSD: 1.5 };
  const path = converse(world, shop, "c1", [reply("m1", "a", 1), reply("m1", "b", 20), reply("m2", "c", 300), cost]);

  // As a Codex from before `token_usage_record` writes it, in a fork whose parent had used 5,000.
  const last_token_usage = { input_tokens: 100, cached_input_tokens: 30, output_tokens: 10 };
  const counts = [null, 5110, 5110, 5220].map((total_tokens) => ({
    type: "event_msg",
    payload: { type: "token_count", info: total_tokens && { total_token_usage: { total_tokens }, last_token_usage } },
  }));
  writeFiles(world.home, { [`.codex/sessions/2026/12/26/rollout-${CODEX_ID}.jsonl`]: jsonLines(counts) });
  logConversation(world, blog, CODEX_ID, "codex");

  const brief = (usage) => [usage.total_tokens, usage.cost_usd, usage.cost_is_partial];
  const { grids, total } = await world.json(["usage"]);
  assert.deepEqual([...grids, total].map(brief), [[2320, 1.5, false], [220, null, false], [2540, 1.5, true]]);
  assert.match((await world.run(["usage"])).stdout, /^All +Total +2,140 +60 +0 +340 +2,540 +~\$1\.50\+$/m);

  Deno.writeTextFileSync(path, jsonLines([reply("m3", "d", 0)]), { append: true });
  assert.deepEqual((await world.json(["usage", shop.id])).agents.map(brief), [[3320, 1.5, true]]);
  assert.equal((await world.attempt(["usage", "nobody"])).error.code, "unknown_target");
});

Deno.test("a fork's cost is not given where it includes its parent's", async () => {
  await using world = new World();
  converse(world, await openShell(world, "shop"), "fork", [
    { ...reply("m1", "copied", 1), requestSessionId: "parent", timestamp: "2026-01-02T00:00:00Z" },
    reply("m2", "own", 2),
    { type: "cost-state", totalCostUSD: 9, startTime: Date.parse("2026-01-01") },
  ]);
  const { total } = await world.json(["usage"]);
  assert.equal(total.total_tokens, 1002);
  assert.equal(total.cost_usd, null);
});

Deno.test("a reply that a side chain of Claude's repeats is counted once", async () => {
  await using world = new World();
  const aside = (entry) => ({ ...entry, isSidechain: true });
  const copied = reply("m0", "the parent's", 7);
  converse(world, await openShell(world, "shop"), "c1", [{ ...copied, forkedFrom: {} }, reply("m1", "a", 10)]);
  writeFiles(world.home, {
    ".claude/projects/any/c1/subagents/agent-a.jsonl": jsonLines(
      [copied, reply("m1", "a", 5000), reply("m2", "b", 200)].map(aside),
    ),
    ".claude/projects/any/c1/subagents/agent-b.jsonl": jsonLines([reply("m2", "b", 1), reply("m3", "c", 3)].map(aside)),
  });
  const { total } = await world.json(["usage"]);
  assert.equal(total.input_tokens, 3000);
  assert.equal(total.output_tokens, 213);
});

Deno.test("Codex's sub-agents are counted at any depth, however it reports and stores them", async () => {
  await using world = new World();
  const [child, grandchild, stranger] = ["1", "2", "3"].map((digit) => `${CODEX_ID.slice(0, -1)}${digit}`);
  const call = (thread_id, output_tokens) => (
    { type: "token_usage_record", payload: { thread_id, usage: { output_tokens } } }
  );
  const item = (kind, agent_thread_id) => (
    {
      type: "event_msg",
      payload: { type: "item_completed", item: { type: "SubAgentActivity", kind, agent_thread_id } },
    }
  );
  const event = {
    type: "event_msg",
    payload: { type: "sub_agent_activity", kind: "started", agent_thread_id: grandchild },
  };
  const own = [call(CODEX_ID, 100), item("started", child), item("completed", child), item("interacted", stranger)];
  writeFiles(world.home, {
    [`.codex/sessions/2026/12/26/rollout-${CODEX_ID}.jsonl`]: jsonLines(own),
    [`.codex/sessions/2026/12/26/rollout-${stranger}.jsonl`]: jsonLines([call(stranger, 1)]),
    [`.codex/archived_sessions/rollout-${child}.jsonl`]: jsonLines([call(child, 4000), event]),
    [`.codex/sessions/2027/01/09/rollout-${grandchild}.jsonl`]: jsonLines([call(grandchild, 5000)]),
  });
  logConversation(world, await openShell(world, "shop"), CODEX_ID, "codex");
  const counted = async () => (await world.json(["usage"])).total.total_tokens;
  assert.equal(await counted(), 9100);

  const plain = `${world.home}/.codex/archived_sessions/rollout-${child}.jsonl`;
  Deno.writeFileSync(`${plain}.zst`, zstdCompressSync(Deno.readFileSync(plain)));
  assert.equal(await counted(), 9100, "while it is there both plain and compressed");
  Deno.removeSync(plain);
  assert.equal(await counted(), 9100, "once it is only compressed");
});
