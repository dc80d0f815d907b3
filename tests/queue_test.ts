import assert from "node:assert/strict";
import { namesIn, unlessMissing } from "../cli/platform/files.ts";
import { declareListener, untilHeard } from "./support/bots.ts";
import { agentAt, openPuppets } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

async function openAtDialog(world, size) {
  const puppets = await openPuppets(world, size);
  await Promise.all(puppets.map((puppet) => puppet.report("needs-input", "pick a database")));
  return puppets;
}

async function enqueue(world, target, text) {
  const { results: [result] } = await world.json(["send", target, text]);
  assert.equal(result.delivery, "queued");
  return result;
}

const waiting = async (world, ...args) =>
  (await world.json(["queue", "list", ...args])).prompts.map(({ text }) => text);
const fateOf = async (world, { prompt_id }) => (await world.json(["queue", "show", prompt_id])).prompt;

Deno.test("prompts wait behind a dialog, and go in by themselves in order when it ends", async () => {
  await using world = new World();
  const [puppet] = await openAtDialog(world);
  const first = await enqueue(world, "1", "one");
  assert.match(first.reason, /pick a database/);
  await enqueue(world, "1", "two");
  await enqueue(world, "1", "three");
  assert.deepEqual(await waiting(world), ["one", "two", "three"]);
  assert.equal(puppet.typed, "");

  await puppet.report("idle");
  await puppet.untilTyped("three\n");
  assert.equal(puppet.typed, "one\ntwo\nthree\n");
  assert.equal((await fateOf(world, first)).delivery, "typed");
  await until("the queue is empty", async () => (await waiting(world)).length === 0);
});

Deno.test("input answers the dialog ahead of the queue", async () => {
  await using world = new World();
  const [puppet] = await openAtDialog(world);
  await enqueue(world, "1", "prompt");
  await world.json(["input", "1", "sqlite\\n"]);
  await until("both have arrived", () => puppet.typed.length === "sqlite\nprompt\n".length);
  assert.equal(puppet.typed, "sqlite\nprompt\n");
});

Deno.test("an answer that is only part typed releases no prompt into the dialog", async () => {
  await using world = new World();
  const [puppet] = await openAtDialog(world);
  await enqueue(world, "1", "prompt");
  await world.json(["input", "1", "--key", "Down"]);
  assert.equal((await agentAt(world, "1")).status, "needs-input");
  assert.deepEqual(await waiting(world), ["prompt"]);
  assert.equal(puppet.typed, "");
});

Deno.test("--no-queue refuses at a dialog, and says why", async () => {
  await using world = new World();
  const [puppet] = await openAtDialog(world);
  const { code, results: [result] } = await world.attempt(["send", "1", "never", "--no-queue"]);
  assert.equal(code, 1);
  assert.equal(result.delivery, "refused");
  assert.match(result.reason, /pick a database/);
  await puppet.report("idle");
  await world.json(["send", "1", "now", "--no-queue"]);
  await puppet.untilTyped("now\n");
  assert.equal(puppet.typed, "now\n");
});

Deno.test("queue clear withdraws one prompt, one pane's or all, and they never go in", async () => {
  await using world = new World();
  const [first] = await openAtDialog(world, "1x2");
  const withdrawn = await enqueue(world, "1", "a");
  for (const [target, text] of [["1", "b"], ["2", "c"]]) await enqueue(world, target, text);
  assert.deepEqual(await waiting(world, "2"), ["c"]);
  await world.json(["queue", "clear", withdrawn.prompt_id]);
  assert.deepEqual(await waiting(world), ["b", "c"]);
  await world.json(["queue", "clear", "2"]);
  assert.deepEqual(await waiting(world), ["b"]);
  await world.json(["queue", "clear"]);
  assert.deepEqual(await waiting(world), []);
  assert.deepEqual(await waiting(world, "--all"), ["a", "b", "c"]);
  assert.equal((await fateOf(world, withdrawn)).delivery, "skipped");
  assert.equal((await world.attempt(["queue", "show", "nothing"])).error.code, "unknown_prompt");

  await first.report("idle");
  await world.json(["send", "1", "d"]);
  await first.untilTyped("d\n");
  assert.equal(first.typed, "d\n");
});

