import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { ADAPTERS } from "../cli/agents/registry.ts";
import { testedVersionOf } from "../cli/agents/tested.ts";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { installed, onlyOnPath, script } from "./support/programs.ts";
import { HAS_BUBBLEWRAP } from "./support/sandbox.ts";
import { Terminal } from "./support/terminal.ts";
import { World } from "./support/world.ts";

const checkNamed = ({ checks }, wanted) => checks.find(({ name }) => name === wanted);

/** Stands in for the package manager and sudo. With nothing else on PATH, no real one can be reached. */
function withoutTmux(world, install = `${installed("ln")} -sf ${installed("tmux")} ${world.bin}/tmux`) {
  script(world, "sudo", 'exec "$@"');
  script(world, "apt-get", `echo "$@" >>${world.root}/installs; ${install}`);
  return onlyOnPath(world, "mkfifo", "cat", "dd", "wc");
}

Deno.test("doctor passes with tmux and git, and says how to install each missing agent", async () => {
  await using world = new World();
  const report = await world.json(["doctor"], onlyOnPath(world, "tmux", "git"));
  for (const name of ["tmux", "git", "state"]) assert.equal(checkNamed(report, name).status, "ok");
  for (const name of ["claude", "codex", "gemini", "opencode"]) {
    assert.equal(checkNamed(report, name).status, "warning");
    assert.match(checkNamed(report, name).fix, /install/);
  }
  assert.deepEqual(await world.processes(), []);
});

Deno.test("every agent with an adapter has a tested version, from the packages of the golden tasks", () => {
  for (const { name, installCommand } of ADAPTERS) {
    assert.match(testedVersionOf(installCommand) ?? "", /^\d+\.\d+\.\d+$/, name);
  }
});

Deno.test("doctor names a version that is newer than the tested one, and no other", async () => {
  await using world = new World();
  const [newer, same, older, silent] = ADAPTERS;
  script(world, newer.name, "echo '99.10.0 (the agent)'");
  script(world, same.name, `echo cli ${testedVersionOf(same.installCommand)}`);
  script(world, older.name, "echo v0.0.9");
  script(world, silent.name, "exit 1");
  const report = await world.json(["doctor"], onlyOnPath(world, "tmux", "git", "sleep"));
  const { status, detail, fix } = checkNamed(report, newer.name);
  assert.equal(status, "warning");
  assert.equal(
    detail,
    `99.10.0 at ${world.bin}/${newer.name} is newer than ${testedVersionOf(newer.installCommand)}, which was tested`,
  );
  assert(fix.endsWith(`agentgrid agents check ${newer.name}`), fix);
  for (const { name } of [same, older, silent]) assert.equal(checkNamed(report, name).status, "ok", name);
});

Deno.test("doctor starts a sandbox, and only warns if it cannot", { ignore: !HAS_BUBBLEWRAP }, async () => {
  await using world = new World();
  const tmp = world.env.TMPDIR = Deno.makeTempDirSync({ dir: world.root });
  const sandboxCheck = async (options) => checkNamed(await world.json(["doctor"], options), "sandbox");
  assert.equal((await sandboxCheck()).status, "ok");

  const options = onlyOnPath(world, "tmux", "git");
  const missing = await sandboxCheck(options);
  assert.equal(missing.status, "warning");
  assert.match(missing.fix, /Install the package bubblewrap/);

  script(world, "bwrap", "echo 'No permissions' >&2; exit 1");
  const refused = await sandboxCheck(options);
  assert.equal(refused.status, "warning");
  assert.equal(refused.detail, "bwrap could not start a sandbox (No permissions)");
  assert.match(refused.fix, /user namespaces/);
  assert.deepEqual(namesIn(tmp), []);
});

