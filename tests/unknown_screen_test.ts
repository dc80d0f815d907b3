// The golden tasks cover the screens that the real agents have. These stand for ones that a later version may add.
import assert from "node:assert/strict";
import { statOf } from "../cli/platform/files.ts";
import { agentAt, script } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const READY = String.raw`\033[?2004h\033]7501;state=idle\033\\`;

async function waitAt(world, name, output) {
  script(world, name, `printf '${output}'\nread key`);
  const { panes: [{ pane }] } = await world.json(["1x1", name]);
  const { code, panes: [{ status, reason }] } = await world.attempt(["wait", pane, "--timeout", "20"]);
  return [code, status, reason];
}

Deno.test("an agent that says it is ready, but shows something else than its input box, needs you", async () => {
  await using world = new World();
  assert.deepEqual(await waitAt(world, "codex", `${READY}What is new`), [3, "needs-input", "an unknown screen"]);
});

Deno.test("an agent that asks something before it has started needs you", async () => {
  await using world = new World();
  assert.deepEqual(await waitAt(world, "claude", "Migrate now? [y/N] "), [3, "needs-input", "an unknown screen"]);
});

Deno.test("an agent of config.json that asks what none of its rules knows needs you", async () => {
  await using world = new World();
  Deno.mkdirSync(world.state);
  const agents = { bot: { rules: [{ status: "idle", pattern: "^bot>" }] } };
  Deno.writeTextFileSync(`${world.state}/config.json`, JSON.stringify({ agents }));
  assert.deepEqual(await waitAt(world, "bot", "Press any key to continue"), [3, "needs-input", "dialog"]);
});

for (const name of ["gemini", "bot"]) {
  Deno.test(`${name}: a dialog that is off the screen while it is redrawn is still the same dialog`, async () => {
    await using world = new World();
    Deno.mkdirSync(world.state);
    const agents = { bot: { rules: [{ status: "needs-input", pattern: "Trust folder" }] } };
    Deno.writeTextFileSync(`${world.state}/config.json`, JSON.stringify({ agents }));
    const draw = String.raw`printf '\033]2;drawn\007 1. Trust folder\n 2. Do not trust\n'`;
    const clear = String.raw`printf '\033]2;blank\007\033[2J\033[3J\033[H'`;
    script(world, name, `stty -echo; ${draw}; read key; ${clear}; read key; ${draw}; touch drawn; exec cat`);
    const { panes: [{ pane }] } = await world.json(["1x1", name]);
    await world.untilBorder(pane, "needs-input");
    const since = await world.format(pane, "#{@ag_since}");
    // It draws the dialog again only once its blank screen has been captured.
    const untilDrawn = `until [ -e ${world.project}/drawn ]; do sleep 0.01; done`;
    const redraw =
      `if -F -t ${pane} '#{==:#{pane_title},blank}' { send-keys -t ${pane} Enter; run-shell '${untilDrawn}' }`;
    await world.tmux("set-hook", "-g", "after-capture-pane", redraw);
    await world.tmux("send-keys", "-t", pane, "Enter");
    await until("it has been seen blank", async () => {
      assert.equal((await agentAt(world, pane)).status, "needs-input");
      return statOf(`${world.project}/drawn`);
    });
    assert.equal(await world.format(pane, "#{@ag_since}"), since);
  });
}
