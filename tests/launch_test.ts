import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { assertEvenGrid, idsByRow, rowsOf } from "./support/geometry.ts";
import { agentAt, installed, onlyOnPath, openGrid, script } from "./support/programs.ts";
import { World } from "./support/world.ts";

for (const size of ["1x1", "1x10", "10x1", "2x3", "3x2", "7x4", "10x10"]) {
  Deno.test(`a ${size} grid has exactly that shape, evenly sized and numbered row by row`, async () => {
    await using world = new World();
    const { panes } = await world.json([size, "cat"]);
    await assertEvenGrid(world, panes[0].pane, size);
    assert.deepEqual((await idsByRow(world, panes[0].pane)).flat(), panes.map(({ pane }) => pane));
    assert.deepEqual(
      panes.map(({ index, label }) => [index, label]),
      panes.map((_, at) => [at + 1, `Agent ${at + 1}`]),
    );
    assert.equal(new Set(panes.map(({ id }) => id)).size, panes.length);
  });
}

Deno.test("a launch describes each agent with the documented keys", async () => {
  await using world = new World();
  await world.spawn("git", ["init", "-q", "-b", "topic/x"]).finished;
  const { grid, panes: [{ id, since, ...agent }] } = await world.json(["1X1", "cat", "--name", "shop", "--", "-u"]);
  assert.equal(grid, "shop");
  assert.match(id, /^[a-z][a-z0-9]{5}$/);
  assert.match(since, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  assert.deepEqual(agent, {
    pane: "%0",
    ref: "agentgrid:0.0",
    index: 1,
    grid: "shop",
    label: "Agent 1",
    agent: "cat",
    command: "cat -u",
    status: "running",
    reason: null,
    retry_at: null,
    asleep: false,
    exit_code: null,
    cwd: world.project,
    branch: "topic/x",
    conversation: null,
  });
});

Deno.test("with no terminal, each grid is made detached with room for every pane", async () => {
  await using world = new World();
  for (const size of ["1x1", "4x5"]) {
    const [pane] = await openGrid(world, size, "cat");
    assert((await rowsOf(world, pane)).flat().every(({ width, height }) => width >= 80 && height >= 24), size);
  }
  assert.equal(await world.tmux("list-sessions", "-F", "#S #{session_attached} #{session_windows}"), "agentgrid 0 2");
});

Deno.test("with no agent, the panes are idle shells", async () => {
  await using world = new World();
  const { panes } = await world.json(["1x2"]);
  assert.deepEqual(panes.map(({ agent, status }) => [agent, status]), [["shell", "idle"], ["shell", "idle"]]);
  await world.json(["send", "2", "echo $((6 * 7))"]);
  await world.untilScreen(panes[1].pane, /42$/m);
});

Deno.test("arguments after -- reach the program word for word", async () => {
  await using world = new World();
  const words = ["two words", "", "$HOME", "it's", "#{pane_id}", "a;", "--json", "--help", "*", "line\nbreak", "日本"];
  await world.json(["1x1", script(world, "list", `printf '[%s]\\n' "$@" >args`), "--", ...words]);
  await world.json(["wait", "1"]);
  assert.equal(readText(`${world.project}/args`), words.map((word) => `[${word}]\n`).join(""));
});

Deno.test("a command line may use pipes, variables and leading assignments", async () => {
  await using world = new World();
  const [piped] = await openGrid(world, "1x1", "echo $LANG | tr C X");
  await world.untilScreen(piped, /^X\.UTF-8$/m);
  const [assigned] = await openGrid(world, "1x1", "COLOUR='deep red' printenv COLOUR");
  await world.untilScreen(assigned, /^deep red$/m);
});

Deno.test("a program that dies at once leaves its output and exit code, and then a working shell", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1", script(world, "broken", "echo no such config >&2; exit 7"));
  await world.untilBorder(pane, "failed");
  await world.untilScreen(pane, /no such config\n[^]*exited with code 7/);
  await world.json(["input", "1", "echo $((6 * 7))\\n"]);
  await world.untilScreen(pane, /42$/m);
  const { status, exit_code } = await agentAt(world, "1");
  assert.equal(status, "failed");
  assert.equal(exit_code, 7);
});

Deno.test("the last screen of a full-screen program that crashes stays visible", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1", script(world, "crash", `printf '\\033[?1049hlast words'; exit 1`));
  await world.untilScreen(pane, /last words[^]*exited with code 1/);
  assert.equal(await world.format(pane, "#{alternate_on}"), "0");
});

