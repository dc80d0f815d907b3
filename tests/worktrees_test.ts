import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { rowsOf } from "./support/geometry.ts";
import { asPeopleSaveIt, putFile, script, untilFile } from "./support/programs.ts";
import {
  commit,
  editLine,
  finished,
  git,
  makeRepository,
  put,
  start,
  stateOf,
  untilEnded,
} from "./support/repository.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const listed = async (world) => (await world.json(["list"])).agents;

Deno.test("new gives each agent a worktree, a branch, ports and a pane in the repository's grid", async () => {
  await using world = new World();
  await makeRepository(world, { "sub/x": "" });
  script(world, "worker", 'echo "$PWD $PORT $AGENTGRID_PORT $AGENTGRID_PROMPT $1" >seen; exec cat');
  const first = await world.json(["new", "-a", "worker", "-n", "feat/foo", "--prompt", "do it", "--", "arg"]);
  assert.equal(first.worktree, `${world.state}/worktrees/project-${first.id}`);
  assert.equal(first.label, "feat/foo");
  assert.equal(first.branch, "feat/foo");
  assert.equal(first.base, "main");
  assert.deepEqual(first.cwd, first.worktree);
  assert.equal(await untilFile(`${first.worktree}/seen`), `${first.worktree} ${first.port} ${first.port} do it arg\n`);

  const others = await Promise.all(
    [1, 2, 3].map(() => world.json(["new", "-a", "cat"], { cwd: `${world.project}/sub` })),
  );
  assert.deepEqual(others.map(({ branch }) => branch), others.map(({ id }) => `agentgrid/${id}`));
  const all = [first, ...others];
  assert.equal(new Set(all.map(({ port }) => port)).size, 4);
  assert.deepEqual([...new Set(all.map(({ grid }) => grid))], [
    "project",
  ]);
  assert.deepEqual((await rowsOf(world, first.pane)).map((row) => row.length), [2, 2]);
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
});

Deno.test("a block of ports on which something listens is passed over", async () => {
  await using world = new World();
  await makeRepository(world);
  const { port } = await finished(world, "first");
  await world.json(["rm", "first"]);
  // Another test may be trying the same port for an instant.
  using listener = await until(
    "the port is ours",
    () => Promise.try(() => Deno.listen({ hostname: "127.0.0.1", port: port + 3 })).catch(() => {}),
  );
  assert.notEqual((await start(world, "second")).port, listener.addr.port - 3);
});

Deno.test("files are copied and set up once the commands are trusted, and are not taken for the agent's work", async () => {
  await using world = new World();
  await makeRepository(world, { ".gitignore": "secrets/\n" });
  const settings = {
    worktree: { copy: [".env*", "secrets", "absent"], setup: "echo $PORT >made; echo more >>file.txt" },
  };
  put(world.project, { ".env": "KEY=1\n", "secrets/a": "a", ".agentgrid.json": asPeopleSaveIt(settings) });
  const refused = await world.attempt(["new", "-a", "cat"]);
  assert.equal(refused.code, 3);
  assert.equal(refused.error.code, "needs_trust");
  assert.match(refused.error.message, /echo \$PORT/);
  const asLead = await world.attempt(["new", "-a", "cat", "--trust"], {
    env: { CLAUDECODE: "1", AGENTGRID_AGENT_ID: "x" },
  });
  assert.equal(asLead.code, 3);

  const { worktree, port, warning } = await finished(world, "a", "--trust");
  assert.deepEqual([".env", "secrets/a", "made"].map((name) => readText(`${worktree}/${name}`)), [
    "KEY=1\n",
    "a",
    `${port}\n`,
  ]);
  assert.match(warning, /no absent to copy/);
  assert.deepEqual((await world.json(["diff", "a"])).files, []);
  await world.json(["rm", "a"]);
  await start(world, "trusted-by-now");
  put(world.project, { ".agentgrid.json": { worktree: { setup: "touch other" } } });
  assert.equal((await world.attempt(["new", "-a", "cat"])).code, 3);
});

Deno.test("a person is shown the commands, and asked", async () => {
  await using world = new World();
  await makeRepository(world, { ".agentgrid.json": { check: "make test" } });
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid trust");
  await terminal.untilScreen(/check: "make test"[^]*Go ahead/);
  await terminal.type("y");
  await terminal.untilScreen(/Trusted check: make test/);
  await world.json(["trust"]);
  await world.json(["trust", "--revoke"]);
  assert.equal((await world.attempt(["trust"])).code, 3);
});

