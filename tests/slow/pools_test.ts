// `--on` and `--check-on`, with hosts behind real sshd servers.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { storedJobs } from "../../cli/pools/job_store.ts";
import { DISPATCH, prepare, report, starts, states, untilOver } from "../support/dispatch.ts";
import { addSilentHost, assertFails, WITH_SSHD } from "../support/hosts.ts";
import { joinPool, leftoversOf, logOf, processesOn, untilLogged } from "../support/pools.ts";
import { AS_AGENT, commit, filesOf, git, put, subjectsOf } from "../support/repository.ts";
import { BIN, until, World } from "../support/world.ts";

const test = (name, body) => Deno.test({ name, ...WITH_SSHD }, body);
const shown = (world, path) => git(world, world.project, "show", `main:${path}`);
/** The worker's part that waits until the test makes the file `go`. */
const WAIT = "until [ -e $root/go ]; do sleep 0.05; done";

test("work on a host is set up there, goes back for a failed check and a conflict, and merges", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One", "Two", "Three"],
    `case $task-$try in
  T1-1) echo bad >T1;;
  T1-2) cp T1 $root/kept; echo good >T1;;
  T[23]-1) echo $task >file.txt; git commit -qam "By $task"
    until [ -e $root/prompt-T2-1 -a -e $root/prompt-T3-1 ]; do sleep 0.05; done;;
  *) git rev-parse MERGE_HEAD >$root/merging; grep -c '^<<<<<<<' file.txt >$root/markers; echo both >file.txt;;
esac; cat made >$root/made; echo "done on $host"`,
    { ".agentgrid.json": { worktree: { setup: 'echo "$HOME" >made' } } },
  );
  await using host = await joinPool(world, "one");
  put(host.home, { ".noise": "printf 'Welcome'" });
  // Only the host has the program.
  Deno.removeSync(`${world.bin}/worker`);

  const result = await world.json([...DISPATCH, "--merge", "--trust", "--on", "ONE:3"]);
  assert.deepEqual(await states(world), ["done", "done", "done"]);
  assert.equal(readText(`${world.root}/kept`), "bad\n");
  assert.match(readText(`${world.root}/prompt-T1-2`), /T1:bad[^]*Your task is T1/);
  assert.equal(readText(`${world.root}/markers`), "1\n");
  assert.match(readText(`${world.root}/merging`), /^[\da-f]{40}\n$/);
  assert.equal(await shown(world, "file.txt"), "both");
  assert.equal(readText(`${world.root}/made`), `${host.home}\n`);
  assert.deepEqual(await filesOf(world), [".agentgrid.json", "T1", "file.txt"]);
  assert.equal(await git(world, world.project, "log", "--format=%an", "--grep=^By T", "main"), "Test\nTest");
  assert.deepEqual((await subjectsOf(world)).filter((subject) => /Snapshot|^\{/.test(subject)), []);
  assert.match(result.tasks[0].result, /done on one/);
  assert.deepEqual(result.report.tasks.map(({ pool }) => pool), ["one", "one", "one"]);
  assert.deepEqual(result.report.pools, [{ name: "one", slots: 3, turns: 5, outages: 0, down: null }]);
  assert.deepEqual(await leftoversOf(world, host), []);
});

