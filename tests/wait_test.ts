import assert from "node:assert/strict";
import { namesIn } from "../cli/platform/files.ts";
import { openGrid, openPuppets, script, startWaiting } from "./support/programs.ts";
import { World } from "./support/world.ts";

const outcome = ({ code, panes }) => [code, ...panes.map(({ status }) => status)];

Deno.test("wait passes on the program's own exit code, and 130 for a signal", async () => {
  await using world = new World();
  const puppets = await openPuppets(world, "1x3");
  const waits = await Promise.all(puppets.map(({ pane }) => startWaiting(world, ["wait", pane])));
  puppets[0].exit(0);
  puppets[1].exit(42);
  puppets[2].exit("$(kill -KILL $$)");
  const results = await Promise.all(waits.map(({ result }) => result));
  assert.deepEqual(results.map(outcome), [[0, "done"], [42, "failed"], [130, "killed"]]);
  assert.deepEqual(results.map(({ panes }) => panes[0].exit_code), [0, 42, 130]);
});

Deno.test("wait exits 0 when idle or done, 3 at a dialog and 1 after a failure", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  for (const [status, code] of [["idle", 0], ["done", 0], ["needs-input", 3], ["failed", 1]]) {
    await puppet.report("running");
    const { result } = await startWaiting(world, ["wait", "1"]);
    await puppet.report(status);
    assert.deepEqual(outcome(await result), [code, status]);
  }
});

Deno.test("starting, running and unknown keep wait waiting until its time is up", async () => {
  await using world = new World();
  const puppets = await openPuppets(world, "1x3");
  const statuses = ["starting", "running", "unknown"];
  await Promise.all(puppets.map((puppet, at) => puppet.report(statuses[at])));
  const result = await world.attempt(["wait", "all", "--any", "--timeout", "2"]);
  assert.equal(result.code, 124);
  assert.equal(result.error.code, "timeout");
  assert.deepEqual((await world.json(["status"])).panes.map(({ status }) => status), statuses);
});

Deno.test("wait is for all of its targets, and --any for the first", async () => {
  await using world = new World();
  const [first, second] = await openPuppets(world, "1x2");
  const all = await startWaiting(world, ["wait", "all"]);
  const any = await startWaiting(world, ["wait", "all", "--any"]);
  second.exit(0);
  assert.deepEqual((await any.result).panes.map(({ pane }) => pane), [second.pane]);
  first.exit(9);
  assert.deepEqual(outcome(await all.result), [9, "failed", "done"]);
});

Deno.test("--until waits for that status, and fails if the program ends without it", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await puppet.report("idle");
  const reached = await startWaiting(world, ["wait", "1", "--until", "needs-input"]);
  await puppet.osc("state=blocked");
  assert.deepEqual(outcome(await reached.result), [0, "needs-input"]);
  const missed = await startWaiting(world, ["wait", "1", "--until", "idle"]);
  puppet.exit(0);
  assert.deepEqual(outcome(await missed.result), [1, "done"]);
  assert.equal((await world.attempt(["wait", "1", "--until", "sleepy"])).code, 2);
});

Deno.test("wait ends with 130 when the pane, or the whole server, goes away", async () => {
  await using world = new World();
  const [first, second] = await openGrid(world, "1x2", "cat");
  const waits = await Promise.all([first, second].map((pane) => startWaiting(world, ["wait", pane])));
  await world.tmux("kill-pane", "-t", first);
  assert.deepEqual(outcome(await waits[0].result), [130, "killed"]);
  await world.tmux("kill-server");
  assert.deepEqual(outcome(await waits[1].result), [130, "killed"]);
});

Deno.test("send --wait is bound to its own prompt, not to an earlier done", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await puppet.report("done");
  const result = world.attempt(["send", "1", "again", "--wait"]);
  await puppet.untilTyped("again\n");
  await puppet.report("failed");
  const { code, results: [{ delivery, status, reply }] } = await result;
  assert.equal(code, 1);
  assert.equal(delivery, "typed");
  assert.equal(status, "failed");
  assert.equal(reply, null);
});

Deno.test("send --wait tells blocked and timed out apart", async () => {
  await using world = new World();
  const [blocked] = await openPuppets(world, "1x2");
  await blocked.report("needs-input");
  const atDialog = await world.attempt(["send", "1", "hello", "--wait"]);
  assert.equal(atDialog.code, 3);
  assert.equal(atDialog.results[0].delivery, "queued");
  assert.equal(atDialog.results[0].status, "needs-input");
  const late = await world.attempt(["send", "2", "hello", "--wait", "--timeout", "2"]);
  assert.equal(late.code, 124);
  assert.equal(late.error.code, "timeout");
});

Deno.test("send --wait to a shell returns when the command has ended", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1");
  await world.untilScreen(pane, /[$#]/);
  const { results } = await world.json(["send", "1", "sh -c 'sleep 1; echo >finished'", "--wait"]);
  assert.equal(results[0].status, "idle");
  assert.deepEqual(namesIn(world.project), ["finished"]);
});

Deno.test("--timeout covers a tmux that hangs, and a stdin that never ends", async () => {
  await using world = new World();
  script(world, "tmux", "exec sleep 600");
  for (const line of ["status", "2x2", "send 1 hi", "wait 1", "kill"]) {
    assert.equal((await world.attempt([...line.split(" "), "--timeout", "0.2"])).code, 124, line);
  }
  Deno.removeSync(`${world.bin}/tmux`);
  const endless = "mkfifo pipe; agentgrid send 1 - --timeout 0.2 <>pipe";
  assert.equal((await world.spawn("sh", ["-c", endless]).finished).code, 124);
  for (const value of ["0", "soon"]) assert.equal((await world.attempt(["status", "--timeout", value])).code, 2);
});
