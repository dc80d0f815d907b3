// The merge queue with no dispatcher. ../merge_queue_test.ts goes through the command.
import assert from "node:assert/strict";
import { checkBase, enqueueRevert, withdraw } from "../../cli/dispatch/queue/queue.ts";
import { namesIn, readText } from "../../cli/platform/files.ts";
import { mergeWorktree } from "../../cli/worktrees/merge.ts";
import { firstParentsOf } from "../support/dispatched.ts";
import { QueueWorld } from "../support/merge_queue.ts";
import { commit, editLine, filesOf, git, put, putHook, stateOf, subjectsOf } from "../support/repository.ts";

const LATER = () => ({ now: Date.now() + 60_000 });
const kinds = (results) => results.map((result) => result?.kind);
const ASKS_FOR_GIT = /git (commit|merge|rebase)|commit (your|and)|reword/i;

async function tasksWith(world, names) {
  const tasks = [];
  for (const name of names) tasks.push(await world.task({ [name]: `${name}\n` }));
  return tasks;
}

Deno.test("a batch takes one check and one move, and each task is one commit or merge with its whole title", async () => {
  await using world = await QueueWorld.open();
  const [plain, committed, long] = await tasksWith(world, ["a", "b", "c"]);
  await commit(world, committed.path, {}, "Mine");
  await commit(world, committed.path, { b2: "" }, "Mine too");
  put(committed.path, { b3: "" });
  long.title = "Say it. At length, ".repeat(20).trim();
  const results = await world.judge(plain, committed, long);
  assert.deepEqual(results.map(({ files }) => files), [["a"], ["b", "b2", "b3"], ["c"]]);
  assert.equal(world.checks.length, 2);
  assert.equal((await git(world, world.project, "reflog", "main")).split("\n").length, 2);
  assert.deepEqual((await firstParentsOf(world)).map((subject) => subject.slice(0, 15)), [
    "First",
    "T1: Title of T1",
    "T2: Title of T2",
    "T3: Say it. At ",
  ]);
  assert(
    (await git(world, world.project, "log", "-1", "--format=%B", results[2].commit)).includes(`T3: ${long.title}`),
  );
  assert((await subjectsOf(world)).includes("Mine too"));
  for (const folder of [world.project, plain.path, committed.path, long.path]) {
    assert.equal(await git(world, folder, "status", "--porcelain"), "");
  }
});

Deno.test("a failing batch is bisected, and the base is only ever at a tree that was checked", async () => {
  await using world = await QueueWorld.open();
  const results = await world.judge(...await tasksWith(world, ["a", "b", "c", "d", "e", "bad", "g", "h"]));
  assert.deepEqual(kinds(results), Array(8).fill("landed").with(5, "rejected"));
  assert.match(results[5].reason, /^The check fails with it merged.*$/);
  assert.equal(results[5].detail, "bad");
  assert.doesNotMatch(results[5].prompt, ASKS_FOR_GIT);
  const trees = (await git(world, world.project, "log", "-g", "--format=%T", "main")).split("\n");
  assert.deepEqual(trees.filter((tree) => !world.checks.includes(tree)), []);
  assert(world.checks.length <= 8, `${world.checks.length} checks`);
});

Deno.test("of two tasks that fail only together, one lands, and the other is told so and given the first", async () => {
  await using world = await QueueWorld.open({ check: "! ls left right" });
  const tasks = await tasksWith(world, ["a", "left", "b", "right"]);
  const results = await world.judge(...tasks);
  assert.deepEqual(kinds(results), ["landed", "landed", "landed", "rejected"]);
  assert.equal(
    results[3].reason,
    'It passes alone, but the check fails together with "T2: Title of T2", which landed first',
  );
  assert.match(results[3].prompt, /passes the check [^]* alone, but it fails together with[^]*- T2: Title of T2/);
  assert.equal(readText(`${tasks[3].path}/left`), "left\n");
});

Deno.test("a check that fails and then passes on one tree is logged as flaky, and nobody is blamed", async () => {
  await using world = await QueueWorld.open({ check: "[ ! -e c ] || ! mkdir $root/once" });
  assert.deepEqual(kinds(await world.judge(...await tasksWith(world, ["a", "b", "c"]))), Array(3).fill("landed"));
  assert.deepEqual(world.loggedChecks.filter(({ isFlaky }) => isFlaky).map(({ tasks }) => tasks), [["T3"]]);
});

