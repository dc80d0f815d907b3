import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { script, untilFile } from "./support/programs.ts";
import {
  commit,
  editLine,
  git,
  makeRepository,
  put,
  refused,
  start,
  stateOf,
  untilEnded,
} from "./support/repository.ts";
import { World } from "./support/world.ts";

Deno.test("merge takes commits and uncommitted work, checks the merged result, and can be done again", async () => {
  await using world = new World();
  const check = `cat theirs committed untracked setup-ran >>${world.root}/seen; touch litter`;
  await makeRepository(world, { other: "", ".agentgrid.json": { check, worktree: { setup: "echo s >setup-ran" } } });
  const { worktree } = await start(world, "a", "--trust");
  await commit(world, world.project, { theirs: "t\n" });
  put(worktree, { committed: "c\n" });
  await git(world, worktree, "add", "committed");
  await git(world, worktree, "commit", "-qm", "Mine");
  put(worktree, { untracked: "u\n" });
  put(world.project, { other: "the user's own edit" });

  const { merged, files, check: checked } = await world.json(["merge", "a"]);
  assert.equal(merged, true);
  assert.deepEqual(files, ["committed", "untracked"]);
  assert.equal(checked.passed, true);
  assert.equal(readText(`${world.root}/seen`), "t\nc\nu\ns\n");
  assert.equal(readText(`${world.project}/untracked`), "u\n");
  assert.equal(await git(world, world.project, "status", "--porcelain"), " M other");
  assert.equal(
    await git(world, world.project, "log", "--format=%an %ad", "--date=format:%Y", "main").then((log) =>
      new Set(log.split("\n")).size
    ),
    1,
  );
  assert.deepEqual((await world.json(["diff", "a"])).files, []);
  assert.equal((await world.json(["merge", "a"])).merged, false);

  put(worktree, { untracked: "again\n" });
  assert.deepEqual((await world.json(["merge", "a"])).files, ["untracked"]);
  assert.equal(namesIn(`${world.state}/worktrees`).length, 1);
});

Deno.test("--squash makes one commit, and later work on the same lines is no conflict", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await start(world, "a");
  await commit(world, worktree, { new: "one\n" }, "Step one");
  put(worktree, { new: "two\n" });
  await world.json(["merge", "a", "--squash"]);
  assert.match(await git(world, world.project, "log", "--format=%B"), /^Step one\n\nFirst$/);
  put(worktree, { new: "three\n" });
  assert.deepEqual((await world.json(["conflicts"])).conflicts, []);
  assert.match((await world.json(["diff", "a"])).patch, /-two\n\+three/);
  await world.json(["merge", "a", "--squash", "-m", "More"]);
  assert.equal(readText(`${world.project}/new`), "three\n");
  assert.equal(await git(world, world.project, "rev-list", "--count", "main"), "3");
});

Deno.test("a conflict changes nothing, is sent back, and can be resolved in the worktree", async () => {
  await using world = new World();
  await makeRepository(world);
  const agent = await start(world, "a");
  editLine(agent.worktree, 5, "mine");
  editLine(world.project, 5, "theirs");
  await commit(world, world.project, {});
  const { error, files, sent_back } = await refused(world, agent, "--send-back");
  assert.equal(error.code, "conflict");
  assert.deepEqual(files, ["file.txt"]);
  assert.equal(sent_back.delivery, "typed");
  await world.untilScreen(agent.pane, /- file\.txt[^]*git merge main/);

  await commit(world, agent.worktree, {});
  await world.spawn("git", ["merge", "main"], { cwd: agent.worktree }).finished;
  assert.match((await refused(world, agent)).error.message, /conflict markers/);
  put(agent.worktree, { "file.txt": "both\n" });
  await world.json(["merge", "a"]);
  assert.equal(readText(`${world.project}/file.txt`), "both\n");
  assert.equal(await git(world, agent.worktree, "status", "--porcelain"), "");
});

