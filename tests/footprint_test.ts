import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { agentAt, countTmuxCalls, openPuppets } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

async function countCalls(world, args) {
  const counter = countTmuxCalls(world);
  await world.json(args, counter.options);
  return counter.calls().length;
}

Deno.test("the number of tmux calls does not grow with the number of panes", async () => {
  await using world = new World();
  await world.json(["start"]);
  const counts = [];
  for (const size of ["2x2", "6x6"]) {
    counts.push({
      launch: await countCalls(world, [size, "cat", "--name", size]),
      status: await countCalls(world, ["status", "--grid", size]),
      broadcast: await countCalls(world, ["broadcast", "hello", "--grid", size]),
    });
  }
  const [small, large] = counts;
  assert.equal(small.status, 1);
  assert.equal(large.status, 1);
  assert.equal(large.launch, small.launch);
  // A batch too long for a command line takes one more call, because the text needs stdin to itself.
  assert(large.broadcast <= small.broadcast + 1, JSON.stringify(counts));
});

Deno.test("no process of ours is left once the panes are at rest", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world, "2x2");
  const ours = async () => (await world.processes()).filter(({ command }) => /deno|_watch|_resized/.test(command));
  assert.deepEqual(await ours(), []);
  await puppet.report("needs-input");
  await world.json(["send", "1", "queued"]);
  assert.notDeepEqual(await ours(), []);
  await world.tmux("resize-window", "-t", puppet.pane, "-x", "99");
  await puppet.report("idle");
  await puppet.untilTyped("queued\n");
  await until("they have all ended", async () => (await ours()).length === 0);
  assert.equal(readText(`${world.state}/logs/watcher.log`), "");
});

Deno.test("a pane's output log is capped, and reports are still read after it rotates", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  const folder = `${world.state}/agents/${puppet.id}`;
  await puppet.run("head -c 14000000 /dev/zero");
  await puppet.osc("state=done");
  await until("the report is seen", async () => (await agentAt(world, "1")).status === "done");
  assert.deepEqual(namesIn(folder).sort(), ["output.log", "output.log.1"]);
  for (const name of namesIn(folder)) assert(statOf(`${folder}/${name}`).size <= 8 * 1024 * 1024, name);
});
