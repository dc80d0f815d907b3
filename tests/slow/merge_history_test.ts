// A merge brings what was shown, and no more.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import {
  commit,
  editLine,
  filesOf,
  git,
  makeRepository,
  pathsShown,
  put,
  refused,
  start,
  subjectsOf,
} from "../support/repository.ts";
import { World } from "../support/world.ts";

/** An agent that started from a commit with a secret, which the user has since amended. */
async function startBeforeAmend(world) {
  await makeRepository(world);
  await commit(world, world.project, { "secret.txt": "key\n", settings: "a=1\n" }, "Settings");
  const agent = await start(world, "a");
  await git(world, world.project, "rm", "-q", "secret.txt");
  put(world.project, { settings: "a=2\n" });
  await git(world, world.project, "commit", "-qa", "--amend", "--no-edit");
  return agent;
}

const secretsInHistory = (world) =>
  git(world, world.project, "log", "--format=%s", "--full-history", "main", "--", "secret.txt");

Deno.test("a file that was amended out of the base comes back neither in its files nor in its history", async () => {
  await using world = new World();
  const { worktree } = await startBeforeAmend(world);
  await commit(world, worktree, { one: "1" }, "Step one");
  put(worktree, { two: "2" });
  assert.deepEqual(await pathsShown(world, "a"), ["one", "two"]);
  assert.deepEqual((await world.json(["merge", "a"])).files, ["one", "two"]);
  assert.deepEqual(await subjectsOf(world), ["First", "Settings", "Step one", "Add two"]);

  put(worktree, { two: "again" });
  assert.deepEqual(await pathsShown(world, "a"), ["two"]);
  await world.json(["merge", "a"]);
  assert.deepEqual(await filesOf(world), ["file.txt", "one", "settings", "two"]);
  assert.equal(await secretsInHistory(world), "");
});

Deno.test("a conflict with a rewritten base can be resolved by merging it, and still brings nothing back", async () => {
  await using world = new World();
  const agent = await startBeforeAmend(world);
  await commit(world, agent.worktree, { settings: "a=3\n" }, "Mine");
  assert.equal((await refused(world, agent, "--send-back")).error.code, "conflict");
  await world.untilScreen(agent.pane, /git rebase --onto main \w+/);
  await world.spawn("git", ["merge", "main"], { cwd: agent.worktree }).finished;
  await commit(world, agent.worktree, { settings: "a=3\n" }, "Resolved");
  assert.deepEqual(await pathsShown(world, "a"), ["settings"]);
  await world.json(["merge", "a"]);
  assert.equal(readText(`${world.project}/settings`), "a=3\n");
  assert.equal(await secretsInHistory(world), "");
});

Deno.test("what two agents have only from an old and a new base is no conflict between them", async () => {
  await using world = new World();
  put((await startBeforeAmend(world)).worktree, { one: "" });
  put((await start(world, "b")).worktree, { two: "" });
  assert.deepEqual((await world.json(["conflicts"])).conflicts, []);
});

Deno.test("a commit that the agent took from the base, and the base then dropped, stays out", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await commit(world, worktree, { one: "1" }, "Mine");
  await commit(world, world.project, { "secret.txt": "key" });
  await git(world, worktree, "merge", "-q", "--no-edit", "main");
  await git(world, world.project, "reset", "-q", "--hard", "HEAD~");
  assert.deepEqual(await pathsShown(world, "a"), ["one"]);
  await world.json(["merge", "a"]);
  assert.equal(await secretsInHistory(world), "");
});

Deno.test("after a rebase of the base, each commit is there once, the agent's merged ones too", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "branch", "upstream");
  await commit(world, world.project, { local: "" }, "Local");
  const { worktree } = await start(world, "a");
  await commit(world, worktree, { mine: "1\n" }, "Step one");
  await world.json(["merge", "a"]);
  await git(world, world.project, "switch", "-q", "upstream");
  await commit(world, world.project, { theirs: "" }, "Upstream");
  await git(world, world.project, "rebase", "-q", "upstream", "main");
  await commit(world, worktree, { mine: "2\n" }, "Step two");
  await world.json(["merge", "a"]);
  assert.deepEqual(await subjectsOf(world), ["First", "Upstream", "Local", "Step one", "Step two"]);
});

Deno.test("a merge that the user has undone can be made again", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await commit(world, worktree, { one: "" }, "Mine");
  put(worktree, { two: "" });
  await world.json(["merge", "a"]);
  await git(world, world.project, "reset", "-q", "--hard", "HEAD~2");
  assert.equal((await world.json(["list"])).agents[0].merged, false);
  assert.deepEqual((await world.json(["merge", "a"])).files, ["one", "two"]);
});

