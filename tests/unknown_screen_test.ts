// The golden tasks cover the screens that the real agents have. These stand for ones that a later version may add.
import assert from "node:assert/strict";
import { script } from "./support/programs.ts";
import { World } from "./support/world.ts";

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
