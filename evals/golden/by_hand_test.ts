// Agents that agentgrid did not start itself, and what people do at an agent's keyboard.
import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

/** Plain `codex` starts a daemon that outlives its pane. */
const lineFor = (agent) => agent === "codex" ? "codex --no-daemon" : agent;

function untilBorderNames(stage, pane, agent) {
  return until(
    `the border names ${agent}`,
    async () => await stage.format(pane, "#{@ag_agent}") === agent,
    PATIENCE_MS,
  );
}

golden("one that took its shell's place is found, and its dialog takes no prompt", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", "sh");
  await stage.tmux("send-keys", "-t", pane, `exec ${lineFor(agent)}`, "Enter");
  await until("it is found", async () => (await stage.status(pane)).agent === agent);
  assert.equal((await stage.send(pane, "[ask touch secret.txt]", "--wait")).code, 3);
  assert.equal((await stage.send(pane, "please also add tests")).delivery, "queued");
  assert(!stage.exists("secret.txt"));
}, ["claude", "codex"]);

golden("a command line that starts it later holds the first prompt until then", async (stage, agent) => {
  const line = `until [ -e go ]; do sleep 0.1; done && ${lineFor(agent)}`;
  const { panes: [{ pane, status }] } = await stage.json(["1x1", line]);
  assert.equal(status, "starting");
  const sending = stage.send(pane, "explain this repo", "--wait");
  await until("the prompt waits", async () => (await stage.json(["queue", "list"])).prompts.length === 1);
  Deno.writeTextFileSync(`${stage.project}/go`, "");
  assert.equal((await sending).reply, "ECHO: explain this repo");
  stage.assertArrivedOnce("explain this repo");
});

golden("one that came and went with no command run leaves a shell that takes no prose", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", "");
  await stage.tmux("send-keys", "-t", pane, lineFor(agent), "Enter");
  await untilBorderNames(stage, pane, agent);
  await stage.untilBorder(pane, "idle", PATIENCE_MS);
  Deno.kill(-await stage.pidOf(pane), "SIGTERM");
  await until("it has gone", async () => await stage.format(pane, "#{pane_current_command}") === "sh");
  assert.equal((await stage.attempt(["broadcast", "touch up the readme"])).results[0].delivery, "skipped");
});

golden("a draft that reads like its placeholder is still a draft", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.type(pane, 'Try "npm test"');
  assert.equal((await stage.send(pane, "robot words")).reason, "its input box holds a draft");
}, ["claude"]);

golden("the start-up dialog of --add-dir needs a person", async (stage, agent) => {
  Deno.mkdirSync(`${stage.home}/lib`);
  const { panes: [{ pane }] } = await stage.json(["1x1", `${agent} --add-dir ~/lib`]);
  assert.equal((await stage.wait(pane)).code, 3);
}, ["claude"]);

golden("Ctrl-Z does not leave it stopped for good", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.tmux("send-keys", "-t", pane, "C-z");
  await until("its input box has gone", async () => !/[❯┃]/.test(await stage.tmux("capture-pane", "-p", "-t", pane)));
  assert.equal((await stage.send(pane, "are you there", "--wait")).reply, "ECHO: are you there");
}, ["claude", "opencode"]);

golden("a prompt that names a picture is confirmed", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const picture = `${stage.project}/a.png`;
  Deno.writeFileSync(picture, Uint8Array.fromBase64(PNG));
  for (const text of [`fix the layout in ${picture}`, `fix this too:\n${picture}`, picture]) {
    const { delivery, status, reason } = await stage.send(pane, text, "--wait");
    assert.equal(delivery, "confirmed", `${text}: ${reason}`);
    assert.equal(status, "done", `${text}: ${reason}`);
  }
});