Deno.test("a check that hangs in a batch is given the whole limit once, with its task alone", async () => {
  await using world = await QueueWorld.open({ check: "[ ! -e hangs ] || sleep 600", check_limit: "2s" });
  // On a loaded machine, so short a limit leaves no room below it.
  world.context.store.run("UPDATE queue_checks SET duration_ms = 50");
  const results = await world.judge(...await tasksWith(world, ["hangs", "a", "b", "c"]));
  assert.deepEqual(kinds(results), ["rejected", "landed", "landed", "landed"]);
  assert.match(results[0].reason, /stopped at its time limit/);
  const runs = world.context.store.all("SELECT run FROM queue_checks WHERE passed = 0").map(({ run }) =>
    JSON.parse(run)
  );
  assert.equal(runs.filter(({ isCut }) => !isCut).length, 1);
});

Deno.test("a conflict is left as markers, which do not pass, and once resolved the task is still one commit", async () => {
  await using world = await QueueWorld.open();
  const tasks = [await world.task(), await world.task()];
  for (const { id, path } of tasks) editLine(path, 1, id);
  const [, { prompt }] = await world.judge(...tasks);
  assert.match(prompt, /Resolve the conflict markers[^]*- file.txt/);
  assert.doesNotMatch(prompt, ASKS_FOR_GIT);
  assert.match((await world.judge(tasks[1]))[0].reason, /conflict markers/);
  put(tasks[1].path, { "file.txt": "both\n" });
  await world.judge(tasks[1]);
  assert.equal(readText(`${world.project}/file.txt`), "both\n");
  assert.deepEqual(await firstParentsOf(world), ["First", "T1: Title of T1", "T2: Title of T2"]);
});

Deno.test("work that brings nothing runs no check", async () => {
  await using world = await QueueWorld.open();
  const results = await world.judge(await world.task(), ...await tasksWith(world, ["same", "same"]));
  assert.deepEqual(results[0], { kind: "unchanged", isInBase: false });
  assert.deepEqual(results[2], { kind: "unchanged", isInBase: true });
  assert.equal(world.checks.length, 2);
});

Deno.test("what lands is the snapshot that passed, and its tree is not checked again", async () => {
  await using world = await QueueWorld.open();
  const task = world.submit(await world.task({ a: "seen" }), { lands: false });
  await world.drain();
  assert.deepEqual(await firstParentsOf(world), ["First"]);
  put(task.path, { a: "unseen" });
  world.submit(task, { verified: task.key });
  await world.drain();
  assert.equal(readText(`${world.project}/a`), "seen");
  assert.equal(world.checks.length, 2);
});

Deno.test("a base that moves, or is amended, during the check is checked again, and nothing dropped comes back", async () => {
  const amend = "cd $AGENTGRID_CHECKOUT && git rm -q secret && git commit -q --amend -m Amended";
  await using world = await QueueWorld.open({
    files: { secret: "" },
    check: `[ ! -e a -o ! -e secret ] || (${amend})`,
  });
  await world.judge(await world.task({ a: "" }));
  assert.deepEqual(await filesOf(world), ["a", "file.txt"]);
  assert.deepEqual(await subjectsOf(world), ["Amended", "T1: Title of T1"]);
  assert.equal(world.checks.at(-1), await git(world, world.project, "rev-parse", "main^{tree}"));
});

Deno.test("an edit of the user's holds only the task that it is in the way of, and blocks it only at the end", async () => {
  await using world = await QueueWorld.open();
  const tasks = await tasksWith(world, ["a", "b", "c"]);
  put(world.project, { a: "mine", b: "mine" });
  assert.deepEqual(kinds(await world.judge(...tasks)), [undefined, undefined, "landed"]);
  Deno.removeSync(`${world.project}/a`);
  await world.step({ ...LATER(), working: 1 });
  assert.deepEqual(kinds(tasks.map((task) => world.resultOf(task))), ["landed", undefined, "landed"]);
  await world.step(LATER());
  const { reason, prompt } = world.resultOf(tasks[1]);
  assert.equal(reason, "The merge would write over your uncommitted b");
  assert.equal(prompt, undefined);
});

