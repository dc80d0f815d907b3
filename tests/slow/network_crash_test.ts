import assert from "node:assert/strict";
import { ownerOf, release, startAgents, startHub } from "../support/network.ts";
import { until, World } from "../support/world.ts";

async function assertOneAnswerEach(owner, texts) {
  await until("all are answered", async () => (await owner.call("task_list", { state: "open" })).tasks.length === 0);
  const { tasks } = await owner.call("task_list", { limit: 1000 });
  assert.deepEqual(tasks.map(({ text }) => text).sort(), texts.toSorted());
  for (const { task_id, text } of tasks) {
    const { messages } = await owner.call("task_read", { task: task_id });
    assert.deepEqual(messages.map(({ text }) => text), [text, `echo: ${text}`]);
  }
}

Deno.test("kill -9 of the hub mid-task loses nothing, and nothing is worked on twice", async () => {
  await using world = new World();
  await using first = await startHub(world);
  await using agents = await startAgents(world, `[{ name: "a", max_concurrent: 2 }]`);
  const owner = await ownerOf(world, first);
  const waiting = world.json(["net", "send", "a", "hold 0", "--wait"]);
  await agents.until("it has begun", ({ type }) => type === "task");
  for (const text of ["hold 1", "hold 2"]) await owner.call("task_send", { to: "a", text });
  await owner.call("schedule_create", { agent: "a", text: "missed", at: "1s" });
  await first.kill();
  release(world);
  await agents.until("it misses the hub", ({ type }) => type === "warning");

  // On another port, which members on this machine follow.
  await using second = await startHub(world);
  assert.equal((await waiting).reply, "echo: hold 0");
  await agents.until("the schedule has run", ({ text }) => text === "echo: missed");
  await assertOneAnswerEach(await ownerOf(world, second), ["hold 0", "hold 1", "hold 2", "missed"]);
  assert.equal(agents.events("task").length, 4);
});

Deno.test("kill -9 of the dispatcher, with its embedded hub, loses nothing", async () => {
  await using world = new World();
  const config = `[{ name: "a", max_concurrent: 2 }]`;
  await using first = await startAgents(world, config);
  const texts = ["hold 1", "hold 2", "hold 3"];
  for (const text of texts) await (await ownerOf(world, first)).call("task_send", { to: "a", text });
  await until("two have begun", () => first.events("task").length === 2);
  await first.kill();
  release(world);
  await using second = await startAgents(world, config);
  await assertOneAnswerEach(await ownerOf(world, second), texts);
});

Deno.test("an answer that the hub never got is delivered after a restart of both, and not worked out again", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  await using first = await startAgents(world, `[{ name: "a", idle_timeout_s: 0 }]`);
  const { task_id } = await world.json(["net", "send", "a", "hold"]);
  await first.untilEvent("task", task_id);
  await hub.kill();
  release(world);
  const { DatabaseSync } = await import("node:sqlite");
  using journal = new DatabaseSync(`${world.state}/network/agents/sdk/a/journal.db`, { timeout: 10_000 });
  await until("the answer is on disk", () => journal.prepare("SELECT reply FROM turns").get()?.reply);
  await first.kill();
  await using second = await startAgents(world, `[{ name: "a" }]`);
  await assertOneAnswerEach(await ownerOf(world, second), ["hold"]);
  assert.deepEqual(second.events("task"), []);
});

Deno.test("an answer that cannot be written down is delivered, and the agent goes on", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a", idle_timeout_s: 0 }]`);
  const { DatabaseSync } = await import("node:sqlite");
  using journal = new DatabaseSync(`${world.state}/network/agents/sdk/a/journal.db`, { timeout: 10_000 });
  for (const [at, table] of ["conversations", "turns"].entries()) {
    journal.exec(`CREATE TRIGGER full_${table} BEFORE UPDATE ON ${table} BEGIN SELECT RAISE(ABORT, 'full'); END`);
    assert.equal((await world.json(["net", "send", "a", table, "--wait"])).reply, `echo: ${table}`);
    await until("it warns", () => agents.events("warning").length > at);
  }
  assert.equal(agents.events("task").length, 2);
});

Deno.test("a task that kills its agent each time is failed, and one that is stopped on purpose is not", async () => {
  await using world = new World();
  await using _hub = await startHub(world);
  let task;
  for (const signal of ["SIGTERM", ...Array(5).fill("SIGKILL")]) {
    await using agents = await startAgents(world, `[{ name: "a" }]`);
    task ??= (await world.json(["net", "send", "a", "hold"])).task_id;
    await agents.untilEvent("task", task);
    assert.equal((await world.json(["net", "read", task])).state, "working");
    assert.equal(await agents.kill(signal), signal === "SIGTERM" ? 0 : 137);
  }
  await using _agents = await startAgents(world, `[{ name: "a" }]`);
  assert.match((await world.attempt(["net", "read", task, "--wait"])).reply, /died 5 times/);
});

Deno.test("a second process of agents shares the embedded hub, and takes it over", async () => {
  await using world = new World();
  await using first = await startAgents(world, `[{ name: "a" }]`);
  await using second = await startAgents(world, `[{ name: "b" }]`);
  assert.equal(second.url, first.url);
  await assert.rejects(startAgents(world, `[{ name: "b" }]`), /running already/);
  assert.equal((await world.attempt(["hub"])).error.code, "hub_running");
  await first.kill();
  await until("the hub is back", async () => (await world.attempt(["net", "search"])).code === 0);
  assert.equal((await world.json(["net", "send", "b", "x", "--wait"])).reply, "echo: x");
  assert.equal((await world.json(["net", "send", "a", "x"])).presence, "offline");
});
