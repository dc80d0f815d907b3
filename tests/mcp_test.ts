import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { agentAt, installed, openGrid, openPuppets, putFile, script, untilFile } from "./support/programs.ts";
import { BIN, until, World } from "./support/world.ts";

/** The tools of the earlier agentgrid. A star marks what it required. */
const EARLIER = {
  grid_create: "size* agent model effort",
  grid_status: "json",
  grid_broadcast: "message*",
  grid_kill: "",
  grid_equalize: "",
  grid_dashboard: "",
  preset_list: "",
  pane_send: "pane* message*",
  pane_read: "pane* lines",
  pane_rename: "pane* name*",
  pane_add: "direction agent",
  pane_inject: "pane* file message",
  preset_load: "name*",
  session_restore: "name*",
  session_save: "name",
};
const withSandbox = { ignore: !installed("bwrap") && Deno.build.os === "linux" };

async function toolsOf(world, options) {
  await using mcp = await connect(world, options);
  return (await mcp.client.listTools()).tools;
}

Deno.test("the default tools keep the earlier names and arguments, are few and small, and say what they do", async () => {
  await using world = new World();
  const tools = await toolsOf(world);
  assert(tools.length <= 40 && JSON.stringify(tools).length <= 24_000);
  for (const [name, list] of Object.entries(EARLIER)) {
    const { properties, required = [] } = tools.find((tool) => tool.name === name).inputSchema;
    const earlier = list.split(" ");
    assert.deepEqual(earlier.filter((word) => word && !(word.replace("*", "") in properties)), [], name);
    assert.deepEqual(required.filter((word) => !earlier.includes(`${word}*`)), [], name);
  }
  const hinted = (hint) => tools.filter(({ annotations }) => annotations[hint]).map(({ name }) => name);
  assert.deepEqual(hinted("readOnlyHint"), [
    "grid_status",
    "grid_dashboard",
    "pane_wait",
    "pane_read",
    "preset_list",
    "memory_search",
    "wait_for_turn",
    "read",
    "worktree_diff",
    "task_list",
  ]);
  assert.deepEqual(hinted("destructiveHint"), ["grid_kill"]);
});

Deno.test("toolsets are chosen by flag or by config, and none can install or change a setting", async () => {
  await using world = new World();
  const names = async (...args) => (await toolsOf(world, { args })).map(({ name }) => name);
  putFile(world, "config.json", { mcp: { toolsets: ["sandbox", "Memory"] } });
  assert.deepEqual(await names(), ["sandbox_run", "memory_search", "memory_add"]);
  assert.deepEqual(await names("--toolsets", "queue"), ["queue_list", "queue_show", "queue_clear"]);
  assert.deepEqual(
    (await names("--toolsets=all")).filter((name) =>
      /install|config|clients|trust|(?<!^task_|^net_schedule_)update|setup/.test(name)
    ),
    [],
  );
  const { code, stdout, stderr } = await world.run(["mcp", "--toolsets", "grid,nope"]);
  assert.equal(code, 2);
  assert.equal(stdout, "");
  assert.match(stderr, /no toolset "nope"/);
  putFile(world, "config.json", "{ broken");
  assert((await names()).includes("grid_status"));
});

Deno.test("a lead opens a grid, prompts, reads, saves and restores, with the earlier arguments", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  await mcp.data("grid_create", { size: "1x2", agent: "cat", model: null });
  await mcp.data("pane_add", { direction: "below", agent: "cat" });
  await mcp.data("pane_rename", { pane: 2, name: "API" });
  assert.equal((await mcp.data("pane_send", { pane: "api", message: "-" })).results[0].delivery, "typed");
  Deno.writeTextFileSync(`${world.project}/brief.md`, "from a file");
  await mcp.data("pane_inject", { pane: "API", file: "brief.md" });
  await until(
    "it is echoed",
    async () => (await mcp.call("pane_read", { pane: "API", lines: 2 })).content[0].text === "from a file\nfrom a file",
  );
  assert.equal((await mcp.data("grid_broadcast", { message: "all" })).results.length, 3);
  assert.equal(JSON.parse((await mcp.call("grid_status", { json: true })).content[0].text).panes[1].label, "API");
  assert.match((await mcp.call("grid_dashboard")).content[0].text, /│ 1 Agent 1 +│ 2 API +│/);
  for (const name of ["grid_equalize", "session_save", "grid_kill"]) await mcp.data(name);
  assert.equal((await mcp.data("session_restore", { name: "default" })).panes.length, 3);
  assert.equal((await mcp.data("preset_load", { name: "dev-sprint", agent: "cat", grid: "sprint" })).grid, "sprint");
  await mcp.data("memory_add", { text: "Redis must be running" });
  assert.match((await mcp.data("memory_search", { query: "redis" })).hits[0].snippet, /must be running/);
  assert.equal((await world.json(["runs"])).runs.at(-1).command, "memory add");
});

