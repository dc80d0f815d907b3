import assert from "node:assert/strict";
import { namesIn } from "../../cli/platform/files.ts";
import { rowsOf } from "../../tests/support/geometry.ts";
import { until } from "../../tests/support/world.ts";
import { AGENTS, ALL_AGENTS, golden, PATIENCE_MS } from "../support/stage.ts";

const outcomes = ({ panes }) => panes.map(({ restored }) => restored);
const restore = (stage, ...args) => stage.attempt(["restore", ...args, "--timeout", String(PATIENCE_MS / 500)]);

/** Prompts a pane, and gives the words of the form `word-…` that its model then finds in the conversation. */
async function historyOf(stage, target) {
  const question = `question ${crypto.randomUUID()}`;
  const { status, reason } = await stage.send(target, question, "--wait");
  assert.equal(status, "done", reason);
  const { history } = stage.model.requests.find(({ prompt }) => prompt.includes(question));
  return [...new Set(history.join("\n").match(/word-\w+/g))];
}

function geminiChats(stage) {
  const folder = `${stage.home}/.gemini/tmp/project/chats`;
  return namesIn(folder).map((name) => `${folder}/${name}`);
}

/** A Gemini of the user's own, which tidies the folder's chats as it starts. */
async function runOtherGemini(stage) {
  const { code, stderr } = await stage.spawn("gemini", ["-p", "passing by"]).finished;
  assert.equal(code, 0, stderr);
}

golden("a mixed grid comes back after kill -9 with no save, each pane in its own conversation", async (stage) => {
  const agents = ["claude", "claude", "gemini", "gemini", "codex", "opencode"];
  const panes = agents.map((agent, at) => ({ name: `P${at}`, agent }));
  Deno.writeTextFileSync(`${stage.project}/team.json`, JSON.stringify({ panes }));
  const { panes: before } = await stage.json(["launch", "team.json"]);
  for (const cleared of ["P1", "P3"]) {
    await stage.send(cleared, "word-forgotten", "--wait");
    await stage.send(cleared, "/clear", "--wait");
  }
  for (const { name } of panes) assert.equal((await stage.send(name, `word-${name}`, "--wait")).status, "done");
  const geometry = async (pane) => (await rowsOf(stage, pane)).flat().map(({ id: _id, ...cell }) => cell);
  const layout = await geometry(before[0].pane);

  await stage.crash();
  const restored = await restore(stage, "--last");
  assert.deepEqual(
    restored.panes.map(({ label, agent, restored }) => [label, agent, restored]),
    panes.map(({ name, agent }) => [name, agent, "resumed"]),
  );
  assert.equal(restored.code, 0);
  assert.deepEqual(restored.grids, ["team"]);
  assert.deepEqual(await geometry(restored.panes[0].pane), layout);
  for (const { name } of panes) assert.deepEqual(await historyOf(stage, name), [`word-${name}`]);
  assert.deepEqual((await restore(stage, "--last")).grids, []);
}, ["all"]);

golden("a saved grid resumes again and again; a blank or cleared chat is fresh", async (stage, agent) => {
  await stage.open("1x3", agent);
  for (const target of ["1", "3"]) await stage.send(target, `word-${target}`, "--wait");
  await stage.send("3", AGENTS[agent].clear, "--wait");
  await stage.json(["save"]);
  assert.doesNotMatch(Deno.readTextFileSync(`${stage.state}/sessions/default.json`), /dummy-key/);
  await stage.json(["kill"]);
  assert.deepEqual(outcomes(await restore(stage, "default")), ["resumed", "fresh", "fresh"]);

  // No prompt has been sent since, so all that is known of the conversation is what the restore knew.
  await stage.crash();
  assert.deepEqual(outcomes(await restore(stage, "--last")), ["resumed", "fresh", "fresh"]);
  assert.deepEqual(await historyOf(stage, "1"), ["word-1"]);
  assert.deepEqual(await historyOf(stage, "3"), []);
  assert.deepEqual(outcomes(await restore(stage, "default", "--no-start")), ["skipped", "skipped", "skipped"]);
}, ALL_AGENTS);

