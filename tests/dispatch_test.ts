import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { namesIn, readText } from "../cli/platform/files.ts";
import { DISPATCH, prepare, starts, states } from "./support/dispatch.ts";
import { untilFile } from "./support/programs.ts";
import { git, put } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

Deno.test("tasks are worked in order from the current base, failures go back, and what cannot pass is blocked", async () => {
  await using world = new World();
  const list = ["a: Feed the quokka", "b: Flaky (after a)", "c: Hopeless", "Waits (after c)", "Crashes"];
  await prepare(
    world,
    list,
    `ls >$root/saw-$task
case $task-$try in T2-1|T3-*) echo bad >$task;; T5-*) exit 4;; *) echo good >$task; echo "made $task";; esac`,
  );
  await world.json(["memory", "add", "A quokka eats leaves"]);
  const { code, counts, tasks } = await world.attempt([...DISPATCH, "--merge", "--parallel", "2", "--retries", "1"]);
  assert.equal(code, 1);
  assert.equal(counts.blocked, 2);
  assert.deepEqual(await states(world), ["done", "done", "blocked", "todo", "blocked"]);
  assert.deepEqual(starts(world), ["T1", "T2", "T2", "T3", "T3", "T5", "T5"]);
  assert.match(tasks[2].reason, /check fails[^]*T3:bad/);
  assert.match(tasks[3].reason, /exited with code 4/);
  assert.match(readText(`${world.root}/prompt-T1-1`), /quokka eats leaves/);
  assert.match(readText(`${world.root}/prompt-T2-1`), /T1: a: Feed the quokka\n[^]*> made T1[^]*Files: T1/);
  assert.match(readText(`${world.root}/prompt-T2-2`), /T2:bad/);
  assert.match(readText(`${world.root}/saw-T2`), /T1/);
  assert.equal(await git(world, world.project, "ls-files"), "T1\nT2\nfile.txt");
  assert.equal(namesIn(`${world.state}/worktrees`).length, 2);
  assert.deepEqual((await world.json(["status"])).panes, []);
});

Deno.test("a conflict goes back with its markers in place", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One", "Two"],
    `if [ $try = 1 ]; then
  until [ $(wc -l <$root/starts) -ge 2 ]; do sleep 0.05; done; echo $task >shared
else grep '^T' shared | sort >both; mv both shared; fi`,
  );
  await world.json([...DISPATCH, "--merge", "--parallel", "2"]);
  assert.equal(readText(`${world.project}/shared`), "T1\nT2\n");
  assert.equal(starts(world).length, 3);
});

Deno.test("without --merge a task waits in review until it is merged; one at a dialog holds up no other", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: Asks", "Other", "Later (after a)"],
    `[ $task != T1 ] || { agentgrid report needs-input; until [ -e $root/go ]; do sleep 0.05; done; }
echo good >$task`,
  );
  await world.json(["config", "set", "notify_command", `grep waiting >>${world.root}/alert`]);
  const running = world.spawn("agentgrid", [...DISPATCH, "--parallel", "2"]).finished;
  await until("the other is through", async () => (await states(world))[1] === "review");
  assert.match(await untilFile(`${world.root}/alert`), /T1 a: Asks/);
  assert.equal((await world.attempt(DISPATCH)).error.code, "already_dispatching");
  assert.match((await world.attempt([...DISPATCH, "--dry-run", "--no-preflight"])).warning, /A dispatcher is at work/);
  put(world.root, { go: "" });
  const { code, stdout } = await running;
  assert.equal(code, 0);
  assert.deepEqual(await states(world), [
    "review",
    "review",
    "todo",
  ]);
  assert.equal(await git(world, world.project, "ls-files"), "file.txt");
  assert.match(stdout, /T1 a: Asks: needs you[^]*The board has 1 not started, 2 in review/);
  assert.equal((await world.json(["merge", "t1"])).task, "T1");
  assert.deepEqual(await states(world), ["done", "review", "todo"]);
});

Deno.test("after Ctrl-C, kill -9 or a crash of tmux, a rerun carries on and redoes nothing that was finished", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: One", "b: Two (after a)", "Three (after b)"],
    "echo $try >>$task; until [ -e $root/go-$task ]; do sleep 0.05; done",
  );
  for (const [task, signal] of [["T1", "SIGINT"], ["T2", "SIGKILL"], ["T3", "SIGKILL"]]) {
    const { child, finished } = world.spawn("agentgrid", [...DISPATCH, "--merge"]);
    const isBegun = () =>
      namesIn(`${world.state}/worktrees`).some((name) => readText(`${world.state}/worktrees/${name}/${task}`));
    await until(`${task} is begun`, isBegun);
    child.kill(signal);
    assert.equal((await finished).code, signal === "SIGINT" ? 130 : 137);
    if (task === "T3") await world.crash();
    put(world.root, { [`go-${task}`]: "" });
  }
  await world.json([...DISPATCH, "--merge", "--retries", "0"]);
  assert.deepEqual(await states(world), Array(3).fill("done"));
  assert.deepEqual(starts(world), ["T1", "T2", "T3", "T3"]);
  assert.equal(readText(`${world.project}/T3`), "1\n2\n");
});

Deno.test("killed at any moment, it starts no task twice and loses none", async () => {
  await using world = new World();
  await prepare(world, ["a: One", "b: Two", "Three (after a, b)", "Four"], "echo good >$task");
  const args = [...DISPATCH, "--merge", "--parallel", "2"];
  for (let lifeMs = 150; (await states(world)).some((state) => state !== "done"); lifeMs += 37) {
    assert(lifeMs < 4000, `it makes no headway: ${await states(world)}`);
    const { child, finished } = world.spawn("agentgrid", args);
    const timer = setTimeout(() => {
      try {
        child.kill("SIGKILL");
      } catch {
        // It has just ended by itself.
      }
    }, lifeMs);
    const { code, stdout, stderr } = await finished;
    clearTimeout(timer);
    assert([0, 137].includes(code), stdout + stderr);
  }
  assert.deepEqual(starts(world), ["T1", "T2", "T3", "T4"]);
  assert.equal(await git(world, world.project, "ls-files", "T*"), "T1\nT2\nT3\nT4");
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
});

