// `dispatch --goal` and `dispatch --plan`, with plain commands for the planner and the workers.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { report, starts, states, worktreesOf } from "./support/dispatch.ts";
import { linesOf } from "./support/dispatched.ts";
import { GOAL, MET, prepare, question, task, waitingFor } from "./support/goal.ts";
import { OPENSPEC, pathOf, SPEC_KIT } from "./support/plans.ts";
import { script } from "./support/programs.ts";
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

Deno.test("a plan that would change protected files goes back to the planner, unless that is allowed", async () => {
  await using world = new World();
  const files = ["tests/old.js", "tests/", "tests/own.js", "tests/both.js", "package.json", "vitest.config.ts"];
  const plan = { tasks: [task("a", files), task("b", ["`tests/both.js` (new)"])] };
  await prepare(world, [plan, { tasks: [task("a")] }, plan, MET], "echo $task >>tests/old.js");
  await commit(world, world.project, { "tests/old.js": "", "package.json": "{}" });
  await world.json([...GOAL, "--dry-run", "--check", "true"]);
  assert.deepEqual(question(world, 2).match(/(?<=would change )[^,]+/g).sort(), [
    "tests/both.js",
    "tests/old.js",
    "vitest.config.ts",
  ]);

  await world.json([...GOAL, "--yes", "--merge", "--allow-protected"]);
  assert.doesNotMatch(question(world, 3), /is refused/);
  assert.match(readText(`${world.root}/prompt-T1`), /change an existing test only where/);
  assert.equal(readText(`${world.project}/tests/old.js`), "T1\nT2\n");
});

Deno.test("a planner that takes longer than --turn-limit is ended", async () => {
  await using world = new World();
  await prepare(world, [waitingFor("never", {})]);
  const { error } = await world.attempt([...GOAL, "--dry-run", "--turn-limit", "1"]);
  assert.match(error.message, /made no plan: it did not end within 1s/);
  assert.deepEqual(worktreesOf(world), []);
});

Deno.test("a plan's task that only verifies holds nothing up, and the reviewer is told of the spec", async () => {
  await using world = new World();
  await prepare(world, [], "[ $task = T2 ] || rm $task");
  script(world, "reader", `echo "$AGENTGRID_PROMPT" >${world.root}/review`);
  await commit(world, world.project, {
    "tests/old.js": "",
    "change/proposal.md": "Why",
    "change/tasks.md": "## 1. Writer\n- [x] 1.1 Write it\n- [ ] 1.2 Run tests/old.js\n" +
      "## 2. Docs\n- [ ] 2.1 Describe it\n## 3. Flag\n- [ ] 3.1 Add it\n- [ ] 3.2 Verify it\n",
  });
  await world.attempt("dispatch --agents worker --reviewer reader --headless --merge --plan change".split(" "));
  assert.deepEqual(await states(world), ["done", "done", "blocked"]);
  assert.match(readText(`${world.root}/review`), /Read its spec first, in this folder: change\/proposal\.md/);
  const warnings = (await report(world)).warnings.join("\n");
  assert.match(warnings, /T1 only verifies something, and changed nothing/);
  assert.match(warnings, /The plan names protected files: tests\/old\.js\./);
});
