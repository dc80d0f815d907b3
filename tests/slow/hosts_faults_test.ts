// Hosts that are down, and connections that break.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { addSilentHost, assertFails, Machine, WITH_SSHD } from "../support/hosts.ts";
import { openPuppets } from "../support/programs.ts";
import { until, World } from "../support/world.ts";

/** No packet but a request is this long, once the connection is open. */
const REQUEST_BYTES = 2000;
const prompt = (word) => `${word} ${"x".repeat(REQUEST_BYTES)}`.replace(/x{500}/g, "$&\n").trim();
const timesTyped = ({ typed }, word) => typed.split(word).length - 1;

/** Lets a long request through, and holds back all that follows. Once `hasLanded`, `then` has its way with the cable. */
function loseAnswer({ cable }, hasLanded, then) {
  let isSent = false;
  cable.onData = async (direction, bytes) => {
    isSent ||= direction === "up" && bytes > REQUEST_BYTES;
    if (direction === "up" || !isSent) return;
    await until("the request has landed", hasLanded);
    cable.onData = () => {};
    then();
  };
}

Deno.test("a lost connection never delivers a prompt twice, and its sender is told", WITH_SSHD, async (test) => {
  await using local = new World();
  await using far = await Machine.join(local, "far");
  const { cable } = far;
  const [puppet] = await openPuppets(far);
  const send = (word, ...flags) => local.attempt(["send", "1", prompt(word), "--host", "far", ...flags]);
  const unplug = () => (cable.isUnplugged = true, cable.cut());
  await local.json(["hosts", "check"]);

  await test.step("cut before the request arrives, it is sent again", async () => {
    cable.onData = (direction, bytes) => {
      if (direction === "up" && bytes > REQUEST_BYTES) cable.onData = () => {}, cable.cut();
    };
    assert.equal((await send("first")).results[0].delivery, "typed");
    assert.equal(cable.connections, 2);
  });

  await test.step("cut before the answer arrives, the answer is asked for again", async () => {
    loseAnswer(far, () => puppet.typed.includes("second"), () => cable.cut());
    const { code, results, repeated } = await send("second");
    assert.equal(code, 0);
    assert.equal(results[0].delivery, "typed");
    assert.equal(repeated, undefined);
    assert.equal(cable.connections, 3);
  });

  await test.step("with no way back, the sender gets the id that makes a repeat safe", async () => {
    loseAnswer(far, () => puppet.typed.includes("third"), unplug);
    const lost = await send("third");
    assertFails(lost, 1, "connection_lost", /may or may not have arrived/);
    assertFails(await send("never"), 1, "host_down", /Nothing was sent/);
    cable.isUnplugged = false;
    assert.equal((await send("third", "--request-id", /--request-id (\w+)/.exec(lost.error.hint)[1])).repeated, true);
  });

  await test.step("a change that has no request id is not tried again", async () => {
    const titles = async () => (await far.json(["task", "list"], { cwd: far.home })).tasks.map(({ title }) => title);
    loseAnswer(far, async () => (await titles()).length > 0, () => cable.cut());
    const lost = await local.attempt(["task", "add", "Once", "--description", prompt(""), "--host", "far"]);
    assertFails(lost, 1, "connection_lost", /may or may not have run/);
    await local.json(["hosts", "check"]);
    assert.deepEqual(await titles(), ["Once"]);
  });

  await test.step("on a frozen line, both sides keep --timeout", async () => {
    loseAnswer(far, () => puppet.typed.includes("fourth"), () => cable.isFrozen = true);
    assertFails(await send("fourth", "--wait", "--timeout", "3"), 124, "timeout", /may or may not[^]*--request-id/);
    await until("the host has stopped waiting", async () => (await far.serving()).length === 0);
  });

  await far.json(["send", "1", "end"]);
  await puppet.untilTyped("end\n");
  const counts = ["first", "second", "third", "fourth", "never"].map((word) => timesTyped(puppet, word));
  assert.deepEqual(counts, [1, 1, 1, 1, 0]);
});

Deno.test("--all-hosts asks every machine, and marks those that are down", WITH_SSHD, async (test) => {
  await using local = new World();
  await using one = await Machine.join(local, "one");
  await using two = await Machine.join(local, "two");
  const puppets = (await Promise.all([local, one, two].map((world) => openPuppets(world)))).flat();
  const standings = ({ hosts }) => hosts.map(({ name, status }) => `${name} ${status}`);
  const deliveries = ({ results }) => results.map(({ host, delivery }) => `${host} ${delivery}`);

  await test.step("they are asked at once", async () => {
    // Neither is let through until both have been called.
    const called = new Set();
    for (const machine of [one, two]) {
      machine.cable.onData = () => until("both are called", () => called.add(machine).size === 2);
    }
    const { panes } = await local.json(["status", "--all-hosts"]);
    assert.deepEqual(
      panes.map(({ host, id }) => [host, id]),
      ["local", "one", "two"].map((host, at) => [host, puppets[at].id]),
    );
    assert.deepEqual((await local.json(["status", puppets[2].id, "--all-hosts"])).panes.map(({ host }) => host), [
      "two",
    ]);
    assertFails(await local.attempt(["status", "nobody", "--all-hosts"]), 1, "unknown_target", /nobody/);
  });

  await test.step("a broadcast can be repeated for the hosts that it missed", async () => {
    two.cable.isUnplugged = true;
    two.cable.cut();
    await local.json(["hosts", "add", "twin", "one", "--connect-timeout", "30"]);
    const first = await local.attempt(["broadcast", "hello", "--all-hosts"]);
    assert.equal(first.code, 1);
    assert.deepEqual(deliveries(first), ["local typed", "one typed"]);
    assert.deepEqual(standings(first), ["local up", "one up", "two down", "twin up"]);
    two.cable.isUnplugged = false;
    const second = await local.json(["broadcast", "hello", "--all-hosts", "--request-id", first.request_id]);
    assert.deepEqual(deliveries(second), ["local typed", "one typed", "two typed"]);
    await local.json(["hosts", "remove", "twin"]);
    await local.json(["broadcast", "-", "--all-hosts"], { stdin: "end" });
    for (const puppet of puppets) await puppet.untilTyped("end\n"), assert.equal(puppet.typed, "hello\nend\n");
  });

  await test.step("one that is silent, or freezes on an open connection, is given up at its time-out", async () => {
    using _mute = await addSilentHost(local, "mute", 1);
    await local.json(["hosts", "add", "two", "two", "--connect-timeout", "1"]);
    two.cable.isFrozen = true;
    const status = await local.json(["status", "--all-hosts"]);
    assert.deepEqual(standings(status), ["local up", "one up", "two down", "mute down"]);
    assert.match(status.hosts[2].error.message, /within 1 s/);
    const { stdout } = await local.run(["dashboard", "--all-hosts"]);
    assert.match(stdout, /Grid \S+ on local\n┌[^]*Grid \S+ on one\n┌[^]*Host two is down[^]*Host mute is down/);
    assert.deepEqual((await local.json(["dash"])).agents.map(({ host }) => host), ["local", "one"]);

    await local.json(["hosts", "add", "two", "two", "--connect-timeout", "600"]);
    const hurried = await local.json(["status", "--all-hosts", "--timeout", "3"]);
    assert.equal(hurried.panes.length, 2);
    assert.equal(hurried.hosts[2].status, "down");
  });

  assert.doesNotMatch(readText(`${local.state}/logs/runs.jsonl`), /hello/);
});