Deno.test("a rebase, or a locked index, in the user's checkout is waited for", async () => {
  await using world = await QueueWorld.open();
  await commit(world, world.project, { second: "" });
  const task = await world.task({ a: "" });
  await git(world, world.project, "-c", "sequence.editor=echo break >>", "rebase", "-qi", "HEAD~");
  assert.deepEqual(await world.judge(task), [undefined]);
  await git(world, world.project, "rebase", "--continue");
  put(world.project, { ".git/index.lock": "" });
  await world.step({ ...LATER(), working: 1 });
  assert.equal(world.resultOf(task), undefined);
  Deno.removeSync(`${world.project}/.git/index.lock`);
  await world.step({ ...LATER(), working: 1 });
  assert.equal(world.resultOf(task).kind, "landed");
});

Deno.test("when the user breaks the base, tasks wait for it to be mended, and none is blamed", async () => {
  await using world = await QueueWorld.open();
  const tasks = await tasksWith(world, ["a", "b"]);
  await commit(world, world.project, { bad: "" });
  assert.deepEqual(await world.judge(...tasks), [undefined, undefined]);
  const before = world.checks.length;
  await world.step({ ...LATER(), working: 1 });
  assert.equal(world.checks.length, before);
  const mender = await world.task();
  Deno.removeSync(`${mender.path}/bad`);
  await world.judge(mender);
  await world.step(LATER());
  assert.deepEqual(kinds([...tasks, mender].map((task) => world.resultOf(task))), Array(3).fill("landed"));
});

Deno.test("when the user breaks the set-up, a task that has hooks to pass is not blamed either", async () => {
  const files = { ".agentgrid.json": { worktree: { setup: "test ! -e broken" } } };
  await using world = await QueueWorld.open({ files, trust: true });
  putHook(world.project, ".git/hooks/pre-commit", "true");
  const [task] = await tasksWith(world, ["a"]);
  await commit(world, world.project, { broken: "" });
  assert.deepEqual(await world.judge(task), [undefined]);
});

Deno.test("the same key makes one entry, and one that is withdrawn does not land", async () => {
  await using world = await QueueWorld.open();
  const [kept, dropped] = (await tasksWith(world, ["a", "b"])).map((task) => world.submit(task));
  world.submit(kept, { key: "T1 1" });
  await world.step();
  assert.equal(withdraw(world.context.store, "d1", dropped.key), true);
  await world.drain();
  assert.equal(withdraw(world.context.store, "d1", "T1 1"), false);
  assert.deepEqual(await firstParentsOf(world), ["First", "T1: Title of T1"]);
});

Deno.test("a revert undoes a commit or a merge, unless it conflicts or fails the check", async () => {
  await using world = await QueueWorld.open({ check: "[ ! -e user -o -e needed ]" });
  const tasks = await tasksWith(world, ["merged", "edited", "needed"]);
  await commit(world, tasks[0].path, {}, "Mine");
  const landed = await world.judge(...tasks);
  await commit(world, world.project, { edited: "since", user: "" });
  tasks.forEach(({ id, title }, at) =>
    enqueueRevert(world.context.store, { dispatch: "d1", key: id, task: id, title, commit: landed[at].commit })
  );
  await world.drain();
  const [undone, conflicting, failing] = tasks.map(({ id }) => world.resultOf({ key: id }));
  assert.deepEqual(undone.files, ["merged"]);
  assert.equal(conflicting.reason, "its revert conflicts with main in edited");
  assert.match(failing.reason, /check fails with its revert merged/);
  assert.deepEqual(await filesOf(world), ["edited", "file.txt", "needed", "user"]);
  assert.equal((await firstParentsOf(world)).at(-1), 'Revert "T1: Title of T1"');
});