Deno.test("a failure is an error with its hint, and a program's own failure is not", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  assert.equal(await mcp.refusal("pane_read", { pane: "1" }), "no_grid");
  for (
    const input of [{}, { size: "11x1" }, { size: "1x1", agnet: "cat" }, { size: "1x1", timeout: "soon" }, {
      size: ["1x1"],
    }]
  ) {
    assert.equal(await mcp.refusal("grid_create", input), "usage", JSON.stringify(input));
  }
  await assert.rejects(mcp.call("config_set"), /no tool "config_set"/);
  await mcp.data("grid_create", { size: "1x1", agent: "false" });
  assert.equal((await mcp.data("pane_wait", { pane: "1" })).exit_code, 1);
  const { isError, structuredContent } = await mcp.call("pane_send", { pane: "1", message: "late" });
  assert.equal(isError, true);
  assert.equal(structuredContent.results[0].delivery, "refused");
});

Deno.test("a long call says that it is still running, and the same call goes on waiting without sending again", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await using mcp = await connect(world);
  const input = { pane: "1", message: "once", wait: true };
  for (const name of ["pane_send", "pane_send"]) {
    assert.equal((await mcp.data(name, { ...input, timeout: 0.3 })).still_running, true);
  }
  assert.equal((await mcp.data("pane_wait", { pane: "1", timeout: 0.1 })).still_running, true);

  const messages = [];
  const waiting = mcp.data("pane_wait", { pane: "1" }, { onprogress: ({ message }) => messages.push(message) });
  await until("there is progress", () => messages.includes("Waiting for Agent 1 (running)"));
  await puppet.untilTyped("once\n");
  await puppet.report("done");
  assert.equal((await waiting).panes[0].status, "done");
  const { results, continued } = await mcp.data("pane_send", input);
  assert.equal(results[0].status, "done");
  assert.equal(continued, true);
  assert.equal(puppet.typed, "once\n");
  await mcp.data("pane_send", { ...input, timeout: 0.1 });
  await puppet.untilTyped("once\nonce\n");
});

Deno.test(
  "sandbox_run gives the output, and its sandbox goes when the call is cancelled or the host leaves",
  withSandbox,
  async () => {
    await using world = new World();
    const scratch = `${world.root}/tmp`;
    Deno.mkdirSync(scratch);
    const sandboxes = () => namesIn(scratch).length;
    {
      await using mcp = await connect(world, { env: { TMPDIR: scratch, MY_SECRET: "hush" } });
      const { stdout, exit_code } = await mcp.data("sandbox_run", { command: "echo $A; exit 3", env: ["A=1"] });
      assert.equal(stdout, "1\n");
      assert.equal(exit_code, 3);
      assert.equal(await mcp.refusal("sandbox_run", { command: "env", env: ["MY_SECRET"] }), "usage");

      const cancel = new AbortController();
      const cancelled = assert.rejects(mcp.call("sandbox_run", { command: "sleep 600" }, { signal: cancel.signal }));
      await until("it runs", () => sandboxes() === 1);
      cancel.abort();
      await cancelled;
      await until("it has gone", () => sandboxes() === 0);
      assert.equal((await mcp.data("sandbox_run", { command: "sleep 600", block_seconds: 0.1 })).still_running, true);
      await until("it runs", () => sandboxes() === 1);
    }
    await until("it has gone", () => sandboxes() === 0);
  },
);

