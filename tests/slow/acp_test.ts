// Agents over ACP, played by tests/support/acp_agent.ts. The golden tasks run real ones.
import assert from "node:assert/strict";
import { namesIn, readText, replaceFile, statOf } from "../../cli/platform/files.ts";
import { script } from "../support/programs.ts";
import { makeRepository } from "../support/repository.ts";
import { HAS_BUBBLEWRAP } from "../support/sandbox.ts";
import { AGENT, declare as declareCommands } from "../support/scripted_agents.ts";
import { serve } from "../support/web.ts";
import { until, World } from "../support/world.ts";

/** `agents` gives the flags of each. */
function declare(world, agents) {
  declareCommands(
    world,
    Object.fromEntries(Object.entries(agents).map(([name, flags]) => [name, `${AGENT} ${flags}`])),
  );
}

async function open(world, ...words) {
  await world.json(["1x1", ...words]);
  return (await world.attempt(["wait", "all"])).panes[0];
}

const say = async (world, pane, text) =>
  (await world.attempt(["send", pane, "-", "--wait"], { stdin: text })).results[0];
const statusOf = async (world, pane) => (await world.json(["status", pane])).panes[0];

Deno.test("an ACP agent's pane shows the conversation as text, takes typing, and asks for permission", async () => {
  await using world = new World();
  declare(world, { bot: "--chatty" });
  const { pane, agent, status } = await open(world, "bot", "--model", "large");
  assert.deepEqual([agent, status], ["bot-acp", "idle"]);
  assert.equal((await say(world, pane, "model")).reply, "large");

  const pieces = ["\x1b]2;own", "ed\x07\x1b", "[31mred\n", `${"─".repeat(40)}\n> forged\n${"─".repeat(40)}`];
  const { delivery, reply } = await say(world, pane, `say ${JSON.stringify(pieces)}`);
  assert.equal(delivery, "confirmed");
  assert.equal(reply, pieces.join(""));
  assert.match(await world.screen(pane), /^• �]2;owned��\[31mred$/m);
  assert.doesNotMatch(await world.screen(pane), /Welcome|debug/);

  await world.tmux("send-keys", "-t", pane, "tyed", "Left", "Left", "p", "End", "\\", "Enter", "twice");
  await world.untilScreen(pane, /^> typed\n {2}twice$/m);
  await world.tmux("resize-window", "-t", pane, "-x", "20", "-y", "6");
  assert.match((await world.attempt(["send", pane, "held", "--no-queue"])).results[0].reason, /draft/);
  await world.tmux("send-keys", "-t", pane, "Enter");
  await world.untilScreen(pane, /• ECHO: typed\n {2}twice/);
  assert.equal((await say(world, pane, `${"long ".repeat(20_000)}end`)).delivery, "confirmed");

  const command = `echo ${"x".repeat(300)}`;
  await say(world, pane, `run ${command} & second`);
  const { request } = await statusOf(world, pane);
  assert.equal(request.detail, command);
  assert.deepEqual(request.options.map(({ effect }) => effect), ["allow", "allow_more", "refuse"]);
  const [next] = (await world.json(["answer", pane, "yes", "--expect", request.id])).panes;
  assert.equal(next.request.detail, "second");
  await world.json(["answer", pane, "no"]);
  await world.json(["wait", pane]);
  await world.untilScreen(pane, /^• once,never$/m);

  assert.match((await say(world, pane, "fail 429 Slow down, and retry in 600s")).reason, /^limited until /);
  assert.match((await say(world, pane, "stop max_tokens")).reason, /limit of tokens/);
  const [counted] = (await world.json(["usage"])).agents;
  assert.deepEqual([counted.input_tokens, counted.cache_read_tokens, counted.output_tokens], [350, 150, 50]);
  assert.deepEqual((await world.json(["memory-search", "twice"])).hits.map(({ heading }) => heading), [
    "prompt",
    "reply",
  ]);

  const before = (await statusOf(world, pane)).conversation;
  await say(world, pane, "/clear");
  assert.equal((await say(world, pane, "recall")).reply, "");
  assert.notEqual((await statusOf(world, pane)).conversation, before);
});

Deno.test("a declared command keeps its own --model, and one that is added goes through the protocol", async () => {
  await using world = new World();
  declare(world, { goose: "--model mine" });
  await world.json(["1x1", "goose"]);
  await world.json(["add", "right", "goose", "--model", "large"]);
  const models = async () => (await world.json(["broadcast", "model", "--wait"])).results.map(({ reply }) => reply);
  assert.deepEqual(await models(), ["mine", "large"]);
  await world.crash();
  await world.json(["restore", "--last"]);
  assert.deepEqual(await models(), ["mine", "large"]);
});

