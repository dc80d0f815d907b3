import assert from "node:assert/strict";
import { statOf } from "../cli/platform/files.ts";
import { untilEven } from "./support/geometry.ts";
import { agentAt, environmentOf, installed, openGrid, openPuppets, untilFile } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const SECRET = "sk-dummy-4f9c1e7a";

async function assertNowhere(world, secret) {
  const { stdout: files } = await world.spawn("grep", [
    "-rlF",
    "-D",
    "skip",
    secret,
    world.home,
    `${world.home}/.cache/deno/`,
  ]).finished;
  assert.equal(files, "");
  assert.deepEqual((await world.processes()).filter(({ command }) => command.includes(secret)), []);
  for (
    const listing of ["showenv -g", "showenv", "show-messages", "list-buffers", "list-panes -aF #{pane_start_command}"]
  ) {
    const { stdout } = await world.spawn("tmux", listing.split(" ")).finished;
    assert(!stdout.includes(secret), listing);
  }
}

Deno.test("a pane gets the caller's variables, not those of an older tmux server", async () => {
  await using world = new World();
  await world.spawn("tmux", ["new-session", "-d"], { env: { STALE: "old", CHANGED: "old" } }).finished;
  const odd = `it's "$x" \`id\` #{pid} \\ ; 日本`;
  const env = await environmentOf(world, [], { env: { CHANGED: "new", ODD: odd, EMPTY: "", "not-a-name": "x" } });
  assert.equal(env.STALE, undefined);
  assert.equal(env.CHANGED, "new");
  assert.deepEqual(env.ODD, odd);
  assert.equal(env.EMPTY, "");
  assert.equal(env.TMUX_PANE, "%1");
  assert.equal(env.TMUX, await world.format("%1", "#{socket_path},#{pid},1"));
  assert.equal(env.TERM, await world.tmux("show", "-sv", "default-terminal"));
});

Deno.test("the markers of a parent agent are dropped, and the user's settings for it kept", async () => {
  await using world = new World();
  const markers = {
    CLAUDECODE: "1",
    CLAUDE_CODE_ENTRYPOINT: "cli",
    CODEX_THREAD_ID: "t",
    GEMINI_CLI: "1",
    OPENCODE: "1",
  };
  const settings = { CLAUDE_CONFIG_DIR: "/a", CODEX_HOME: "/b", GEMINI_API_KEY: "dummy" };
  const env = await environmentOf(world, [], { env: { ...markers, ...settings, AGENTGRID_AGENT_ID: "parent" } });
  assert.deepEqual(Object.keys(markers).filter((name) => name in env), []);
  for (const [name, value] of Object.entries(settings)) assert.equal(env[name], value);
  assert.equal(env.AGENTGRID_AGENT_ID, (await agentAt(world, "1")).id);
});

Deno.test("a secret reaches the pane, but no file, command line or part of tmux", async () => {
  await using world = new World();
  const env = await environmentOf(world, [], { env: { SERVICE_API_KEY: SECRET } });
  assert.equal(env.SERVICE_API_KEY, SECRET);
  await assertNowhere(world, SECRET);
});

Deno.test("a secret assigned in front of a command is not stored, logged or shown", async () => {
  await using world = new World();
  const launched = await world.json(["1x1", `API_KEY=${SECRET} cat`]);
  const added = await world.json(["add", `API_KEY=${SECRET} cat`]);
  assert(!JSON.stringify([launched, added]).includes(SECRET));
  await assertNowhere(world, SECRET);
});

Deno.test("the state folder is closed to other users", async () => {
  await using world = new World();
  await openGrid(world, "1x1");
  assert.equal(statOf(world.state).mode & 0o777, 0o700);
});

Deno.test("under the C locale, labels, folders and prompts keep their characters", async () => {
  await using world = new World();
  Object.assign(world.env, { LANG: "C", LC_ALL: "C" });
  const cwd = `${world.project}/données\t日本`;
  Deno.mkdirSync(cwd);
  const [puppet] = await openPuppets(world, "1x1", "--cwd", cwd, "--name", "größe");
  await world.json(["name", "Über 日本"]);
  const agent = await agentAt(world, "über 日本");
  assert.equal(agent.label, "Über 日本");
  assert.equal(agent.grid, "größe");
  assert.deepEqual(agent.cwd, cwd);
  await world.json(["send", "1", "naïve 🙂"]);
  await puppet.untilTyped("naïve 🙂\n");
  assert.match((await world.json(["read", "1"])).text, /naïve 🙂/);
});

