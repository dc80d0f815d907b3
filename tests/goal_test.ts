// `dispatch --goal` and `dispatch --plan`, with plain commands for the planner and the workers.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { report, starts, states, worktreesOf } from "./support/dispatch.ts";
import { linesOf } from "./support/dispatched.ts";
import { GOAL, prepare, question, task } from "./support/goal.ts";
import { OPENSPEC, pathOf, SPEC_KIT } from "./support/plans.ts";
import { commit, filesOf, git, put } from "./support/repository.ts";
import { World } from "./support/world.ts";

Deno.test("a goal is planned, worked on and compared, and one round is added for what is missing", async () => {
  await using world = new World();
  await prepare(world, [
    { tasks: [task("a", ["src/"], ["nobody"])] },
    { tasks: [task("a", ["src/"]), task("b", ["./SRC/b.js"]), task("c")] },
    { met: false, unmet: ["No milk."], tasks: [task("milk", ["milk"], ["T1"])] },
    { met: false, unmet: ["No *sugar*."], tasks: [task("sugar")] },
  ]);
  const { exit_code, report: { goal } } = await world.attempt([...GOAL, "--yes", "--merge", "--parallel", "3"]);

  assert.match(question(world, 2), /depends on "nobody"/);
  assert.match(readText(`${world.root}/prompt-T2`), /About b[^]*- b works[^]*- SRC\/b\.js[^]*word-tea/);
  assert(linesOf(world, "had-T2").includes("T1"), "tasks with the same files do not run at once");
  assert.deepEqual((await world.json(["task", "list"])).tasks.map(({ depends_on }) => depends_on), [
    [],
    ["T1"],
    [],
    [],
  ]);
  assert.deepEqual(linesOf(world, "saw-4").filter((name) => /^T/.test(name)), ["T1", "T2", "T3", "T4"]);
  assert.deepEqual(await states(world), ["done", "done", "done", "done"]);
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
  assert(!(await filesOf(world)).includes("scribble"), "what the planner writes is thrown away");
  assert.deepEqual(worktreesOf(world), []);
  assert.deepEqual([goal.state, goal.unmet, goal.added], ["unmet", ["No *sugar*."], ["T4"]]);
  assert.equal(exit_code, 1);
  assert.match(
    (await world.run(["dispatch", "report"])).stdout,
    /4 done; the goal is not met[^]*Still unmet: No \*sugar/,
  );
  assert.match((await world.run(["dispatch", "report", "--markdown"])).stdout, /^- Still unmet: No \\\*sugar/m);
});

Deno.test("dispatch --plan runs a plan in its order, and gives agents its spec whether it is committed or not", async () => {
  await using world = new World();
  await prepare(world, []);
  await commit(world, world.project, {
    "specs/004-loans/plan.md": SPEC_KIT["specs/004-loans/plan.md"],
    "specs/004-loans/spec.md": "Older",
  });
  put(world.project, SPEC_KIT);
  const args = ["dispatch", "--agents", "worker", "--headless", "--parallel", "5", "--merge", "--plan", "specs"];
  const { order, warning } = await world.json([...args, "--dry-run"]);
  assert.deepEqual(order.map(({ id, round }) => `${id} ${round}`), ["T2 1", "T3 2", "T4 2", "T5 3", "T6 4"]);
  assert.match(warning, /Left out as deferred: T009/);
  assert.deepEqual(await states(world), []);

  await world.json(args);
  assert.deepEqual(linesOf(world, "had-T6").filter((name) => /^T/.test(name)), ["T2", "T3", "T4", "T5"]);
  const prompt = readText(`${world.root}/prompt-T2`);
  assert.match(prompt, /in this folder: specs\/004-loans\/plan\.md\n/);
  assert.match(prompt, /spec\.md">\nA loan lasts word-three-weeks[^]*loans\.yaml">\npaths/);
  assert.match((await report(world)).warnings.join(), /Left out as deferred/);
  await world.json(args);
  assert.equal(starts(world).length, 5);
});

Deno.test("board import --dry-run shows the tasks", async () => {
  await using world = new World();
  put(world.project, OPENSPEC);
  const { stdout } = await world.run(["board", "import", pathOf(OPENSPEC), "--dry-run"]);
  assert.match(stdout, /T3 +todo +3\. Docs +T2,T1\nWould add 3 tasks from OpenSpec\. Nothing was changed\./);
});
