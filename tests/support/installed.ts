// Checks that hold for every way of installing.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { copyWorkingTree } from "../../evals/loop/trial.ts";
import { connect } from "./mcp.ts";
import { REPOSITORY, until } from "./world.ts";

export const DENO = `${REPOSITORY}/node_modules/deno/deno`;

export async function succeed(world, program, args, options) {
  const { code, stdout, stderr } = await world.spawn(program, args, options).finished;
  assert.equal(code, 0, `${program} ${args.join(" ")}: ${stdout}${stderr}`);
  return stdout;
}

/** A repository that holds the working tree. With `libraries` it can be built. */
export async function copyCheckout(world, { libraries = true, name = "a checkout" } = {}) {
  const checkout = `${world.root}/${name}`;
  await copyWorkingTree(REPOSITORY, checkout);
  if (libraries) Deno.symlinkSync(`${REPOSITORY}/node_modules`, `${checkout}/node_modules`);
  return checkout;
}

export async function commitAll(world, checkout) {
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"];
  await succeed(world, "git", ["add", "--all"], { cwd: checkout });
  await succeed(world, "git", [...author, "commit", "--quiet", "--allow-empty", "-m", "Change"], { cwd: checkout });
}

export function edit(path, pattern, replacement) {
  const text = Deno.readTextFileSync(path);
  assert.notEqual(text.replace(pattern, replacement), text, `${path} has no ${pattern}`);
  Deno.writeTextFileSync(path, text.replace(pattern, replacement));
}

/** Makes a checkout version 9.0.0, and gives nearly every chunk a new name. */
export function advance(checkout) {
  edit(`${checkout}/package.json`, /"version": ".*"/, '"version": "9.0.0"');
  edit(`${checkout}/cli/platform/errors.ts`, "Timed out", "Out of time");
}

/** Opens a grid, and returns a check that its hooks can still start the program: tmux alone would not even it out. */
export async function openHookedGrid(world, program) {
  const { panes: [{ pane }] } = JSON.parse(await succeed(world, program, ["1x3", "cat", "--json"]));
  let width = 50;
  return async function assertHooksWork() {
    width += 5;
    await world.tmux("resize-pane", "-t", pane, "-x", "5", ";", "resize-window", "-t", pane, "-x", `${width * 3 + 2}`);
    await until("the grid is even", async () => await world.format(pane, "#{pane_width}") === `${width}`);
    assert.equal(readText(`${world.state}/logs/watcher.log`), "");
  };
}

/** Uses tools whose code is loaded late, and which start the program again. */
export async function assertLeads(world, mcp) {
  Deno.writeTextFileSync(`${world.project}/team.yaml`, "name: team\npanes:\n  - label: Echo\n    command: cat\n");
  const { grid, panes } = await mcp.data("preset_load", { name: `${world.project}/team.yaml` });
  assert.deepEqual(panes.map(({ label }) => label), ["Echo"]);
  await mcp.data("pane_send", { grid, pane: "Echo", message: "through MCP" });
  await world.untilScreen(panes[0].pane, /through MCP/);
}

export async function assertServesMcp(world, command, env) {
  await using mcp = await connect(world, { command, env });
  await assertLeads(world, mcp);
}