test("from a shallow clone, all of a task's work outlasts a killed agent and a set-up that rewrites it", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One"],
    `case $try in
  1) echo work >>lock; echo forced >x.log; git add -f x.log; git -C sub checkout -q origin/next; git worktree lock .
    kill -9 $$;;
  2) git init -q inner; git -C inner commit -q --allow-empty -m Inner; git add inner; git commit -qm Own;;
esac; echo $try >T1`,
    { ".gitignore": "*.log\n", lock: "" },
  );
  const [library, whole] = [`${world.root}/library`, `${world.root}/whole`];
  await git(world, world.root, "clone", "-q", world.project, library);
  await git(world, library, "checkout", "-qb", "next");
  const next = await commit(world, library, { more: "" });
  await git(world, library, "checkout", "-q", "main");
  await git(world, world.project, "submodule", "add", "-q", library, "sub");
  // The first set-up on the host fails.
  const setup = `if [ -e ${world.root}/break ] && rm ${world.root}/break; then echo No npm; exit 3; fi
echo set-up >>lock; git -c protocol.file.allow=always submodule update -q --init`;
  await commit(world, world.project, { ".agentgrid.json": { worktree: { setup } } });
  Deno.renameSync(world.project, whole);
  await git(world, world.root, "clone", "-q", "--depth=1", "--recurse-submodules", `file://${whole}`, world.project);
  await using host = await joinPool(world, "one");
  put(world.root, { break: "" });
  const refused = await world.attempt([...DISPATCH, "--trust", "--on", "one"]);
  assertFails(refused, 1, "setup_failed", /On one, the set-up exited with code 3: No npm/);
  assert.deepEqual(await leftoversOf(world, host), []);
  put(world.root, { break: "" });

  const flags = ["--merge", "--trust", "--on", "one", "--no-preflight", "--retries", "1"];
  const { report: { tasks, warnings } } = await world.json([...DISPATCH, ...flags]);
  assert.deepEqual(warnings.filter((text) => /down/.test(text)), [
    "one was down: the set-up exited with code 3: No npm",
  ]);
  assert.equal(tasks[0].attempts, 2);
  assert.match(readText(`${world.root}/prompt-T1-3`), /inner is a git repository of its own/);
  assert.match(await shown(world, "lock"), /^work$/m);
  assert.equal(await shown(world, "x.log"), "forced");
  assert.equal(await git(world, world.project, "rev-parse", "main:sub"), next);
  assert.equal(await git(world, world.project, "ls-tree", "main", "inner"), "");
  // Only the worktree that was locked is left.
  assert.equal((await leftoversOf(world, host)).length, 1);
});

test("a host is sent only what is new, and a worker there moves no ref here but its own", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One"],
    `echo $task >$task; git add -A; git commit -qm Own; git tag v1
for ref in heads/main heads/other agentgrid/saved/x; do git update-ref refs/$ref HEAD; done`,
  );
  Deno.writeFileSync(`${world.project}/large`, new Uint8Array(1_000_000).map(() => Math.random() * 256));
  const base = await commit(world, world.project, {});
  await using host = await joinPool(world, "one");
  let sent = 0;
  host.cable.onData = (direction, bytes) => void (sent += direction === "up" ? bytes : 0);

  const { tasks: [{ agent_id }] } = await world.json([...DISPATCH, "--on", "one", "--no-preflight"]);
  assert(sent > 1_000_000, `${sent} bytes`);
  const refs = await git(world, world.project, "for-each-ref", "--format=%(refname)");
  assert.equal(refs, `refs/heads/agentgrid/${agent_id}\nrefs/heads/main`);
  assert.equal(await git(world, world.project, "rev-parse", "main"), base);
  assert.deepEqual((await world.json(["diff", "T1", "--stat"])).files.map(({ path }) => path), ["T1"]);

  sent = 0;
  await world.json(["task", "add", "Two"]);
  await world.json([...DISPATCH, "--on", "one", "--no-preflight"]);
  assert.deepEqual(await states(world), ["review", "review"]);
  assert(sent < 100_000, `${sent} bytes`);
});

test("work goes on through a lost connection and a killed dispatcher, and is started once", async () => {
  await using world = new World();
  await prepare(world, ["One", "Two"], `${WAIT}; echo $task >$task; touch $root/over-$task`);
  await using host = await joinPool(world, "one");
  await world.json(["config", "set", "lost_after", "1s"]);
  const { child, finished } = world.spawn(BIN, [...DISPATCH, "--merge", "--on", "one:2", "--no-preflight"]);
  await until("both are at work", () => statOf(`${world.root}/prompt-T1-1`) && statOf(`${world.root}/prompt-T2-1`));
  host.cable.isUnplugged = true;
  host.cable.cut();
  await untilLogged(world, /one is down, and is passed over/);
  child.kill("SIGKILL");
  await finished;
  assert.deepEqual((await world.json(["list"])).agents.map(({ status }) => status), ["running", "running"]);
  put(world.root, { go: "" });
  await until("both have ended", () => statOf(`${world.root}/over-T1`) && statOf(`${world.root}/over-T2`));

  const resumed = world.json(["dispatch", "resume"]);
  await untilLogged(world, /carries on[^]*one is down/);
  host.cable.isUnplugged = false;
  await resumed;
  assert.deepEqual(starts(world), ["T1", "T2"]);
  assert.deepEqual(await filesOf(world), ["T1", "T2", "file.txt"]);
  assert.deepEqual(await leftoversOf(world, host), []);
});