Deno.test("a failure part-way leaves nothing behind", async () => {
  await using world = new World();
  await makeRepository(world);
  put(world.project, {
    ".agentgrid.json": {
      worktree: { setup: `echo broken >junk; echo no such package; [ -e ${world.root}/ok ] && rm ${world.root}/ok` },
    },
  });
  const before = await stateOf(world);
  const failures = [
    [["new", "-a", "cat", "-n", "x", "--trust"], "setup_failed", /no such package/],
    [["new", "-a", "nonesuch"], "not_installed"],
    [["new", "-a", "cat", "-n", "main"], "branch_in_use"],
    [["new", "-a", "cat", "-n", "main/x"], "git_failed"],
    [["new", "-a", "cat", "-n", "two words"], "usage"],
    [["new", "-a", "cat", "--name=--force"], "usage"],
    [["new", "-a", "cat", "--base", "nowhere"], "unknown_base"],
  ];
  for (const [args, code, pattern = /./] of failures) {
    const { error } = await world.attempt(args);
    assert.deepEqual(error?.code, code, error.message);
    assert.equal(pattern.test(error.message), true, error.message);
  }
  put(world.root, { ok: "" });
  assert.equal((await world.attempt(["1x2", "cat", "--worktrees"])).error.code, "setup_failed");
  put(world.root, { ok: "" });
  assert.equal((await world.attempt(["1x1", "cat", "--worktrees", "--name", "a\tb"])).error.code, "usage");
  assert.deepEqual(await stateOf(world), before);
  assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
  assert.deepEqual(await listed(world), []);
});

Deno.test("Ctrl-C in the set-up leaves nothing, and gc takes what kill -9 leaves", async () => {
  await using world = new World();
  await makeRepository(world, {
    ".agentgrid.json": { worktree: { setup: `echo $$ >${world.root}/pid; exec sleep 100` } },
  });
  for (const signal of ["SIGINT", "SIGKILL"]) {
    const { child, finished } = world.spawn("agentgrid", ["new", "-a", "cat", "--trust"]);
    const pid = Number(await untilFile(`${world.root}/pid`));
    assert.deepEqual((await world.json(["gc"])).removed, []);
    child.kill(signal);
    if (signal === "SIGKILL") Deno.kill(pid, "SIGKILL");
    await finished;
    Deno.removeSync(`${world.root}/pid`);
    assert.equal((await world.json(["gc"])).removed.length, signal === "SIGKILL" ? 1 : 0);
    assert.deepEqual(namesIn(`${world.state}/worktrees`), []);
  }
});

Deno.test("no repository, no commits and a detached HEAD each get a clear answer", async () => {
  await using world = new World();
  const commands = [["new", "-a", "cat"], ["1x1", "cat", "--worktrees"], ["race", "go", "--agents", "true"]];
  const codes = async () => await Promise.all(commands.map(async (args) => (await world.attempt(args)).error.code));
  assert.deepEqual(await codes(), Array(3).fill("no_repository"));
  assert.deepEqual((await world.json(["conflicts"])).conflicts, []);
  assert.deepEqual(await listed(world), []);
  await git(world, world.project, "init", "-q", "-b", "main");
  assert.deepEqual(await codes(), Array(3).fill("no_commits"));

  await makeRepository(world);
  await git(world, world.root, "clone", "-q", "--bare", world.project, "bare");
  assert.match((await world.attempt(commands[0], { cwd: `${world.root}/bare` })).error.message, /is a bare repository/);
  await git(world, world.project, "checkout", "-q", "--detach");
  const { worktree, warning, base } = await start(world, "loose");
  assert.equal(base, null);
  assert.match(warning, /detached/);
  put(worktree, { new: "x\n" });
  assert.equal((await world.attempt(["merge", "loose"])).error.code, "no_base_branch");
  await world.json(["merge", "loose", "--into", "main"]);
  assert.equal(await git(world, world.project, "show", "main:new"), "x");
});