Deno.test("--into another branch brings the agent's work, and not the branch that it started from", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "branch", "release");
  await commit(world, world.project, { unreleased: "" });
  await commit(world, (await start(world, "a")).worktree, { fix: "" }, "Fix");
  await world.json(["merge", "a", "--into", "release"]);
  assert.deepEqual(await filesOf(world, "release"), ["file.txt", "fix"]);
});

Deno.test("in a shallow clone that has lost the common ancestor, a file that was deleted upstream stays deleted", async () => {
  await using world = new World();
  const upstream = `${world.root}/upstream`;
  await makeRepository(world, { doomed: "x" }, upstream);
  await git(world, world.root, "clone", "-q", "--depth=1", `file://${upstream}`, world.project);
  put((await start(world, "a")).worktree, { mine: "" });
  await git(world, upstream, "rm", "-q", "doomed");
  for (const name of ["one", "two"]) await commit(world, upstream, { [name]: "" });
  await git(world, world.project, "fetch", "-q", "--depth=1");
  await git(world, world.project, "reset", "-q", "--hard", "origin/main");
  await world.json(["merge", "a"]);
  assert.deepEqual(await filesOf(world), ["file.txt", "mine", "one", "two"]);
});

Deno.test("work that shares no history with its base is refused", async () => {
  await using world = new World();
  await makeRepository(world);
  const agent = await start(world, "a");
  await git(world, agent.worktree, "checkout", "-q", "--orphan", "fresh");
  await commit(world, agent.worktree, { new: "" }, "Alone");
  assert.match((await refused(world, agent)).error.message, /no history that it shares with main/);
});

Deno.test("--expect merges the work that diff showed, and no other of the same size", async () => {
  await using world = new World();
  await makeRepository(world);
  const agent = await start(world, "a");
  put(agent.worktree, { new: "safe\n" });
  const { snapshot } = await world.json(["diff", "a"]);
  assert.match((await world.run(["diff", "a"])).stdout, new RegExp(snapshot));
  put(agent.worktree, { new: "evil\n" });
  assert.equal((await refused(world, agent, "--expect", snapshot)).error.code, "work_changed");
  await commit(world, agent.worktree, { new: "safe\n" });
  await commit(world, world.project, { theirs: "" });
  assert.equal((await world.json(["merge", "a", "--expect", snapshot])).merged, true);
});

for (const mark of ["skip-worktree", "assume-unchanged"]) {
  Deno.test(`an edit to a file marked ${mark} is not left out in silence`, async () => {
    await using world = new World();
    await makeRepository(world);
    const agent = await start(world, "a");
    await git(world, agent.worktree, "update-index", `--${mark}`, "file.txt");
    put(agent.worktree, { other: "" });
    await world.json(["merge", "a"]);
    editLine(agent.worktree, 1, "hidden");
    assert.match((await world.json(["diff", "a"])).warning, /left out.*file\.txt/);
    assert.match((await refused(world, agent)).error.message, /marked skip-worktree or assume-unchanged \(file\.txt\)/);
  });
}

Deno.test("uncommitted work in a submodule is not left out in silence", async () => {
  await using world = new World();
  await makeRepository(world, {}, `${world.root}/library`);
  await makeRepository(world);
  await git(world, world.project, "submodule", "add", "-q", `${world.root}/library`, "lib");
  await commit(world, world.project, { ".agentgrid.json": { worktree: { setup: "touch lib/built" } } });
  const agent = await start(world, "a", "--trust");
  assert.equal((await world.json(["diff", "a"])).warning, undefined);
  const library = `${agent.worktree}/lib`;
  editLine(library, 1, "mine");
  assert.match((await refused(world, agent)).error.message, /uncommitted work in a submodule \(lib\)/);

  await git(world, library, "commit", "-qam", "Mine");
  await git(world, library, "push", "-q", "origin", "HEAD:refs/heads/mine");
  const { files, warning } = await world.json(["merge", "a", "--check", "grep mine lib/file.txt"]);
  assert.deepEqual(files, ["lib"]);
  assert.match(warning, /submodules \(lib\).*git submodule update/);
});