test("a silent host's task starts elsewhere, and what comes back late is kept as a ref and not merged", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One"],
    `if [ -n "$host" ]; then ${WAIT}; echo late >T1; touch $root/over
else cp made T1; until [ -e $root/last ]; do sleep 0.05; done; fi`,
    { ".agentgrid.json": { worktree: { setup: "echo set-up >made" } } },
  );
  await using host = await joinPool(world, "one");
  await world.json(["config", "set", "lost_after", "1s"]);
  const running = world.json([...DISPATCH, "--merge", "--trust", "--retries", "0", "--on", "one:1,local:1"]);
  await until("it is at work", () => statOf(`${world.root}/prompt-T1-1`));
  host.cable.isUnplugged = true;
  host.cable.cut();
  await until("it starts here", () => statOf(`${world.root}/prompt-T1-2`));
  put(world.root, { go: "" });
  await until("the first has ended", () => statOf(`${world.root}/over`));
  host.cable.isUnplugged = false;
  await untilLogged(world, /came back after it was given up/);
  put(world.root, { last: "" });

  const { report: { warnings, tasks } } = await running;
  assert.match(await logOf(world), /its worker was lost on one: it has not answered for 1s/);
  assert.equal(await shown(world, "T1"), "set-up");
  assert.deepEqual(await filesOf(world), [".agentgrid.json", "T1", "file.txt"]);
  assert.equal(tasks[0].attempts, 1);
  const [ref] = /refs\/agentgrid\/late\/\w+/.exec(warnings.join());
  assert.equal(await git(world, world.project, "show", `${ref}:T1`), "late");
  assert.deepEqual(await leftoversOf(world, host), []);
});

/** A worker on a host that has written its file, and whose dispatcher has been killed. */
async function leaveWorking(world, ...flags) {
  const { child, finished } = world.spawn(BIN, [...DISPATCH, ...flags, "--on", "one", "--no-preflight"]);
  await until("it has written", () => statOf(`${world.root}/wrote`));
  child.kill("SIGKILL");
  await finished;
}

test("`dispatch stop` ends the workers of a killed dispatcher, and keeps their work and a person's", async () => {
  await using world = new World();
  await prepare(world, ["One"], `echo $try >>T1; echo "key $HOST_API_KEY $HOST_SECRET"; touch $root/wrote; ${WAIT}`);
  await using host = await joinPool(world, "one");
  put(host.home, { ".profile": "export HOST_API_KEY=a-key-of-the-host HOST_SECRET=/a-key-of-the-host+more" });
  await leaveWorking(world, "--merge");
  const [{ worktree }] = (await world.json(["list"])).agents;
  put(worktree, { T1: "by hand\n" });

  const { warnings } = await world.json(["dispatch", "stop"]);
  assert.deepEqual(await leftoversOf(world, host), []);
  await until("nothing runs there", () => processesOn(host).length === 0);
  assert.equal(readText(`${worktree}/T1`), "1\n");
  const [ref] = /refs\/agentgrid\/saved\/\S+/.exec(warnings.join());
  assert.equal(await git(world, world.project, "show", `${ref}:T1`), "by hand");
  assert.match((await world.run(["logs", "T1"])).stdout, /^key \*\*\* \*\*\*$/m);

  put(world.root, { go: "" });
  await world.json(["dispatch", "resume"]);
  assert.equal(await shown(world, "T1"), "1\n2");
});

test("`interrupt` and `kill` reach an agent on a host, and its work is kept", async () => {
  await using world = new World();
  await prepare(world, ["One"], `echo $try >>T1; : >$root/began-$try; ${WAIT}`);
  await using host = await joinPool(world, "one");
  await world.json([...DISPATCH, "--on", "one", "--detach"]);
  await until("the first turn has begun", () => statOf(`${world.root}/began-1`));
  assert.equal((await world.json(["interrupt", "T1"])).results[0].interrupted, true);
  await until("the second turn has begun", () => statOf(`${world.root}/began-2`));
  assert.deepEqual((await world.json(["kill", "T1"])).killed.map(({ status }) => status), ["killed"]);

  assert.equal((await untilOver(world)).tasks[0].reason, "its agent was stopped with `kill`");
  assert.match((await world.json(["diff", "T1"])).patch, /^\+1\n\+2$/m);
  assert.deepEqual(await leftoversOf(world, host), []);
  assert.deepEqual(processesOn(host), []);
});

test("with no dispatcher, `kill` removes the job, and says where a person's edits are saved", async () => {
  await using world = new World();
  await prepare(world, ["One"], `echo $try >T1; : >$root/wrote; ${WAIT}`);
  await using host = await joinPool(world, "one");
  await leaveWorking(world);
  put((await world.json(["list"])).agents[0].worktree, { T1: "by hand\n" });

  const [ref] = /refs\/agentgrid\/saved\/[\w-]+/.exec((await world.json(["kill", "T1"])).warning);
  assert.equal(await git(world, world.project, "show", `${ref}:T1`), "by hand");
  assert.deepEqual(await leftoversOf(world, host), []);
});

