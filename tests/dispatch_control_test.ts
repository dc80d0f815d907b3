// Before and around a run: the preflight, detaching, stopping, resuming, and what an earlier release left.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import {
  DISPATCH,
  listenToAlerts,
  prepare,
  processesInWorktrees,
  report,
  starts,
  states,
  untilOver,
  worktreesOf,
} from "./support/dispatch.ts";
import { prepareHalfWay } from "./support/half_way.ts";
import { connect } from "./support/mcp.ts";
import { script, untilFile } from "./support/programs.ts";
import { AS_AGENT, commit, filesOf, git, put, stateOf } from "./support/repository.ts";
import { filesIn, readStore, remakeWorktrees, unpack } from "./support/stored_state.ts";
import { until, World } from "./support/world.ts";

const WAITS = "echo $try >>$task; echo >$root/began-$task; until [ -e $root/go ]; do sleep 0.05; done";

Deno.test("--dry-run shows the order of work and who would take what, and changes nothing", async () => {
  await using world = new World();
  await prepare(world, ["a: One", "b: Two", "Three (after a, b)", "Four", "Ann's"], "true");
  await world.json(["task", "update", "T5", "--assignee", "Ann"]);
  await world.json(["task", "update", "T4", "--priority", "high"]);
  const before = await stateOf(world);
  const args = [...DISPATCH, "--agents", "true", "--dry-run"];
  const { order, never } = await world.json([...args, "--merge"]);
  assert.deepEqual(order.map(({ round, id, agent }) => `${round} ${id} ${agent}`), [
    "1 T4 worker",
    "1 T1 true",
    "2 T2 worker",
    "3 T3 true",
  ]);
  assert.deepEqual(never, [{ id: "T5", title: "Ann's", reason: "it is assigned to Ann" }]);
  assert.match((await world.run(args)).stdout, /T3 Three would not start: it waits for T1, T2, and without --merge/);
  assert.deepEqual(await stateOf(world), before);
  assert.deepEqual(await states(world), Array(5).fill("todo"));
  assert.deepEqual((await world.json(["dispatch", "list"])).dispatches, []);
});

Deno.test("a check that already fails on the base refuses the run, however it is started, and leaves no record", async () => {
  await using world = new World();
  await prepare(world, ["One"], "rm T0");
  await commit(world, world.project, { T0: "bad\n" });
  for (const flags of [[], ["--dry-run"], ["--detach"]]) {
    const { code, error, dispatch } = await world.attempt([...DISPATCH, ...flags]);
    // On a busy machine --detach returns before the check has ended.
    const failure = dispatch ? (await untilOver(world)).needs_you[0].reason : error.message;
    assert.match(failure, /already fails on main/);
    if (dispatch) break;
    assert.equal(code, 1);
    assert.equal(error.code, "base_check_failed");
    assert.match(error.hint, /--no-preflight/);
    assert.deepEqual((await world.json(["dispatch", "list"])).dispatches, []);
  }
  assert.deepEqual(await states(world), ["todo"]);
  await world.json([...DISPATCH, "--merge", "--no-preflight"]);
  assert.deepEqual(await states(world), ["done"]);
});

Deno.test("a bad limit, a missing agent, and a lead that widens rights are refused before anything starts", async () => {
  await using world = new World();
  await prepare(world, ["One"], "true");
  assert.match(
    (await world.attempt([...DISPATCH, "--turn-limit", "soon"])).error.message,
    /--turn-limit cannot be "soon"/,
  );
  assert.equal((await world.attempt([...DISPATCH, "--stall-limit", "0"])).code, 2);
  assert.equal((await world.attempt([...DISPATCH, "--parallel", "1001"])).code, 2);
  assert.equal((await world.attempt([...DISPATCH, "--agents", "no-such-agent"])).error.code, "not_installed");
  assert.equal((await world.attempt([...DISPATCH, "--allow", "all"], AS_AGENT)).error.code, "needs_person");
  assert.equal((await world.attempt(["dispatch", "report"])).error.code, "no_dispatch");
});

Deno.test("a detached run keeps the machine awake, takes tasks that are added, and alerts once at its end", async () => {
  await using world = new World();
  await prepare(world, ["One"], WAITS);
  for (const name of ["caffeinate", "systemd-inhibit"]) {
    script(world, name, `echo >${world.root}/awake; cat; echo >${world.root}/may-sleep`);
  }
  const alerts = await listenToAlerts(world);
  const { dispatch: { id } } = await world.json([...DISPATCH, "--merge", "--detach"]);
  await untilFile(`${world.root}/began-T1`);
  await untilFile(`${world.root}/awake`);
  assert.partialDeepStrictEqual((await world.json(["dispatch", "status"])).dispatch, { id, state: "running" });
  assert.equal(readText(`${world.root}/may-sleep`), undefined);
  await world.json(["task", "add", "Late"]);
  put(world.root, { go: "" });
  assert.equal((await world.json(["dispatch", "resume"])).dispatch.state, "finished");
  assert.deepEqual(await states(world), ["done", "done"]);
  await untilFile(`${world.root}/may-sleep`);
  await until("the alert is given", () => alerts().length > 0);
  assert.deepEqual(alerts().map(({ event, dispatch }) => `${event} ${dispatch}`), [`done ${id}`]);
  assert.match(alerts()[0].message, /2 done/);
});

