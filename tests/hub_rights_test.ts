// An agent that works for a sender has that sender's rights. The tests play the agents, and do what a model might.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { joinAs, ownerOf, startHub } from "./support/network.ts";
import { until, World } from "./support/world.ts";

async function membersOf(world, hub) {
  const members = { owner: await ownerOf(world, hub) };
  for (const name of ["shared", "helper", "ann", "bo"]) members[name] = await joinAs(world, hub, name);
  return members;
}

/** An agent, while it works on a task. */
function turnOf(agent, parent) {
  return {
    id: parent,
    call: (method, input = {}) => agent.call(method, input, { parent }),
    refusal: (method, input = {}) => agent.refusal(method, input, { parent }),
  };
}

async function hire(sender, agent, to, text = "work") {
  return turnOf(agent, (await sender.call("task_send", { to, text })).task_id);
}

const roomsOf = async (member) => (await member.call("room_list")).rooms.map(({ name }) => name);

Deno.test("a sender reaches no room through a shared agent that the sender is not in, however far it is handed on", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { owner, shared, helper, ann, bo } = await membersOf(world, hub);
  const { room_id } = await ann.call("room_create", { name: "private", members: ["shared,helper"] });
  const [forAnn, forBo] = [await hire(ann, shared, "shared"), await hire(bo, shared, "shared")];
  for (const turn of [forBo, await hire(forBo, helper, "helper")]) {
    assert.deepEqual(await roomsOf(turn), []);
    for (const verb of ["invite", "read", "send", "leave", "remove", "close"]) {
      assert.equal(
        await turn.refusal(`room_${verb}`, { room: room_id, member: "bo", text: "x" }),
        "unknown_room",
        verb,
      );
    }
  }
  for (const turn of [forAnn, await hire(forAnn, helper, "helper"), await hire(owner, shared, "shared")]) {
    assert.deepEqual(await roomsOf(turn), ["private"]);
  }
  assert((await forAnn.call("room_invite", { room: "private", member: "bo" })).members.includes("bo"));
});

Deno.test("another member does not get the rights of a room's keeper, but has them in a room that was made for it", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { shared, bo } = await membersOf(world, hub);
  await shared.call("room_create", { name: "team", members: ["ann,bo"] });
  const forBo = await hire(bo, shared, "shared");
  for (const verb of ["remove", "close", "leave"]) {
    assert.equal(await forBo.refusal(`room_${verb}`, { room: "team", member: "ann" }), "forbidden", verb);
  }
  assert.equal(await forBo.refusal("presence", { presence: "away" }), "forbidden");
  const { members } = await forBo.call("room_create", { name: "errand", members: ["helper"] });
  assert.deepEqual(members, ["shared", "helper", "bo"]);
  assert.equal((await forBo.call("room_close", { room: "errand" })).closed, true);
});

Deno.test("a schedule is only its sender's to see and change, fires with that sender's rights, and goes with it", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { owner, shared, ann, bo } = await membersOf(world, hub);
  await ann.call("room_create", { name: "private", members: ["shared"] });
  const [forAnn, forBo] = [await hire(ann, shared, "shared"), await hire(bo, shared, "shared")];
  const forOwner = await hire(owner, shared, "shared");
  const textsFor = async (turn) => (await turn.call("schedule_list")).schedules.map(({ text }) => text);
  for (const [text, turn] of Object.entries({ anns: forAnn, owners: forOwner })) {
    const { schedule_id: schedule } = await turn.call("schedule_create", { agent: "helper", text, at: "1d" });
    for (const verb of ["update", "pause", "delete"]) {
      assert.equal(await forBo.refusal(`schedule_${verb}`, { schedule, text: "mine" }), "unknown_schedule", verb);
    }
    assert.equal((await turn.call("schedule_pause", { schedule })).paused, true);
  }
  await forBo.call("schedule_create", { agent: "shared", text: "bos", at: "0.001s" });
  assert.deepEqual(await textsFor(forAnn), ["anns"]);
  assert.deepEqual(await textsFor(forBo), ["bos"]);
  assert.deepEqual(await textsFor(forOwner), ["anns", "owners", "bos"]);

  const fired = await until("it has fired", async () => (await forBo.call("schedule_list")).schedules[0].last_task);
  assert.deepEqual(await roomsOf(turnOf(shared, fired)), []);
  await world.json(["hub", "remove", "bo"]);
  assert.deepEqual(await textsFor(forOwner), ["anns", "owners"]);
  assert.equal((await shared.call("task_read", { task: fired })).state, "canceled");
});

Deno.test("what one agent hands on for two senders stays apart, in tasks and in a room's conversations", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { shared, helper, ann, bo } = await membersOf(world, hub);
  await ann.call("room_create", { name: "both", members: ["shared,helper,bo"] });
  const [forAnn, forBo] = [await hire(ann, shared, "shared"), await hire(bo, shared, "shared")];
  await hire(forAnn, helper, "helper", "anns");
  const second = await hire(forBo, helper, "helper", "bos");
  assert.deepEqual((await second.call("task_list")).tasks.map(({ text }) => text), ["bos"]);

  for (const turn of [forAnn, forBo]) await turn.call("room_send", { room: "both", text: "@helper go" });
  const { tasks } = await helper.call("work_take", { running: [], room: 10 });
  const strangers = tasks.map(({ strangers }) => strangers.map(({ name }) => name).join());
  assert.deepEqual(strangers, ["ann,shared", "bo,shared", "ann,shared", "bo,shared"]);
  assert.equal(new Set(tasks.map(({ thread }) => thread)).size, 4);
});

Deno.test("a task that was handed on under the first release gets its senders from its parents", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const { shared, helper, ann, bo } = await membersOf(world, hub);
  await ann.call("room_create", { name: "private", members: ["shared,helper"] });
  const handedOn = async (sender) => hire(await hire(sender, shared, "shared"), helper, "helper");
  const turns = [await handedOn(ann), await handedOn(bo)];
  await hub.kill();
  {
    using database = new DatabaseSync(`${world.state}/network/hub/hub.db`);
    for (const table of ["tasks", "rooms", "schedules"]) database.exec(`ALTER TABLE ${table} DROP COLUMN senders`);
    database.exec("PRAGMA user_version = 1");
  }
  await using _again = await startHub(world, hub.port);
  assert.deepEqual(await Promise.all(turns.map(roomsOf)), [["private"], []]);
});