golden("a conversation begun by hand after a clear is the one that comes back", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "word-old", "--wait");
  const { conversation } = await stage.status(pane);
  await stage.untilNoWatcher();
  await stage.type(pane, AGENTS[agent].clear);
  await until("it has cleared", async () => {
    const screen = await stage.tmux("capture-pane", "-p", "-t", pane);
    if (screen.includes("word-old")) await stage.tmux("send-keys", "-t", pane, "Enter");
    return !screen.includes("word-old");
  });
  await stage.submit(pane, "word-new");
  await stage.untilScreen(pane, /ECHO: word-new/);
  await stage.untilNoWatcher();

  await stage.crash();
  const { panes: [back] } = await restore(stage, "--last");
  assert.equal(back.restored, "resumed");
  assert.notEqual(back.conversation, conversation);
  assert.deepEqual(await historyOf(stage, "1"), ["word-new"]);
});

golden("a missing transcript is lost, and the pane is not a blank chat", async (stage, agent) => {
  await stage.open("1x1", agent);
  await stage.send("1", "word-gone", "--wait");
  await stage.json(["save"]);
  await stage.json(["kill"]);
  await until(
    "the agent has ended",
    async () => !(await stage.processes()).some(({ command }) => command.includes("evals/node_modules")),
  );
  const folders = {
    claude: [".claude/projects"],
    codex: [".codex/sessions"],
    gemini: [".gemini/tmp", ".agentgrid/kept"],
    opencode: [".local/share/opencode"],
  };
  for (const folder of folders[agent]) Deno.renameSync(`${stage.home}/${folder}`, `${stage.home}/${folder}.away`);

  const { code, panes: [pane] } = await restore(stage, "default");
  assert.equal(code, 1);
  assert.equal(pane.restored, "lost");
  assert.match(pane.reason, /transcript .* is missing/);
  await stage.untilScreen(pane.pane, /Not restored/);
  await stage.untilBorder(pane.pane, "failed");
  assert.equal((await stage.send("1", "touch prose.txt")).delivery, "refused");
});

golden(
  "its folder, config folder and flags come back, and its first prompt is not sent again",
  async (stage, agent) => {
    const config = `${stage.root}/other-config`;
    Deno.renameSync(`${stage.home}/.claude`, config);
    Deno.renameSync(`${stage.home}/.claude.json`, `${config}/.claude.json`);
    const line = ["1x1", agent, "--model", "haiku", "--", "--verbose", "word-first"];
    const { panes: [{ pane }] } = await stage.json(line, { env: { CLAUDE_CONFIG_DIR: config } });
    await stage.untilBorder(pane, "done", PATIENCE_MS);
    await stage.crash();

    const { panes: [back] } = await stage.json(["restore", "--last"], { cwd: stage.root });
    assert.equal(back.restored, "resumed");
    assert.deepEqual(back.cwd, stage.project);
    assert.equal(back.command, "claude --model haiku --verbose");
    assert.deepEqual(await historyOf(stage, "1"), ["word-first"]);
    stage.assertArrivedOnce("word-first");
  },
  ["claude"],
);

golden("a fork is followed, and so is an agent that was started by hand", async (stage, agent) => {
  await stage.open("1x1", agent);
  await stage.send("1", "word-trunk", "--wait");
  const { conversation } = await stage.status("1");
  await stage.json(["add", "shell"]);
  const fork = {
    claude: `claude --resume ${conversation} --fork-session`,
    codex: `codex fork ${conversation} --no-daemon`,
    opencode: `opencode -s ${conversation} --fork`,
  };
  await stage.json(["send", "2", fork[agent]]);
  await until("it is found", async () => (await stage.status("2")).agent === agent);
  assert.equal((await stage.send("2", "word-branch", "--wait")).status, "done");

  await stage.crash();
  assert.deepEqual(outcomes(await restore(stage, "--last")), ["resumed", "resumed"]);
  assert.deepEqual(await historyOf(stage, "1"), ["word-trunk"]);
  assert.deepEqual(await historyOf(stage, "2"), [
    "word-trunk",
    "word-branch",
  ]);
}, ["claude", "codex", "opencode"]);

