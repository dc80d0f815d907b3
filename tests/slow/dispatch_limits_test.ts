// While nobody watches: deadlines, usage limits, turns that change nothing, dialogs, and the report afterwards.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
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
} from "../support/dispatch.ts";
import { script, untilFile } from "../support/programs.ts";
import { filesOf, git, put } from "../support/repository.ts";
import { until, World } from "../support/world.ts";

const MERGE = [...DISPATCH, "--merge"];

for (const [mode, ...flags] of [["in a pane"], ["headless", "--headless"]]) {
  Deno.test(`a worker ${mode} that stalls or overruns is stopped with all that it started, and told why`, async () => {
    await using world = new World();
    await prepare(
      world,
      ["Silent", "Talks", "Writes"],
      `nohup sleep 999 >/dev/null 2>&1 &
case $task in T1) exec sleep 999;; T2) while sleep 0.1; do echo more; done;; T3) while sleep 0.1; do date >>log; done;; esac`,
    );
    await world.attempt([
      ...MERGE,
      "--parallel",
      "3",
      "--stall-limit",
      "2",
      "--turn-limit",
      "8s",
      "--retries",
      "0",
      ...flags,
    ]);
    const [silent, talks, writes] = (await report(world)).tasks;
    assert.equal(silent.reason, "it stalled, and was stopped after 2s with no sign of progress");
    assert.equal(talks.reason, "it was stopped at the turn limit of 8s");
    assert.equal(writes.reason, "it was stopped at the turn limit of 8s");
    assert.deepEqual(processesInWorktrees(world), []);
  });

  Deno.test(`a usage limit ${mode} uses no retry, pauses its login, and moves the task with its worktree`, async () => {
    await using world = new World();
    await prepare(world, ["One", "Two", "Three"], "echo good >$task");
    script(world, "spent", `echo >>${world.root}/spent; echo half >half; echo "retry-after: 3600"; exit 75`);
    await world.json([
      "dispatch",
      "--agents",
      "spent,worker",
      "--parallel",
      "1",
      "--merge",
      "--retries",
      "0",
      ...flags,
    ]);
    const { tasks, agents } = await report(world);
    assert.deepEqual(await filesOf(world), ["T1", "T2", "T3", "file.txt", "half"]);
    assert.equal(readText(`${world.root}/spent`), "\n");
    assert.partialDeepStrictEqual(tasks[0], { state: "done", attempts: 1, agent: "worker" });
    assert.match(readText(`${world.root}/prompt-T1-1`), /take this task over[^]*Your task is T1/);
    assert.equal(Math.round((Date.parse(agents[0].paused_until) - Date.now()) / 600_000), 6);
    assert.deepEqual(worktreesOf(world), []);
  });
}

Deno.test("with no other agent, a limited task waits for the reset", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One"],
    `date +%s >$root/at-$try; [ $try != 1 ] || { echo "retry-after: 2"; exit 75; }; echo good >$task`,
  );
  await world.json([...MERGE, "--retries", "0"]);
  assert(readText(`${world.root}/at-2`) - readText(`${world.root}/at-1`) >= 2);
  assert.deepEqual(starts(world), ["T1", "T1"]);
});

Deno.test("a turn that changes nothing goes back once and is then blocked with its words, and an answer has it go on", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: Store", "Use it (after a)"],
    `case "$task $AGENTGRID_PROMPT" in T2*|*"Take Postgres"*) echo good >$task;; *) echo "Postgres or"; echo "SQLite?";; esac`,
  );
  const alerts = await listenToAlerts(world);
  assert.equal((await world.attempt(MERGE)).code, 1);
  assert.deepEqual(starts(world), ["T1", "T1"]);
  const { needs_you, tasks } = await report(world);
  assert.deepEqual(needs_you, [{
    task: "T1",
    reason: "its agent asks: Postgres or SQLite?",
    command: 'agentgrid task answer T1 "TEXT"',
  }]);
  assert.partialDeepStrictEqual(tasks[1], { state: "todo", attempts: 0, reason: "it waits for T1 (blocked)" });
  assert.equal((await until("the alert is given", () => alerts()[0])).event, "waiting");
  assert.partialDeepStrictEqual((await world.attempt(["task", "answer", "T2", "Go"])).error, {
    code: "no_conversation",
    message: "T2 has not started: it waits for T1",
  });

  await world.json(["task", "answer", "t1", "Take", "Postgres"]);
  const after = await untilOver(world);
  assert.deepEqual(after.tasks.map(({ state }) => state), ["done", "done"]);
  assert.equal(after.tasks[0].attempts, 3);
  assert.deepEqual(after.needs_you, []);
});