Deno.test("--prompt is typed into every pane, and is in AGENTGRID_PROMPT", async () => {
  await using world = new World();
  const reader = script(world, "reader", 'read -r line; echo "got $line/$AGENTGRID_PROMPT"; exec cat');
  const { panes, results } = await world.json(["1x2", reader, "--prompt", "it's $x"]);
  assert.deepEqual(results.map(({ delivery }) => delivery), ["typed", "typed"]);
  for (const { pane } of panes) await world.untilScreen(pane, /^got it's \$x\/it's \$x$/m);
});

Deno.test("a launch that is refused makes nothing", async () => {
  await using world = new World();
  const options = onlyOnPath(world, "tmux", "cat", "mkfifo");
  const refusals = [
    ...["0x2", "2x0", "11x1", "1x11", "99999999999999999999x1"].map((size) => [[size], 2, "usage"]),
    [["2x2", "claude"], 1, "not_installed"],
    [["2x2", "no-such-program --flag"], 1, "not_installed"],
    [["2x2", "no-such-program $HOME | cat"], 1, "not_installed"],
    [["2x2", "--cwd", "nowhere"], 1, "no_such_folder"],
    [["2x2", "--name", " "], 2, "usage"],
    [["2x2", "--prompt", " "], 2, "usage"],
    [["2x2", "cat", "stray"], 2, "usage"],
  ];
  for (const [args, exitCode, errorCode] of refusals) {
    const { code, error } = await world.attempt(args, options);
    assert.deepEqual(code, exitCode, args.join(" "));
    assert.deepEqual(error.code, errorCode, args.join(" "));
    assert(error.message && error.hint);
  }
  assert.equal((await world.attempt(["2x2", "cluade"], options)).error.hint, 'Did you mean "claude"?');
  assert.deepEqual(await world.processes(), []);
  assert.deepEqual(namesIn(`${world.state}/agents`), []);
});

Deno.test("a launch that tmux fails half-way takes back its window and files", async () => {
  await using world = new World();
  await world.tmux("new-session", "-d", "-s", "agentgrid");
  script(
    world,
    "tmux",
    `case "$*" in *split-window*) echo "fork failed" >&2; exit 1;; esac; exec ${installed("tmux")} "$@"`,
  );
  const { code, error } = await world.attempt(["2x2", "cat"]);
  assert.equal(code, 1);
  assert.match(error.message, /fork failed/);
  assert.equal(await world.tmux("list-panes", "-a", "-F", "#{pane_id}"), "%0");
  assert.deepEqual(namesIn(`${world.state}/agents`), []);
});

Deno.test("launches at the same moment each get a whole grid and a name of their own", async () => {
  await using world = new World();
  const grids = await Promise.all([1, 2, 3, 4].map(() => world.json(["2x2", "cat"])));
  assert.deepEqual(grids.map(({ grid }) => grid).sort(), ["project", "project-2", "project-3", "project-4"]);
  for (const { panes } of grids) await assertEvenGrid(world, panes[0].pane, "2x2");
  assert.equal(await world.tmux("list-sessions", "-F", "#S #{session_windows}"), "agentgrid 4");
});

Deno.test("of launches that ask for one name, in any letter case, only one gets it", async () => {
  await using world = new World();
  const results = await Promise.all(["api", "API", "Api"].map((name) => world.attempt(["1x1", "--name", name])));
  assert.deepEqual(results.map(({ error }) => error?.code ?? "ok").sort(), ["grid_exists", "grid_exists", "ok"]);
  assert.equal((await world.json(["status"])).panes.length, 1);
});

Deno.test("AGENTGRID_SESSION names the session, which a longer name does not stand in for", async () => {
  await using world = new World();
  await world.tmux("new-session", "-d", "-s", "work_1-other");
  for (const window of [0, 1]) {
    const { panes } = await world.json(["1x1"], { env: { AGENTGRID_SESSION: "work.1" } });
    assert.equal(panes[0].ref, `work_1:${window}.0`);
  }
});

Deno.test("a list of agents is dealt out over the panes, and any other comma is its command's", async () => {
  await using world = new World();
  const commands = async (...args) => (await world.json(args)).panes.map(({ command }) => command);
  assert.deepEqual(await commands("1x3", "cat, sh"), ["cat", "sh", "cat"]);
  assert.deepEqual(await commands("1x2", "cut -d, -f1"), ["cut -d, -f1", "cut -d, -f1"]);
  for (const args of [["1x1", "cat,sh"], ["1x2", "cat,sh", "--", "-u"]]) {
    assert.equal((await world.attempt(args)).code, 2);
  }
});
