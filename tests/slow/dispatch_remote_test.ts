// A dispatch that pushes to a remote which is no known forge.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { DISPATCH, prepare, report, starts, states, worktreesOf } from "../support/dispatch.ts";
import { linesOf, notingCheck } from "../support/dispatched.ts";
import { addRemote } from "../support/remote.ts";
import { AS_AGENT, commit, filesOf, git, putHook } from "../support/repository.ts";
import { World } from "../support/world.ts";

const QUICK = [...DISPATCH, "--headless"];
const RESOLVE = "grep -v '^[<=>]' shared | sort >both; mv both shared";
const branchesOf = async (world) => (await report(world)).tasks.map(({ pull_request }) => pull_request?.branch);

Deno.test("--push merges and checks again when the remote moves, and a conflict with it goes to the agent", async () => {
  await using world = new World();
  await prepare(world, ["One"], `if [ $try = 1 ]; then echo T1 >shared; else ${RESOLVE}; fi`);
  const remote = await addRemote(world);
  await commit(world, world.project, { mine: "x" });
  await commit(world, remote.clone, { shared: "theirs\n" });
  // Somebody pushes while the batch is being checked.
  const check = notingCheck(
    world,
    `[ ! -e shared ] || env -u GIT_DIR git -C ${remote.clone} push -q origin main || true`,
  );
  const { warning } = await world.json([
    "dispatch",
    "--agents",
    "worker",
    "--headless",
    "--check",
    check,
    "--merge",
    "--push",
  ]);
  assert.match(warning, /1 commit that origin lacks, which will be pushed/);
  assert.deepEqual(await remote.lines("show", "main:shared"), ["T1", "theirs"]);
  assert.deepEqual(await remote.lines("rev-parse", "main"), [await git(world, world.project, "rev-parse", "HEAD")]);
  const trees = await remote.lines("log", "-g", "--format=%T", "main");
  assert.equal(trees.length, 3, "the first commit, theirs, and one push");
  assert(linesOf(world, "passed").includes(trees[0]));
});

Deno.test("work that the remote refuses does not land, and work waits for a remote that is away", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >$task");
  const remote = await addRemote(world);
  await using down = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response("", { status: 503 }),
  );
  putHook(
    `${world.project}/.git/hooks`,
    "pre-commit",
    `git config remote.origin.url http://127.0.0.1:${down.addr.port}/x.git`,
  );
  const away = await world.attempt([...QUICK, "--merge", "--push", "--ci-limit", "1s"]);
  assert.equal(away.stopped, "remote");
  assert.equal(away.code, 1);
  assert.deepEqual(await filesOf(world), ["file.txt"]);
  assert.equal((await world.attempt(["dispatch", "resume"], AS_AGENT)).error.code, "needs_person");

  Deno.removeSync(`${world.project}/.git/hooks/pre-commit`);
  await git(world, world.project, "config", "remote.origin.url", remote.bare);
  putHook(`${remote.bare}/hooks`, "pre-receive", "echo main is frozen; exit 1");
  const { tasks } = await world.attempt(["dispatch", "resume"]);
  assert.match(tasks[0].reason, /refused.*main is frozen/);
  assert.deepEqual(await filesOf(world), ["file.txt"]);
  assert.deepEqual(starts(world), ["T1"]);
});