Deno.test("a lead cannot close, prompt, interrupt or type into its own pane", async () => {
  await using world = new World();
  const [own, other] = await openPuppets(world, "1x2");
  await using mcp = await connect(world, await world.inside(own.pane));
  const calls = { grid_kill: {}, pane_send: { message: "me" }, pane_interrupt: {}, pane_input: { text: "me" } };
  for (const [name, input] of Object.entries(calls)) {
    assert.equal(await mcp.refusal(name, { pane: "2,1", ...input }), "own_pane");
  }
  await mcp.data("grid_broadcast", { message: "others" });
  await other.untilTyped("others\n");
  assert.deepEqual((await mcp.data("grid_kill")).panes.map(({ id }) => id), [own.id]);
  assert.equal(own.typed, "");
  assert.equal(other.typed, "others\n");

  const { env } = await world.inside(own.pane);
  const fromItsShell = { env: { ...env, AGENTGRID_AGENT_ID: own.id, CLAUDECODE: "1" } };
  assert.equal((await world.attempt(["kill", "1"], fromItsShell)).error.code, "own_pane");
  assert.equal((await world.attempt(["config", "set", "leads.max_panes", "99"], fromItsShell)).code, 3);
});

Deno.test("a lead answers a question, and a permission dialog only if config allows it", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await using mcp = await connect(world);
  await puppet.report("needs-input", "question");
  await mcp.data("pane_input", { pane: "1", text: "blue\\n" });
  await puppet.report("needs-input", "permission prompt");
  assert.equal(await mcp.refusal("pane_input", { pane: "1", text: "no\\n" }), "needs_person");
  await world.json(["config", "set", "leads.may_approve", "true"]);
  await mcp.data("pane_input", { pane: "1", text: "yes\\n" });
  await puppet.untilTyped("yes\n");
  assert.equal(puppet.typed, "blue\nyes\n");
});

Deno.test("config caps how many panes agents open, also at once, and how deep; a person's do not count", async () => {
  await using world = new World();
  putFile(world, "config.json", { leads: { max_panes: 3, max_depth: 2 } });
  await openGrid(world, "2x2", "cat", "--name", "mine");
  await using lead = await connect(world);
  const { panes: [worker] } = await lead.data("grid_create", { size: "1x1", agent: "cat" });
  await using deputy = await connect(world, await world.inside(worker.pane));
  const { panes: [helper] } = await deputy.data("pane_add", { agent: "cat" });
  await using deepest = await connect(world, await world.inside(helper.pane));
  assert.equal(await deepest.refusal("pane_add", { agent: "cat" }), "too_deep");
  assert.equal(await lead.refusal("preset_load", { name: "dev-sprint", agent: "cat" }), "too_many_panes");
  const racers = await Promise.all([1, 2, 3].map(() => deputy.call("pane_add", { agent: "cat" })));
  assert.equal(racers.filter(({ isError }) => !isError).length, 1);
  assert.equal((await world.json(["status"])).panes.length, 7);
});

Deno.test("with its variables filtered it finds its tmux and its pane, and only an agent gets the host's keys", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  await using world = new World();
  world.env.AGENTGRID_HOME = `${world.root}/state`;
  const calls = [["grid_kill", { pane: "1" }], ["pane_add", { agent: "amp" }], ["pane_add", {
    agent: "sh -c 'env >plain; cat'",
  }]];
  const requests = calls.map(([name, input], id) =>
    JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name, arguments: input } })
  );
  Deno.writeTextFileSync(`${world.project}/requests`, `${requests.join("\n")}\n`);
  script(world, "amp", "env >agent; exec cat");
  Deno.symlinkSync("/bin/sh", `${world.bin}/codex`);
  const host = `cat requests - | env -i HOME="$HOME" PATH="$PATH" ${BIN} mcp-serve >answers`;
  Deno.writeTextFileSync(`${world.project}/exec`, host);
  await world.json(["1x1", "codex exec"], { env: { MY_API_KEY: "hush" } });

  assert.match(await untilFile(`${world.project}/agent`), /MY_API_KEY=hush/);
  assert.doesNotMatch(await untilFile(`${world.project}/plain`), /hush/);
  await until("it has refused", () => readText(`${world.project}/answers`).includes("own_pane"));
  await until("both are in its grid", async () => (await world.json(["status"])).panes.length === 3);
  assert.equal((await agentAt(world, "1")).command, "codex exec");
});