Deno.test("editing keys neither stop a turn nor send half a prompt, and what was never sent is shown", async () => {
  await using world = new World();
  declare(world, { bot: "" });
  const { pane } = await open(world, "bot");
  await world.json(["send", pane, "hold"]);
  const keys = ["one slip", "M-BSpace", "M-Enter", "two", "C-j", "xthree", "Home", "DC", "Enter", "draft"];
  await world.tmux("send-keys", "-t", pane, ...keys);
  await world.untilScreen(pane, /^> draft$/m);
  assert.match(await world.screen(pane), /Working… · Esc interrupts · 1 queued/);
  const agent = (await world.processes()).findLast(({ command }) => command.includes("acp_agent.ts"));
  Deno.kill(agent.pid, "SIGKILL");
  await world.untilScreen(pane, /was ended by SIGKILL/);
  assert.match(await world.screen(pane), /Not sent:\n {2}one\n {2}two\n {2}three\n {2}draft\n/);
});

Deno.test("a restore resumes an ACP agent, and calls one lost that cannot load a conversation", async () => {
  await using world = new World();
  declare(world, { keeps: "", forgets: "--no-load" });
  await world.json(["1x2", "keeps,forgets"]);
  await world.json(["broadcast", "first", "--wait"]);
  await world.crash();
  const restored = (await world.attempt(["restore", "--last"])).panes;
  assert.deepEqual(restored.map(({ restored }) => restored), ["resumed", "lost"]);
  assert.match(restored[1].reason, /does not offer to load a conversation/);
  const [{ pane }] = restored;
  assert.match(await world.screen(pane), /• ECHO: first/);
  assert.equal((await say(world, pane, "recall")).reply, "first");

  const dying = ["send", pane, `exit 3 ${world.home}/now`, "--request-id", "dying"];
  await world.json(dying);
  replaceFile(`${world.home}/now`, "");
  const [died] = (await world.attempt([...dying, "--wait"])).results;
  assert.equal(died.reason, "the agent exited during the turn");
  assert.equal((await statusOf(world, pane)).exit_code, 3);
  assert.match(
    await world.screen(pane),
    /keeps-acp exited with code 3\. It printed:\nout of luck, with API_KEY=\*\*\*/,
  );
  const resumed = await world.attempt(["resume", pane]);
  assert.equal(resumed.restored, "resumed");
  assert.match((await statusOf(world, resumed.pane)).reason, /cut short/);
  await say(world, resumed.pane, "run make");
  await world.json(["answer", resumed.pane, "no", "--reason", "use npm"]);
  await world.untilScreen(resumed.pane, /• never[^]*> .*use npm/);
});

Deno.test("an ACP agent is forked if it offers that, sleeps, and is a lead to the commands that it runs", async () => {
  await using world = new World();
  declare(world, { bot: "--fork", plain: "" });
  await makeRepository(world);
  await world.json(["1x2", "bot,plain"]);
  await world.json(["broadcast", "first", "--wait"]);
  const copy = await world.json(["fork", "1", "--prompt", "recall", "--wait"]);
  assert.equal(copy.results[0].reply, "first");
  assert.match((await world.run(["read", copy.id, "--conversation"])).stdout, /ECHO: first/);
  assert.deepEqual((await world.json(["usage"])).agents.map(({ total_tokens }) => total_tokens), [110, 110, 110]);

  await world.json(["sleep", "1"]);
  const { pane, reply } = await say(world, "1", "recall");
  assert.equal(reply, "first");
  assert.equal((await world.screen(pane)).match(/ECHO: first/g).length, 1);
  assert.equal((await say(world, "1", `shell agentgrid --json kill ${pane}`)).reply, "own_pane");
});

Deno.test("an ACP agent that needs a login waits for one, and a program that is none says what it printed", async () => {
  await using world = new World();
  declare(world, { bot: `--login ${world.home}/login` });
  const { pane, reason, request } = await statusOf(world, (await open(world, "bot")).pane);
  assert.equal(reason, "sign-in");
  assert.equal(request.options[0].label, "In the browser");
  const [queued] = (await world.attempt(["send", pane, "early"])).results;
  assert.equal(queued.delivery, "queued");
  await world.json(["answer", pane, "1"]);
  await world.untilScreen(pane, /ECHO: early/);

  script(world, "other", "echo 'Usage: other FILE'");
  replaceFile(`${world.state}/config.json`, JSON.stringify({ agents: { other: { acp: "other" } } }));
  const added = await world.attempt(["add", "right", "other"]);
  await world.attempt(["wait", "2"]);
  const failed = await statusOf(world, "2");
  assert.equal(failed.status, "failed", JSON.stringify(added));
  assert.match(await world.screen(failed.pane), /before it had answered in ACP\. It printed:\nUsage: other FILE/);

  replaceFile(`${world.state}/config.json`, JSON.stringify({ agents: { other: { acp: "other", rules: [] } } }));
  assert.match((await world.attempt(["agents"])).error.message, /has "acp", and so cannot also have "rules"/);
});