Deno.test("branches are stacked, outlive their worktrees, take in others' commits, move after a squash, and leave nothing behind", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: One", "b: Two", "Three (after a, b)"],
    `ls >$root/saw-$task; case $task-$try in
T2-2) ${RESOLVE}; git commit -qam Resolved;;
T2-1) echo T2 >shared; git add -A; git commit -qm "My own";;
*) echo good >$task;; esac`,
    { "a.test.js": "old\n" },
  );
  const remote = await addRemote(world);
  await commit(world, world.project, { private: "x" });
  await remote.commitTo("main", { latest: "x" });
  const first = await world.json([...QUICK, "--pr", "--parallel", "2"]);
  const [one, two, three] = await branchesOf(world);
  assert.match(one, /^agentgrid\/t1-a-one-\w{6}$/);
  assert.deepEqual(await remote.filesOf(three), ["T1", "T3", "a.test.js", "file.txt", "latest", "shared"]);
  assert.deepEqual(await remote.lines("log", "--format=%s", `main..${two}`), ["My own"]);
  assert.match(first.report.needs_you[0].reason, /is pushed, and waits for you to open a pull request into main/);

  const theirs = await remote.commitTo(two, { "a.test.js": "new\n" });
  await remote.squash(one);
  // Both are made again, one for its agent and one for a move.
  await world.json(["rm", "T2", "--force"]);
  Deno.removeSync(`${world.state}/worktrees/project-${three.slice(-6)}`, { recursive: true });
  await remote.commitTo("main", { shared: "theirs\n" });
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await states(world), ["done", "review", "review"]);
  assert.match(readText(`${world.root}/prompt-T2-2`), /conflicts with main/);
  await remote.lines("merge-base", "--is-ancestor", theirs, two);
  assert.deepEqual(await remote.lines("diff", "--name-only", `main...${two}`), ["a.test.js", "shared"]);
  assert.deepEqual(await remote.lines("log", "--format=%s", `${two}..${three}`), ["T3: Three"]);

  await remote.squash(two);
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await remote.lines("log", "--format=%s", `main..${three}`), ["T3: Three"]);
  await remote.squash(three);
  await world.json(["dispatch", "resume"]);
  assert.deepEqual(await states(world), ["done", "done", "done"]);
  assert.deepEqual((await report(world)).tasks.map(({ pull_request }) => pull_request.state), Array(3).fill("merged"));
  assert.deepEqual(starts(world), ["T1", "T2", "T2", "T3"]);
  assert.deepEqual(await remote.branches(), ["main"]);
  assert.deepEqual(worktreesOf(world), []);
  assert.equal(
    await git(world, world.project, "for-each-ref", "--format=%(refname)"),
    "refs/heads/main\nrefs/remotes/origin/main",
  );
});

Deno.test("a task whose parents conflict waits for one to merge, and a run without --pr leaves them all alone", async () => {
  await using world = new World();
  await prepare(
    world,
    ["a: One", "b: Two", "Three (after a, b)"],
    `case $task-$try in T3-*) cp shared T3;; *-1) echo $task >shared;; *) ${RESOLVE};; esac`,
  );
  const remote = await addRemote(world);
  const { report: { tasks } } = await world.json([...QUICK, "--pr"]);
  assert.match(tasks[2].reason, /builds on T1, T2, which conflict in shared/);
  const [one] = await branchesOf(world);
  await remote.squash(one);
  await world.json(["task", "add", "Four"]);
  assert.match((await world.json([...QUICK, "--merge"])).warning, /T2 was begun for a pull request/);
  await world.json([...QUICK, "--pr"]);
  assert.deepEqual(await remote.lines("show", `${(await branchesOf(world))[2]}:T3`), ["T1", "T2"]);
});

Deno.test("a dispatcher that is killed just as its push arrives pushes nothing twice", async () => {
  for (const flags of [["--merge", "--push"], ["--pr"]]) {
    await using world = new World();
    await prepare(world, ["One"], "echo good >$task");
    const remote = await addRemote(world);
    const run = world.spawn("agentgrid", [...QUICK, ...flags]);
    putHook(`${remote.bare}/hooks`, "post-receive", `rm "$0"; kill -9 ${run.child.pid}`);
    assert.equal((await run.finished).code, 137);
    const pushed = await remote.lines("for-each-ref");
    const { report: { tasks: [task] } } = await world.json(["dispatch", "resume"]);
    assert.deepEqual(await remote.lines("for-each-ref"), pushed, flags.join(" "));
    assert.equal(
      task.commit ?? task.state,
      flags.includes("--pr") ? "review" : await git(world, world.project, "rev-parse", "HEAD"),
    );
  }
});