test("`kill` says so if the turn on a host had ended by itself", async () => {
  await using world = new World();
  await prepare(world, ["One"], `echo $try >T1; : >$root/wrote; ${WAIT}`);
  await using host = await joinPool(world, "one");
  await leaveWorking(world);
  put(world.root, { go: "" });
  await until("its job has ended", () => processesOn(host).length === 0);

  const { killed, warning } = await world.json(["kill", "T1"]);
  assert.deepEqual(killed, []);
  assert.match(warning, /T1 One had ended its turn already/);
});

test("work whose worktree here has been deleted is kept as a ref, and its task goes on", async () => {
  await using world = new World();
  await prepare(world, ["One"], `echo $try >T1; ${WAIT}`);
  await using host = await joinPool(world, "one");
  const running = world.json([...DISPATCH, "--merge", "--on", "one", "--no-preflight", "--retries", "0"]);
  await until("it is at work", () => statOf(`${world.root}/prompt-T1-1`));
  Deno.removeSync(`${world.state}/worktrees/${namesIn(`${world.state}/worktrees`)[0]}`, { recursive: true });
  put(world.root, { go: "" });
  const [ref] = /refs\/agentgrid\/late\/\w+/.exec((await running).report.warnings.join());
  assert.equal(await git(world, world.project, "show", `${ref}:T1`), "1");
  assert.equal(await shown(world, "T1"), "2");
  assert.deepEqual(await leftoversOf(world, host), []);
});

test("a worker keeps the stall limit itself, and a usage limit on one pool pauses no other", async () => {
  await using world = new World();
  await prepare(
    world,
    ["One", "Two"],
    `if [ $host = two ]; then echo "retry-after: 3600"; exit 75; fi
if mkdir $root/stalled; then sleep 600; fi; echo $task >$task`,
  );
  await using _one = await joinPool(world, "one");
  await using _two = await joinPool(world, "two");
  await world.json([...DISPATCH, "--merge", "--on", "one,two", "--stall-limit", "2s", "--no-preflight"]);
  assert.deepEqual(await filesOf(world), ["T1", "T2", "file.txt"]);
  const { agents, tasks } = await report(world);
  assert.deepEqual(agents.filter(({ paused_until }) => paused_until).map(({ label }) => label), ["worker on two"]);
  assert.deepEqual(tasks.map(({ attempts }) => attempts), [2, 1]);
  assert.match(await logOf(world), /T1 One: goes back to its agent: it stalled/);
});

test("checks and the attempts of a race run on a host", async () => {
  await using world = new World();
  await prepare(world, ["One"], `echo "\${host:-here} \${task:+$try}" >answer; [ -n "$host" ] || seq 5 >more`);
  await using host = await joinPool(world, "one");
  const check = `[ "$HOME" = ${host.home} ] && ! grep "here 1" answer`;
  await world.json([
    "dispatch",
    "--agents",
    "worker",
    "--headless",
    "--merge",
    "--check",
    `${check} 2>&1`,
    "--check-on",
    "one",
  ]);
  assert.equal(await shown(world, "answer"), "here 2");
  assert.match(readText(`${world.root}/prompt-T1-2`), /^here 1$/m);

  await commit(world, world.project, { more: "" });
  const race = await world.json([
    ...["race", "Do it", "--agents", "worker,worker", "--merge"],
    ...["--on", "local,one", "--check", check, "--check-on", "one"],
  ]);
  assert.deepEqual(race.attempts.map(({ passed }) => passed), [true, true]);
  assert.equal(race.winner, "worker-2");
  assert.equal(await shown(world, "answer"), "one");
  assert.deepEqual(await leftoversOf(world, host), []);
});

