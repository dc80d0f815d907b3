// What a person chose by a key or a slash command, with no sign to us, holds after a restore and beside a new agent.
import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const PLAN = { claude: /plan mode on/, codex: /Plan mode \(/, gemini: /^ plan Shift/m, opencode: /Plan · / };
const shown = (stage, pane) => stage.tmux("capture-pane", "-p", "-t", pane);

/** The rest of the screen changes by itself too. */
const modeIn = (screen) => screen.match(/[⏸⏵] \w+|^ (plan|auto-accept|Shift\+Tab)|Plan( mode| ·)/gm)?.join();

async function cycleTo(stage, pane, pattern, key = "BTab") {
  for (let before; !pattern.test(before = await shown(stage, pane));) {
    await stage.tmux("send-keys", "-t", pane, key);
    await until("the mode changes", async () => modeIn(await shown(stage, pane)) !== modeIn(before));
  }
}

async function crashAndRestore(stage) {
  await stage.crash();
  return (await stage.json(["restore", "--last"])).panes;
}

/** Runs a slash command as a person would, while no process of ours is there to see it. */
async function typeUnseen(stage, pane, command, isDone) {
  await stage.untilNoWatcher();
  await stage.type(pane, command);
  await until(`${command} has run`, async () => {
    if (isDone(await shown(stage, pane))) return true;
    await stage.tmux("send-keys", "-t", pane, "Enter");
    await until("it has run", async () => isDone(await shown(stage, pane)), 2000).catch(() => {});
  });
}

golden("--plan holds across restores, with or without a turn", async (stage, agent) => {
  await stage.open("1x2", agent, "--plan");
  await stage.send("1", "hello", "--wait");
  await crashAndRestore(stage);
  const panes = await crashAndRestore(stage);
  assert.deepEqual(panes.map(({ restored }) => restored), ["resumed", "fresh"]);
  await stage.wait("all");
  for (const { pane } of panes) assert.match(await shown(stage, pane), PLAN[agent]);
}, ["codex"]);

golden("--plan holds with an MCP server that is slow to start", async (stage, agent) => {
  const server = '\n[mcp_servers.slow]\ncommand = "sleep"\nargs = ["4"]\n';
  Deno.writeTextFileSync(`${stage.home}/.codex/config.toml`, server, { append: true });
  const [{ pane }] = await stage.open("1x1", agent, "--plan");
  assert.match(await shown(stage, pane), /Plan mode/);
}, ["codex"]);

golden("a plan mode that was chosen by a key is saved and restored", async (stage, agent) => {
  const [{ pane, command }] = await stage.open("1x1", agent);
  await cycleTo(stage, pane, PLAN[agent], agent === "opencode" ? "Tab" : "BTab");
  await stage.json(["save"]);
  await stage.json(["kill"]);
  const { panes: [back] } = await stage.json(["restore", "default"]);
  await stage.untilScreen(back.pane, PLAN[agent]);
  assert.equal(back.command, command);
});

golden("manual and accept-edits modes hold across a crash, against the agent's own flag", async (stage, agent) => {
  const [flag, accepting, asking] = {
    claude: ["--permission-mode acceptEdits", /accept edits on/, /manual mode on/],
    gemini: ["--approval-mode auto_edit", /^ auto-accept/m, /^ Shift\+Tab to accept/m],
  }[agent];
  for (const [line, mode] of [[`${agent} ${flag}`, asking], [agent, accepting]]) {
    const [{ pane }] = await stage.open("1x1", line);
    await cycleTo(stage, pane, mode);
    await stage.status(pane);
    const [back] = await crashAndRestore(stage);
    await stage.wait(back.pane);
    assert.match(await shown(stage, back.pane), mode);
    await stage.json(["kill"]);
  }
}, ["claude", "gemini"]);

golden("/create starts no agent that asks less than its neighbour", async (stage, agent) => {
  const permissions = { defaultMode: "acceptEdits" };
  Deno.writeTextFileSync(`${stage.home}/.claude/settings.json`, JSON.stringify({ permissions }));
  const create = async (grid) => {
    const { panes: [{ pane, command }] } = await stage.json(["chat", "/create", "--grid", grid]);
    await stage.wait(pane);
    return { command, screen: await shown(stage, pane) };
  };
  const [byFlag] = await stage.open("1x1", `${agent} --permission-mode manual --model haiku`);
  const copy = await create(byFlag.grid);
  assert.match(copy.screen, /manual mode on/);
  assert.equal(copy.command, byFlag.command);

  const [byKey] = await stage.open("1x1", agent);
  assert.match(await shown(stage, byKey.pane), /accept edits on/);
  await cycleTo(stage, byKey.pane, /manual mode on/);
  await stage.json(["config", "set", "default_agent", `${agent} --model haiku`]);
  assert.match((await create(byKey.grid)).screen, /manual mode on/);
}, ["claude"]);

golden("/create passes on no flag that skips permissions", async (stage, agent) => {
  const [given, kept] = {
    claude: ["--allowedTools Bash Edit --model haiku", "--model haiku"],
    codex: ["--yolo -c approval_policy=never --search", "--search"],
    gemini: ["--yolo", ""],
  }[agent];
  await stage.open("1x1", `${agent} ${given}`);
  const { panes: [{ pane, command }] } = await stage.json(["chat", "/create"]);
  assert.equal(command, `${agent} ${kept}`.trim());
  await stage.wait(pane);
  assert.equal((await stage.send(pane, "[ask touch never.txt]", "--wait")).code, 3);
}, ["claude", "codex", "gemini"]);

golden("a /clear that was typed by hand holds after a crash, in that pane alone", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x2", agent);
  // Gemini's second conversation has an id that its log of inputs lacks.
  for (const text of ["word-first", "/clear", "word-old"]) await stage.json(["broadcast", text, "--wait"]);
  await typeUnseen(stage, pane, "/clear", (screen) => !screen.includes("word-old"));
  if (agent !== "gemini") await until("it has woken us", async () => (await stage.watchers()).length > 0);
  await stage.untilNoWatcher();
  const panes = await crashAndRestore(stage);
  assert.deepEqual(panes.map(({ restored }) => restored), ["fresh", "resumed"]);
  await stage.send(panes[0].pane, "word-new", "--wait");
  assert.doesNotMatch(stage.model.requests.at(-1).history.join(), /word-(first|old)/);
}, ["codex", "gemini"]);

golden(
  "a conversation that was picked by hand, or a /clear after a restore, holds after a crash",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    await stage.send(pane, "word-first", "--wait");
    const { conversation } = await stage.status(pane);
    for (const text of ["/clear", "word-second"]) await stage.send(pane, text, "--wait");
    await typeUnseen(stage, pane, "/resume", (screen) => screen.includes("Chat Sessions"));
    await stage.tmux("send-keys", "-t", pane, "Down");
    await stage.untilScreen(pane, /❯ #2/);
    await stage.tmux("send-keys", "-t", pane, "Enter");
    await until("it is open", async () => /ECHO: word-first/.test(await shown(stage, pane)), PATIENCE_MS);
    const [back] = await crashAndRestore(stage);
    assert.equal(back.conversation, conversation);

    await typeUnseen(stage, back.pane, "/clear", (screen) => !screen.includes("word-first"));
    assert.equal((await crashAndRestore(stage))[0].restored, "fresh");
  },
  ["gemini"],
);
