// Agents that hand work to one another. The tests play them, so that each step comes in a known order.
import assert from "node:assert/strict";
import { joinAs, ownerOf, startHub } from "./support/network.ts";
import { until, World } from "./support/world.ts";

async function twoAgents(world, hub) {
  const agents = { owner: await ownerOf(world, hub) };
  for (const name of ["a", "b"]) {
    const agent = agents[name] = await joinAs(world, hub, name);
    agent.take = async (room, running = []) => (await agent.call("work_take", { running, room })).tasks[0]?.task_id;
    agent.send = async (parent, to, text = "x") => (await agent.call("task_send", { to, text }, { parent })).task_id;
    agent.wait = (parent, task) => agent.attempt("task_read", { task, wait: true }, { parent });
  }
  return agents;
}

Deno.test("of two full agents that wait for each other one is told, and no task is lost", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { owner, a, b } = await twoAgents(world, hub);
  for (const to of ["a", "b"]) await owner.call("task_send", { to, text: "x" });
  const [atA, atB] = [await a.take(1), await b.take(1)];
  const sides = [{ agent: a, own: atA, sent: await a.send(atA, "b") }, {
    agent: b,
    own: atB,
    sent: await b.send(atB, "a"),
  }];
  const waits = sides.map(async ({ agent, own, sent }, at) => ({ at, ...await agent.wait(own, sent) }));
  const { at, error } = await Promise.race(waits);
  assert.equal(error.code, "deadlock");

  const { agent, own } = sides[at];
  await agent.call("task_complete", { task: own });
  await agent.call("task_complete", { task: await agent.take(1), text: "done" });
  assert.equal((await waits[1 - at]).reply, "done");
});

Deno.test("an agent may wait for one that waits for it, while it has a place free", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { owner, a, b } = await twoAgents(world, hub);
  await owner.call("task_send", { to: "a", text: "x" });
  const first = await a.take(2);
  const outer = a.wait(first, await a.send(first, "b"));
  const second = await b.take(1);
  const inner = b.wait(second, await b.send(second, "a"));
  await world.json(["net", "list"]);
  await a.call("task_complete", { task: await a.take(1, [first]), text: "inner" });
  assert.equal((await inner).reply, "inner");
  await b.call("task_complete", { task: second, text: "outer" });
  assert.equal((await outer).reply, "outer");
});

Deno.test("a turn that is run again gets the tasks that it had sent, and sends none twice", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { owner, a, b } = await twoAgents(world, hub);
  await owner.call("task_send", { to: "a", text: "x" });
  const own = await a.take(1);
  const [paid, roll] = [await a.send(own, "b", "pay"), await a.send(own, "b", "roll")];
  assert.notEqual(await a.send(own, "b", "roll"), roll, "within one attempt, a repeat is meant");
  await b.call("task_complete", { task: paid, text: "paid" });

  assert.equal(await a.take(1), own);
  const again = await a.call("task_send", { to: "b", text: "pay" }, { parent: own });
  assert.deepEqual(again.task_id, paid);
  assert.equal(again.reply, "paid");
  await a.call("task_answer", { task: own, text: "Anything else?", ask: true });
  await owner.call("task_answer", { task: own, text: "Once more" });
  assert.equal(await a.take(1), own);
  assert.notEqual(await a.send(own, "b", "pay"), paid);
});

Deno.test("neither questions nor a schedule that is set again get round the limit of hops", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { a, b } = await twoAgents(world, hub);
  const sides = [{ agent: a, own: await b.send(undefined, "a") }, { agent: b, own: await a.send(undefined, "b") }];
  await b.call("task_answer", { task: sides[1].own, text: "?", ask: true });
  const codes = [];
  for (let turn = 0; turn < 8; turn++) {
    const [{ agent, own }, other] = [sides[turn % 2], sides[1 - turn % 2]];
    codes.push(await agent.refusal("task_answer", { task: other.own, text: "!" }, { parent: own }));
    await agent.call("task_answer", { task: own, text: "?", ask: true });
  }
  assert.deepEqual(codes, [...Array(7).fill(undefined), "too_many_hops"]);

  const { schedule_id: schedule } = await a.call("schedule_create", { agent: "a", text: "x", at: "0.001s" });
  const runs = [];
  while (runs.length < 8) {
    const parent = await until("it has fired", () => a.take(1));
    runs.push(await a.refusal("schedule_update", { schedule, at: "0.001s" }, { parent }));
    await a.call("task_complete", { task: parent });
  }
  assert.deepEqual(runs, codes);
});
