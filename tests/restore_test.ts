import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { rowsOf } from "./support/geometry.ts";
import { openGrid, script, untilFile } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const outline = ({ panes }) => panes.map(({ label, command, cwd }) => [label, command, cwd]);
const outcomes = ({ panes }) => panes.map(({ restored }) => restored);
const geometry = async (world, pane) => (await rowsOf(world, pane)).flat().map(({ id: _id, ...cell }) => cell);

/** A grid that is no rectangle of equal panes. */
async function openOddGrid(world) {
  Deno.mkdirSync(`${world.project}/sub #{dir}`);
  const [first] = await openGrid(world, "2x2", "cat", "--name", "odd");
  await world.json([
    "add",
    "down",
    "cat -u",
    "--grid",
    "odd",
    "--pane",
    "2",
    "--cwd",
    "sub #{dir}",
    "--label",
    "Notes; $x",
  ]);
  await world.json(["swap", "right", "--grid", "odd", "--pane", "1"]);
  await world.tmux("resize-pane", "-t", first, "-x", "37");
  return first;
}

Deno.test("restore gives back the exact layout, and each pane's label, folder and command", async () => {
  await using world = new World();
  const first = await openOddGrid(world);
  const [saved, layout] = [await world.json(["save"]), await geometry(world, first)];
  assert.equal(JSON.parse(readText(`${world.state}/sessions/default.json`)).version, 1);
  await world.json(["kill"]);

  const restored = await world.json(["restore", "default"], { cwd: world.root });
  assert.deepEqual(restored.grids, ["odd"]);
  assert.deepEqual(outline(restored), outline(saved));
  assert.deepEqual(outcomes(restored), Array(5).fill("fresh"));
  assert.deepEqual(await geometry(world, restored.panes[0].pane), layout);
  assert.equal((await world.json(["status"])).panes.length, 5, "the shell that kill left has made way");
  assert.deepEqual((await world.json(["restore", "default"])).grids, ["odd-2"]);
});

Deno.test("--last brings back every grid that a crash took, as it last stood, and only once", async () => {
  await using world = new World();
  await world.json(["1x2", "--name", "shells"]);
  const first = await openOddGrid(world);
  const before = await world.json(["status"]);
  // No command follows this, so only tmux's own hook can have noted it.
  await world.tmux("resize-pane", "-t", first, "-x", "51");
  const [layout, text] = [await geometry(world, first), await world.format(first, "#{window_layout}")];
  const isOnDisk = ({ name }) => name.endsWith(".layout") && readText(`${world.state}/run/${name}`).trim() === text;
  await until("the layout is on disk", () => [...Deno.readDirSync(`${world.state}/run`)].some(isOnDisk));
  await world.crash();

  assert.deepEqual((await world.json(["restore"])).recorded.map(({ cause }) => cause), ["crash", "crash"]);
  const racers = await Promise.all([1, 2, 3].map(() => world.json(["restore", "--last"])));
  assert.deepEqual(racers.flatMap(({ grids }) => grids).sort(), ["odd", "shells"]);
  const after = await world.json(["status"]);
  assert.deepEqual(outline(after).sort(), outline(before).sort());
  assert.deepEqual(await geometry(world, after.panes.find(({ grid }) => grid === "odd").pane), layout);
});

Deno.test("--last leaves out what was closed on purpose, and a grid that was restored by name", async () => {
  await using world = new World();
  const { panes: [, closed] } = await world.json(["1x3", "cat", "--name", "kept"]);
  const { panes: [window] } = await world.json(["1x1", "cat", "--name", "closed"]);
  await world.json(["1x1", "cat", "--name", "saved"]);
  await world.json(["save", "--grid", "saved"]);
  await world.tmux("kill-pane", "-t", closed.pane, ";", "kill-window", "-t", window.pane);
  await until("both are noted", () => [closed, window].every(({ id }) => statOf(`${world.state}/agents/${id}/closed`)));
  await world.crash();

  await world.json(["restore", "default"]);
  const { grids, panes } = await world.json(["restore", "--last"]);
  assert.deepEqual(grids, ["kept"]);
  assert.deepEqual(panes.map(({ label }) => label), ["Agent 1", "Agent 3"]);
});

Deno.test("with no crash, --last brings back what kill closed last", async () => {
  await using world = new World();
  assert.equal((await world.attempt(["restore", "--last"])).error.code, "nothing_to_restore");
  await world.json(["1x2", "cat", "--name", "first"]);
  await world.json(["kill"]);
  const before = await world.json(["2x2", "cat", "--name", "second"]);
  await world.json(["kill", "--grid", "second"]);
  await world.json(["kill", "--grid", "second"]);
  assert.deepEqual(outline(await world.json(["restore", "--last"])), outline(before));
  assert.deepEqual((await world.json(["restore", "--last"])).grids, []);

  await world.json(["kill", "2", "--grid", "second"]);
  assert.deepEqual((await world.json(["restore", "--last"])).panes.map(({ label }) => label), ["Agent 2"]);
  const { id } = (await world.json(["sessions"])).recorded.find(({ name }) => name === "first");
  assert.deepEqual((await world.json(["restore", id])).grids, ["first"]);
});

Deno.test("a grid on another tmux server is left alone while that runs, and restored once it has gone", async () => {
  await using world = new World();
  await using other = new World();
  await other.json(["1x1", "cat"], { env: { AGENTGRID_HOME: world.state } });
  await world.json(["1x1", "cat", "--name", "here"]);
  assert.deepEqual((await world.json(["restore", "--last"])).grids, []);
  await other.crash();
  assert.deepEqual((await world.json(["restore", "--last"])).grids, ["project"]);
});

