// Handing off, forking, resuming, reading and adopting. The golden tasks do these on the real agents.
import assert from "node:assert/strict";
import { createContext } from "../../cli/platform/context.ts";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { endOrphans, openPrompts, promptById } from "../../cli/terminal/delivery/prompts.ts";
import { listPanes } from "../../cli/terminal/panes/listing.ts";
import { advanceMissions } from "../../cli/watcher/missions.ts";
import { agentAt, installed, openGrid } from "../support/programs.ts";
import { makeRepository } from "../support/repository.ts";
import { HAS_BUBBLEWRAP } from "../support/sandbox.ts";
import { AGENT, declare, promptsOf, say } from "../support/scripted_agents.ts";
import { until, World } from "../support/world.ts";

const BRIEF = "[agentgrid] You take";
/** The scripted agent obeys the first command that it finds in a prompt, and in a brief that is this one. */
const GOAL = 'say ["ok"]';
const labelsOf = async (world) => (await world.json(["list"])).agents.map(({ label, agent }) => `${label}: ${agent}`);

Deno.test("a handoff moves the label and the waiting prompts, and going back resumes the first conversation", async () => {
  await using world = new World();
  declare(world, { one: AGENT, two: AGENT, broken: "sh -c 'echo no licence >&2; exit 3'" });
  await makeRepository(world);
  const { conversation } = await world.json(["new", "-a", "one", "-n", "api", "--prompt", GOAL, "--wait"]);
  await say(world, "api", 'run curl -u "me:hunter22" x');
  await world.json(["answer", "api", "yes"]);
  await world.json(["send", "api", "hold"]);
  const waiting = say(world, "api", "Use tabs");
  await until("it is queued", async () => (await world.run(["queue"])).stdout.includes("Use tabs"));
  assert.equal((await world.attempt(["handoff", "api", "--to", "two"])).error.code, "still_working");

  const { error } = await world.attempt(["handoff", "api", "--to", "broken", "--force"]);
  assert.match(error.message, /^broken-acp did not start:[^]*no licence/);
  assert.deepEqual(await labelsOf(world), ["api: one-acp"]);

  await world.json(["handoff", "api", "--to", "two", "--force"]);
  assert.equal((await waiting).reply, "ECHO: Use tabs");
  assert.deepEqual(await labelsOf(world), ["api: two-acp"]);
  const [brief, ...later] = promptsOf(world, BRIEF);
  assert.match(brief, /## The goal\nsay \["ok"\]\n/);
  assert.match(brief, /It called .*curl -u "me:\*\*\*/);
  assert.doesNotMatch(brief, /hunter22/);
  assert.deepEqual(later, ["Use tabs"]);

  assert.deepEqual((await world.json(["adopt"])).conversations.map(({ title }) => title), [GOAL, GOAL]);

  await world.json(["handoff", "api", "--to", "one", "--wait"]);
  assert.equal((await agentAt(world, "api")).conversation, conversation);
  assert.match(promptsOf(world, GOAL).at(-1), /over from two-acp[^]*- Use tabs/);

  const { pane } = await say(world, "api", "exit 3");
  await world.untilScreen(pane, /exited with code[^]*[$#]/);
  await world.tmux("send-keys", "-t", pane, "cat", "Enter");
  await until("its shell is in use", async () => await world.format(pane, "#{pane_current_command}") === "cat");
  await world.json(["handoff", "api", "--to", "two"]);
  assert.deepEqual((await labelsOf(world)).sort(), ["api: two-acp", "shell-1: one-acp"]);
});

Deno.test("resume with another agent gives the brief, and read follows the work through it, in three formats", async () => {
  await using world = new World();
  declare(world, { one: AGENT, two: AGENT });
  const [pane] = await openGrid(world, "1x1", "one");
  await world.json(["name", pane, "api"]);
  await say(world, pane, "run ```");
  await world.json(["answer", pane, "yes"]);
  await world.json(["wait", pane]);
  const { conversation } = await agentAt(world, pane);
  await world.json(["kill", pane]);

  const read = async (...flags) => (await world.run(["read", conversation, "--conversation", ...flags])).stdout;
  assert.match(await read(), /^User:\n {2}run ```\n\none-acp calls .*:\n[^]*\n\none-acp:\n {2}once\n$/);
  assert.match(
    await read("--format", "markdown"),
    /^## User\n[^]*\n````json\n[^]*```[^]*\n````\n[^]*## one-acp\n\nonce/,
  );
  const types = JSON.parse(await read("--format", "json")).map(({ type }) => type);
  assert.deepEqual(types, ["prompt", "tool_call", "tool_result", "text"]);

  assert.partialDeepStrictEqual(await world.json(["resume", "api", "-a", "one"]), { restored: "resumed" });
  await world.json(["kill", "api"]);
  await world.attempt(["resume", "api", "-a", "two", "--prompt", "Finish", "--wait"]);
  assert.match(promptsOf(world, BRIEF)[0], /## The goal\nrun ```\n[^]*## What the user asks now\nFinish$/);
  await world.json(["answer", "api", "yes"]);
  const { events } = await world.json(["read", "api", "--conversation"]);
  assert.deepEqual(events.filter(({ type }) => type === "prompt").map(({ agent }) => agent), ["one-acp", "two-acp"]);

  await say(world, "api", "/clear");
  assert.equal((await world.attempt(["read", "api", "--conversation"])).error?.code, "no_conversation");
  assert.equal((await world.attempt(["handoff", "api", "--to", "one"])).error?.code, "no_conversation");
});

/** The pane Build waits for the pane Design, which has this mission. Returns their ids. */
async function launchPair(world, mission) {
  declare(world, { one: AGENT, two: AGENT });
  Deno.mkdirSync(`${world.state}/presets`);
  const panes = [{ name: "Design", agent: "one" }, { name: "Build", agent: "cat", depends_on: ["Design"] }];
  const preset = { panes, missions: { Design: mission, Build: "build" } };
  Deno.writeTextFileSync(`${world.state}/presets/pair.json`, JSON.stringify(preset));
  return (await world.attempt(["launch", "pair"])).panes.map(({ pane }) => pane);
}

Deno.test("a mission that waits for an agent waits for the one that has taken over from it", async () => {
  await using world = new World();
  const [design, build] = await launchPair(world, "fail 429 Slow down");
  await world.untilBorder(design, "failed");
  await world.attempt(["handoff", "Design", "--to", "two", "--wait"]);
  await say(world, "Design", "ready");
  await world.untilScreen(build, /Reply from Design\s+ECHO: ready/);
});

Deno.test("a watcher that read the queue just before a handoff fails nothing that the handoff moved", async () => {
  await using world = new World();
  const [design] = await launchPair(world, "hold");
  await world.untilBorder(design, "running");
  await world.json(["send", "Design", "Use tabs"]);
  const context = createContext({ env: world.env, cwd: world.project, signal: new AbortController().signal });
  const read = openPrompts(context).filter(({ state }) => state === "queued");
  const [mission, queued] = read;
  await world.json(["handoff", "Design", "--to", "two", "--force"]);

  await advanceMissions(context, endOrphans(context, read, await listPanes(context)));
  assert.equal(promptById(context.store, mission.id).state, "queued");
  assert.equal(promptById(context.store, queued.id).state, "queued");
});

Deno.test("a fork of a sleeper has its conversation and its work, and one with no fork of its own gets a brief", async () => {
  await using world = new World();
  declare(world, { forks: `${AGENT} --fork`, plain: AGENT });
  await makeRepository(world);
  const [forks, plain] = await openGrid(world, "1x2", "forks,plain");
  assert.equal((await world.attempt(["read", plain, "--conversation"])).error.code, "no_conversation");
  await world.json(["broadcast", "first", "--wait"]);
  Deno.writeTextFileSync(`${world.project}/draft.txt`, "unsaved\n");
  const briefed = await world.json(["fork", plain, "-n", "briefed"]);
  assert.match(briefed.warning, /starts from a brief/);
  assert.match(promptsOf(world, "[agentgrid] You take")[0], /## The goal\nfirst\n[^]*you now work in/);

  await world.json(["sleep", forks]);
  const copy = await world.json(["fork", forks, "-n", "copy", "--prompt", "recall", "--wait"]);
  assert.equal(copy.results[0].reply, "first");
  assert.equal(readText(`${copy.worktree}/draft.txt`), "unsaved\n");
  assert.equal((await agentAt(world, forks)).asleep, true);
});

for (const [mode, ...flags] of [["in a pane"], ["with no pane", "--headless"]]) {
  Deno.test(`a dispatch's failover ${mode} gives the brief, and going back resumes the first conversation`, async () => {
    await using world = new World();
    declare(world, { one: AGENT, two: AGENT });
    await makeRepository(world);
    await world.json(["task", "add", "Make it", "--description", "fail 429 Slow down, and retry in 2s"]);
    await world.json(["dispatch", "--agents", "one,two", "--parallel", "1", "--detach", ...flags]);
    const first = "[agentgrid] Your task is T1";
    await until("it has gone back", () => promptsOf(world, first)?.length > 1);
    await world.json(["dispatch", "stop"]);
    assert.match(promptsOf(world, BRIEF)[0], /## The latest exchange[^]*Your task is T1/);
    assert.match(promptsOf(world, first)[1], /^\[agentgrid\] You take this task over/);
  });
}

Deno.test("an agent that takes over from one in the sandbox is in it too", { ignore: !HAS_BUBBLEWRAP }, async () => {
  await using world = new World();
  declare(world, { one: AGENT, two: AGENT });
  await makeRepository(world);
  await world.json(["task", "add", "Make it", "--description", "write made.txt now"]);
  await world.attempt(["dispatch", "--agents", "one", "--allow", "all", "--retries", "0"]);
  await world.attempt(["handoff", "T1", "--to", "two", "--wait"]);
  const { reply } = await say(world, "T1", `shell touch ${world.root}/outside; echo {}`);
  assert.equal(reply, "ok");
  assert.equal(statOf(`${world.root}/outside`), undefined);
});

Deno.test("adopt refuses what it could not give back, and a release leaves no trace", async () => {
  await using world = new World();
  // Only its name makes it an agent, which is all that adopting goes by.
  Deno.symlinkSync(installed("cat"), `${world.bin}/codex`);
  const open = (...words) => world.tmux(...words, "-d", "-P", "-F", "#{pane_id}", "-c", world.project, "exec sh");
  const [pane, shell] = [await open("new-session"), await open("split-window")];
  await world.tmux("send-keys", "-t", pane, "codex", "Enter");
  await until("it is listed", async () => (await world.json(["adopt"])).adoptable[0]?.pane === pane);
  const codeOf = async (words, options) => (await world.attempt(["adopt", ...words], options)).error?.code;
  assert.equal(await codeOf([shell]), "unknown_target");
  assert.equal(await codeOf(["--release", "all"]), "not_adopted");
  assert.equal(await codeOf([pane], { env: { AGENTGRID_AGENT_ID: "abcdef", CLAUDECODE: "1" } }), "needs_person");
  await world.tmux("pipe-pane", "-t", pane, "cat >/dev/null");
  assert.equal(await codeOf([pane]), "pane_in_use");
  await world.tmux("pipe-pane", "-t", pane);

  const trace = () =>
    world.tmux(...["show -p", "show -w", "show-hooks -p", "show-hooks -w", "display -p -F #{pane_pipe}#{window_layout}"]
      .flatMap((command) => [...command.split(" "), "-t", pane, ";"]));
  const before = await trace();
  await world.json(["adopt", pane, "-n", "mine"]);
  assert.equal(await codeOf([pane]), "already_adopted");
  await world.json(["adopt", "--release", "mine"]);
  assert.equal(await trace(), before);
  assert.deepEqual(await labelsOf(world), []);
  assert.deepEqual(namesIn(`${world.state}/agents`), []);
});