golden("a neighbour's start, which deletes a blank chat, loses no conversation", async (stage, agent) => {
  const [{ conversation }] = await stage.open("1x1", agent);
  const own = () => geminiChats(stage).filter((path) => path.includes(conversation.slice(0, 8)));
  await runOtherGemini(stage);
  assert.deepEqual(own(), [], "this Gemini no longer deletes blank chats");
  assert.equal((await stage.send("1", "word-saved", "--wait")).reply, "ECHO: word-saved");
  await runOtherGemini(stage);
  assert.match(own().map((path) => Deno.readTextFileSync(path)).join(), /word-saved/);

  // The same again, for a conversation whose id nobody has told us.
  await stage.json(["add", agent]);
  await stage.send("2", "word-dropped", "--wait");
  await stage.send("2", "/clear", "--wait");
  await runOtherGemini(stage);
  assert.equal((await stage.send("2", "word-cleared", "--wait")).reply, "ECHO: word-cleared");
  await runOtherGemini(stage);
  await stage.crash();
  assert.deepEqual(outcomes(await restore(stage, "--last")), ["resumed", "resumed"]);
  await runOtherGemini(stage);
  assert.deepEqual(await historyOf(stage, "1"), ["word-saved"]);
  assert.deepEqual(await historyOf(stage, "2"), ["word-cleared"]);
}, ["gemini"]);

golden("--resume with a first prompt keeps the history, and a deleted chat is put back", async (stage, agent) => {
  await stage.open("1x1", agent);
  await stage.send("1", "word-early", "--wait");
  const { conversation } = await stage.status("1");
  await stage.json(["kill", "all"]);
  await stage.open("1x1", `${agent} --resume ${conversation} -i word-late`);
  assert.match(stage.model.requests.at(-1).history.join(), /word-early.*word-late/s);
  await runOtherGemini(stage);
  assert.equal(geminiChats(stage).filter((path) => path.includes(conversation.slice(0, 8))).length, 1);

  await stage.crash();
  for (const path of geminiChats(stage)) Deno.removeSync(path);
  assert.deepEqual(outcomes(await restore(stage, "--last")), ["resumed"]);
  assert.deepEqual(await historyOf(stage, "1"), ["word-early", "word-late"]);
}, ["gemini"]);

golden("a conversation that is picked from the list is the one that comes back", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  for (const text of ["word-old", AGENTS[agent].clear, "word-new"]) await stage.send(pane, text, "--wait");
  const { conversation } = await stage.status(pane);
  await stage.send(pane, "/resume");
  await stage.untilScreen(pane, /Scripted title.*\n(.*\n)?.*Scripted title/);
  await stage.tmux("send-keys", "-t", pane, "Down", "Enter");
  await until("it is followed", async () => ![conversation, null].includes((await stage.status(pane)).conversation));
  await stage.crash();
  assert.deepEqual(outcomes(await restore(stage, "--last")), ["resumed"]);
  assert.deepEqual(await historyOf(stage, "1"), ["word-old"]);
}, ["codex", "opencode"]);

golden("an agent that makes a worktree of its own is followed there, and comes back there", async (stage, agent) => {
  const commit = "git init -q && git -c user.name=Test -c user.email=test@example.com commit -q --allow-empty -m first";
  await stage.spawn("sh", ["-c", commit]).finished;
  const settings = `${stage.home}/.gemini/settings.json`;
  const usual = JSON.parse(Deno.readTextFileSync(settings));
  Deno.writeTextFileSync(settings, JSON.stringify({ ...usual, experimental: { worktrees: true } }));
  await stage.open("1x1", `${agent} --worktree${agent === "codex" ? "" : " own"}`);
  assert.equal((await stage.send("1", "word-moved", "--wait")).reply, "ECHO: word-moved");
  const { cwd } = await stage.status("1");
  assert.match(cwd, /worktrees/);
  await stage.crash();
  const { panes: [back] } = await restore(stage, "--last");
  assert.equal(back.restored, "resumed");
  assert.deepEqual(back.cwd, cwd);
  assert.deepEqual(await historyOf(stage, "1"), ["word-moved"]);
}, ["claude", "codex", "gemini"]);

golden("an agent of config.json that stands for a known one comes back with its variables", async (stage, agent) => {
  await stage.json(["config", "set", "agents.mine", `FLAVOUR=plum ${agent}`]);
  await stage.open("1x1", "mine");
  await stage.send("1", "word-alias", "--wait");
  await stage.crash();
  assert.deepEqual(outcomes(await restore(stage, "--last")), ["resumed"]);
  assert.match((await stage.send("1", "[run printenv FLAVOUR]", "--wait")).reply, /plum/);
  await stage.json(["preset", "save", "again"]);
  assert.equal((await stage.json(["preset", "show", "again"])).preset.panes[0].agent, "mine");
}, ["codex"]);
