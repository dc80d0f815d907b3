import assert from "node:assert/strict";
import { declareListener } from "./support/bots.ts";
import { release, startAgents, startHub, writeFiles } from "./support/network.ts";
import { makeRepository } from "./support/repository.ts";
import { answersOf, FIXTURES, PROJECT_SETTINGS, remakeWorktrees, unpack } from "./support/stored_state.ts";
import { World } from "./support/world.ts";

for (const { name } of Deno.readDirSync(FIXTURES)) {
  Deno.test(`the state folder ${name} gives the answers that it gave, and work goes on in it`, async () => {
    await using world = new World();
    await makeRepository(world);
    writeFiles(world.project, { ".agentgrid.json": PROJECT_SETTINGS });
    declareListener(world);
    const recorded = unpack(name, world);
    await remakeWorktrees(world, recorded.list.agents);
    await using _hub = await startHub(world);
    assert.partialDeepStrictEqual(await answersOf(world, Object.keys(recorded)), recorded);

    const labelsOf = ({ panes }) => panes.map(({ label }) => label);
    assert.deepEqual(labelsOf(await world.json(["restore", "--last"])).slice(0, 2), ["Café", "Agent 2"]);
    await world.json(["kill", "all", "--grid", "shop"]);
    assert.deepEqual(labelsOf(await world.json(["restore", "monday"])), ["Café", "Agent 2"]);
    assert.equal((await world.json(["task", "add", "Next"])).task.id, "T3");
    await world.json(["discuss", "post", "talk", "-a", "b", "Yours"]);
    assert.equal((await world.json(["mem", "tmux"])).hits.length, 1);

    release(world);
    await using agents = await startAgents(world, `[{ name: "echo" }]`);
    assert.equal((await agents.untilEvent("reply", recorded["net list"].tasks[1].task_id)).text, "echo: hold");
  });
}
