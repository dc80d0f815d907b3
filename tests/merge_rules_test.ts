// A project's hooks, checks and settings hold on every path to its base.
import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { installed, script, untilFile } from "./support/programs.ts";
import {
  AS_AGENT,
  commit,
  filesOf,
  git,
  LINES,
  makeRepository,
  put,
  putHook,
  refused,
  start,
  subjectsOf,
} from "./support/repository.ts";
import { remakeWorktrees, unpack } from "./support/stored_state.ts";
import { World } from "./support/world.ts";

const NO_DEBUG = "if git diff --cached | grep '^+.*DEBUG'; then echo remove that; exit 1; fi";
const messageOf = (world) => git(world, world.project, "log", "-1", "--format=%B");

Deno.test("pre-commit judges all the work, committed past it or not, and a person may skip it", async () => {
  await using world = new World();
  await makeRepository(world);
  putHook(world.project, ".git/hooks/pre-commit", NO_DEBUG);
  const agent = await start(world, "a");
  put(agent.worktree, { new: "DEBUG\n" });
  const { error, check } = await refused(world, agent, "--send-back");
  assert.equal(error.code, "check_failed");
  assert.equal(check.hook, "pre-commit");
  await world.untilScreen(agent.pane, /pre-commit hook rejects it[^]*remove that/);

  await git(world, agent.worktree, "add", "new");
  await git(world, agent.worktree, "commit", "-qnm", "Past the hook");
  assert.equal((await refused(world, agent, "--squash")).check.hook, "pre-commit");
  assert.equal((await world.attempt(["merge", "a", "--no-verify"], AS_AGENT)).error.code, "needs_person");
  assert.equal((await world.json(["merge", "a", "--no-verify"])).merged, true);
});

Deno.test("with a relative hooks path, the user's hook is run and not the agent's", async () => {
  await using world = new World();
  putHook(world.project, ".githooks/pre-commit", NO_DEBUG);
  await makeRepository(world);
  await git(world, world.project, "config", "core.hooksPath", ".githooks");
  const agent = await start(world, "a");
  put(agent.worktree, { new: "DEBUG\n" });
  putHook(agent.worktree, ".githooks/pre-commit", "true");
  assert.deepEqual((await refused(world, agent)).files, [".githooks/pre-commit"]);
  assert.match((await refused(world, agent, "--allow-protected")).check.output, /remove that/);
});

Deno.test("what a hook runs by way of Husky or a file of settings is protected too", async () => {
  await using world = new World();
  const scripts = { "bin/lint.sh": NO_DEBUG, "bin/verify": "", "package.json": { "lint-staged": { "*": "lint" } } };
  await makeRepository(world, {
    ...scripts,
    ".husky/pre-commit": "sh bin/lint.sh",
    ".pre-commit-config.yaml": "repos:\r\n  - hooks:\r\n      - entry: './bin/verify --all'\r\n",
    ".agentgrid.json": { protected: [] },
  });
  putHook(world.project, ".husky/_/pre-commit", 'sh -e "$(dirname "$0")/../$(basename "$0")"');
  await git(world, world.project, "config", "core.hooksPath", ".husky/_");
  const agent = await start(world, "a");
  put(agent.worktree, { "bin/lint.sh": "true", "bin/verify": "true", "package.json": {} });
  assert.deepEqual((await refused(world, agent)).files, Object.keys(scripts));
});

Deno.test("pre-commit is on a branch that is named like the agent's, and that does not stay", async () => {
  await using world = new World();
  await makeRepository(world);
  putHook(world.project, ".git/hooks/pre-commit", "git symbolic-ref --short HEAD | grep -x 'feat/[a-z0-9-]*'");
  const [good, bad] = [await start(world, "feat/a"), await start(world, "other")];
  for (const { worktree } of [good, bad]) put(worktree, { new: "" });
  assert.equal((await refused(world, bad)).check.hook, "pre-commit");
  assert.equal((await world.json(["merge", "feat/a"])).merged, true);
  assert.equal(await git(world, world.project, "branch", "--format=%(refname:short)"), "feat/a\nmain\nother");
});