Deno.test("if an agent cannot be started, its task goes back", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], "true");
  assert.equal((await world.attempt(["dispatch"])).error.message, "--agents is missing");
  put(world.project, { ".agentgrid.json": { worktree: { setup: "false" } } });
  const { code, error } = await world.attempt([...DISPATCH, "--trust"]);
  assert.equal(code, 1);
  assert.equal(error.code, "setup_failed");
  assert.deepEqual(await states(world), ["todo", "todo"]);
});

Deno.test("an agent that marks its own task done is still checked and merged, and another's task is named", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: One", "Two (after a)", "Ann's"],
    `ls >$root/saw-$task; { [ $task-$try = T1-1 ] && echo bad || echo good; } >$task
agentgrid task done $task --note mine`,
  );
  await world.json(["task", "update", "T3", "--assignee", "Ann"]);
  const { stdout } = await world.spawn("agentgrid", [...DISPATCH, "--merge"]).finished;
  assert.deepEqual(await states(world), ["done", "done", "todo"]);
  assert.deepEqual(starts(world), ["T1", "T1", "T2"]);
  assert.equal(readText(`${world.project}/T1`), "good\n");
  assert.match(readText(`${world.root}/saw-T2`), /T1/);
  assert.match(stdout, /assigned to others: T3 \(Ann\)/);
});

Deno.test("a task that is put back while under way ends with the work of its second agent alone", async () => {
  await using world = new World();
  await prepare(world, ["One"], "until [ -e $root/go-$try ]; do sleep 0.05; done; echo good >try-$try");
  const running = world.attempt([...DISPATCH, "--parallel", "2"]);
  await untilFile(`${world.root}/prompt-T1-1`);
  await world.json(["task", "update", "T1", "--state", "todo"]);
  await untilFile(`${world.root}/prompt-T1-2`);
  put(world.root, { "go-1": "" });
  await until(
    "the first is over",
    async () => (await world.json(["status"])).panes.filter(({ exit_code }) => exit_code === null).length === 1,
  );
  put(world.root, { "go-2": "" });
  const { tasks: [task] } = await running;
  assert.equal(task.state, "review");
  assert.equal(task.result, "Files: try-2");
  assert.match((await world.json(["task", "done", "T1"])).warning, new RegExp(`agentgrid merge ${task.agent_id}`));
});

Deno.test("a command that is only idle has not done its task", async () => {
  await using world = new World();
  await prepare(world, ["One"], "agentgrid report idle; exec cat >/dev/null");
  await world.attempt([...DISPATCH, "--merge", "--retries", "0"]);
  assert.deepEqual(await states(world), ["blocked"]);
});

Deno.test("a pane that was closed after its turn had failed is not opened again", async () => {
  await using world = new World();
  await prepare(world, ["One"], "[ $try != 1 ] || exec cat >/dev/null");
  const { child, finished } = world.spawn("agentgrid", DISPATCH);
  await untilFile(`${world.root}/starts`);
  using store = new DatabaseSync(`${world.state}/state.db`, { timeout: 5000 });
  await until("the prompt is typed", () => store.prepare("SELECT 1 FROM prompts WHERE state = 'typed'").get());
  child.kill("SIGKILL");
  await finished;
  // As the watcher records an agent's API error.
  store.exec("UPDATE prompts SET state = 'confirmed', status = 'failed'");
  await world.json(["kill", "1"]);
  await world.attempt(DISPATCH);
  assert.deepEqual(starts(world), ["T1"]);
  assert.match((await world.run(["task", "show", "T1"])).stdout, /its pane was closed/);
});

Deno.test("a start that is refused leaves the board as it was, and what has left the plan is not built", async () => {
  await using world = new World();
  await prepare(world, ["Old", "Kept (after 1)"], "echo good >$task");
  const board = () => world.json(["task", "list"]);
  const before = await board();
  const run = (plan, ...flags) =>
    world.attempt(["dispatch", "--agents", "worker", "--merge", "--plan", plan, ...flags]);
  assert.equal((await run("../lists.md")).error.hint, "Did you mean ../list.md?");
  put(world.root, { "list.md": "1. New\n2. Kept (after 7)" });
  assert.equal((await run("../list.md", "--dry-run")).error.code, "invalid_plan");

  put(world.root, { "list.md": "1. New\n2. Kept (after 1)" });
  put(world.project, { "fix.js": "" });
  const { error } = await run("../list.md", "--check", "test -e fix.js");
  assert.match(error.hint, /will not see your uncommitted changes to fix\.js\./);
  assert.deepEqual(await board(), before);

  assert.match((await run("../list.md")).warning, /no longer asks for them: T1 \(Old\)/);
  assert.deepEqual(starts(world), ["T2", "T3"]);
});

Deno.test("work that the user's file has blocked is merged by a resume, with no turn of its agent", async () => {
  await using world = new World();
  await prepare(world, ["a: One", "Two (after a)"], "echo good >$task");
  put(world.project, { T1: "mine" });
  const { report: { needs_you } } = await world.attempt([...DISPATCH, "--merge"]);
  assert.deepEqual(needs_you.map(({ command }) => command), ["agentgrid dispatch resume"]);
  Deno.removeSync(`${world.project}/T1`);
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await states(world), ["done", "done"]);
  assert.deepEqual(starts(world), ["T1", "T2"]);
});