Deno.test("a queued prompt is refused when its program exits, and fails when its pane closes", async () => {
  await using world = new World();
  const [exiting, closing] = await openAtDialog(world, "1x2");
  const prompts = [await enqueue(world, "1", "touch ran"), await enqueue(world, "2", "touch ran")];
  exiting.exit(0);
  await world.tmux("kill-pane", "-t", closing.pane);
  const fates = () => Promise.all(prompts.map(async (prompt) => (await fateOf(world, prompt)).delivery));
  await until("neither is queued", async () => !(await fates()).includes("queued"));
  assert.deepEqual(await fates(), ["refused", "failed"]);
  assert.deepEqual(namesIn(world.project), []);
});

Deno.test("a queued prompt outlives a watcher that is killed, and arrives once", async () => {
  await using world = new World();
  const [puppet] = await openAtDialog(world);
  await enqueue(world, "1", "once");
  const { pid } = await until(
    "the watcher runs",
    async () => (await world.processes()).find(({ command }) => command.endsWith(" _watch")),
  );
  Deno.kill(pid, "SIGKILL");
  await puppet.report("idle");
  await puppet.untilTyped("once\n");
  assert.equal(puppet.typed, "once\n");
});

Deno.test("a queued prompt still goes in after the watcher has been killed many times", async () => {
  await using world = new World();
  declareListener(world);
  const { panes: [bot] } = await world.json(["1x1", "bot"]);
  await world.json(["send", "1", "work"]);
  await world.untilBorder(bot.pane, "running");
  await enqueue(world, "1", "patient");
  const killed = [];
  await until("twelve watchers have been killed", async () => {
    for (const { pid, command } of await world.processes()) {
      if (!/^\S*(deno|agentgrid) (.* )?_watch$/.test(command) || killed.includes(pid)) continue;
      // One that has lost the election ends by itself.
      unlessMissing(() => (Deno.kill(pid, "SIGKILL"), killed.push(pid)));
    }
    return killed.length >= 12;
  });
  Deno.writeTextFileSync(`${world.root}/go`, "");
  await untilHeard(world, bot, /^work\npatient\n$/);
});

Deno.test("after a watcher has given up, a look at the grid sends what it left", async () => {
  await using world = new World();
  declareListener(world);
  const { panes: [bot] } = await world.json(["1x1", "bot"]);
  await world.json(["send", "1", "work"]);
  await world.untilBorder(bot.pane, "running");
  await enqueue(world, "1", "patient");
  await until("no watcher is left, nor the shell that starts it again", async () => {
    const watchers = (await world.processes()).filter(({ command }) => /\b_watch\b/.test(command));
    for (const { pid } of watchers) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
    return watchers.length === 0;
  });
  Deno.writeTextFileSync(`${world.root}/go`, "");
  await until(
    "it has ended its work",
    async () => /^bot>/.test(await world.tmux("capture-pane", "-p", "-t", bot.pane)),
  );
  await world.json(["status"]);
  await untilHeard(world, bot, /^work\npatient\n$/);
});

Deno.test("the history holds the prompts of closed panes, and of a grid from before its restore", async () => {
  await using world = new World();
  const [closed, kept] = (await world.json(["1x2", "cat", "--name", "shop"])).panes;
  const [other] = (await world.json(["1x1", "cat", "--name", "other"])).panes;
  for (const [{ pane }, text] of [[closed, "a"], [kept, "b"], [other, "c"]]) await world.json(["send", pane, text]);
  await world.json(["kill", closed.pane]);
  assert.deepEqual(await waiting(world, "--all", "--grid", "shop"), ["a", "b"]);
  assert.deepEqual(await waiting(world, "--all", kept.pane), ["b"]);
  await world.crash();
  assert.deepEqual(await waiting(world, "--all"), ["a", "b", "c"]);
  await world.json(["restore", "--last"]);
  assert.deepEqual(await waiting(world, "--all", "--grid", "other"), ["c"]);
});
