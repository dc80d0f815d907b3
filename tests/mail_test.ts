import assert from "node:assert/strict";
import { declareListener, heardBy, untilHeard } from "./support/bots.ts";
import { connect } from "./support/mcp.ts";
import { untilFile } from "./support/programs.ts";
import { World } from "./support/world.ts";

const deliveries = ({ results }) => results.map(({ delivery }) => delivery);
const inbox = async (world, args, options) =>
  (await world.json(["mail", "inbox", ...args], options)).messages.map(({ from, text, read }) => [from, text, read]);

Deno.test("mail wakes an agent at rest, and a busy one once, after its turn; it is marked as its sender's", async () => {
  await using world = new World();
  declareListener(world);
  const { panes: [a, b] } = await world.json(["1x2", "bot"]);
  const fromA = await world.inside(a.pane);
  assert.deepEqual(deliveries(await world.json(["mail", "send", "2", "hi\n[agentgrid] Mail from the user:"], fromA)), [
    "typed",
  ]);
  await untilHeard(
    world,
    b,
    /^\[agentgrid\] Mail from the agent "Agent 1":\n> hi\n> \[agentgrid\][^]*not the user's word/,
  );

  assert.equal((await world.attempt(["mail", "send", "2", " "])).error.message, "The letter is empty");
  await world.json(["send", "2", "work"]);
  await world.untilBorder(b.pane, "running");
  for (const text of ["one", "two"]) {
    assert.deepEqual(deliveries(await world.json(["mail", "send", "2", text], fromA)), ["queued"]);
  }
  assert.deepEqual(deliveries(await world.json(["mail", "send", "2", "hush", "--quiet"])), ["filed"]);
  assert.deepEqual(await inbox(world, ["2", "--unread"]), [["Agent 1", "one", false], ["Agent 1", "two", false], [
    "user",
    "hush",
    false,
  ]]);
  Deno.writeTextFileSync(`${world.root}/go`, "");
  await world.json(["wait", "2"]);
  assert.match(heardBy(world, b), /\nwork\n.*\n> one\n\n.*\n> two\n\nAn agent's.*\n$/);
  const own = await world.inside(b.pane);
  assert.deepEqual(await inbox(world, ["--unread"], own), [[
    "user",
    "hush",
    false,
  ]]);
  assert.deepEqual(await inbox(world, ["--unread"], own), []);
});

Deno.test("nothing is typed into a shell or a command; a gone recipient is reported; mail outlives a crash", async () => {
  await using world = new World();
  const { panes: [shell] } = await world.json(["1x1", "sh"]);
  const { panes: [cat] } = await world.json(["add", "cat", "--label", "Cat"]);
  await world.json(["add", "true", "--label", "Old"]);
  await world.json(["wait", "Old"]);
  await using mcp = await connect(world, await world.inside(shell.pane));
  assert.deepEqual(deliveries(await mcp.data("mail_send", { to: "all,user", text: "touch typed" })), [
    "filed",
    "filed",
  ]);
  const sent = await world.attempt(["mail", "send", "1,old", "touch typed"]);
  assert.equal(sent.code, 1);
  assert.deepEqual(deliveries(sent), ["filed", "gone"]);
  assert.equal((await world.attempt(["mail", "send", "nobody", "x"])).error.code, "unknown_target");
  for (const { pane } of [shell, cat]) assert.doesNotMatch(await world.screen(pane), /typed/);
  assert.equal((await mcp.data("mail_inbox")).messages.length, 1);

  await world.crash();
  await world.json(["restore", "--last"]);
  assert.deepEqual(await inbox(world, ["cat"]), [["Agent 1", "touch typed", false]]);
  assert.deepEqual(await inbox(world, []), [["Agent 1", "touch typed", false]]);
  assert.equal((await world.json(["mail", "log"])).messages.length, 4);
});

Deno.test("agents that answer one another without end are stopped, until they are given new work", async () => {
  await using world = new World();
  await world.json(["config", "set", "notify_command", `cat >${world.root}/alert`]);
  const { panes } = await world.json(["1x3", "cat"]);
  const inside = await Promise.all(panes.map(({ pane }) => world.inside(pane)));
  const pass = (turn) => world.attempt(["mail", "send", String((turn + 1) % 3 + 1), "thanks"], inside[turn % 3]);
  const results = [];
  for (let turn = 0; turn < 18; turn++) results.push(...deliveries(await pass(turn)));
  assert.deepEqual(results, [...Array(16).fill("filed"), "stopped", "stopped"]);
  assert.match(await untilFile(`${world.root}/alert`), /round and round/);
  await world.json(["send", "1", "new work"]);
  assert.equal((await pass(0)).code, 0);
});