Deno.test("a NUL in a command of the project is refused by its key", async () => {
  await using world = new World();
  await makeRepository(world);
  for (const setup of ["true\0", ["true", "a\0b"]]) {
    put(world.project, { ".agentgrid.json": { worktree: { setup } } });
    assert.match((await world.attempt(["trust", "--yes"])).error.message, /"worktree.setup" has a NUL character/);
  }
});

Deno.test("paths that leave the project are refused, and a link in the repository leads no copy out", async () => {
  await using world = new World();
  Deno.symlinkSync(world.home, `${world.project}/out`);
  await makeRepository(world);
  for (const path of ["../x", "/etc/passwd", "~/.ssh", ".git/config", "."]) {
    put(world.project, { ".agentgrid.json": { worktree: { copy: [path] } } });
    assert.equal((await world.attempt(["new", "-a", "cat"])).error.code, "bad_file", path);
  }
  Deno.removeSync(`${world.project}/out`);
  put(world.project, { "out/planted": "x", ".agentgrid.json": { worktree: { copy: "out/planted" } } });
  await start(world, "a");
  assert.equal(statOf(`${world.home}/planted`), undefined);
});

Deno.test("--worktrees isolates every pane of a grid or preset, and --in shares one", async () => {
  await using world = new World();
  await makeRepository(world, { "web/x": "" });
  const { panes } = await world.json(["1x2", "cat", "--worktrees"]);
  assert.deepEqual(
    panes.map(({ cwd, branch }) => [cwd, branch]),
    panes.map(({ id }) => [`${world.state}/worktrees/project-${id}`, `agentgrid/${id}`]),
  );
  putFile(world, "presets/two.json", { panes: [{ name: "Web", agent: "cat", folder: "web" }] });
  const { panes: [web] } = await world.json(["launch", "two", "--worktrees"]);
  assert.equal(web.cwd, `${world.state}/worktrees/project-${web.id}/web`);

  const joined = await world.json(["new", "-a", "sh -c 'echo $PORT >port; exec cat'", "--in", "web"]);
  assert.equal(joined.label, "Web-2");
  assert.equal(joined.grid, "two");
  assert.deepEqual(`${joined.worktree}/web`, web.cwd);
  assert.equal(await untilFile(`${joined.worktree}/port`), `${joined.port}\n`);
});

Deno.test("list, logs and cd know an agent after its pane and tmux are gone", async () => {
  await using world = new World();
  await makeRepository(world);
  script(world, "talker", String.raw`printf '\033[31mred\033[0m\033]0;title\007 日本\n'; seq 3; exit 7`);
  const { id, worktree } = await world.json(["new", "-a", "talker", "-n", "talk"]);
  await start(world, "old");
  await world.json(["name", "renamed", "--pane", "old"]);
  await untilEnded(world, "talk");
  await until("it is logged", async () => /code 7/.test((await world.json(["logs", "talk"])).text));
  await world.crash();

  const agents = (await world.json(["ls"])).agents;
  assert.deepEqual(agents.map(({ label, status, pane }) => [label, status, pane]).sort(), [
    ["renamed", "killed", null],
    ["talk", "failed", null],
  ]);
  const talk = agents.find((agent) => agent.id === id);
  assert.deepEqual(talk.repository, world.project);
  assert.deepEqual(talk.worktree, worktree);
  assert.equal(talk.exit_code, 7);
  assert(Math.abs(Date.parse(talk.ended_at) - Date.now()) < 120_000);
  assert.match((await world.run(["logs", "TALK"])).stdout, /^red 日本\n1\n2\n3\n/);
  assert.equal((await world.run(["logs", id, "-n", "2"])).stdout.split("\n").length, 3);
  assert.equal((await world.json(["logs", id, "-n", "0"])).text, "");
  assert.equal((await world.run(["cd", "talk", "--print"])).stdout, `${worktree}\n`);
  const shell = await world.run(["cd", "talk"], { stdin: "pwd; echo $PORT; exit 5" });
  assert.equal(shell.stdout, `${worktree}\n${talk.port}\n`);
  assert.equal(shell.code, 5);
  assert.match(shell.stderr, /no terminal.*add --print/);
});

Deno.test("logs -f prints what comes, and ends with the agent", async () => {
  await using world = new World();
  await makeRepository(world);
  await world.json(["new", "-a", "sh -c 'echo before; read line; echo after'", "-n", "a"]);
  const { finished } = world.spawn("sh", ["-c", `agentgrid logs a -f >${world.root}/out`]);
  await until("it has begun", () => readText(`${world.root}/out`)?.includes("before"));
  await world.json(["send", "a", "go"]);
  assert.equal((await finished).code, 0);
  assert.match(readText(`${world.root}/out`), /^before\ngo\nafter\n/);
});

