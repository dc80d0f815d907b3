import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { parseLines } from "../cli/platform/json_lines.ts";
import { openGrid, openPuppets, putFile, script, untilFile } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const IS_MAC = Deno.build.os === "darwin";
const PLAYER = IS_MAC ? "afplay" : "paplay";

/** Gives each event a sound, and records what is played and notified. */
async function listen(world) {
  script(world, PLAYER, `echo "\${1##*/}" >>${world.root}/played`);
  for (const event of ["done", "waiting"]) {
    Deno.writeTextFileSync(`${world.project}/${event}.wav`, event);
    await world.json(["sound", event, `${event}.wav`]);
  }
  await world.json(["config", "set", "notify_command", `cat >>${world.root}/events`]);
  return {
    played: () => readText(`${world.root}/played`)?.trim().split("\n") ?? [],
    events: () => parseLines(readText(`${world.root}/events`) ?? ""),
  };
}

function untilQuiet(world) {
  return until(
    "nothing of ours runs",
    async () => !(await world.processes()).some(({ command }) => /_watch/.test(command)),
  );
}

Deno.test("ten programs that finish together make one sound, and ten events", async () => {
  await using world = new World();
  const { played, events } = await listen(world);
  const { panes } = await world.json(["2x5", "head -n 1"]);
  await world.json(["broadcast", "go"]);
  await until("all have been told", () => events().length === 10);
  await untilQuiet(world);
  await world.json(["status"]);
  assert.deepEqual(played(), ["done.wav"]);
  assert.deepEqual(events().map(({ id, event }) => [id, event]).sort(), panes.map(({ id }) => [id, "done"]).sort());
});

Deno.test("an alert is given once for a change that lasts, and its text stays text", async () => {
  await using world = new World();
  const { played, events } = await listen(world);
  await world.json(["config", "set", "desktop_notifications", "true"]);
  script(world, IS_MAC ? "osascript" : "notify-send", `for last do :; done; echo "$last" >>${world.root}/shown`);
  const [puppet] = await openPuppets(world);
  await world.json(["name", "$(touch ran)"]);
  await puppet.report("needs-input", "pick one");
  await until("it is told", () => events().length === 1 && played().length === 1);
  await puppet.report("needs-input", "pick one");
  await untilQuiet(world);
  assert.deepEqual(events().map(({ event, label, reason }) => [event, label, reason]), [[
    "waiting",
    "$(touch ran)",
    "pick one",
  ]]);
  assert.equal(await untilFile(`${world.root}/shown`), "$(touch ran) in project needs you: pick one\n");

  await world.json(["sound", "off"]);
  puppet.exit(3);
  await until("it is told", () => events().length === 2);
  await untilQuiet(world);
  assert.equal(events()[1].event, "failed");
  assert.equal(events()[1].exit_code, 3);
  assert.deepEqual(played(), ["waiting.wav"]);
});

Deno.test("a player and a command that hang hold up no prompt and no watcher", async () => {
  await using world = new World();
  await listen(world);
  const hang = `echo >>${world.root}/hung; while [ -d ${world.root} ]; do sleep 0.1; done`;
  script(world, PLAYER, hang);
  await world.json(["config", "set", "notify_command", hang]);
  const [puppet] = await openPuppets(world);
  await puppet.report("needs-input");
  await world.json(["send", "1", "queued"]);
  await until("both hang", () => readText(`${world.root}/hung`) === "\n\n");
  await puppet.report("idle");
  await puppet.untilTyped("queued\n");
  await untilQuiet(world);
});

Deno.test(
  "a player that fails gives way to the next, and the last to the terminal's bell",
  { ignore: IS_MAC },
  async () => {
    await using world = new World();
    await listen(world);
    const players = async () => (await world.json(["sound", "test", "done"])).players.done;
    for (const name of ["pw-play", "aplay"]) script(world, name, "exit 0");
    const order = [];
    for (const name of ["paplay", "pw-play", "aplay"]) {
      order.push(await players());
      script(world, name, "exit 1");
    }
    assert.deepEqual([...order, await players()], ["paplay", "pw-play", "aplay", "bell"]);

    await using terminal = await Terminal.open(world);
    await openGrid(world, "1x1", "head -n 1");
    await terminal.enter("agentgrid start");
    await terminal.untilScreen(/Agent 1/);
    const rings = () => world.spawn("tmux", ["-L", "terminal", "display", "-p", "#{window_bell_flag}"]).finished;
    assert.equal((await rings()).stdout, "0\n");
    await world.json(["send", "1", "go"]);
    await until("the bell has rung", async () => (await rings()).stdout === "1\n");
  },
);

Deno.test("sound reads the earlier settings, keeps a copy of a file, and refuses what is no sound", async () => {
  await using world = new World();
  putFile(world, "config.json", { sounds: { done: "/old/gong.wav", waiting: "system:Hero", sub_agent: "" } });
  const { sounds, players } = await world.json(["sound"]);
  assert.deepEqual(sounds, { done: "/old/gong.wav", waiting: "system:Hero", sub_agent: "" });
  assert.equal(players.sub_agent, null);

  for (const event of ["done", "SubAgent"]) {
    Deno.writeTextFileSync(`${world.home}/ping.wav`, event);
    await world.json(["sound", event, "~/ping.wav"]);
  }
  const after = (await world.json(["sound", "waiting", "off"])).sounds;
  assert.equal(readText(after.done), "done");
  assert.equal(readText(after.sub_agent), "SubAgent");
  assert.equal(after.waiting, "");
  for (const args of [["done", "missing.wav"], ["done", "system:../x"], ["loud"]]) {
    assert.notEqual((await world.attempt(["sound", ...args])).code, 0);
  }
});
