import assert from "node:assert/strict";
import { assertEvenGrid, idsByRow } from "./support/geometry.ts";
import { openGrid, openPuppets } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const CONFIGS = {
  "numbering from 1": "set -g base-index 1\nset -g pane-base-index 1\nset -g renumber-windows on",
  "remain-on-exit": "set -g remain-on-exit on",
  "destroy-unattached": "set -g destroy-unattached on",
  "a default command and shell": "set -g default-command 'exit 1'\nset -g default-shell /bin/false",
  "its own sizes and borders":
    "set -g default-size 10x5\nset -g window-size smallest\nset -g aggressive-resize on\nset -g status 3\n" +
    "set -g pane-border-status bottom\nset -g pane-border-format mine",
  "synchronize-panes": "set -g synchronize-panes on",
  "hooks that rearrange panes": "set-hook -g after-split-window 'select-layout even-vertical'",
  "hooks that print and rename":
    "set-hook -g after-new-session 'display -p hello'\nset-hook -g after-split-window 'display -p hello'\n" +
    "set-hook -g after-list-panes 'display -p hello'\nset-hook -g after-new-window 'rename-window theirs'",
  "a session of its own": "new-session -d -s agentgrid",
  "a mistake": "no-such-command\nset -g no-such-option on",
};

for (const [what, config] of Object.entries(CONFIGS)) {
  Deno.test(`grids work under a tmux.conf with ${what}`, async () => {
    await using world = new World();
    Deno.writeTextFileSync(`${world.home}/.tmux.conf`, `${config}\n`);
    const puppets = await openPuppets(world, "2x3");
    await assertEvenGrid(world, puppets[0].pane, "2x3");
    assert.deepEqual((await idsByRow(world, puppets[0].pane)).flat(), puppets.map(({ pane }) => pane));
    await world.json(["send", "2", "hello"]);
    await puppets[1].untilTyped("hello\n");
    assert.deepEqual(puppets.map(({ typed }) => typed), ["", "hello\n", "", "", "", ""]);
    assert.doesNotMatch(await world.screen(puppets[0].pane), /\S/);
    puppets[2].exit(5);
    assert.equal((await world.attempt(["wait", "3"])).code, 5);
    assert.equal((await world.json(["add", "down", "cat"])).panes[0].index, 7);
    assert.equal((await world.json(["kill"])).panes.length, 1);
    const [second] = await openGrid(world, "3x2", "cat");
    await assertEvenGrid(world, second, "3x2");
    assert.equal((await world.json(["start", "another"])).created, true);
  });
}

Deno.test("a shell that exits under remain-on-exit is reported as ended, and takes no prompt", async () => {
  await using world = new World();
  Deno.writeTextFileSync(`${world.home}/.tmux.conf`, "set -g remain-on-exit on\n");
  const panes = await openGrid(world, "1x2");
  for (const [at, command] of ["kill -KILL $$", "exit 6"].entries()) {
    await world.json(["send", panes[at], command]);
    await until("the pane is dead", async () => await world.format(panes[at], "#{pane_dead}") === "1");
  }
  const ended = (await world.json(["status"])).panes;
  assert.deepEqual(ended.map(({ status, exit_code }) => [status, exit_code]), [["killed", 130], ["failed", 6]]);
  assert.equal((await world.attempt(["send", "1", "hello"])).results[0].delivery, "refused");
});

Deno.test("no global or session setting changes, nor any window of the user's", async () => {
  await using world = new World();
  await world.tmux("new-session", "-d", "-s", "mine", "cat", ";", "split-window", "-l", "3", "cat");
  const listings = ["show -s", "show -g", "show -gw", "show-hooks -g", "show-hooks -gw", "showenv -g", "list-keys"]
    .concat("list-buffers", "show -t mine", "showenv -t mine", "show -w -t %0", "show -p -t %0")
    .concat("display -p -t %0 #{window_layout}#{window_active}");
  const snapshot = () => Promise.all(listings.map((listing) => world.tmux(...listing.split(" "))));
  const before = await snapshot();
  const inside = await world.inside("%0");
  const { panes } = await world.json(["2x2", "cat"], inside);
  assert.match(panes[0].ref, /^mine:1\./);
  for (const line of ["broadcast hi", "input 1 --key Up", "add", "name API", "swap right", "interrupt 3", "kill"]) {
    await world.json(line.split(" "), inside);
  }
  assert.deepEqual(await snapshot(), before);
});

Deno.test("panes that agentgrid did not make are never listed, typed into or closed", async () => {
  await using world = new World();
  const puppets = await openPuppets(world, "1x2");
  const foreign = await world.tmux("split-window", "-b", "-P", "-F", "#{pane_id}", "-t", puppets[0].pane, "cat");
  const { panes } = await world.json(["status"]);
  assert.deepEqual(panes.map(({ pane, index }) => [pane, index]), puppets.map(({ pane, index }) => [pane, index]));
  for (const args of [["send", foreign, "hi"], ["input", foreign, "hi"], ["read", foreign], ["kill", foreign]]) {
    assert.equal((await world.attempt(args)).error.code, "unknown_target");
  }
  assert.equal((await world.json(["broadcast", "hello"])).results.length, 2);
  await puppets[0].untilTyped("hello\n");
  await world.json(["kill"]);
  await world.json(["kill", "all"]);
  assert.equal(await world.tmux("list-panes", "-a", "-F", "#{pane_id}"), foreign);
  assert.doesNotMatch(await world.screen(foreign), /\S/);
});

Deno.test("a window that is linked into two sessions is listed and typed into once", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await world.tmux("new-session", "-d", "-t", "agentgrid", "-s", "twin");
  assert.equal((await world.json(["broadcast", "once"])).results.length, 1);
  await puppet.untilTyped("once\n");
  assert.equal(puppet.typed, "once\n");
});

Deno.test("after a server restart, a reused pane id is not the old agent", async () => {
  await using world = new World();
  const { panes: [old] } = await world.json(["1x1", "cat"]);
  await world.tmux("kill-server");
  await until(
    "the server is gone",
    async () => (await world.spawn("tmux", ["has"]).finished).stderr.includes("no server"),
  );
  assert.deepEqual((await world.json(["status"])).panes, []);
  const { panes: [fresh] } = await world.json(["1x1", "cat"]);
  assert.equal(fresh.pane, old.pane);
  assert.equal((await world.attempt(["send", old.id, "hi"])).error.code, "unknown_target");
});
