// The files that agents of a --team grid drop in .ipc-messages.
import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { declareListener, heardBy, untilHeard } from "./support/bots.ts";
import { asPeopleSaveIt, launchPuppets, putFile, untilFile } from "./support/programs.ts";
import { git, makeRepository, put } from "./support/repository.ts";
import { Terminal } from "./support/terminal.ts";
import { until, World } from "./support/world.ts";

const folderOf = (world) => `${world.project}/.ipc-messages`;
const request = (command, more) => ({ type: "ipc", command, from: "Agent 1", ...more });
const pending = (world) => namesIn(folderOf(world)).filter((name) => name.endsWith(".json")).sort();
const log = async (world) => (await world.json(["mail", "log"])).messages;
const labels = async (world) => (await world.json(["status"])).panes.map(({ label }) => label);

Deno.test("a team is briefed, and each request is carried out once while a live view runs", async () => {
  await using world = new World();
  declareListener(world);
  const { panes: [a, b] } = await world.json(["1x2", "bot --safe", "--team"], { env: { BOT_KEY: "secret" } });
  await untilHeard(world, a, /You are "Agent 1".*teammates: "Agent 2"[^]*mail send[^]*\.ipc-messages[^]*Stand by/);
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid chat");
  await terminal.untilScreen(/chat>/);
  const drop = (content) => put(folderOf(world), { [`${crypto.randomUUID()}.json`]: content });

  drop(asPeopleSaveIt(request("send", { to: "agent 2", content: "word-hello" })));
  await untilHeard(world, b, /calls itself "Agent 1" \(unverified\):\n> word-hello/);
  drop({ type: "display", from: "Agent 2", content: "word-hidden", metadata: { visible: false } });
  drop({ type: "display", from: "Agent 2", content: "word-shown", metadata: { category: "progress" } });
  await terminal.untilScreen(/Agent 2 \(unverified\) → user · progress.*\n.*word-shown/);
  drop(request("SEND", { to: "User, all", content: "word-both" }));
  await terminal.untilScreen(/Agent 1 \(unverified\) → user.*\n.*word-both/);
  await untilHeard(world, b, /word-both/);
  drop(request("SNED"));
  await untilHeard(world, a, /was set aside.*"command" must be one of/);
  drop(request("CREATE", { content: "Helper", agent: "sh", args: ["--unsafe"] }));
  const helper = await until("it is there", async () => (await world.json(["status"])).panes[2]);
  assert.equal(await untilFile(`${world.root}/started${helper.pane}`), "--safe secret\n");
  await untilHeard(world, helper, /You are "Helper"/);
  drop(request("RENAME", { to: "Helper", content: "Aide" }));
  await until("it is renamed", async () => (await labels(world))[2] === "Aide");
  drop(request("BROADCAST", { content: "word-all" }));
  await untilHeard(world, helper, /word-all/);
  drop(request("LIST"));
  await untilHeard(world, a, /Mail from agentgrid:[^]*> Aide \(\w+, bot\)/);
  drop(request("CLOSE", { to: "Aide" }));
  await until("it is closed", async () => (await labels(world)).length === 2);
  assert.deepEqual(heardBy(world, b).match(/word-\w+/g), ["word-hello", "word-both", "word-all"]);
  assert.deepEqual(pending(world), []);
  assert.doesNotMatch(await terminal.screen(), /word-hidden/);
});

Deno.test("at the end of a turn: bad files are set aside, and nothing reaches a shell, another grid or another file", async () => {
  await using world = new World();
  const send = request("SEND", { to: "Agent 2", content: "never" });
  await makeRepository(world, { ".ipc-messages/tracked.json": send });
  put(folderOf(world), { "early.json": send });
  await world.json(["1x1", "cat", "--name", "other"]);
  await world.json(["name", "Outsider", "--grid", "other"]);
  putFile(world, "presets/team.json", { panes: [{ agent: "puppet" }, { agent: "puppet" }] });
  const [a, b] = await launchPuppets(world, ["launch", "team", "--team"]);
  await world.json(["add", "shell", "--label", "Shell", "--grid", "team"]);
  put(world.home, { "secret.json": send });
  Deno.symlinkSync(`${world.home}/secret.json`, `${folderOf(world)}/link.json`);
  await world.spawn("mkfifo", [`${folderOf(world)}/pipe.json`]).finished;
  const bad = {
    "torn.json": ['{"type":', /not valid JSON/],
    "huge.json": [" ".repeat(300_000), /larger than 256 KB/],
    "verb.json": [request("EXEC"), /"command" must be one of/],
    "stranger.json": [{ ...send, from: "user" }, /"user" is not an agent of the team/],
    "shell.json": [{ ...send, to: "Shell" }, /"Shell" is not/],
    "outside.json": [request("CLOSE", { to: "Outsider" }), /"Outsider" is not/],
    "command.json": [request("CREATE", { content: "x; touch pwned" }), /a label has/],
  };
  put(folderOf(world), { ...Object.fromEntries(Object.entries(bad).map(([name, [content]]) => [name, content])) });
  put(folderOf(world), {
    "tracked.json": { ...send, content: "never again" },
    "good.json": { ...send, content: "filed" },
  });
  await a.report("done");

  await until("all are handled", () => pending(world).join() === "early.json,tracked.json");
  const reasonOf = (name) =>
    namesIn(folderOf(world)).find((other) => other.startsWith(name) && other.endsWith(".reason.txt"));
  for (
    const [name, [, pattern]] of Object.entries({
      ...bad,
      "link.json": [0, /not a plain file/],
      "pipe.json": [0, /not a plain file/],
    })
  ) {
    assert.match(
      await untilFile(`${folderOf(world)}/${await until(`${name} has a reason`, () => reasonOf(name))}`),
      pattern,
    );
  }
  assert.deepEqual(
    (await log(world)).filter(({ sender }) => sender === "file").map(({ text, verified }) => [text, verified]),
    [["filed", false]],
  );
  assert.doesNotMatch(b.typed, /filed|never/);
  assert.equal((await labels(world)).length, 4);
  assert.deepEqual(JSON.parse(readText(`${world.home}/secret.json`)), send);
});

Deno.test("a folder that is a link is not followed, and a grid with no --team has none", async () => {
  await using world = new World();
  await makeRepository(world);
  await world.json(["1x1", "cat"]);
  assert.deepEqual(namesIn(folderOf(world)), []);
  await world.json(["1x1", "cat", "--team"]);
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
  Deno.removeSync(folderOf(world), { recursive: true });
  Deno.symlinkSync(world.home, folderOf(world));
  put(world.home, { "settings.json": request("LIST") });
  await world.json(["monitor"]);
  assert.deepEqual(pending(world), ["settings.json"]);
  assert.deepEqual(await log(world), []);
  assert.match((await world.attempt(["1x1", "cat", "--plan"])).error.message, /no plan mode/);
});

Deno.test("an agent that chat creates in a team is briefed, and is one of it", async () => {
  await using world = new World();
  declareListener(world);
  const { panes: [first] } = await world.json(["1x1", "bot", "--team"]);
  const { panes: [late] } = await world.json(["chat", "/create Late"]);
  await untilHeard(world, late, /You are "Late".*teammates: "Agent 1"/);
  put(folderOf(world), { "a.json": request("SEND", { from: "Late", to: "Agent 1", content: "word-new" }) });
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid chat");
  await untilHeard(world, first, /word-new/);
});