Deno.test("a failing check changes nothing, and --send-back runs a finished command again", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "echo wanted good; grep -q good answer" } });
  script(world, "worker", 'case $AGENTGRID_PROMPT in *"wanted good"*) echo good;; *) echo bad;; esac >answer');
  const agent = await world.json(["new", "-a", "worker", "-n", "a"]);
  await untilEnded(world, "a");
  assert.equal((await world.attempt(["merge", "a"])).error.code, "needs_trust");
  const { error, check } = await refused(world, agent, "--trust");
  assert.equal(error.code, "check_failed");
  assert.equal(check.output, "wanted good");
  assert.equal((await world.attempt(["merge", "a", "--send-back"])).code, 1);
  await world.json(["wait", "a"]);
  assert.equal((await world.json(["merge", "a"])).merged, true);
});

Deno.test("the user's uncommitted, untracked and ignored files are never written over", async () => {
  await using world = new World();
  await makeRepository(world);
  put(world.project, { ".git/info/exclude": "ignored\n" });
  for (const name of ["file.txt", "untracked", "ignored"]) {
    const agent = await start(world, `on-${name}`);
    put(agent.worktree, { [name]: "agent" });
    await git(world, agent.worktree, "add", "-f", name);
    put(world.project, { [name]: "user" });
    const { error, files } = await refused(world, agent);
    assert.equal(error.code, "overlap");
    assert.deepEqual(files, [name]);
    assert.equal(readText(`${world.project}/${name}`), "user");
  }
});

Deno.test("an edit that the user has hidden from git is an overlap too", async () => {
  await using world = new World();
  await makeRepository(world);
  editLine((await start(world, "a")).worktree, 1, "agent");
  await git(world, world.project, "update-index", "--assume-unchanged", "file.txt");
  put(world.project, { "file.txt": "user" });
  const { code, error } = await world.attempt(["merge", "a"]);
  assert.equal(code, 1);
  assert.equal(error.code, "overlap");
  assert.equal(readText(`${world.project}/file.txt`), "user");
});

Deno.test("a runner's settings, and the scripts that package.json tests with, are judges too", async () => {
  await using world = new World();
  const manifest = { scripts: { test: "sh tools/run-tests.sh", start: "node checkout.js" } };
  await makeRepository(world, { "package.json": manifest, "tools/run-tests.sh": "false", "checkout.js": "" });
  const agent = await start(world, "a");
  const cheats = { "conftest.py": "", "package.json": { ...manifest, jest: {} }, "tools/run-tests.sh": "" };
  put(agent.worktree, { ...cheats, "checkout.js": "work" });
  const { files } = await world.attempt(["merge", "a", "--check", "true"], { env: { GIT_LITERAL_PATHSPECS: "1" } });
  assert.deepEqual(files.sort(), Object.keys(cheats));
});

Deno.test("work from a worktree of the user's is still checked when that has gone", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "false" } });
  await git(world, world.project, "worktree", "add", "-q", `${world.root}/own`);
  const agent = await start(world, "a", "--cwd", `${world.root}/own`, "--trust");
  put(agent.worktree, { new: "" });
  await git(world, world.project, "worktree", "remove", `${world.root}/own`);
  assert.equal((await refused(world, agent)).error.code, "check_failed");
});

Deno.test("a branch is not its own base", async () => {
  await using world = new World();
  await makeRepository(world);
  for (const name of ["dev", "release"]) await git(world, world.project, "branch", name);
  const { worktree, base } = await start(world, "dev", "--base", "dev");
  await commit(world, worktree, { new: "x" });
  assert.equal(base, null);
  assert.equal((await world.json(["diff", "dev"])).files.length, 1);

  const agent = await start(world, "a", "--base", "release");
  await git(world, agent.worktree, "switch", "-q", "release");
  put(agent.worktree, { new: "x" });
  assert.match((await refused(world, agent)).error.message, /switched to release itself/);
});

Deno.test("a merge ends well if its worktree is removed during the check", async () => {
  await using world = new World();
  await makeRepository(world);
  put((await start(world, "a")).worktree, { new: "x" });
  const { merged } = await world.json(["merge", "a", "--check", "agentgrid rm a -f"]);
  assert.equal(merged, true);
  assert.equal(readText(`${world.project}/new`), "x");
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
});