Deno.test("doctor fails without tmux and git, and warns of a state folder that others can read", async () => {
  await using world = new World();
  Deno.mkdirSync(world.state);
  Deno.chmodSync(world.state, 0o755);
  const report = await world.attempt(["doctor"], withoutTmux(world));
  assert.equal(report.code, 1);
  assert.match(checkNamed(report, "tmux").fix, /apt-get install -y tmux/);
  assert.equal(checkNamed(report, "git").status, "failed");
  assert.match(checkNamed(report, "state").fix, /chmod 700/);
});

Deno.test("a missing or old tmux gets the install command, and with no terminal nothing is run", async () => {
  await using world = new World();
  const options = withoutTmux(world);
  const missing = await world.attempt(["2x2"], options);
  script(world, "tmux", 'echo "tmux 3.1c"');
  const old = await world.attempt(["2x2"], options);
  assert.deepEqual([missing, old].map(({ code, error }) => [code, error.code]), [[1, "tmux_missing"], [
    1,
    "tmux_too_old",
  ]]);
  const { stderr } = await world.run(["2x2"], { ...options, stdin: "y\n" });
  assert.match(stderr, /3\.1c.*3\.2[^]*apt-get install -y tmux/);
  assert.equal(statOf(`${world.root}/installs`), undefined);
});

Deno.test("in a terminal, the install is offered, and on a yes the command carries on", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world, withoutTmux(world));
  await terminal.enter("agentgrid 1x2 cat; echo code=$?");
  await terminal.untilScreen(/apt-get install -y tmux\nRun that now\?/);
  await terminal.enter("n");
  await terminal.untilScreen(/code=1/);
  assert.equal(statOf(`${world.root}/installs`), undefined);

  await terminal.enter("agentgrid 1x2 cat");
  await terminal.untilScreen(/code=1[^]*Run that now\?/);
  await terminal.enter("y");
  await terminal.untilScreen(/Agent 1 · cat.*Agent 2 · cat/);
  assert.equal(readText(`${world.root}/installs`), "install -y tmux\n");
});

Deno.test("an install that does not help is offered only once", async () => {
  await using world = new World();
  await using terminal = await Terminal.open(world, withoutTmux(world, ":"));
  await terminal.enter("agentgrid 1x1; echo code=$?");
  await terminal.untilScreen(/Run that now\?/);
  await terminal.enter("y");
  await terminal.untilScreen(/code=1/);
  assert.equal(readText(`${world.root}/installs`), "install -y tmux\n");
});

const SPOILERS = {
  state_too_new(path) {
    const database = new DatabaseSync(path);
    database.exec("CREATE TABLE future (x); PRAGMA user_version = 999");
    database.close();
  },
  state_unusable: (path) => Deno.writeTextFileSync(path, "not a database ".repeat(500)),
};

for (const [errorCode, spoil] of Object.entries(SPOILERS)) {
  Deno.test(`a database that gives ${errorCode} is left as it is, and nothing is made`, async () => {
    await using world = new World();
    Deno.mkdirSync(world.state, { mode: 0o700 });
    const path = `${world.state}/state.db`;
    spoil(path);
    const before = Deno.readFileSync(path);
    const { code, error } = await world.attempt(["2x2", "cat"]);
    assert.equal(code, 1);
    assert.deepEqual(error.code, errorCode);
    assert.equal(statOf(`${world.root}/tmux-${Deno.uid()}/default`), undefined, "a tmux server was started");
    const report = await world.attempt(["doctor"]);
    assert.equal(report.code, 1);
    assert.deepEqual(checkNamed(report, "state").fix, error.hint);
    assert.deepEqual(Deno.readFileSync(path), before);
  });
}

Deno.test("a state folder that cannot be made, or no home at all, is named as the cause", async () => {
  await using world = new World();
  Deno.writeTextFileSync(world.state, "a file");
  assert.equal((await world.attempt(["1x1"])).error.code, "state_unusable");
  assert.equal((await world.attempt(["1x1"], { env: { HOME: undefined } })).error.code, "no_home");
});