Deno.test("a hook that refuses our message gets the agent's, from its commit or from a file", async () => {
  await using world = await QueueWorld.open();
  const [committed, boxed] = await tasksWith(world, ["a", "b"]);
  await commit(world, committed.path, {}, "feat: mine");
  putHook(world.project, ".git/hooks/commit-msg", `head -1 "$1" | grep -q '^feat: '`);
  const [, { prompt }] = await world.judge(committed, boxed);
  assert.doesNotMatch(prompt, ASKS_FOR_GIT);
  put(boxed.path, { [/file (\S+)/.exec(prompt)[1]]: "feat: written\r\n" });
  assert.deepEqual((await world.judge(boxed))[0].files, ["b"]);
  assert.equal(
    await git(world, world.project, "log", "--first-parent", "-2", "--format=%B"),
    "feat: written\n\nT2: Title of T2\n\nfeat: mine\n\nT1: Title of T1",
  );
});

Deno.test("a base that is checked for no dispatch leaves nothing behind", async () => {
  await using world = await QueueWorld.open();
  const commit = await git(world, world.project, "rev-parse", "HEAD");
  const look = async () => [await stateOf(world), namesIn(`${world.state}/worktrees`), world.loggedChecks];
  const before = await look();
  assert.equal(
    (await checkBase(world.context, { home: world.dispatch.home, commit, rules: world.rules })).passed,
    true,
  );
  assert.deepEqual(await look(), before);
});

Deno.test("what a reset has dropped is put back in the worktree, and the mended work lands as one commit", async () => {
  await using world = await QueueWorld.open();
  await commit(world, world.project, { kept: "kept\n" }, "Second");
  const task = await world.task();
  await git(world, task.path, "reset", "-q", "--hard", "HEAD~1");
  put(task.path, { a: "" });
  assert.doesNotMatch((await world.judge(task))[0].prompt, ASKS_FOR_GIT);
  assert.equal(readText(`${task.path}/kept`), "kept\n");
  assert.deepEqual((await world.judge(task))[0].files, ["a"]);
  assert.deepEqual(await subjectsOf(world), ["First", "Second", "T1: Title of T1"]);
});

Deno.test("on a rewritten base, the agent's commits are copied, and a resolved conflict brings nothing back", async () => {
  await using world = await QueueWorld.open();
  await commit(world, world.project, { secret: "" }, "Second");
  const [clean, conflicting] = [await world.task(), await world.task()];
  await commit(world, clean.path, { a: "" }, "Mine");
  editLine(conflicting.path, 1, "agent");
  Deno.removeSync(`${world.project}/secret`);
  editLine(world.project, 1, "user");
  await git(world, world.project, "commit", "-qa", "--amend", "-m", "Amended");
  assert.deepEqual(kinds(await world.judge(clean, conflicting)), ["landed", "rejected"]);
  put(conflicting.path, { "file.txt": "both\n" });
  await world.judge(conflicting);
  assert.deepEqual(await filesOf(world), ["a", "file.txt"]);
  assert.deepEqual(await subjectsOf(world), ["First", "Amended", "Mine", "T1: Title of T1", "T2: Title of T2"]);
});

Deno.test("in a batch, a hook formats or refuses each task by itself, and a protected file stops only its own", async () => {
  await using world = await QueueWorld.open({ files: { "tests/a": "" } });
  const tasks = await tasksWith(world, ["untidy", "refused", "tests/a", "plain"]);
  const staged = (name) => `git diff --cached --name-only | grep -qx ${name}`;
  putHook(
    world.project,
    ".git/hooks/pre-commit",
    `! ${staged("untidy")} || { echo tidy >untidy; git add untidy; }; ! ${staged("refused")}`,
  );
  const results = await world.judge(...tasks);
  assert.deepEqual(results.map(({ kind, code }) => code ?? kind), ["landed", "check_failed", "protected", "landed"]);
  assert.equal(readText(`${world.project}/untidy`), "tidy\n");
});

Deno.test("a task that is merged by hand while it waits is not merged again", async () => {
  await using world = await QueueWorld.open();
  const task = world.submit(await world.task({ a: "" }));
  await world.step();
  await mergeWorktree(world.context, task.worktree, { label: task.id, rules: world.rules, squash: true });
  await commit(world, world.project, { a: "changed since" });
  await world.drain();
  assert.deepEqual(world.resultOf(task), { kind: "unchanged", isInBase: true });
});