Deno.test("an agent cannot win by editing its judge", async () => {
  await using world = new World();
  const manifest = { scripts: { test: "node t.js" } };
  const judges = {
    "tests/a.js": "real",
    "src/b.test.ts": "real",
    "check.sh": "test -e done",
    "package.json": manifest,
  };
  await makeRepository(world, { ...judges, ".agentgrid.json": { check: "sh check.sh" } });
  const agent = await start(world, "a", "--trust");
  put(agent.worktree, { "tests/new.js": "welcome", "package.json": { ...manifest, version: "2" }, done: "" });
  assert.deepEqual((await world.json(["diff", "a"])).files.filter((file) => file.protected), []);

  put(agent.worktree, {
    "tests/a.js": "",
    "check.sh": "",
    "package.json": { scripts: { test: "true" } },
    ".agentgrid.json": { check: "true" },
  });
  Deno.renameSync(`${agent.worktree}/src/b.test.ts`, `${agent.worktree}/src/b.off`);
  const { error, files } = await refused(world, agent);
  assert.equal(error.code, "protected");
  assert.deepEqual(files.sort(), [".agentgrid.json", ...Object.keys(judges)].sort());
  assert.match((await world.run(["diff", "a", "--stat"])).stdout, /changes protected files/);
  const asLead = { env: { CLAUDECODE: "1", AGENTGRID_AGENT_ID: "x" } };
  assert.equal((await world.attempt(["merge", "a", "--allow-protected"], asLead)).code, 3);
  assert.equal((await world.json(["merge", "a", "--allow-protected"])).check.command, "sh check.sh");
});

Deno.test("a project names its own protected paths, as in .gitignore", async () => {
  await using world = new World();
  const files = { "a/schema.sql": "", "docs/.hidden/x": "", "b/docs/y": "", "tests/t": "", "a/seed.sql": "" };
  await makeRepository(world, { ...files, ".agentgrid.json": { protected: ["*.sql", "!seed.sql", "/docs/"] } });
  const agent = await start(world, "a");
  put(agent.worktree, Object.fromEntries(Object.keys(files).map((name) => [name, "changed"])));
  assert.deepEqual((await refused(world, agent)).files, ["a/schema.sql", "docs/.hidden/x"]);
});

Deno.test("merges take turns, so each is checked with the ones before it", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "! { test -e a && test -e b; }" } });
  for (const name of ["a", "b", "c"]) put((await start(world, name, "--trust")).worktree, { [name]: "" });
  const results = await Promise.all(["a", "b", "c"].map((name) => world.attempt(["merge", name])));
  assert.deepEqual(results.map(({ error }) => error?.code).sort(), ["check_failed", undefined, undefined]);
  assert.equal(Boolean(statOf(`${world.project}/c`)), true);
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
});

Deno.test("a commit made during the check is kept, and checked too; Ctrl-C changes nothing", async () => {
  await using world = new World();
  await makeRepository(world);
  put((await start(world, "a")).worktree, { mine: "" });
  const check = ["--check", `ls | xargs >>${world.root}/seen; until [ -e ${world.root}/go ]; do sleep 0.05; done`];
  const before = await stateOf(world);
  const stopped = world.spawn("agentgrid", ["merge", "a", ...check]);
  await untilFile(`${world.root}/seen`);
  stopped.child.kill("SIGINT");
  assert.equal((await stopped.finished).code, 130);
  assert.deepEqual(await stateOf(world), before);

  Deno.removeSync(`${world.root}/seen`);
  const merging = world.json(["merge", "a", ...check]);
  await untilFile(`${world.root}/seen`);
  await commit(world, world.project, { theirs: "" });
  put(world.root, { go: "" });
  await merging;
  assert.equal(readText(`${world.root}/seen`), "file.txt mine\nfile.txt mine theirs\n");
});

Deno.test("a base that is not checked out moves, and the user's checkout stays; git needs no name for it", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "branch", "release");
  put((await start(world, "a", "--base", "release")).worktree, { new: "x" });
  put(world.home, { ".gitconfig": "[user]\nuseConfigOnly = true\n" });
  await world.json(["merge", "a"]);
  assert.equal(await git(world, world.project, "show", "release:new"), "x");
  assert.equal(statOf(`${world.project}/new`), undefined);
});
