import assert from "node:assert/strict";
import { frameLine, PROTOCOL } from "../cli/hosts/protocol.ts";
import { namesIn, readText } from "../cli/platform/files.ts";
import { toolsOf } from "../cli/surfaces/mcp/tools.ts";
import { assertFails, Machine, WITH_SSHD } from "./support/hosts.ts";
import { asPeopleSaveIt, countTmuxCalls, installed, openPuppets, putFile, script } from "./support/programs.ts";
import { serve } from "./support/web.ts";
import { BIN, until, World } from "./support/world.ts";

Deno.test("hosts are added, listed and removed, and a target can never be an option of ssh", async () => {
  await using world = new World();
  script(world, "ssh", "exit 255");
  await world.json(["hosts", "add", "Build", "me@build.invalid", "--cwd", "shop"]);
  await world.json(["hosts", "add", "gpu-1", "ssh://me@gpu.invalid:2222"]);
  await world.json(["hosts", "add", "gpu-1", "ssh://me@gpu.invalid:2222", "--connect-timeout", "9"]);
  assert.deepEqual((await world.json(["hosts", "list"])).hosts, [
    { name: "build", target: "me@build.invalid", cwd: "shop", program: null, connect_timeout: 5 },
    { name: "gpu-1", target: "ssh://me@gpu.invalid:2222", cwd: null, program: null, connect_timeout: 9 },
  ]);
  for (const target of ["-oProxyCommand=x", "me@-x", "a b", "a;b", "$(x)", ""]) {
    assertFails(await world.attempt(["hosts", "add", "--", "x", target]), 2, "usage", /target must be HOST/);
  }
  assertFails(await world.attempt(["hosts", "add", "x", "box:22"]), 2, "usage", /ssh:\/\/box:22/);
  assertFails(await world.attempt(["hosts", "add", "local", "box"]), 2, "usage", /this machine/);
  assertFails(await world.attempt(["hosts", "add", "x", "box", "--program", "a'b"]), 2, "usage", /no quote/);
  assertFails(await world.attempt(["hosts", "add", "gpu1", "box"]), 1, "host_exists", /gpu-1 is already/);
  await world.json(["hosts", "remove", "BUILD"]);
  assertFails(await world.attempt(["status", "--host", "build"]), 1, "unknown_host", /Hosts: gpu-1\./);
  assertFails(await world.attempt(["--host", "gpu-1", "version"]), 2, "usage", /hosts check/);
  assert.deepEqual((await world.json(["status", "--host", "local"])).panes, []);

  putFile(world, "hosts.json", asPeopleSaveIt({ Hosts: { Box: "me@box.invalid" } }));
  assert.equal((await world.json(["hosts"])).hosts[0].name, "box");
  putFile(world, "hosts.json", { hosts: { box: { target: "-v" } } });
  assertFails(await world.attempt(["status", "--host", "box"]), 1, "bad_file", /hosts\.json, line \d+: "hosts.box"/);
});

Deno.test("neither MCP nor the web API can change the hosts, or run anything on one", async () => {
  await using world = new World();
  await using web = await serve(world);
  for (const id of ["hosts_add", "hosts_remove", "serve", "handover"]) assert.equal((await web.post(id)).http, 404, id);
  assert.equal((await web.post("grid_status", '{"host":"far"}')).http, 400);
  const tools = (await toolsOf(["all"])).map(({ definition }) => definition);
  const names = tools.flatMap(({ name, inputSchema }) => [name, ...Object.keys(inputSchema.properties)]);
  assert.deepEqual(names.filter((name) => /^(hosts_|host$|all_hosts$)/.test(name)), []);
});

