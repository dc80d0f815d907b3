// A goal through refusals, bad answers, limits, kills and edits.
import assert from "node:assert/strict";
import { statOf } from "../../cli/platform/files.ts";
import { report, starts, states, untilOver, worktreesOf } from "../support/dispatch.ts";
import { linesOf } from "../support/dispatched.ts";
import { asked, GOAL, MET, prepare, question, task, waitingFor } from "../support/goal.ts";
import { script } from "../support/programs.ts";
import { addRemote } from "../support/remote.ts";
import { put } from "../support/repository.ts";
import { Terminal } from "../support/terminal.ts";
import { BIN, until, World } from "../support/world.ts";

Deno.test("no planner is asked where the start would be refused", async () => {
  await using world = new World();
  await prepare(world, []);
  put(world.project, { "empty.md": "\ufeff\r\n" });
  const codeOf = async (...args) => (await world.attempt(args)).error.code;
  assert.equal(await codeOf(...GOAL), "needs_consent");
  assert.equal(await codeOf(...GOAL, "--yes", "--check", "false"), "base_check_failed");
  assert.equal(await codeOf(...GOAL, "--dry-run", "--check", "false"), "base_check_failed");
  assert.equal(await codeOf(...GOAL, "--yes", "--plan", "empty.md"), "usage");
  assert.equal(await codeOf("dispatch", "--agents", "worker", "--yes", "--goal-file", "empty.md"), "usage");
  assert.equal(await codeOf("dispatch", "--agents", "worker", "--yes", "--goal", "x", "--allow", "all"), "usage");
  assert.equal(asked(world), 0);
  assert.deepEqual((await world.json(["dispatch", "list"])).dispatches, []);
});

Deno.test("a planner that gives no valid plan is asked three times, and again by resume", async () => {
  await using world = new World();
  await prepare(world, ["Hmm.", "{", { tasks: [] }, { tasks: [task("a")] }, MET]);
  const { error, report: { goal } } = await world.attempt([...GOAL, "--yes", "--merge"]);
  assert.match(error.message, /none of its 3 answers could be used. There are no tasks/);
  assert.equal(goal.state, "unknown");
  assert.equal((await world.json(["dispatch", "resume"])).report.goal.state, "met");
});

Deno.test("a comparison that cannot be made is not called met, and a limit is waited out", async () => {
  await using world = new World();
  const contrary = { met: true, unmet: ["No cup."] };
  await prepare(world, ["!echo retry-after: 1; exit 75", { tasks: [task("a")] }, contrary, "It is met.", {
    met: "true",
  }, MET]);
  const { exit_code, report: { goal, needs_you } } = await world.attempt([...GOAL, "--yes", "--merge"]);
  assert.match((await world.run(["dispatch", "log"])).stdout, /thinker \(planner\) is paused until/);
  assert.equal(goal.state, "unknown");
  assert.match(goal.reason, /"met" must be true or false/);
  assert.deepEqual(needs_you.map(({ command }) => command), ["agentgrid dispatch resume"]);
  assert.equal(exit_code, 1);
  assert.equal((await world.json(["dispatch", "resume"])).report.goal.state, "met");
  await world.json(["task", "revert", "T1"]);
  assert.equal((await report(world)).goal.state, "unknown");
});

Deno.test("a run that is killed at work, and again in the comparison, plans once and still compares", async () => {
  await using world = new World();
  await prepare(
    world,
    [{ tasks: [task("a")] }, waitingFor("never", MET), MET],
    "touch $root/works; until [ -e $root/go ]; do sleep 0.05; done",
  );
  async function killAt(file, args) {
    const { child, finished } = world.spawn(BIN, args);
    await until(file, () => statOf(`${world.root}/${file}`));
    child.kill("SIGKILL");
    await finished;
  }
  await killAt("works", [...GOAL, "--yes", "--merge"]);
  put(world.root, { go: "" });
  await killAt("waits-never", [...GOAL, "--yes", "--merge"]);
  assert.equal((await report(world)).goal.state, "unknown");
  await world.json(["dispatch", "resume", "--detach"]);
  assert.equal((await untilOver(world)).goal.state, "met");
  assert.deepEqual(await states(world), ["done"]);
  assert.equal(asked(world), 3);
  assert.deepEqual(worktreesOf(world), []);
});

Deno.test("a detached run plans by itself, and can be stopped meanwhile", async () => {
  await using world = new World();
  await prepare(world, [waitingFor("never", {}), { tasks: [task("a")] }, MET]);
  await world.json([...GOAL, "--yes", "--merge", "--detach"]);
  await until("it plans", () => statOf(`${world.root}/waits-never`));
  assert.equal((await world.json(["dispatch", "stop"])).goal.reason, "it has no plan yet");
  assert.equal((await world.json(["dispatch", "resume"])).report.goal.state, "met");
});

Deno.test("a dry run shows the plan that then runs, and work that is not merged is compared too", async () => {
  await using world = new World();
  await prepare(world, [{ tasks: [task("a"), task("b")] }, MET]);
  const { order, plan } = await world.json([...GOAL, "--dry-run"]);
  assert.deepEqual(order.map(({ title }) => title), ["Do a", "Do b"]);
  assert.deepEqual(plan.tasks[0], task("a"));
  assert.deepEqual(await states(world), []);
  const { goal } = (await world.json([...GOAL, "--yes"])).report;
  assert.deepEqual(linesOf(world, "saw-2").filter((name) => /^T/.test(name)), ["T1", "T2"]);
  assert.deepEqual([goal.state, goal.unmerged], ["met", ["T1", "T2"]]);
  await world.json(["merge", "T1"]);
  assert.equal((await report(world)).goal.state, "met");
  await world.json(["task", "update", "T2", "--state", "done"]);
  assert.equal((await report(world)).goal.state, "unknown", "work that is only marked as done was never merged");
});