Deno.test("a hook judges a task that is not to be merged, too", async () => {
  await using world = new World();
  await makeRepository(world);
  putHook(world.project, ".git/hooks/pre-commit", NO_DEBUG);
  script(world, "sloppy", "echo DEBUG >new");
  await world.json(["task", "add", "Write it"]);
  const { stdout } = await world.run(["dispatch", "--agents", "sloppy", "--retries", "0"]);
  assert.match(stdout, /pre-commit hook rejects/);
});

Deno.test("an attempt that fails half way does not win a race for being the smallest", async () => {
  await using world = new World();
  await makeRepository(world);
  script(world, "broken", "echo half >new; exit 2");
  script(world, "whole", "seq 9 >new");
  const { winner, attempts } = await world.json(["race", "go", "--agents", "broken,whole", "--check", "true"]);
  assert.equal(winner, "whole");
  assert.equal(attempts[1].reason, "it did not finish: exited with code 2");
});

Deno.test("what a hook formats is what is checked and lands, with the user's tools and without copied files", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": "node_modules/\n", ".agentgrid.json": { worktree: { copy: ".env" } } });
  put(world.project, { ".env": "KEY=1" });
  putHook(world.project, "node_modules/format", "echo TIDY >new");
  putHook(world.project, ".git/hooks/pre-commit", "node_modules/format && git add -A");
  putHook(world.project, ".git/hooks/post-commit", `git log -1 --format=%s >${world.root}/announced`);
  put((await start(world, "a")).worktree, { new: "untidy\n" });
  assert.deepEqual((await world.json(["merge", "a", "--check", "grep TIDY new"])).files, ["new"]);
  assert.equal(await git(world, world.project, "show", "main:new"), "TIDY");
  assert.equal(readText(`${world.root}/announced`), "Add new\n");
  assert.equal((await world.json(["list"])).agents[0].merged, true);
});

Deno.test("the message hooks see every message that lands, and the agent's branch", async () => {
  await using world = new World();
  await makeRepository(world);
  const agent = await start(world, "SHOP-7");
  await commit(world, agent.worktree, { one: "" }, "wip");
  await commit(world, world.project, { theirs: "" });
  putHook(world.project, ".git/hooks/commit-msg", `grep -q '^feat: ' "$1" || { echo start with feat; exit 1; }`);
  putHook(
    world.project,
    ".git/hooks/prepare-commit-msg",
    `printf '\\nRefs: %s\\n' "$(git branch --show-current)" >>"$1"`,
  );
  assert.match((await refused(world, agent)).check.output, /was: wip\nstart with feat/);
  await git(world, agent.worktree, "commit", "-q", "--amend", "-m", "feat: one");
  await world.json(["merge", "SHOP-7"]);
  assert.equal(await messageOf(world), "feat: one\n\nMerge branch 'SHOP-7'\n\nRefs: SHOP-7");
});

Deno.test("a hook keeps a race's attempt from winning, and goes back to a task's agent", async () => {
  await using world = new World();
  await makeRepository(world);
  putHook(world.project, ".git/hooks/pre-commit", NO_DEBUG);
  script(world, "sloppy", 'case $AGENTGRID_PROMPT in *"remove that"*) echo fine;; *) echo DEBUG;; esac >new');
  script(world, "careful", "seq 9 >longer");
  assert.equal((await world.json(["race", "go", "--agents", "sloppy,careful"])).winner, "careful");
  await world.json(["task", "add", "Write it"]);
  await world.json(["dispatch", "--agents", "sloppy", "--merge"]);
  assert.equal(readText(`${world.project}/new`), "fine\n");
});

Deno.test("under --sandbox the hooks run there too", { ignore: !installed("bwrap") }, async () => {
  await using world = new World();
  await makeRepository(world);
  putHook(world.project, ".git/hooks/pre-commit", `touch ${world.home}/escaped\n${NO_DEBUG}`);
  const agent = await start(world, "a");
  put(agent.worktree, { new: "DEBUG\n" });
  assert.match((await refused(world, agent, "--sandbox")).check.output, /remove that/);
  put(agent.worktree, { new: "fine\n" });
  assert.deepEqual((await world.json(["merge", "a"])).files, ["new"]);
  assert.equal(statOf(`${world.home}/escaped`), undefined);
});