Deno.test("resume starts a finished agent in its worktree, which is made again if it was deleted", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree, port } = await world.json(["new", "-a", "sh -c 'echo first run'", "-n", "a"]);
  await untilEnded(world, "a");
  await commit(world, worktree, { kept: "x" });
  const again = await world.json(["resume", "a", "-a", "sh -c 'echo second run $PORT; exec cat'"]);
  assert.equal(again.label, "a");
  assert.deepEqual(again.cwd, worktree);
  assert.equal(again.restored, "fresh");
  assert.equal((await world.json(["status"])).panes.length, 1);
  assert.equal((await world.attempt(["resume", "a"])).error.code, "still_running");
  await until(
    "both runs are in its log",
    async () => new RegExp(`first run[^]*second run ${port}`).test((await world.json(["logs", "a"])).text),
  );

  await world.json(["kill", "a"]);
  Deno.removeSync(worktree, { recursive: true });
  assert.match((await world.attempt(["diff", "a"])).error.message, /has been deleted/);
  assert.equal((await world.json(["resume", "a"])).command, again.command);
  assert.equal(readText(`${worktree}/kept`), "x");
  assert.equal((await listed(world)).length, 1);
});

Deno.test("after a crash and a restore an agent is listed once, with its worktree and ports", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree, port, id } = await world.json(["new", "-a", "sh -c 'echo $PORT >>ports; exec cat'", "-n", "a"]);
  await untilFile(`${worktree}/ports`);
  await world.crash();
  await world.json(["restore", "--last"]);
  await until("it has its port again", () => readText(`${worktree}/ports`) === `${port}\n${port}\n`);
  assert.deepEqual((await listed(world)).map((agent) => [agent.worktree, agent.ended_at]), [[worktree, null]]);
  assert.equal((await world.attempt(["rm", id])).error.code, "still_running");
});

Deno.test("diff has commits, edits and untracked files, newest first, and none of what the base did since", async () => {
  await using world = new World();
  await makeRepository(world, { gone: "bye\n", "old name": "same\n".repeat(9), ".gitignore": "*.log\n" });
  const { worktree } = await start(world, "a");
  Deno.removeSync(`${worktree}/gone`);
  Deno.renameSync(`${worktree}/old name`, `${worktree}/new name`);
  await commit(world, worktree, { committed: "c\n" });
  editLine(worktree, 3, "edited");
  put(worktree, { 'ünï "code"\t.txt': "diff --git a b\n", "x.log": "", binary: "\0" });
  await commit(world, world.project, { theirs: "t\n" });
  const order = ["committed", 'ünï "code"\t.txt', "new name", "binary", "file.txt"];
  order.forEach((name, at) => Deno.utimeSync(`${worktree}/${name}`, 0, 1e9 - at));
  const before = await stateOf(world, worktree);

  const { files, patch, added, deleted } = await world.json(["diff", "a"]);
  assert.deepEqual(files.map(({ path, status, added }) => [path, status, added]), [
    ["gone", "deleted", 0],
    ...order.map((path, at) => [path, ["added", "added", "renamed", "added", "modified"][at], [1, 1, 0, null, 1][at]]),
  ]);
  assert.equal(added, 3);
  assert.equal(deleted, 2);
  assert.match(patch, /-bye[^]*\+c\n[^]*ünï[^]*rename to new name[^]*Binary[^]*\+edited/);
  assert.match((await world.run(["diff", "a", "--stat"])).stdout, /old name → new name +renamed[^]*6 files, \+3 -2\n$/);
  assert.deepEqual(await stateOf(world, worktree), before);
});

Deno.test("a name that a Mac's disk would take for another branch is refused", async () => {
  await using world = new World();
  await makeRepository(world);
  const { code, error } = await world.attempt(["new", "-a", "cat", "-n", "Main"]);
  assert.equal(code, 2);
  assert.equal(error.message, '"Main" differs from the branch main only in letter case');
  assert.equal(await git(world, world.project, "branch", "--format=%(refname)"), "refs/heads/main");
});