Deno.test("--host runs operations there, on one connection", WITH_SSHD, async (test) => {
  await using local = new World();
  await using far = await Machine.join(local, "far");
  const [puppet] = await openPuppets(far);
  const there = (args, options) => local.attempt(["--host", "far", ...args], options);

  await test.step("results, views, errors and exit codes are the host's", async () => {
    assert.deepEqual(await there(["status"]), await far.attempt(["status"]));
    assert.deepEqual(await there(["read", "nobody"]), await far.attempt(["read", "nobody"]));
    const { code, error } = await far.attempt(["read", "1", "-n", "x"]);
    const hint = "See: agentgrid --host far read --help";
    assert.deepEqual(await there(["read", "1", "-n", "x"]), { code, error: { ...error, hint } });
    assert.deepEqual(await local.run(["config", "path", "--host=far"]), await far.run(["config", "path"]));
    assert.deepEqual((await local.json(["status"])).panes, []);
    const [checked] = (await local.json(["hosts", "check"])).hosts;
    assert.equal(checked.status, "up");
    assert.deepEqual(checked.version, (await far.json(["version"])).version);
  });

  await test.step("text comes from this machine, and stays off every command line", async () => {
    const ssh = readText(`${local.bin}/ssh`);
    script(local, "ssh", `echo "$@" >>${local.root}/arguments\n${ssh}`);
    const text = `it's "$(secret)" \`x\` \\ ! 日本 @agentgrid@{}`;
    Deno.writeTextFileSync(`${local.project}/brief.md`, "\ufefffrom a file\r\n");
    assert.equal((await there(["send", "1", text])).results[0].delivery, "typed");
    await there(["send", "1", "--file", "brief.md"]);
    await there(["send", "1", "-"], { stdin: "from stdin\n" });
    await puppet.untilTyped("from stdin\n");
    assert.equal(puppet.typed, `${text}\nfrom a file\nfrom stdin\n`);
    assert.doesNotMatch(readText(`${local.root}/arguments`), /secret|from a file/);
    await there(["memory", "add", "--global", "--file", "-"], { stdin: "A lesson by pipe" });
    assert.match((await far.run(["memory", "list"])).stdout, /lesson by pipe/);
    assertFails(await there(["send", "1", "--file", "absent"]), 1, "unreadable_file", /absent/);
  });

  await test.step("NAME:DIR gives the folder", async () => {
    await local.json(["task", "add", "Over there", "--host", `far:${far.project}`]);
    assert.deepEqual((await far.json(["task", "list"])).tasks.map(({ title }) => title), ["Over there"]);
    assertFails(await local.attempt(["task", "--host", "far:absent"]), 1, "no_such_folder", /home\/absent/);
  });

  await test.step("--timeout stops the host, which says how far it came", async () => {
    const waited = await there(["wait", "1", "--timeout", "2"]);
    assert.equal(waited.code, 124);
    assert.equal(waited.error.code, "timeout");
    assert.deepEqual(waited.panes[0].id, puppet.id);
  });

  await test.step("Ctrl+C is told apart from a time-out", async () => {
    const counter = countTmuxCalls(far);
    far.replaceAgentgrid(`PATH='${counter.options.env.PATH}' exec ${BIN} "$@"`);
    const { child, finished } = local.spawn(BIN, ["wait", "1", "--host", "far", "--json"]);
    await until("the host is waiting", () => counter.calls().length > 1);
    child.kill("SIGINT");
    const { code, stdout } = await finished;
    assert.equal(code, 130);
    assert.equal(JSON.parse(stdout).error.code, "interrupted");
  });

  for (const [signal, code] of [["SIGINT", 130], ["SIGKILL", 137]]) {
    await test.step(`output comes as it is printed, and ${signal} ends it on the host too`, async () => {
      const { child, finished } = local.spawn("/bin/sh", ["-c", `exec agentgrid logs 1 -f --host far >${signal}`]);
      await until("the log so far has come", () => readText(`${local.project}/${signal}`)?.includes("from stdin"));
      await puppet.run(`echo before-${signal}`);
      await until("a new line has come", () => readText(`${local.project}/${signal}`).includes(`before-${signal}`));
      assert.notDeepEqual(await far.serving(), []);
      child.kill(signal);
      assert.equal((await finished).code, code);
      await until("the host has stopped", async () => (await far.serving()).length === 0);
    });
  }

  await test.step("the guards on a lead hold there", async () => {
    await puppet.report("needs-input", "permission prompt");
    const asLead = { env: { AGENTGRID_AGENT_ID: "lead", CLAUDECODE: "1" } };
    assertFails(await there(["input", "1", "y"], asLead), 3, "needs_person", /the user's to answer/);
    await puppet.report("idle");
  });

  await test.step("commands that read stdin get it", async () => {
    const chatted = await local.run(["chat", "--host", "far"], { stdin: "@1 by chat\n" });
    assert.equal(chatted.code, 0, chatted.stderr);
    await puppet.untilTyped("by chat\n");
  });

  assert.equal(far.cable.connections, 1);
  await local.json(["hosts", "remove", "far"]);
  await until("the connection has closed", () => namesIn(`${local.state}/run/ssh`).length === 0);
});

for (
  const [name, profile, text] of [
    [
      "bash",
      ".profile",
      'printf Welcome; read -r answer; (while [ -d "$HOME" ]; do sleep 1; done) & export SET_AT_LOGIN=yes PATH="$HOME/own bin:$PATH"',
    ],
    [
      "fish",
      ".config/fish/config.fish",
      'echo Welcome; status is-login; and set -x SET_AT_LOGIN yes; and set -x PATH "$HOME/own bin" $PATH',
    ],
    ["tcsh", ".login", 'echo Welcome\nsetenv SET_AT_LOGIN yes\nsetenv PATH "$HOME/own bin:$PATH"'],
  ]
) {
  const options = { ignore: WITH_SSHD.ignore || !installed(name) };
  Deno.test(`a host with ${name}, chatty files and spaces in its home has its login's variables`, options, async () => {
    await using local = new World();
    await using far = await Machine.join(local, "far", {
      shell: installed(name),
      home: "my home",
      path: "/usr/bin:/bin",
    });
    for (const folder of [".config/fish", "own bin"]) Deno.mkdirSync(`${far.home}/${folder}`, { recursive: true });
    Deno.symlinkSync(BIN, `${far.home}/own bin/agentgrid`);
    Deno.symlinkSync(installed("tmux"), `${far.home}/own bin/tmux`);
    Deno.writeTextFileSync(`${far.home}/${profile}`, `${text}\n`);
    Deno.writeTextFileSync(`${far.home}/.noise`, `echo '{"fortune":1}'; echo warning >&2; printf 'no line end'\n`);
    await local.json(["1x1", "sh -c 'echo login=$SET_AT_LOGIN; exec cat'", "--host", "far"]);
    await far.untilScreen("%0", /login=yes/);
    assert.deepEqual(await local.run(["config", "path", "--host", "far"]), await far.run(["config", "path"]));
  });
}

Deno.test("an agentgrid that is hidden, missing or mismatched is found or explained", WITH_SSHD, async () => {
  await using local = new World();
  await using far = await Machine.join(local, "far", { path: "/usr/bin:/bin" });
  const status = () => local.attempt(["status", "--host", "far"]);
  await local.json(["hosts", "add", "set", "far", "--program", "~/.local/bin/agentgrid", "--connect-timeout", "30"]);
  assertFails(await local.attempt(["status", "--host", "set"]), 1, "host_no_agentgrid", /not installed on set at ~/);

  Deno.mkdirSync(`${far.home}/.local`);
  Deno.symlinkSync(far.bin, `${far.home}/.local/bin`);
  assert.equal((await status()).code, 0);
  await local.json(["config", "path", "--host", "set"]);

  far.replaceAgentgrid(`echo "error: unknown command '$1'" >&2; exit 1`);
  assertFails(await status(), 1, "host_mismatch", /on far is too old or does not start: error: unknown command/);
  const hello = (protocol) => `printf %s '${frameLine({ hello: { protocol, version: "99.0.0" } })}'`;
  far.replaceAgentgrid(`${hello(PROTOCOL + 1)}; cat >${far.root}/heard; echo >>${far.root}/heard`);
  assertFails(await status(), 1, "host_mismatch", /far has agentgrid 99\.0\.0[^]*update` here/);
  assert.equal(await until("it has ended", () => readText(`${far.root}/heard`)), "\n");

  // The real one, behind another release's hello, is sent an input that it does not know.
  const edit = `read -r line; printf '%s\\n' "$line" | sed 's/"explain"/"brand_new"/'; cat`;
  far.replaceAgentgrid(`${hello(PROTOCOL)}; { ${edit}; } | ${BIN} "$@"`);
  assertFails(await local.attempt(["status", "--explain", "--host", "far"]), 1, "host_mismatch", /lacks --brand-new/);
  assert.match((await local.run(["status", "--host", "far"])).stderr, /far has agentgrid 99\.0\.0, and this is/);

  far.replaceAgentgrid();
  const { code, hosts } = await local.attempt(["hosts", "check", "far"]);
  assert.equal(code, 1);
  assert.equal(hosts[0].status, "error");
  assert.equal(hosts[0].error.code, "host_no_agentgrid");
});

Deno.test("the connection is shared from any state folder, or by the user's own ControlPath", WITH_SSHD, async () => {
  await using local = new World();
  await using far = await Machine.join(local, "far");
  async function connectionsOfTwoCalls(folder) {
    const [before, options] = [far.cable.connections, { env: { AGENTGRID_HOME: `${local.root}/${folder}` } }];
    await local.json(["hosts", "add", "far", "far", "--connect-timeout", "30"], options);
    for (const _ of [1, 2]) await local.json(["status", "--host", "far"], options);
    return far.cable.connections - before;
  }
  for (const folder of ["a b", "100%h", "long".repeat(30)]) {
    assert.equal(await connectionsOfTwoCalls(folder), 1, folder);
  }

  const own = `  ControlMaster auto\n  ControlPersist 60\n  ControlPath ${local.root}/mine\n  RemoteCommand tmux\n`;
  Deno.writeTextFileSync(`${local.root}/ssh_config`, own, { append: true });
  assert.equal((await local.spawn("ssh", ["-oRemoteCommand=none", "far", "true"]).finished).code, 0);
  assert.equal(await connectionsOfTwoCalls("own"), 0);
});
