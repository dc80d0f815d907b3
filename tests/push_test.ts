import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { DISPATCH, prepare } from "./support/dispatch.ts";
import { Machine, WITH_SSHD } from "./support/hosts.ts";
import { openPuppets } from "./support/programs.ts";
import { callDevices, pushService, subscribe, untilAllSent } from "./support/push.ts";
import { Terminal } from "./support/terminal.ts";
import { serve } from "./support/web.ts";
import { until, World } from "./support/world.ts";

const queued = (world) => namesIn(`${world.state}/run/pushes`).filter((name) => name.endsWith(".json")).length;
const addresses = ({ got }) => got.map(({ address }) => address);

async function ask(world, server, session_id) {
  await world.json(["discuss", "init", session_id, "--topic", "Storage", "--participants", "a,b"]);
  const { http } = await server.post(
    "human_request",
    JSON.stringify({ session_id, agent_id: "b", question: "Which?" }),
  );
  assert.equal(http, 200);
}

Deno.test("with no server running, a dialog and mail reach each device, with no prompt unless it chose so", async () => {
  await using world = new World();
  await using service = pushService();
  const server = await serve(world);
  const plain = await subscribe(server, service, "plain");
  const full = await subscribe(server, service, "full", { details: true, turns: true });
  await server.stop();

  const [puppet] = await openPuppets(world);
  await world.json(["name", "word-label"]);
  const [{ id, pane }] = (await world.json(["status"])).panes;
  await puppet.report("needs-input", "run word-command?");
  await until("both have it", () => plain.got.length && full.got.length);
  const address = `#/agent/${id}`;
  assert.deepEqual(full.got, [
    { title: "word-label needs you", body: "In project: run word-command?", address, tag: address },
  ]);
  await world.json(["mail", "send", "user", "word-letter"], await world.inside(pane));
  await until("both have the mail", () => plain.got.length === 2 && full.got.length === 2);
  assert.equal(full.got[1].body, "In project: word-letter");
  await puppet.report("done");
  await until("one hears of the turn's end", () => full.got[2]?.title === "word-label is done");
  await untilAllSent(world);
  assert.deepEqual(addresses(plain), [address, "#/inbox?card=mail-1"]);
  assert.doesNotMatch(JSON.stringify(plain.got), /word-/);
  assert.equal(readText(`${world.state}/logs/watcher.log`), "");
});

Deno.test("a run pushes a blocked task and its own end, and does not wait for the service", async () => {
  await using world = new World();
  await using service = pushService();
  await prepare(world, ["word-title"], "echo bad >$task");
  const server = await serve(world);
  const phone = await subscribe(server, service, "phone");
  await server.stop();
  const answer = Promise.withResolvers();
  phone.answers.push(answer.promise);
  const { dispatch } = await world.attempt([...DISPATCH, "--retries", "0"]).finally(() => answer.resolve(201));
  await untilAllSent(world);
  assert.deepEqual(phone.got.map(({ title, body, address }) => [title, body, address]), [
    ["T1 is blocked", "In project", "#/inbox?card=T1"],
    ["A run has finished, and needs you", "In project", `#/runs/${dispatch.id}`],
  ]);
});

Deno.test("pushes wait while the user is at the page, and what is still open goes when they walk away", async () => {
  await using world = new World();
  await using service = pushService();
  await using server = await serve(world);
  const phone = await subscribe(server, service, "phone");
  await callDevices(server, "presence", { here: true });
  for (const name of ["answered", "open"]) await ask(world, server, name);
  await world.json(["discuss", "answer", "answered", "This one."]);
  assert.equal(queued(world), 2);
  assert.deepEqual(phone.got, []);
  const earlier = new Date(Date.now() - 61_000);
  Deno.utimeSync(`${world.state}/run/web-presence`, earlier, earlier);
  await untilAllSent(world);
  assert.deepEqual(addresses(phone), ["#/messages/open"]);
});

Deno.test("pushes wait while the user types in tmux, and many then go as one", async () => {
  await using world = new World();
  await using service = pushService();
  await using server = await serve(world);
  const phone = await subscribe(server, service, "phone");
  await world.json(["1x1", "cat"]);
  await using terminal = await Terminal.open(world);
  await terminal.type("tmux attach\n");
  await until("it is attached", () => world.tmux("list-clients"));
  for (const name of ["one", "two", "three", "four"]) await ask(world, server, name);
  assert.equal(queued(world), 4);
  await terminal.type("\x02d");
  await untilAllSent(world);
  assert.deepEqual(phone.got.map(({ title, address }) => [title, address]), [["4 alerts", "#/inbox"]]);
});

