// `task revert` undoes a merged task through the merge queue.
import assert from "node:assert/strict";
import { namesIn } from "../cli/platform/files.ts";
import { firstParentsOf, notingCheck, uncheckedTreesOf } from "./support/dispatched.ts";
import { prepare, states } from "./support/dispatch.ts";
import { commit, filesOf, put, stateOf } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

const dispatch = (check, ...flags) => ["dispatch", "--agents", "worker", "--check", check, "--merge", ...flags];

Deno.test("a revert names what was built on the task, and is refused if it fails the check or conflicts", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: One", "b: Two (after a)", "Three (after b)"],
    "echo $task >$task; git add -A; git commit -qm Mine",
  );
  await world.json(dispatch(notingCheck(world, "[ ! -e T2 -o -e T1 ]")));
  await commit(world, world.project, { T3: "edited since" });
  const before = await stateOf(world);
  const { error } = await world.attempt(["task", "revert", "T1"]);
  assert.equal(error.code, "check_failed");
  assert.match(error.hint, /T2, T3/);
  assert.match((await world.attempt(["task", "revert", "T3"])).error.message, /conflicts with main in T3/);
  assert.deepEqual(await stateOf(world), before);

  const { built_on_it } = await world.json(["task", "revert", "t2"]);
  assert.deepEqual(built_on_it.map(({ id }) => id), ["T3"]);
  assert.deepEqual(await filesOf(world), ["T1", "T3", "file.txt"]);
  assert.deepEqual(await states(world), ["done", "blocked", "done"]);
  assert.equal((await world.json(["dispatch", "report"])).needs_you[0].command, "agentgrid task remove T2");
  assert.deepEqual(await uncheckedTreesOf(world), []);
  assert.equal((await world.attempt(["task", "revert", "T2"])).error.code, "not_merged");
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
});

Deno.test("beside a running dispatcher, a revert lands at once, and the other work goes on", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], "until [ $task = T1 -o -e $root/go ]; do sleep 0.05; done; touch $task");
  const running = world.attempt(dispatch(notingCheck(world, "true"), "--parallel", "2"));
  await until("the first is merged", async () => (await states(world))[0] === "done");
  await world.json(["task", "revert", "T1"]);
  put(world.root, { go: "" });
  await running;
  assert.deepEqual(await firstParentsOf(world), ["First", "T1: One", 'Revert "T1: One"', "T2: Two"]);
  assert.deepEqual(await states(world), ["blocked", "done"]);
  assert.deepEqual(await uncheckedTreesOf(world), []);
});