Deno.test("a blocked task holds up none that only shares its files, and its answer leads to another comparison", async () => {
  await using world = new World();
  await prepare(
    world,
    [{ tasks: [task("a", ["x"]), task("b", ["x"], ["a"]), task("c", ["x"])] }, {
      met: false,
      unmet: ["No a."],
      tasks: [task("a")],
    }, MET],
    "[ $task != T1 ] || [ -e $root/mended ]",
  );
  await world.attempt([...GOAL, "--yes", "--merge", "--retries", "0"]);
  assert.deepEqual(await states(world), ["blocked", "todo", "done"]);
  put(world.root, { mended: "" });
  await world.json(["task", "answer", "T1", "Try again"]);
  assert.equal((await untilOver(world)).goal.state, "met");
});

Deno.test("a blocked task that is answered waits for the one with its files that went ahead", async () => {
  await using world = new World();
  await prepare(
    world,
    [{ tasks: [task("a", ["x"]), task("b", ["x"])] }, MET],
    `case $task in
T1) [ -e $root/mended ] ;;
T2) touch $root/ahead; until [ -e $root/go ]; do sleep 0.05; done ;;
esac`,
  );
  await world.json([...GOAL, "--yes", "--merge", "--retries", "0", "--parallel", "3", "--detach"]);
  await until("T2 goes ahead", () => statOf(`${world.root}/ahead`));
  put(world.root, { mended: "" });
  await world.json(["task", "answer", "T1", "Try again"]);
  // A task that is added later starts after any that could.
  await world.json(["task", "add", "Witness"]);
  await until("T3 is done", async () => (await states(world))[2] === "done");
  assert.deepEqual(starts(world), ["T1", "T2", "T3"]);
  put(world.root, { go: "" });
  assert.equal((await untilOver(world)).goal.state, "met");
});

Deno.test("at a terminal the plan is shown and edited, and an edit that is invalid is kept", async () => {
  await using world = new World();
  await prepare(world, [{ tasks: [task("a"), task("b")] }, MET]);
  script(world, "editor", `. ${world.root}/edit >"$2.new" <"$2" && mv "$2.new" "$2"`);
  await using terminal = await Terminal.open(world, { env: { EDITOR: "editor --wait" } });
  async function choose(downs, next) {
    for (let count = 0; count < downs; count++) await terminal.type("j");
    await terminal.enter("");
    await terminal.untilScreen(next);
  }
  await terminal.enter(`${BIN} dispatch --agents worker --planner thinker --goal Tea --merge --detach`);
  await terminal.untilScreen(/a: Do a\s+About a\s+- a works\s+Files: a[^]*Discard it/);
  put(world.root, { edit: "sed 's/Do b/Do word-mine/; s/depends_on: ../depends_on: [typo]/'" });
  await choose(1, /depends on "typo"[^]*Go on editing[^]*Discard it/);
  await choose(2, /has stopped[^]*ready> *$/m);
  assert.deepEqual(await states(world), []);
  assert.equal((await world.attempt(["dispatch", "resume"])).error.code, "needs_consent");

  await terminal.enter(`clear; ${BIN} dispatch resume --detach`);
  await terminal.untilScreen(/^(?![^]*has stopped)[^]*Go on editing[^]*Discard it/);
  put(world.root, { edit: "sed 's/typo//'" });
  await choose(0, /b: Do word-mine[^]*Run this plan[^]*Discard it/);
  await choose(0, /outlives this terminal|has finished/);
  assert.deepEqual((await untilOver(world)).tasks.map(({ title, state }) => `${title} ${state}`), [
    "Do a done",
    "Do word-mine done",
  ]);
  assert.match(question(world, 2), /removed or reworded these.*\n- Do b\n/);
});

for (const flags of [["--pr"], ["--merge", "--branch", "tea", "--pr"]]) {
  Deno.test(`with ${flags.join(" ")}, the work that is pushed is compared, and the added round is pushed too`, async () => {
    await using world = new World();
    const missing = { met: false, unmet: ["No milk."], tasks: [task("milk")] };
    await prepare(world, [{ tasks: [task("a"), task("b", ["b"], ["a"])] }, missing, MET]);
    const remote = await addRemote(world);
    const { goal } = (await world.json([...GOAL, "--yes", ...flags])).report;
    assert.equal(goal.state, "met");
    assert.deepEqual(linesOf(world, "saw-3").filter((name) => /^T/.test(name)), ["T1", "T2", "T3"]);
    const pushed = await Promise.all((await remote.branches()).map(remote.filesOf));
    assert(pushed.flat().includes("T3"), JSON.stringify(await report(world)));
  });
}

Deno.test("a planner that fails before --detach leaves the terminal fails the command, which says why", async () => {
  await using world = new World();
  await prepare(world, ["No", "No", "No"]);
  await using terminal = await Terminal.open(world);
  await terminal.enter(`${BIN} dispatch --agents worker --planner thinker --goal Tea --detach; echo code=$?`);
  await terminal.untilScreen(/made no plan[^]*code=1/);
});