Deno.test("a busy service is tried again, a dead subscription is dropped, and a revoked device gets nothing", async () => {
  await using world = new World();
  await using service = pushService();
  await using server = await serve(world);
  const devices = {};
  for (const [name, answers] of Object.entries({ well: [], busy: [503], dead: [410], refusing: [403], revoked: [] })) {
    devices[name] = Object.assign(await subscribe(server, service, name), { answers });
  }
  await world.json(["web", "revoke", "Revoked"]);
  await ask(world, server, "talk");
  await untilAllSent(world);
  assert.deepEqual(Object.values(devices).map(({ got }) => got.length), [1, 1, 0, 0, 0]);
  const listed = (await world.json(["web", "devices"])).devices;
  assert.deepEqual(listed.map(({ name, push, push_error }) => [name, push, push_error?.replace(/^127\S+ /, "")]), [
    ["well", true, undefined],
    ["busy", true, undefined],
    ["dead", false, "its subscription has ended"],
    ["refusing", true, "answered 403"],
  ]);
});

Deno.test("a task that is blocked by hand is pushed once, but not to the user who is there and did it", async () => {
  await using world = new World();
  await using service = pushService();
  await using server = await serve(world);
  const phone = await subscribe(server, service, "phone", { details: true });
  for (const title of ["One", "Two"]) await world.json(["task", "add", title]);
  await callDevices(server, "presence", { here: true });
  await server.post("task_update", '{"id":"T1","state":"blocked"}');
  await untilAllSent(world);
  await callDevices(server, "presence", { here: false });
  for (const note of ["word-key", "word-again"]) {
    await world.json(["task", "update", "T2", "--state", "blocked", "--note", note]);
    await untilAllSent(world);
  }
  assert.deepEqual(phone.got.map(({ title, body, address }) => [title, body, address]), [
    ["T2 is blocked", "In project: T2 is blocked: word-key", "#/inbox?card=T2"],
  ]);
});

Deno.test(
  "a host pushes by itself, without the key, until its grant is taken back or runs out",
  WITH_SSHD,
  async (t) => {
    await using world = new World();
    await using service = pushService();
    await using server = await serve(world);
    const phone = await subscribe(server, service, "phone");
    await using far = await Machine.join(world, "far");
    await prepare(far, ["word-title"], "echo bad >$task");
    const folder = `${far.state}/push-grants/held`;
    const grant = () => readText(`${folder}/${namesIn(folder)[0]}`);
    async function block() {
      const { task } = await far.json(["task", "add", "More"]);
      await far.json(["task", "update", task.id, "--state", "blocked"]);
      await untilAllSent(far);
    }

    await t.step("a change on the host gives it the grant, and it hears of the page", async () => {
      await world.json(["task", "update", "T1", "--priority", "high", "--host", `far:${far.project}`]);
      assert(grant().includes(phone.subscription.endpoint));
      assert(!grant().includes(JSON.parse(readText(`${world.state}/web-devices.json`)).keys.privateKey));
      for (const here of [true, false]) {
        await callDevices(server, "presence", { here });
        await until("the host knows", () => Boolean(statOf(`${far.state}/run/web-presence`)) === here);
      }
    });
    await t.step("its run is pushed with no server running", async () => {
      await server.stop();
      const { dispatch } = await far.attempt([...DISPATCH, "--retries", "0"]);
      await untilAllSent(far);
      assert.deepEqual(phone.got.map(({ title, body, address }) => [title, body, address]), [
        ["T1 is blocked", "In project on far", "#/inbox?card=T1"],
        ["A run has finished, and needs you", "In project on far", `#/runs/${dispatch.id}?host=far`],
      ]);
    });
    await t.step("a grant that has run out sends nothing", async () => {
      const expired = grant().replace(/"expires_at":(\d+)/g, (_, at) => `"expires_at":${at - 7 * 86_400_000}`);
      Deno.writeTextFileSync(`${folder}/${namesIn(folder)[0]}`, expired);
      await block();
      assert.equal(phone.got.length, 2);
    });
    await t.step("a host that missed a revocation is named, and is told later", async () => {
      far.cable.isUnplugged = true;
      far.cable.cut();
      assert.match((await world.json(["web", "revoke", "phone"])).warning, /^far could not be told/);
      far.cable.isUnplugged = false;
      await world.json(["hosts", "remove", "far"]);
      assert.deepEqual(namesIn(folder), []);
    });
  },
);