Deno.test("a commit's message says what was asked for, whole, or else what changed", async () => {
  await using world = new World();
  await makeRepository(world, { "src/app.ts": "" });
  const asked = "Make the date parser accept two-digit years, and reject the thirtieth of February in each of them";
  const { worktree } = await start(world, "a", "--prompt", `${asked}\n\nThis part is for the agent alone.`);
  put(worktree, { parser: "" });
  await world.json(["merge", "a"]);
  assert.equal(await messageOf(world), asked);
  put(worktree, { "src/login.ts": "", "src/app.ts": "x" });
  await world.json(["merge", "a"]);
  assert.equal(await messageOf(world), "Update app.ts; add login.ts\n\n- update src/app.ts\n- add src/login.ts");
  await world.json(["race", asked, "--agents", "touch raced", "--check", "true", "--merge"]);
  assert.equal(await messageOf(world), asked);
});

Deno.test("a key in a prompt stays out of the commit's message", async () => {
  await using world = new World();
  await makeRepository(world);
  put((await start(world, "a", "--prompt", `Log in with ghp_${"aB3x".repeat(9)}`)).worktree, { new: "" });
  await world.json(["merge", "a"]);
  assert.equal(await messageOf(world), "Log in with ***");
});

Deno.test("a task keeps its check, and its whole title, for whoever merges it later", async () => {
  await using world = new World();
  await makeRepository(world);
  const title = "Export every invoice of the year as one spreadsheet";
  await world.json(["task", "add", title]);
  const { tasks: [{ agent_id }] } = await world.attempt([
    "dispatch",
    "--agents",
    "touch bad",
    "--check",
    "test ! -e bad",
    "--retries",
    "0",
  ]);
  const { worktree, check } = await world.json(["diff", "T1"]);
  assert.equal(check, "test ! -e bad");
  assert.equal((await refused(world, { label: agent_id, worktree })).error.code, "check_failed");
  assert.equal((await world.attempt(["merge", "T1", "--check", "true"], AS_AGENT)).error.code, "check_failed");
  Deno.renameSync(`${worktree}/bad`, `${worktree}/good`);
  await world.json(["merge", "T1"]);
  assert.deepEqual(await subjectsOf(world), ["First", `T1: ${title}`]);
});

Deno.test("a task that the first release blocked keeps its check too", async () => {
  await using world = new World();
  await makeRepository(world);
  const { agents } = unpack("../blocked_task", world);
  await remakeWorktrees(world, agents);
  put(agents[0].worktree.replace("{{ROOT}}", world.root), { bad: "" });
  const { check } = await world.attempt(["merge", "T1"]);
  assert.partialDeepStrictEqual(check, { command: "echo 'found (it): bad'; test ! -e bad", passed: false });
});

Deno.test("a race's loser keeps the race's check", async () => {
  await using world = new World();
  await makeRepository(world);
  const { attempts: [loser] } = await world.attempt([
    "race",
    "go",
    "--agents",
    "touch bad",
    "--check",
    "test ! -e bad",
  ]);
  assert.equal((await refused(world, loser)).check.command, "test ! -e bad");
});

Deno.test("an agent's check is added to the project's, and never replaces it", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "test ! -e bad" } });
  await world.json(["trust", "--yes"]);
  await world.json(["task", "add", "Break it"]);
  await using lead = await connect(world, { args: ["--toolsets", "all"] });
  const race = async (agents, check) =>
    (await lead.call("worktree_race", { prompt: "go", agents, check, merge: true })).structuredContent.attempts[0]
      .check;
  assert.equal((await race("touch bad", "rm bad")).command, "test ! -e bad");
  assert.equal((await race("touch good", "false")).command, "false");
  const dispatched = await lead.call("board_dispatch", { agents: "touch bad", check: "true", merge: true, retries: 0 });
  assert.equal(dispatched.structuredContent.tasks[0].state, "blocked");
  assert.deepEqual(await filesOf(world), [".agentgrid.json", "file.txt"]);
});