for (const [mode, ...flags] of [["in a pane"], ["headless", "--headless"]]) {
  Deno.test(`stop ends a worker ${mode} with all that it started, and resume carries on with its work`, async () => {
    await using world = new World();
    await prepare(world, ["One"], `nohup sleep 999 >/dev/null 2>&1 &\n${WAITS}`);
    await world.json([...DISPATCH, "--merge", "--detach", "--retries", "0", ...flags]);
    await untilFile(`${world.root}/began-T1`);
    const stopped = await world.json(["dispatch", "stop"]);
    assert.partialDeepStrictEqual(stopped.dispatch, { state: "stopped", stopped: "user" });
    assert.equal(stopped.needs_you[0].command, "agentgrid dispatch resume");
    assert.deepEqual(processesInWorktrees(world), []);
    put(world.root, { go: "" });
    await world.json(["dispatch", "resume"]);
    assert.equal(readText(`${world.project}/T1`), "1\n2\n");
    assert.match(readText(`${world.root}/prompt-T1-2`), /cut short[^]*Your task is T1/);
    assert.deepEqual(processesInWorktrees(world), []);
    assert.deepEqual(worktreesOf(world), []);
    assert.deepEqual((await world.json(["list"])).agents, []);
  });
}

Deno.test("stop also ends the agents of a dispatcher that was killed", async () => {
  await using world = new World();
  await prepare(world, ["One"], WAITS);
  const { child, finished } = world.spawn("agentgrid", DISPATCH);
  await untilFile(`${world.root}/began-T1`);
  child.kill("SIGKILL");
  await finished;
  assert.equal((await report(world)).dispatch.state, "interrupted");
  assert.equal((await world.json(["dispatch", "stop"])).dispatch.state, "stopped");
  assert.deepEqual(processesInWorktrees(world), []);
});

Deno.test("after a reboot `restore --last` points to the run, which resumes with no flags from any folder", async () => {
  await using world = new World();
  await prepare(world, ["a: One", "Two (after a)"], `echo "$API_KEY" >$root/key; ${WAITS}`);
  const { child, finished } = world.spawn("agentgrid", [
    "dispatch",
    "--agents",
    "API_KEY=hunter2hunter2 worker",
    "--merge",
  ]);
  await untilFile(`${world.root}/began-T1`);
  await world.json(["status"]);
  child.kill("SIGKILL");
  await finished;
  await world.crash();
  const { stdout } = await world.run(["restore", "--last"]);
  const [, id] = /agentgrid dispatch resume (\w+)/.exec(stdout) ?? assert.fail(stdout);
  assert.deepEqual(starts(world), ["T1"]);
  assert.deepEqual(filesIn(world.state).filter((file) => readText(`${world.state}/${file}`)?.includes("hunter2")), []);
  put(world.root, { go: "" });
  assert.equal((await world.attempt(["dispatch", "resume"])).error.code, "secret_not_stored");
  await world.json(["dispatch", "resume", id], { cwd: world.home, env: { API_KEY: "again" } });
  assert.deepEqual(await states(world), ["done", "done"]);
  assert.equal(readText(`${world.root}/key`), "again\n");
  assert.equal((await world.json(["dispatch", "list"])).dispatches.length, 1);
});

Deno.test("a dispatch that the first release left half-way carries on, with its worktree, its feedback and its retries", async () => {
  await using world = new World();
  await prepareHalfWay(world, "[ $task-$try = T1-1 ] || echo good >$task");
  Deno.removeSync(world.state, { recursive: true });
  const { agents } = unpack("../half_way", world);
  await remakeWorktrees(world, agents);
  put(agents[0].worktree.replace("{{ROOT}}", world.root), { T1: "bad\n", kept: "" });
  const { tasks } = await world.attempt([...DISPATCH, "--merge", "--retries", "1"]);
  assert.match(readText(`${world.root}/prompt-T1-1`), /T1:bad/);
  assert.match(tasks[0].reason, /check fails/, "its one retry was used before");
  await world.json(["task", "answer", "T1", "Mend it"]);
  await untilOver(world);
  assert.deepEqual(await filesOf(world), ["T1", "T2", "file.txt", "kept"]);
});

Deno.test("a run that a lead detaches over MCP keeps the lead's limits", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], WAITS);
  await world.json(["config", "set", "leads.max_panes", "1"]);
  await using mcp = await connect(world, { args: ["--toolsets", "board"] });
  await mcp.data("board_dispatch", { agents: ["worker"], parallel: 2, detach: true });
  // Before the first agent has its prompt, a refused start ends the run. After that it is tried again.
  const refused =
    `SELECT 1 FROM task_attempts, dispatches WHERE instr(progress || coalesce(error, ''), 'too_many_panes')`;
  await until("a start is refused", () => readStore(world, (store) => store.get(refused)));
  assert.equal((await world.json(["status"])).panes.length, 1);
  assert.equal((await mcp.data("dispatch_stop", {})).dispatch.state, "stopped");
});