for (const odd of ["two words", "C#S #{pid} #[x] ##", "100% %d %H", `it's "q" $HOME \`id\` \\ ~ end;`]) {
  Deno.test(`a home, folder, session, grid and label may be named ${odd}`, async () => {
    await using world = new World();
    const folder = `${world.root}/${odd}`;
    Deno.mkdirSync(folder);
    Object.assign(world.env, { HOME: folder, AGENTGRID_SESSION: odd });
    const [first, second] = await openPuppets(world, "1x2", "--cwd", folder);
    assert.equal(first.grid, odd);
    assert.equal(await world.format(first.pane, "#{pane_current_path}"), folder);
    await world.json(["name", odd, "--pane", "2", "--grid", odd]);
    assert.equal(await world.format(second.pane, "#{@pane_label}"), odd);

    // The log pipe, the watcher and the resize hook each have the path inside a shell command inside tmux.
    await second.osc("state=blocked");
    await until("the report is seen", async () => (await agentAt(world, odd)).status === "needs-input");
    assert.equal((await world.json(["send", odd, odd])).results[0].delivery, "queued");
    await second.osc("state=idle");
    await second.untilTyped(`${odd}\n`);
    await world.tmux("resize-pane", "-t", first.pane, "-x", "5", ";", "resize-window", "-t", first.pane, "-x", "150");
    await untilEven(world, first.pane);

    await world.json(["1x1"]);
    assert.equal(await world.tmux("list-sessions", "-F", "#{session_windows}"), "2");
    assert.equal((await world.json(["start"])).created, false);
  });
}

Deno.test("AGENTGRID_HOME may be relative, and still holds inside a pane in another folder", async () => {
  await using world = new World();
  world.env.AGENTGRID_HOME = "state";
  const [puppet] = await openPuppets(world, "1x1", "--cwd", world.home);
  await puppet.report("done");
  assert.equal((await agentAt(world, "1")).status, "done");
  assert.equal(statOf(world.state), undefined);
});

for (const shell of ["bash", "zsh", "fish"]) {
  Deno.test(
    `with a SHELL of ${shell}, programs start and the pane drops to that shell`,
    { ignore: !installed(shell) },
    async () => {
      await using world = new World();
      world.env.SHELL = installed(shell);
      // Without these, zsh opens a set-up menu and fish starts a long job that indexes manual pages.
      Deno.writeTextFileSync(`${world.home}/.zshrc`, "");
      Deno.mkdirSync(`${world.home}/.local/share/fish/generated_completions`, { recursive: true });
      const [pane] = await openGrid(world, "1x1", `A="it's"; echo "\${A}-$((6 * 7))"; exit 3`);
      assert.equal((await world.attempt(["wait", "1"])).code, 3);
      await world.untilScreen(pane, /^it's-42$/m);
      await until(`${shell} runs`, async () => await world.format(pane, "#{pane_current_command}") === shell);

      const { panes: [added] } = await world.json(["add"]);
      await world.json(["send", added.pane, "sh -c 'echo up >started; exec cat'"]);
      await untilFile(`${world.project}/started`);
      assert.equal((await agentAt(world, added.pane)).status, "running");
      await world.json(["interrupt", added.pane]);
      assert.equal((await world.json(["wait", added.pane])).panes[0].status, "idle");
    },
  );
}

Deno.test("a secret in a line that takes a shell is on no command line, and stays out of the next shell", async () => {
  await using world = new World();
  const { panes: [{ pane, command }] } = await world.json(["1x1", "MY_TOKEN=hush-hush cat | cat"]);
  assert.equal(command, "MY_TOKEN=*** cat | cat");
  await until("it runs", async () => (await world.processes()).some(({ command }) => command === "cat"));
  assert.deepEqual((await world.processes()).filter(({ command }) => command.includes("hush-hush")), []);
  await world.json(["input", pane, "--key", "C-d"]);
  await world.untilBorder(pane, "done");
  await world.json(["input", pane, 'echo "line=[$AGENTGRID_LINE]"\\n']);
  await world.untilScreen(pane, /line=\[\]/);
});