Deno.test("nothing is merged under a project file with a key that is not understood", async () => {
  await using world = new World();
  await makeRepository(world);
  put((await start(world, "a")).worktree, { new: "" });
  const slips = [[{ checks: "false" }, "checks", "check"], [{ protect: [] }, "protect", "protected"], [
    { worktree: { set_upp: "" } },
    "worktree.set_upp",
    "setup",
  ]];
  for (const [settings, key, meant] of slips) {
    put(world.project, { ".agentgrid.json": settings });
    assert.match(
      (await world.attempt(["merge", "a"])).error.message,
      new RegExp(`"${key}" is not a key here. Did you mean "${meant}"`),
    );
  }
  assert.match((await world.json(["diff", "a"])).warning, /set_upp/);
  assert.equal((await world.attempt(["dispatch", "--agents", "true"])).error.code, "bad_file");
});

Deno.test("a project file may name its agent, and have comments and the earlier agentgrid's keys", async () => {
  await using world = new World();
  const settings = {
    $schema: "",
    "//": "why",
    defaultAgent: "shell",
    defaultGrid: "2x2",
    mcpServers: {},
    autoApprove: false,
  };
  await makeRepository(world, { ".agentgrid.json": settings });
  const { agent, worktree } = await world.json(["new", "-n", "a"]);
  assert.equal(agent, "shell");
  put(worktree, { new: "" });
  assert.equal((await world.json(["merge", "a"])).merged, true);
});

Deno.test("an MCP merge that is cancelled while it waits for another holds up no later one", async () => {
  await using world = new World();
  await makeRepository(world);
  for (const name of ["a", "b"]) put((await start(world, name)).worktree, { [name]: "" });
  const first = world.json([
    "merge",
    "a",
    "--check",
    `echo >${world.root}/begun; until [ -e ${world.root}/go ]; do sleep 0.05; done`,
  ]);
  await untilFile(`${world.root}/begun`);
  await using lead = await connect(world);
  const cancel = new AbortController();
  const onprogress = ({ message }) => /another merge/.test(message) && cancel.abort();
  await assert.rejects(lead.call("worktree_merge", { pane: "b" }, { signal: cancel.signal, onprogress }));
  await lead.client.ping();
  put(world.root, { go: "" });
  await first;
  assert.equal((await world.json(["merge", "b", "--timeout", "25"])).merged, true);
});

Deno.test("conflict markers are refused in a new or renamed file and when half resolved, but not in a fixture", async () => {
  await using world = new World();
  const conflict = `${"<".repeat(7)} ours\na\n=======\nb\n${">".repeat(7)} theirs\n`;
  await makeRepository(world, {
    "about.md": `On conflicts\n${conflict}`,
    other: LINES,
    ".gitattributes": "*.adoc conflict-marker-size=32",
  });
  const agent = await start(world, "a");
  for (const name of ["about.md", "other"]) {
    Deno.renameSync(`${agent.worktree}/${name}`, `${agent.worktree}/new-${name}`);
  }
  put(agent.worktree, {
    added: `New\n${conflict}`,
    "new-other": LINES + conflict,
    "file.txt": `${">".repeat(7)} theirs\n`,
    "fixtures/sample": conflict,
    "guide.adoc": conflict,
  });
  assert.deepEqual((await refused(world, agent)).files, ["added", "file.txt", "new-other"]);
});

Deno.test("work that has gone back behind its starting commit is refused, unless it has kept what that brought", async () => {
  await using world = new World();
  await makeRepository(world);
  await git(world, world.project, "branch", "older");
  await commit(world, world.project, { "failing_test.sh": "false" });
  const [hard, soft, older] = [await start(world, "hard"), await start(world, "soft"), await start(world, "older")];
  for (const { label, worktree } of [hard, soft]) await git(world, worktree, "reset", "-q", `--${label}`, "HEAD~1");
  for (const { label, worktree } of [hard, soft, older]) await commit(world, worktree, { [label]: "" });
  const { error, files } = await refused(world, hard);
  assert.match(error.message, /gone back behind its starting commit/);
  assert.deepEqual(files, ["failing_test.sh"]);
  for (const label of ["soft", "older"]) assert.deepEqual((await world.json(["merge", label])).files, [label]);
});