Deno.test("the reply of a research task is its result, and nothing of it is merged", async () => {
  await using world = new World();
  await prepare(world, ["Build"], `[ $task = T1 ] && echo good >$task || { echo scribble >notes; echo "Use a heap"; }`);
  await world.json(["task", "add", "Which structure?", "--research"]);
  await world.json(["task", "update", "T1", "--after", "T2"]);
  const { tasks: [, research] } = await world.json(MERGE);
  assert.partialDeepStrictEqual(research, { state: "done", result: "Use a heap", research: true });
  assert.match(readText(`${world.root}/prompt-T2-1`), /Your reply is its result/);
  assert.match(readText(`${world.root}/prompt-T1-1`), /> Use a heap/);
  assert.deepEqual(await filesOf(world), ["T1", "file.txt"]);
  assert.equal(await git(world, world.project, "show", `${research.saved.ref}:notes`), "scribble");
});

Deno.test("a dialog that nobody answers frees its slot, and stays open after the run", async () => {
  await using world = new World();
  await prepare(
    world,
    ["Asks", "Other"],
    `[ $task != T1 ] || { agentgrid report needs-input; until [ -e $root/go ]; do sleep 0.05; done; }; echo good >$task`,
  );
  const { code, stopped } = await world.attempt([...MERGE, "--stall-limit", "5"]);
  assert.equal(code, 3);
  assert.equal(stopped, "needs_input");
  assert.deepEqual(await states(world), ["doing", "done"]);
  assert.deepEqual((await world.json(["status"])).panes.map(({ status }) => status), ["needs-input"]);
  assert.match((await report(world)).needs_you[0].reason, /its agent needs you/);
  put(world.root, { go: "" });
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await states(world), ["done", "done"]);
  assert.deepEqual(starts(world), ["T1", "T2"]);
});

Deno.test("once a task is merged, nothing of its earlier attempts is left either, and their work is saved", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One"],
    `[ $try != 1 ] || { echo bad >T1; git add T1; git commit -qm Mine; exit; }; echo good >T1`,
  );
  await world.attempt([...MERGE, "--retries", "0"]);
  await world.json(["task", "update", "T1", "--state", "todo"]);
  await world.json(MERGE);
  assert.deepEqual(worktreesOf(world), []);
  assert.equal(await git(world, world.project, "branch"), "* main");
  assert.deepEqual((await world.json(["list"])).agents, []);
  assert.equal((await world.spawn("tmux", ["list-panes", "-a"]).finished).stdout, "");
  assert.equal(await git(world, world.project, "for-each-ref", "--format=%(subject)", "refs/agentgrid"), "Mine");
});

Deno.test("a branch that an agent made or renamed goes with its merged task, and one of the user's stays", async () => {
  await using world = new World();
  const moves = "case $task in T1) git switch -qc made;; T2) git branch -m renamed;; T3) git switch -q mine;; esac";
  await prepare(world, ["One", "Two", "Three"], `${moves}; echo good >$task`);
  await world.spawn("git", ["branch", "mine"], { env: { GIT_COMMITTER_DATE: "2020-01-01T00:00:00Z" } }).finished;
  await world.json([...MERGE, "--headless", "--parallel", "3"]);
  assert.equal(await git(world, world.project, "branch"), "* main\n  mine");
});