Deno.test("of two resumes at once, neither says that the dispatcher has failed", async () => {
  await using world = new World();
  await prepare(world, ["One"], WAITS);
  await world.json([...DISPATCH, "--headless", "--detach"]);
  await world.json(["dispatch", "stop"]);
  const both = await Promise.all([1, 2].map(() => world.attempt(["dispatch", "resume", "--detach"])));
  put(world.root, { go: "" });
  await untilOver(world);
  assert.deepEqual(both.filter(({ error }) => error && error.code !== "already_dispatching"), []);
  assert.deepEqual(await states(world), ["review"]);
});

Deno.test("a dispatch that is repeated on another branch says which work stays on the first", async () => {
  await using world = new World();
  await prepare(world, ["One"], WAITS);
  await world.json([...DISPATCH, "--headless", "--detach"]);
  await untilFile(`${world.root}/began-T1`);
  await world.json(["dispatch", "stop"]);
  await git(world, world.project, "switch", "-qc", "other");
  put(world.root, { go: "" });
  assert.equal(
    (await world.json(DISPATCH)).warning,
    "T1 was begun on main and stays there, but new tasks start from other.",
  );
});

Deno.test("work whose agent is removed during its check is not merged", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >$task");
  const check = `[ ! -e T1 ] || { echo >${world.root}/checking; until [ -e ${world.root}/go ]; do sleep 0.05; done; }`;
  await world.json(["dispatch", "--agents", "worker", "--merge", "--detach", "--check", check]);
  await untilFile(`${world.root}/checking`);
  await world.json(["rm", "T1", "--force"]);
  put(world.root, { go: "" });
  assert.equal((await untilOver(world)).tasks[0].reason, "Its worktree has been removed");
  assert.equal(readText(`${world.project}/T1`), undefined);
});

Deno.test("the check of a task that is removed is stopped, and the next task does not wait for it", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], "echo good >$task");
  const check = `[ ! -e T1 ] || { echo >${world.root}/checking; sleep 9999; }`;
  await world.json(["dispatch", "--agents", "worker", "--merge", "--headless", "--detach", "--check", check]);
  await untilFile(`${world.root}/checking`);
  await world.json(["task", "remove", "T1"]);
  await untilOver(world);
  assert.deepEqual(await filesOf(world), ["T2", "file.txt"]);
});

Deno.test("status says so of a task whose dispatcher has died", async () => {
  await using world = new World();
  await prepare(world, ["One"], WAITS);
  const { child, finished } = world.spawn("agentgrid", [...DISPATCH, "--headless"]);
  await untilFile(`${world.root}/began-T1`);
  assert.match((await world.run(["status"])).stdout, /T1 is under way/);
  child.kill("SIGKILL");
  await finished;
  assert.match(
    (await world.run(["status"])).stdout,
    /T1 is half-way, and no dispatcher .*\n +agentgrid dispatch resume/,
  );
});

Deno.test("a task that was claimed for an agent that is no longer named is done, and reported, as another's", async () => {
  await using world = new World();
  const setup = `echo >${world.root}/setting-up; until [ -e ${world.root}/go ]; do sleep 0.05; done`;
  await prepare(world, ["One"], "echo worker >$task", { ".agentgrid.json": { worktree: { setup } } });
  script(world, "other", "echo other >T1");
  const flags = ["--merge", "--headless", "--trust", "--no-preflight"];
  const { child, finished } = world.spawn("agentgrid", ["dispatch", "--agents", "worker", ...flags]);
  await untilFile(`${world.root}/setting-up`);
  child.kill("SIGKILL");
  await finished;
  put(world.root, { go: "" });
  await world.json(["dispatch", "--agents", "other", ...flags]);
  assert.equal(readText(`${world.project}/T1`), "other\n");
  assert.equal((await report(world)).tasks[0].agent, "other");
});

Deno.test("Ctrl-C in a resume that only follows leaves the run going, and says so", async () => {
  await using world = new World();
  await prepare(world, ["One"], "until [ -e $root/go ]; do sleep 0.05; done; echo good >$task");
  await world.json([...DISPATCH, "--merge", "--detach"]);
  const { child, finished } = world.spawn("sh", ["-c", `exec agentgrid dispatch resume >${world.root}/log 2>&1`]);
  // It shows only what happens after it has begun, so something has to go on happening.
  await until("it follows", async () => {
    await world.json(["task", "update", "T1", "--state", "todo"]);
    return /T1 One/.test(readText(`${world.root}/log`) ?? "");
  });
  child.kill("SIGINT");
  await finished;
  assert.match(readText(`${world.root}/log`), /The run goes on/);
  assert.equal((await report(world)).dispatch.state, "running");
  await world.json(["dispatch", "stop"]);
});
