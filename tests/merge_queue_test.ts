// What a dispatch does with finished work. slow/merge_queue_steps_test.ts has the queue's finer cases.
import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { firstParentsOf, isAlive, linesOf, notingCheck, uncheckedTreesOf } from "./support/dispatched.ts";
import { prepare, states } from "./support/dispatch.ts";
import { untilFile } from "./support/programs.ts";
import { commit, filesOf, git, put, putHook } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

const dispatch = (check, ...flags) => ["dispatch", "--agents", "worker", "--check", check, ...flags];
const BOTH_STARTED = "until [ $(wc -l <$root/starts) -ge 2 ]; do sleep 0.05; done";

Deno.test("of two tasks that fail only together, one lands and the other is told both facts", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One", "Two"],
    `${BOTH_STARTED}; if [ $try = 1 ]; then touch $task; git add -A; git commit -qm Mine; else touch truce; fi`,
  );
  await world.json(dispatch(notingCheck(world, "[ -e truce ] || ! ls T1 T2"), "--merge", "--parallel", "2"));
  const [, first, second] = await firstParentsOf(world);
  assert.deepEqual([first, second].sort(), ["T1: One", "T2: Two"]);
  assert.match(
    readText(`${world.root}/prompt-${second.slice(0, 2)}-2`),
    new RegExp(`passes .* alone, .* together with.*\\n- ${first}`),
  );
  assert.deepEqual(await uncheckedTreesOf(world), []);
});

Deno.test("a flaky check costs no retry, and the report says that it is flaky", async () => {
  await using world = new World();
  await prepare(world, ["One"], "touch $task");
  await world.json(dispatch(notingCheck(world, "[ ! -e T1 ] || ! mkdir $root/once"), "--merge", "--retries", "0"));
  assert.deepEqual(await states(world), ["done"]);
  assert.match((await world.run(["dispatch", "report"])).stdout, /flaky/i);
});

Deno.test("a check that hangs goes back as a failure that says so", async () => {
  await using world = new World();
  await prepare(world, ["One"], "if [ $try = 1 ]; then touch hangs; else mv hangs mended; fi");
  await world.json(dispatch("[ ! -e hangs ] || sleep 600", "--merge", "--check-limit", "1s"));
  assert.match(readText(`${world.root}/prompt-T1-2`), /does not end within its time limit/);
  assert.deepEqual(await filesOf(world), ["file.txt", "mended"]);
});

Deno.test("without --merge, neither conflict markers nor a reset that drops a test pass", async () => {
  await using world = new World();
  await prepare(
    world,
    ["Markers", "Reset"],
    `if [ $task = T1 ]; then printf '%s ours\\na\\n=======\\nb\\n%s theirs\\n' '${"<".repeat(7)}' '${
      ">".repeat(7)
    }' >new
else git reset -q --hard HEAD~1; touch feature; fi`,
  );
  await commit(world, world.project, { "test.sh": "test ! -e feature" });
  const { tasks } = await world.attempt(
    dispatch("[ ! -e test.sh ] || sh test.sh", "--parallel", "2", "--retries", "0"),
  );
  assert.deepEqual(await states(world), ["blocked", "blocked"]);
  assert.match(tasks[0].reason, /conflict markers/);
  assert.match(tasks[1].reason, /gone back behind its starting commit.*test.sh/);
});

Deno.test("while a check runs, the user can commit and merge by hand, and the task still lands", async () => {
  await using world = new World();
  await prepare(world, ["One"], "touch $task");
  const { worktree } = await world.json(["new", "-a", "cat", "-n", "by-hand"]);
  put(worktree, { hand: "" });
  const check = notingCheck(
    world,
    "[ ! -e T1 ] || { echo >$root/checking; until [ -e $root/go ]; do sleep 0.05; done; }",
  );
  const running = world.json(dispatch(check, "--merge", "--retries", "0"));
  await untilFile(`${world.root}/checking`);
  await commit(world, world.project, { mine: "" });
  await world.json(["merge", "by-hand", "--check", check]);
  put(world.project, { "file.txt": "not committed" });
  put(world.root, { go: "" });
  await running;
  assert.deepEqual(await filesOf(world), ["T1", "file.txt", "hand", "mine"]);
  assert.deepEqual(await uncheckedTreesOf(world), []);
  assert.equal(readText(`${world.project}/file.txt`), "not committed");
});

Deno.test("killed in a check, and again as the base moves, it leaves nothing running and merges the task once", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo work >>file.txt");
  const pause = (name) =>
    `! mkdir ${world.root}/${name}.once 2>/dev/null || { echo $$ >${world.root}/${name}; until [ -e ${world.root}/go ]; do sleep 0.05; done; }`;
  putHook(world.project, ".git/hooks/post-merge", pause("moved"));
  const check = notingCheck(world, `! grep -q work file.txt || ${pause("checking")}`);
  for (const [point, args] of [["checking", dispatch(check, "--merge")], ["moved", ["dispatch", "resume"]]]) {
    const { child, finished } = world.spawn("agentgrid", args);
    await untilFile(`${world.root}/${point}`);
    child.kill("SIGKILL");
    await finished;
    await until("the check has gone", () => !isAlive(linesOf(world, "checking")[0]));
  }
  put(world.root, { go: "" });
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await firstParentsOf(world), ["First", "T1: One"]);
  assert.deepEqual(linesOf(world, "starts"), ["T1"]);
  const { tasks: [task] } = await world.json(["dispatch", "report"]);
  assert.equal(task.commit, await git(world, world.project, "rev-parse", "main"));
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
  assert.equal(await git(world, world.project, "branch", "--format=%(refname:short)"), "main");
});

Deno.test("a task that a person merges leaves nothing of any attempt, unless somebody is in its folder", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], "echo $try >$task");
  await world.json(dispatch("true", "--parallel", "2"));
  await world.json(["task", "update", "T1", "--state", "todo"]);
  await world.json(dispatch("true"));
  const { warning } = await world.json(["merge", "T1"]);
  assert.equal(await git(world, world.project, "show", `${/saved as (\S+)/.exec(warning)[1]}:T1`), "1");
  const { worktree } = await world.json(["diff", "T2"]);
  assert.deepEqual(namesIn(`${world.state}/worktrees`), [worktree.split("/").at(-1)]);
  assert.equal((await git(world, world.project, "branch", "--list", "agentgrid/*")).split("\n").length, 1);
  assert.equal((await world.json(["list"])).agents.length, 1);

  const { child, finished } = world.spawn("sleep", ["600"], { cwd: worktree });
  const merged = await world.json(["merge", "T2"]).finally(() => child.kill());
  await finished;
  assert.match(merged.warning, /is kept: it is in use/);
  assert.deepEqual(await states(world), ["done", "done"]);
});