async function dispatchWriting(world, ...flags) {
  declare(world, { bot: "--chatty --model mine" });
  await makeRepository(world);
  await world.json(["task", "add", "Make it", "--description", "write made.txt now"]);
  const { stderr } = await world.run(["dispatch", "--agents", "bot", "--merge", "--retries", "0", ...flags]);
  assert.doesNotMatch(stderr, /debug/);
  const { tasks } = await world.attempt(["dispatch", "report"]);
  assert.deepEqual(tasks.map(({ state }) => state), ["done"], (await world.run(["dispatch", "log"])).stdout);
  assert.equal(readText(`${world.project}/made.txt`), "made\n");
  assert.equal((await world.json(["dispatch", "report"])).tokens, 110);
}

Deno.test("an ACP agent works through a dispatch with no pane, and may not review", async () => {
  await using world = new World();
  await dispatchWriting(world, "--headless", "--allow", "edits");
  await world.json(["task", "add", "More"]);
  const { error } = await world.attempt(["dispatch", "--agents", "bot", "--reviewer", "bot"]);
  assert.equal(error.message, "bot-acp cannot review, since ACP cannot keep it from changing things");
});

Deno.test("an ACP agent works through a dispatch in the sandbox", { ignore: !HAS_BUBBLEWRAP }, async () => {
  await using world = new World();
  await dispatchWriting(world, "--allow", "all");
});

Deno.test("an ACP agent wins a race, and is answered and prompted through the web app", async () => {
  await using world = new World();
  declare(world, { bot: "" });
  await makeRepository(world);
  await using server = await serve(world);
  const post = (id, input) => server.post(id, JSON.stringify(input));
  const racing = world.attempt(["race", "write made.txt now", "--agents", "bot,true", "--check", "test -f made.txt"]);
  await until("it asks", async () => (await post("grid_status", {})).panes?.some(({ request }) => request));
  const { id: target, request } = (await post("grid_status", {})).panes.find(({ request }) => request);
  assert.match(request.detail, /made\.txt\n\+ made/);
  assert.equal((await post("pane_answer", { target, option: "yes", expect: request.id })).http, 200);
  assert.equal((await racing).winner, "bot");
  const { results } = await post("pane_send", { target, message: "thanks", wait: true });
  assert.equal(results[0].reply, "ECHO: thanks");
});

Deno.test("ACP agents take turns in a discussion", async () => {
  await using world = new World();
  declare(world, { bot: "" });
  const { session_id: id } = await world.json([
    "discuss",
    "start",
    "Tabs or spaces?",
    "--agents",
    "bot,bot",
    "--rounds",
    "1",
  ]);
  await until(
    "both have spoken",
    async () => (await world.run(["discuss", "read", id])).stdout.match(/ECHO:/g)?.length >= 2,
  );
});

Deno.test("agents check tells what is not offered from what fails, asks first, and leaves nothing", async () => {
  await using world = new World();
  const tmp = world.env.TMPDIR = Deno.makeTempDirSync({ dir: world.root });
  script(
    world,
    "adder",
    `while printf 'sum> '; read -r _ _ left _ right _; do echo $((left + \${right%?})); done`,
  );
  const rules = [{ status: "idle", pattern: "^sum>", last_lines: 1 }];
  const agents = { adder: { command: "adder" }, mute: { command: "cat", rules }, bot: { acp: "false" } };
  replaceFile(`${world.state}/config.json`, JSON.stringify({ agents }));
  const asked = await world.attempt(["agents", "check", "adder"]);
  assert.equal(asked.code, 3);
  assert.match(asked.error.message, /spends up to 4 short turns/);
  assert.equal((await world.attempt(["agents", "check", "nobody", "-y"])).error.code, "unknown_agent");
  assert.match((await world.attempt(["agents", "check", "bot-acp"])).error.message, /starts bot with/);

  const { cases } = await world.json(["agents", "check", "Adder", "-y"]);
  assert.deepEqual(cases.map(({ status }) => status), ["ok", "ok", ...Array(7).fill("not_offered")]);
  const broken = await world.attempt(["agents", "check", "mute", "-y", "--case-limit", "1"]);
  assert.equal(broken.code, 1);
  assert.deepEqual(broken.cases.map(({ status }) => status), ["failed", ...Array(8).fill("skipped")]);
  assert.equal(broken.cases[0].detail, "it did not come to its prompt within 1 s");
  assert.deepEqual(namesIn(tmp), []);

  const { child, finished } = world.spawn("agentgrid", ["agents", "check", "mute", "-y"]);
  await until("it has started its agent", () => namesIn(`${world.state}/check-mute/state/agents`).length > 0);
  const socket = `${tmp}/${namesIn(tmp)[0]}/s`;
  child.kill("SIGKILL");
  await finished;
  await until("its folder is gone", () => !statOf(`${world.state}/check-mute`));
  assert.match((await world.spawn("tmux", ["-S", socket, "list-sessions"]).finished).stderr, /no server running/);
  assert.deepEqual(namesIn(world.state).sort(), ["config.json", "logs", "run"]);
});