test("a race with no other pool waits through a lost connection, and `resume` sets its worktree up", async () => {
  await using world = new World();
  await prepare(world, ["One"], `${WAIT}; echo won >answer`, {
    "src/code": "",
    ".agentgrid.json": { worktree: { setup: "touch made" } },
  });
  await using host = await joinPool(world, "one");
  await world.json(["config", "set", "lost_after", "0.1s"]);
  const race = ["race", "Do it", "--agents", "worker,worker"];
  const racing = world.json([...race, "--check", "true", "--trust", "--on", "one"], { cwd: `${world.project}/src` });
  const started = () => storedJobs({ state: { root: world.state } }).filter(({ isStarted }) => isStarted);
  await until("both are at work", () => started().length === 2 && statOf(`${world.root}/starts`));
  const { connections } = host.cable;
  host.cable.cut();
  await until("it has connected again", () => host.cable.connections > connections);
  put(world.root, { go: "" });
  const { attempts } = await racing;
  assert.deepEqual(attempts.map(({ passed }) => passed), [true, true]);
  const [{ id, worktree }] = attempts;
  assert.equal(readText(`${worktree}/src/answer`), "won\n");
  assert.equal(statOf(`${worktree}/made`), undefined);
  await world.json(["resume", id]);
  assert(statOf(`${worktree}/made`));
});

test("a worker that does not stop is killed when its job is removed", async () => {
  await using world = new World();
  await prepare(world, ["One"], WAIT);
  await using host = await joinPool(world, "one");
  const { child, finished } = world.spawn(BIN, [...DISPATCH, "--on", "one", "--no-preflight"]);
  await until("it is at work", () => statOf(`${world.root}/prompt-T1-1`));
  child.kill("SIGKILL");
  await finished;
  const [{ id }] = storedJobs({ state: { root: world.state } });
  const [cache] = namesIn(`${host.home}/.cache/agentgrid/pools`);
  const files = `${host.home}/.cache/agentgrid/pools/${cache}/agentgrid-jobs/${id}`;
  Deno.kill(JSON.parse(readText(`${files}.json`)).pid, "SIGSTOP");
  Deno.writeTextFileSync(`${files}.stop`, "");
  Deno.utimeSync(`${files}.stop`, 1, 1);

  assert.deepEqual((await host.json(["_jobs", cache.replace(".git", ""), "--remove", id])).jobs, {});
  await until("nothing runs there", () => processesOn(host).length === 0);
});

test("before a run, each pool runs a job, and what would waste the night is named", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo $task >$task");
  await using host = await joinPool(world, "one");
  using _silent = await addSilentHost(world, "mute", 0.3);
  const refusal = (...flags) => world.attempt(["dispatch", "--merge", ...flags]);

  assertFails(
    await refusal("--agents", "worker", "--on", "nowhere"),
    1,
    "unknown_pool",
    /local, one, mute, kubernetes, e2b/,
  );
  assertFails(
    await refusal("--agents", "MY_KEY=abc worker", "--on", "one"),
    1,
    "secret_in_line",
    /MY_KEY=\*\*\* worker/,
  );
  assertFails(
    await refusal("--agents", "no-such-agent", "--on", "one"),
    1,
    "not_installed",
    /On one, "no-such-agent" is not/,
  );
  assertFails(await refusal("--agents", "worker", "--on", "mute"), 1, "pool_down", /mute is down: mute did not answer/);
  const byLead = await world.attempt([...DISPATCH, "--on", "one"], {
    env: { CLAUDECODE: "1", AGENTGRID_AGENT_ID: "lead" },
  });
  assertFails(byLead, 3, "needs_person", /Only the user/);
  for (const change of ["set kubernetes.image mine", "set E2B.env HOME", "unset kubernetes.context"]) {
    const changed = await world.attempt(["config", ...change.split(" ")], AS_AGENT);
    assertFails(changed, 3, "needs_person", /not for an agent to change/);
  }
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);

  const checked = await world.attempt(["hosts", "check", "one", "--agents", "worker,no-such-agent"]);
  assert.equal(checked.code, 1);
  assert.deepEqual(checked.hosts[0].job.findings.map(({ code }) => code), ["not_installed"]);
  assert.equal((await world.json(["hosts", "check", "one", "--agents", "worker"])).hosts[0].job.passed, true);

  const { warning } = await world.json([...DISPATCH, "--merge", "--on", "mute,one"]);
  assert.match(warning, /mute is down/);
  await world.json(["task", "add", "Two"]);
  await world.json([...DISPATCH, "--merge", "--on", "mute,one", "--no-preflight", "--retries", "0"]);
  assert.deepEqual(await states(world), ["done", "done"]);
  assert.deepEqual(await leftoversOf(world, host), []);

  // The host answers, but has nowhere to keep a job.
  put(host.home, { ".profile": "export XDG_CACHE_HOME=/dev/null" });
  const { code, hosts: [{ status }] } = await world.attempt(["hosts", "check", "one"]);
  assert.equal(status, "up");
  assert.equal(code, 1);
});