Deno.test("the report leads with what needs you, in one line each, as text, Markdown and JSON", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: Breaks <b>|x", "Waits (after a)", "Works"],
    `[ $task = T1 ] && seq -f 'bad %g' 200 >$task || echo good >$task`,
  );
  const { stdout: log } = await world.run([...MERGE, "--retries", "1"]);
  assert.match(log, /^\d\d:\d\d:\d\d T3 Works: done, in commit \w{10}$/m);
  const { dispatch, tasks, cost_usd } = await report(world);
  assert.equal(dispatch.state, "finished");
  assert.equal(cost_usd, null);
  assert.partialDeepStrictEqual(tasks, [
    { id: "T1", state: "blocked", attempts: 2, agent: "worker", commit: null, tokens: 0, cost_usd: null },
    { id: "T2", state: "todo", attempts: 0, agent: null },
    {
      id: "T3",
      state: "done",
      reason: null,
      attempts: 1,
      commit: await git(world, world.project, "rev-parse", "main"),
    },
  ]);
  assert.doesNotMatch(tasks[0].reason, /\n/);
  const { stdout: text } = await world.run(["dispatch", "report", dispatch.id]);
  assert.deepEqual(text.match(/^[A-Z][a-z ]+$/gm), ["Needs you", "Not started", "Merged", "Time", "Cost"]);
  assert.doesNotMatch(text, /bad 200/);
  const { stdout: markdown } = await world.run(["dispatch", "report", "--markdown"]);
  assert.match(markdown, /^## Needs you\n\n- T1 a: Breaks \\<b\\>\\\|x: .*\n {2}`agentgrid task answer T1 "TEXT"`$/m);
  assert.match(markdown, /^\| T3 \| Works \| worker \| 1 \|/m);
});

Deno.test("time in which the dispatcher does not run counts against no limit", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo >$root/began; until [ -e $root/go ]; do sleep 0.05; done; echo good >$task");
  const { child, finished } = world.spawn("agentgrid", [
    ...MERGE,
    "--turn-limit",
    "8",
    "--retries",
    "0",
    "--parallel",
    "2",
  ]);
  await untilFile(`${world.root}/began`);
  child.kill("SIGSTOP");
  const wakesAt = Date.now() + 8500;
  await until("the limit has passed by the wall clock", () => Date.now() > wakesAt);
  child.kill("SIGCONT");
  // That it takes up a new task shows that it has looked at its clock.
  await world.json(["task", "add", "Two"]);
  await untilFile(`${world.root}/prompt-T2-1`);
  put(world.root, { go: "" });
  assert.equal((await finished).code, 0);
});

for (const [mode, ...flags] of [["in a pane"], ["headless", "--headless"]]) {
  Deno.test(`a worker ${mode} whose program cannot be run is taken out, and no task is blocked for it`, async () => {
    await using world = new World();
    await prepare(world, ["One", "Two", "Three"], "exec no-such-program");
    assert.equal((await world.attempt([...MERGE, "--parallel", "3", ...flags])).stopped, "no_agents");
    assert.deepEqual(await states(world), ["doing", "doing", "doing"]);
  });
}

Deno.test("a reviewer that cannot be run is taken out, and the work waits for it", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two", "Three"], "echo good >$task");
  const reviewer = script(world, "reviewer", "exec no-such-program");
  const { report } = await world.attempt([...MERGE, "--parallel", "3", "--headless", "--reviewer", reviewer]);
  assert.match(report.agents[1].out, /all failed with: it could not be run/);
  assert.equal(report.dispatch.stopped, "no_agents");
});

Deno.test("a task that your edit is in the way of holds up no other, and once it has merged the report says no more of that", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], "echo good >$task; [ $task = T1 ] || rm $root/project/T1");
  put(world.project, { T1: "mine" });
  const { report } = await world.json(MERGE);
  assert.deepEqual(await states(world), ["done", "done"]);
  assert.deepEqual(report.warnings, [
    "The agents and the check will not see your uncommitted changes to T1. Commit what they need.",
  ]);
});

Deno.test("a later run's report still leads with what an earlier one left, and a task that is put back says so", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >$task");
  await world.json(DISPATCH);
  const { dispatch: first } = await report(world);
  await world.json([...DISPATCH, "--detach"]);
  assert.deepEqual((await untilOver(world)).needs_you.map(({ command }) => command), ["agentgrid merge T1"]);
  await world.json(["task", "update", "T1", "--state", "todo"]);
  const { tasks } = await world.json(["dispatch", "report", first.id]);
  assert.equal(tasks[0].reason, "it was put back, to be tried afresh");
});

Deno.test("while its only login is paused, a run says so of its tasks, and can be stopped", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], 'echo "retry-after: 3600"; exit 75');
  await world.json([...MERGE, "--detach"]);
  const { tasks } = await until("it is paused", async () => {
    const status = await world.json(["dispatch", "status"]);
    return status.agents[0].paused_until && status;
  });
  assert.equal(tasks[1].reason, "its agents are paused or out");
  assert.equal((await world.json(["dispatch", "stop"])).tasks[0].reason, "worker met a usage limit");
});
