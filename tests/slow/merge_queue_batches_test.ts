// Forty tasks on twenty slots share their checks.
import assert from "node:assert/strict";
import { firstParentsOf, linesOf, notingCheck, uncheckedTreesOf } from "../support/dispatched.ts";
import { prepare, states } from "../support/dispatch.ts";
import { World } from "../support/world.ts";

const TITLES = Array.from({ length: 40 }, (_, at) => `Task number ${at + 1}`);

for (const [name, bad, most] of [["forty good tasks", undefined, 12], ["forty tasks with a bad one", "T13", 25]]) {
  Deno.test(`${name} take at most ${most} checks, and each good one is one commit`, async () => {
    await using world = new World();
    await prepare(world, TITLES, `echo $try >$task; [ $task != "${bad}" ] || touch bad`);
    const check = notingCheck(world, "sleep 2; test ! -e bad");
    await world.attempt(["dispatch", "--agents", "worker", "--check", check, "--merge", "--parallel", "20"]);
    const ids = TITLES.map((_, at) => `T${at + 1}`);
    assert.deepEqual(await states(world), ids.map((id) => id === bad ? "blocked" : "done"));
    assert.deepEqual(
      (await firstParentsOf(world)).slice(1).sort(),
      ids.flatMap((id, at) => id === bad ? [] : `${id}: ${TITLES[at]}`).sort(),
    );
    assert.deepEqual(await uncheckedTreesOf(world), []);
    assert.equal(linesOf(world, "starts").length, bad ? 42 : 40);
    const { length } = linesOf(world, "checks");
    assert(length <= most, `${length} checks`);
  });
}