Deno.test("a file that was committed before its line ending was set is nobody's work, until it is edited", async () => {
  await using world = new World();
  await makeRepository(world, { "dos.txt": "a\r\nb\r\n", "mixed.bat": "a\r\nb\n" });
  put(world.project, { ".gitattributes": "*.txt text eol=lf\n*.bat text eol=crlf\n" });
  await git(world, world.project, "add", ".gitattributes");
  await git(world, world.project, "commit", "-qm", "Line endings");
  const { worktree } = await start(world, "a");
  // Git reads a file only once its time has changed.
  for (const name of ["dos.txt", "mixed.bat"]) Deno.utimeSync(`${worktree}/${name}`, 1e9, 1e9);
  assert.deepEqual(await pathsShown(world, "a"), []);
  assert.equal((await world.json(["merge", "a"])).merged, false);
  put(worktree, { "dos.txt": "a\r\nmine\r\n" });
  assert.deepEqual(await pathsShown(world, "a"), ["dos.txt"]);
});

Deno.test("an agent's rebase onto a rewritten base brings back nothing that the base dropped", async () => {
  await using world = new World();
  const { worktree } = await startBeforeAmend(world);
  await commit(world, worktree, { one: "1" }, "Mine");
  await world.spawn("git", ["rebase", "main"], { cwd: worktree }).finished;
  put(worktree, { settings: "a=2\n" });
  await git(world, worktree, "add", "-A");
  await git(world, worktree, "-c", "core.editor=true", "rebase", "--continue");
  assert.deepEqual(await pathsShown(world, "a"), ["one"]);
  await world.json(["merge", "a"]);
  assert.deepEqual(await subjectsOf(world), ["First", "Settings", "Mine"]);
  assert.equal(await secretsInHistory(world), "");
});

Deno.test("a file that an agent adds while it resolves such a rebase is not dropped", async () => {
  await using world = new World();
  const { worktree } = await startBeforeAmend(world);
  await world.spawn("git", ["rebase", "main"], { cwd: worktree }).finished;
  put(worktree, { settings: "a=2\n", mine: "" });
  await git(world, worktree, "add", "-A");
  await git(world, worktree, "-c", "core.editor=true", "rebase", "--continue");
  assert((await pathsShown(world, "a")).includes("mine"));
});

Deno.test("of a commit that the agent amends, only the difference lands", async () => {
  await using world = new World();
  const { worktree } = await startBeforeAmend(world);
  const amend = async (files) => {
    put(worktree, files);
    await git(world, worktree, "add", "-A");
    await git(world, worktree, "commit", "-q", "--amend", "--no-edit");
  };
  await amend({ one: "1" });
  await amend({ two: "2" });
  assert.deepEqual(await pathsShown(world, "a"), ["one", "two"]);
  await world.json(["merge", "a"]);
  Deno.removeSync(`${worktree}/two`);
  await amend({ one: "better" });
  await world.json(["merge", "a"]);
  assert.deepEqual(await filesOf(world), ["file.txt", "one", "settings"]);
  assert.equal(readText(`${world.project}/one`), "better");
  assert.equal(await secretsInHistory(world), "");
});

Deno.test("an agent that amends its merged commit leaves the base's history as it is", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  const merged = await commit(world, worktree, { one: "1" }, "Mine");
  await world.json(["merge", "a"]);
  put(worktree, { one: "2" });
  await git(world, worktree, "commit", "-qa", "--amend", "--no-edit");
  assert.deepEqual((await world.json(["merge", "a"])).files, ["one"]);
  assert.equal(await git(world, world.project, "rev-parse", "main^@"), merged);
});

for (const flags of [[], ["--squash"]]) {
  Deno.test(`a file that was amended out of a ${["merge", ...flags].join(" ")} stays out after the agent's rebase`, async () => {
    await using world = new World();
    await makeRepository(world);
    const { worktree } = await start(world, "a");
    await commit(world, worktree, { one: "1", "secret.txt": "key" }, "Step one");
    await world.json(["merge", "a", ...flags]);
    await git(world, world.project, "rm", "-q", "secret.txt");
    await git(world, world.project, "commit", "-q", "--amend", "--no-edit");
    await commit(world, worktree, { two: "2" }, "Step two");
    await git(world, worktree, "rebase", "-q", "main");
    assert.deepEqual((await world.json(["merge", "a"])).files, ["two"]);
    assert.equal(await secretsInHistory(world), "");
  });
}

Deno.test("work whose merge was undone is still the agent's after its rebase", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await commit(world, worktree, { one: "1" }, "Mine");
  await world.json(["merge", "a"]);
  await git(world, world.project, "reset", "-q", "--hard", "HEAD~");
  await commit(world, world.project, { theirs: "" });
  await git(world, worktree, "rebase", "-q", "main");
  assert.deepEqual((await world.json(["merge", "a"])).files, ["one"]);
});
