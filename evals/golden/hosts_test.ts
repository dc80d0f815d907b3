// Each way of giving agentgrid to an agent, on the real host.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { splitWords } from "../../cli/platform/shell.ts";
import { script } from "../../tests/support/programs.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { REPOSITORY } from "../../tests/support/world.ts";
import { publish } from "../support/repository.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

/** The start of a tool's name, as each host offers it to its model. */
const PREFIXES = {
  claude: "mcp__plugin_agentgrid_agentgrid__",
  codex: "mcp__agentgrid/",
  gemini: "mcp_agentgrid_",
  opencode: "agentgrid_",
};

async function host(stage, program, ...args) {
  const { code, stdout, stderr } = await stage.spawn(program, args).finished;
  assert.equal(code, 0, `${program} ${args.join(" ")}: ${stdout}${stderr}`);
  return stdout + stderr;
}

/** Has the lead's model call a tool, approves that as its user would, and returns what the model got back. */
async function callTool(stage, lead, tool, input, prefix = PREFIXES[lead.agent]) {
  const before = stage.model.requests.length;
  const sent = await stage.send(lead.pane, `[tool ${prefix}${tool} ${JSON.stringify(input)}]`, "--wait");
  if (sent.code === 3) await stage.json(["input", lead.pane, "--key", "Enter"]);
  assert.equal((await stage.wait(lead.pane)).panes[0].status, "done");
  return stage.model.requests.slice(before).findLast(({ toolResult }) => toolResult).toolResult;
}

async function lead(stage, agent, { line = agent, prefix } = {}) {
  const [{ pane }] = await stage.open("1x1", line, "--name", "boss");
  const call = (tool, input) => callTool(stage, { pane, agent }, tool, input, prefix);
  assert.match(await call("grid_create", { size: "1x1", agent: "claude", name: "crew" }), /crew/);
  assert.match(
    await call("pane_send", { pane: "1", grid: "crew", message: "hello worker", wait: true }),
    /ECHO: hello worker/,
  );
  assert.match(await call("grid_kill", { pane }), /is your own pane/);
  return { pane, call };
}

golden("the plugin validates, installs from git, and lets it lead; a grid's copy replaces it", async (stage, agent) => {
  await using repository = await publish(stage);
  for (const folder of ["", "/plugin"]) {
    assert.match(await host(stage, agent, "plugin", "validate", repository.clone + folder), /passed/);
  }
  await host(stage, agent, "plugin", "marketplace", "add", repository.url);
  await host(stage, agent, "plugin", "install", "agentgrid");
  const details = await host(stage, agent, "plugin", "details", "agentgrid");
  for (const part of ["agentgrid-orchestrate", "reviewer", "broadcast", "SessionStart"]) {
    assert.match(details, new RegExp(part));
  }

  // Started by a shell line it gets no plugin from the grid, so these tools are the installed one's.
  const { pane, call } = await lead(stage, agent, { line: `true && ${agent}` });
  await stage.send("%1", "[ask touch approved.txt]", "--wait");
  assert.match(await call("pane_input", { pane: "%1", key: "Enter" }), /the user's to answer/);
  assert(!stage.exists("approved.txt"));
  await stage.send(pane, "/agentgrid:broadcast some words", "--wait");
  assert.match(stage.model.requests.at(-1).history.join(), /grid_broadcast[^]*some words/);
  await stage.json(["kill", "%0,%1"]);

  assert.match(await host(stage, agent, "plugin", "validate", "--strict", `${stage.state}/assets/claude`), /passed/);
  const tmux = script(
    stage,
    "tmux",
    `case $1 in set-hook) echo >>${stage.root}/hooks;; esac; PATH=\${PATH#*${stage.bin}:} exec tmux "$@"`,
  );
  const [worker] = await stage.open("1x1", agent);
  await stage.send(worker.pane, "one turn", "--wait");
  await stage.untilNoWatcher();
  assert.equal(
    readText(`${stage.root}/hooks`),
    "\n".repeat(3),
    `${tmux} is run for the start, the prompt and the stop`,
  );
  assert.equal((await stage.processes()).filter(({ command }) => command.endsWith("mcp-serve")).length, 1);
}, ["claude"]);

golden("the extension validates, installs from git, and lets it lead", async (stage, agent) => {
  await using repository = await publish(stage);
  await host(stage, agent, "extensions", "validate", repository.clone);
  await host(stage, agent, "extensions", "install", repository.url, "--consent");
  assert.match(await host(stage, agent, "extensions", "list"), /CONTEXT\.md[^]*agentgrid-orchestrate/);
  const { pane } = await lead(stage, agent);
  assert.doesNotMatch(await stage.screen(pane), /Invalid hook|failed to load|Hook.* failed/i);
  await stage.send(pane, "/agentgrid:broadcast some words", "--wait");
  assert.match(stage.model.requests.at(-1).prompt, /grid_broadcast[^]*some words/);
}, ["gemini"]);

golden("the plugin installs from git, asks for no review of hooks, and lets it lead", async (stage, agent) => {
  await using repository = await publish(stage);
  await host(stage, agent, "plugin", "marketplace", "add", repository.url);
  await host(stage, agent, "plugin", "add", "agentgrid@agentgrid");
  await lead(stage, agent);
  assert.equal((await stage.json(["init", "--clients", agent])).clients[0].result, "skipped");
}, ["codex"]);

golden("after init it leads: it opens a grid, prompts a worker and gets the reply", async (stage, agent) => {
  await stage.json(["init", "--clients", agent]);
  await lead(stage, agent, agent === "claude" ? { line: "true && claude", prefix: "mcp__agentgrid__" } : {});
});

golden("with no program installed, the user is told of set-up once", async (stage, agent) => {
  await using repository = await publish(stage);
  const steps = agent === "claude"
    ? [["plugin", "marketplace", "add", repository.url], ["plugin", "install", "agentgrid"]]
    : [["extensions", "install", repository.url, "--consent"]];
  for (const step of steps) await host(stage, agent, ...step);
  Deno.removeSync(`${stage.bin}/agentgrid`);
  const pane = await stage.tmux("new-session", "-d", "-x", "160", "-y", "40", "-P", "-F", "#{pane_id}", agent);
  await stage.untilScreen(pane, /Run \/agentgrid:setup/, PATIENCE_MS);
}, ["claude", "gemini"]);

for (const { name } of Deno.readDirSync(`${REPOSITORY}/skills`)) {
  golden(`the recipes of the skill ${name} run`, async (stage) => {
    await makeRepository(stage);
    const blocks = readText(`${REPOSITORY}/skills/${name}/SKILL.md`).match(/(?<=```sh\n)[^`]+/g);
    for (const line of blocks.join("").trim().split("\n")) {
      const { code, stdout, stderr } = await stage.run(splitWords(line).slice(1));
      assert.equal(code, 0, `${line}\n${stdout}${stderr}`);
      if (/--wait|--reply/.test(line)) assert.match(stdout, /ECHO: /, line);
      if (/^agentgrid restore/.test(line)) assert.match(stdout, /resumed/, line);
    }
  }, ["all"]);
}