Deno.test("a missing folder or program costs only its pane, and a later try can still have it", async () => {
  await using world = new World();
  Deno.mkdirSync(`${world.project}/away`);
  await world.json(["1x1", "cat"]);
  await world.json(["add", "cat", "--cwd", "away"]);
  await world.json(["add", script(world, "tool", "exec cat"), "--cwd", "."]);
  await world.crash();
  Deno.removeSync(`${world.project}/away`);
  Deno.removeSync(`${world.bin}/tool`);

  const first = await world.attempt(["restore", "--last"]);
  assert.equal(first.code, 1);
  assert.deepEqual(outcomes(first), ["fresh", "lost", "lost"]);
  assert.match(first.panes[1].reason, /folder .*away is missing/);
  assert.match(first.panes[2].reason, /"tool" is not installed/);
  await world.untilScreen(first.panes[1].pane, /Not restored: its folder/);

  Deno.mkdirSync(`${world.project}/away`);
  script(world, "tool", "exec cat");
  await world.json(["kill"]);
  assert.deepEqual(outcomes(await world.json(["restore", "--last"])), ["fresh", "fresh", "fresh"]);
});

Deno.test("no secret is saved, and a command that would be wrong to run again is skipped", async () => {
  await using world = new World();
  script(world, "tool", "exec cat");
  const [finished] = await openGrid(world, "1x1", "echo ran >>count");
  await world.json(["add", "tool --api-key hush-1"]);
  await world.json(["add", "MODE=hush-2 tool"], { env: { OTHER_TOKEN: "hush-3" } });
  await world.untilBorder(finished, "done");
  await world.json(["save"]);
  await world.json(["kill"]);
  for (const file of ["sessions/default.json", "state.db", "state.db-wal"]) {
    assert.doesNotMatch(readText(`${world.state}/${file}`) ?? "", /hush/);
  }

  const restored = await world.json(["restore", "default"]);
  assert.deepEqual(outcomes(restored), ["skipped", "skipped", "skipped"]);
  assert.match(restored.panes[2].reason, /MODE/);
  assert.deepEqual(outcomes(await world.json(["restore", "default"], { env: { MODE: "again" } })), [
    "skipped",
    "skipped",
    "fresh",
  ]);
  assert.equal(readText(`${world.project}/count`), "ran\n");
});

Deno.test("--no-start makes shells, and a shell comes back in the folder that it had moved to", async () => {
  await using world = new World();
  await world.json(["1x1", "echo >>count; cat"]);
  const { panes: [shell] } = await world.json(["add"]);
  await world.json(["send", shell.pane, `cd ${world.home}; echo >moved`]);
  await Promise.all([untilFile(`${world.home}/moved`), untilFile(`${world.project}/count`)]);
  await world.json(["save", "monday"]);
  const { panes } = await world.json(["restore", "Monday", "--no-start"]);
  assert.deepEqual(panes.map(({ restored, status, cwd }) => [restored, status, cwd]), [[
    "skipped",
    "idle",
    world.project,
  ], ["fresh", "idle", world.home]]);
  await world.untilScreen(panes[0].pane, /It ran: echo >>count; cat/);
  assert.equal(readText(`${world.project}/count`), "\n");
});

Deno.test("prompts that were still queued at a crash are named, and not sent", async () => {
  await using world = new World();
  const [pane] = await openGrid(world, "1x1", "agentgrid report needs-input; cat");
  await world.untilBorder(pane, "needs-input");
  const { results: [{ prompt_id }] } = await world.json(["send", "1", "later"]);
  await world.crash();
  assert.deepEqual((await world.json(["restore", "--last"])).undelivered, [prompt_id]);
  const { prompt } = await world.json(["queue", "show", prompt_id]);
  assert.equal(prompt.delivery, "failed");
  assert.equal(prompt.text, "later");
});

Deno.test("in a terminal of another size the proportions are kept, and the grid is shown", async () => {
  await using world = new World();
  const [left] = await openGrid(world, "1x2", "cat");
  await world.tmux("resize-pane", "-t", left, "-x", "50");
  await world.json(["save"]);
  await world.crash();
  await using terminal = await Terminal.open(world, { width: 100, height: 30 });
  await terminal.enter("agentgrid restore default");
  await terminal.untilScreen(/Agent 1.*Agent 2 · cat/);
  assert.deepEqual((await geometry(world, await terminal.shownPane())).map(({ width }) => width), [25, 74]);
});

Deno.test("kill keeps a shell's folder, and a command that was stopped with Ctrl-C is not run again", async () => {
  await using world = new World();
  const [shell] = await openGrid(world, "1x1", "shell");
  const { panes: [{ pane }] } = await world.json(["add", "sh -c 'echo ready; exec cat'"]);
  await world.json(["send", shell, `cd ${world.home}`]);
  await until("it has moved", async () => await world.format(shell, "#{pane_current_path}") === world.home);
  await world.untilScreen(pane, /ready/);
  await world.json(["interrupt", pane]);
  await world.untilBorder(pane, "killed");
  await world.json(["kill"]);
  const restored = await world.json(["restore", "--last"]);
  assert.deepEqual(restored.panes[0].cwd, world.home);
  assert.deepEqual(outcomes(restored), ["fresh", "skipped"]);
});

Deno.test("an agent that was removed after a crash does not come back with its grid", async () => {
  await using world = new World();
  const { panes } = await world.json(["1x2", "cat"]);
  await world.crash();
  await world.json(["rm", panes[0].id]);
  assert.deepEqual((await world.json(["restore", "--last"])).panes.map(({ label }) => label), ["Agent 2"]);
});
