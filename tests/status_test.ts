import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { agentAt, openGrid, openPuppets, script } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const untilStatus = (world, target, status) =>
  until(`${target} is ${status}`, async () => (await agentAt(world, target)).status === status);

Deno.test("a shell is idle at its prompt and running during a command, and status puts the border right", async () => {
  await using world = new World();
  for (const shell of [[], ["sh"], ["bash --norc"]]) {
    const [pane] = await openGrid(world, "1x1", ...shell);
    await world.untilScreen(pane, /[$#]/);
    assert.equal((await agentAt(world, pane)).status, "idle");
    await world.tmux("send-keys", "-t", pane, "cat", "Enter");
    await untilStatus(world, pane, "running");
    assert.equal(await world.format(pane, "#{@pane_status}"), "running");
    await world.tmux("send-keys", "-t", pane, "C-d");
    await untilStatus(world, pane, "idle");
  }
});

Deno.test("report sets its own pane's status and reason, until the program exits", async () => {
  await using world = new World();
  const [other, puppet] = await openPuppets(world, "1x2");
  await puppet.report("needs-input", "pick one");
  assert.equal(await world.format(puppet.pane, "#{@pane_status}"), "needs-input");
  const { panes } = await world.json(["status"]);
  assert.deepEqual(panes.map(({ status, reason, exit_code }) => [status, reason, exit_code]), [
    ["running", null, null],
    ["needs-input", "pick one", null],
  ]);
  puppet.exit(0);
  await world.untilBorder(puppet.pane, "done");
  assert.equal((await agentAt(world, "2")).status, "done");
  assert.equal((await world.attempt(["report", "done"])).error.code, "not_in_grid");
  assert.equal((await world.attempt(["report", "sleepy"], await world.inside(other.pane))).code, 2);
});

Deno.test("the report of a shell's job expires with that job", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1");
  await world.json(["send", "1", script(world, "asker", "agentgrid report needs-input; read -r answer")]);
  await world.untilBorder(pane, "needs-input");
  await world.tmux("send-keys", "-t", pane, "Enter");
  await untilStatus(world, pane, "idle");
  assert.equal((await agentAt(world, pane)).reason, null);
});

Deno.test("a report that an OSC report has replaced does not come back when that is cleared", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await puppet.report("done");
  await puppet.osc("state=blocked");
  await untilStatus(world, "1", "needs-input");
  await puppet.osc("state=clear");
  await untilStatus(world, "1", "running");
});

Deno.test("OSC 7501 reports set the status, also when one arrives in two pieces", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const states = { idle: "idle", working: "running", done: "done", error: "failed", clear: "running" };
  for (const [state, status] of Object.entries(states)) {
    await puppet.osc(`state=${state}`);
    await untilStatus(world, "1", status);
  }
  await puppet.run("printf '\\033]7501;state=blo'");
  assert.equal((await agentAt(world, "1")).status, "running");
  await puppet.run("printf 'cked:kind=permission\\033\\\\'");
  await untilStatus(world, "1", "needs-input");
  assert.equal((await agentAt(world, "1")).reason, "permission prompt");
});

Deno.test("--explain gives the evidence for every status", async () => {
  await using world = new World();
  const [, reporting, exiting] = await openPuppets(world, "1x3");
  await world.json(["add"]);
  await reporting.report("done");
  exiting.exit(2);
  await world.untilBorder(exiting.pane, "failed");
  const { panes } = await world.json(["status", "--explain"]);
  [/alive/, /report done/, /code 2/, /shell/].forEach((pattern, at) =>
    assert.match(panes[at].evidence.join(), pattern)
  );
  assert.match((await world.run(["status", "3", "--explain"])).stdout, /Agent 3 is failed\n.*code 2/);
});

Deno.test("since is when the status began, not when it was asked for", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await puppet.report("done");
  const { since } = await agentAt(world, "1");
  await until("the clock has moved on", () => Date.now() >= Date.parse(since) + 1000);
  assert.equal((await agentAt(world, "1")).since, since);
});

Deno.test("read gives the last lines, scrollback included, with wrapped lines whole", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world, "1x2");
  await puppet.run("seq 500; printf '%0300d\\n' 7");
  await world.untilScreen(puppet.pane, /007$/m);
  const lines = async (count) => (await world.json(["read", "1", "-n", count])).text.split("\n");
  assert.deepEqual(await lines("2"), ["500", "7".padStart(300, "0")]);
  assert.equal((await lines("400"))[0], "102");
  assert.equal((await lines("99999")).length, 501);
  for (const args of [["1", "-n", "0"], ["1", "-n", "1.5"], ["1", "-n", "many"], ["all"]]) {
    assert.equal((await world.attempt(["read", ...args])).code, 2, args.join(" "));
  }
  assert.equal((await world.attempt(["read", "1", "--reply"])).error.code, "no_transcript");
});

Deno.test("list gives the true status, and changes nothing in the store or in tmux", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1", "sh");
  await world.untilScreen(pane, /[$#]/);
  await untilStatus(world, pane, "idle");
  // Neither of these gives a signal, so both are news to the next command.
  await world.tmux("rename-window", "-t", pane, "renamed");
  await world.tmux("send-keys", "-t", pane, "cat", "Enter");
  await until("cat runs", async () => await world.format(pane, "#{pane_current_command}") === "cat");

  using store = new DatabaseSync(`${world.state}/state.db`, { readOnly: true });
  const rows = () =>
    store.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all()
      .map(({ name }) => [name, store.prepare(`SELECT * FROM "${name}"`).all()]);
  const options = () => Promise.all(["-p", "-w", "-g", "-s"].map((scope) => world.tmux("show", scope, "-t", pane)));
  const before = { rows: rows(), options: await options() };
  const { agents: [{ status }] } = await world.json(["list"]);
  assert.equal(status, "running");
  assert.deepEqual(rows(), before.rows);
  assert.deepEqual(await options(), before.options);
});
