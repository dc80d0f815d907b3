// Carrying a conversation elsewhere: to a copy, through sleep, to another vendor, and out of the user's own pane.
import assert from "node:assert/strict";
import { TESTED_OVER_ACP } from "../../cli/agents/tested.ts";
import { readText } from "../../cli/platform/files.ts";
import { git, makeRepository } from "../../tests/support/repository.ts";
import { until } from "../../tests/support/world.ts";
import { AGENTS, ALL_AGENTS, golden, PATIENCE_MS } from "../support/stage.ts";

const PATIENCE = ["--timeout", String(PATIENCE_MS / 500)];

/** The words of the form `word-…` that the model was given with the prompt that holds `text`. */
function wordsBefore(stage, text) {
  const { history } = stage.model.requests.findLast(({ prompt }) => prompt.includes(text));
  return [...new Set(history.join("\n").match(/word-\w+/g))];
}

async function reply(stage, target, text) {
  const { status, reason, reply } = await stage.send(target, text, "--wait");
  assert.equal(status, "done", reason);
  return reply;
}

const promptsIn = ({ events }) =>
  events.flatMap(({ type, text }) => type === "prompt" ? text.match(/word-\w+/) ?? [] : []);

golden("it is forked with its work, and the copy sleeps and wakes in its own conversation", async (stage, agent) => {
  await makeRepository(stage);
  const [original] = await stage.open("1x1", agent);
  const isOverAcp = TESTED_OVER_ACP.includes(agent);
  await reply(stage, original.pane, "word-first");
  Deno.writeTextFileSync(`${stage.project}/draft.txt`, "unsaved\n");
  const { conversation } = await stage.status(original.pane);

  const copy = await stage.json(["fork", original.pane, "-n", "other", "--prompt", "word-copy", "--wait", ...PATIENCE]);
  assert.equal(copy.results[0].status, "done");
  assert.deepEqual(wordsBefore(stage, "word-copy"), ["word-first", "word-copy"]);
  assert.equal(readText(`${copy.worktree}/draft.txt`), "unsaved\n");
  assert.notEqual(copy.conversation, conversation);
  // None of those over ACP offers a fork, so their first prompt is a brief.
  const prompts = isOverAcp ? ["word-first"] : ["word-first", "word-copy"];
  assert.deepEqual(promptsIn(await stage.json(["read", "other", "--conversation"])), prompts);
  const { results: [asked] } = await stage.attempt(["send", "other", "[run pwd]", "--wait", ...PATIENCE]);
  if (asked.status === "needs-input") await stage.json(["answer", "other", "yes"]);
  await stage.wait("other");
  assert.match((await stage.json(["read", "other", "--reply"])).text, new RegExp(RegExp.escape(copy.worktree)));

  await reply(stage, original.pane, "word-original");
  assert.deepEqual(wordsBefore(stage, "word-original"), ["word-first", "word-original"]);
  const listed = (await stage.json(["adopt"])).conversations.map(({ id }) => id);
  assert.deepEqual(listed, [conversation, copy.conversation]);

  const { panes: [asleep] } = await stage.json(["sleep", "other"]);
  assert.equal(asleep.asleep, true);
  const wrapper = Number(await stage.format(copy.pane, "#{pane_pid}"));
  const left = async () =>
    (await stage.processes()).filter(({ parent }) => parent === wrapper).map((one) => one.command);
  await until("only its wrapper waits", async () => (await left()).join() === "dd bs=1 count=1");
  assert.equal(await reply(stage, "other", "word-woken"), "ECHO: word-woken");
  stage.assertArrivedOnce("word-woken");
  assert.deepEqual(wordsBefore(stage, "word-woken"), ["word-first", "word-copy", "word-woken"]);
  const { id, pane, conversation: after } = await stage.status("other");
  assert.deepEqual({ id, pane, after }, { id: copy.id, pane: copy.pane, after: copy.conversation });
}, [...ALL_AGENTS, ...TESTED_OVER_ACP]);

golden("it stays awake with a draft or a background job, sleeps by itself, and a key wakes it", async (stage) => {
  const [{ pane }] = await stage.open("1x1", "claude", "--", "--allowedTools", "Bash");
  const job = { command: "until [ -e over ]; do sleep 0.1; done", run_in_background: true };
  await reply(stage, pane, `[tool Bash ${JSON.stringify(job)}] word-first`);
  assert.match((await stage.attempt(["sleep", pane])).panes[0].refusal, /background job/);
  Deno.writeTextFileSync(`${stage.project}/over`, "");
  // The descriptions of its tools have the word too, so only messages count.
  const hasHeard = ({ messages }) => JSON.stringify(messages).includes("<task-notification>");
  await until("it hears of the job's end", () => stage.model.bodies.some(hasHeard), PATIENCE_MS);
  await stage.wait(pane);
  await stage.type(pane, "x-draft");
  assert.match((await stage.attempt(["sleep", pane])).panes[0].refusal, /draft/);
  await stage.tmux("send-keys", "-t", pane, "C-u");

  await stage.json(["config", "set", "sleep_after", "1s"]);
  await reply(stage, pane, "word-second");
  await stage.untilScreen(pane, /word-second[^]*Asleep/, PATIENCE_MS);
  await stage.json(["config", "unset", "sleep_after"]);
  await until("it waits for a key", async () => await stage.format(pane, "#{@ag_sleep}") === "asleep");
  await stage.tmux("send-keys", "-t", pane, "-l", "abc");
  await stage.untilBorder(pane, "idle", PATIENCE_MS);
  assert.equal(await reply(stage, pane, "word-third"), "ECHO: word-third");
  assert.deepEqual(wordsBefore(stage, "word-third"), ["word-first", "word-second", "word-third"]);
}, ["claude"]);

/** Who takes over, and what has become of the first by then. */
const HANDOFFS = {
  claude: { to: "codex", end: "limit" },
  codex: { to: "gemini", end: "death" },
  gemini: { to: "opencode" },
  opencode: { to: "claude", end: "death" },
  copilot: { to: "pi" },
  pi: { to: "cline" },
  cline: { to: "qwen" },
  qwen: { to: "copilot" },
};

golden("it is handed off, and the receiver is told the user's correction", async (stage, agent) => {
  const { to, end } = HANDOFFS[agent];
  await makeRepository(stage);
  stage.subscribe();
  const [{ pane, label }] = await stage.open("1x1", agent);
  await reply(stage, pane, "Build the word-goal");
  await reply(stage, pane, "No, use word-tabs and never spaces");
  await reply(stage, pane, "Now the word-tests");
  Deno.writeTextFileSync(`${stage.project}/file.txt`, "word-edited\n");
  const { conversation } = await stage.status(pane);
  if (end === "limit") {
    stage.model.director = () => ({ refusal: "quota" });
    await stage.send(pane, "And word-more", "--wait");
  }
  if (end === "death") {
    Deno.kill(await stage.pidOf(pane), "SIGKILL");
    await stage.untilBorder(pane, "killed");
  }

  stage.model.director = () => ({ words: ["word-carried"] });
  const next = await stage.json(["handoff", label, "--to", to, "--wait", ...PATIENCE]);
  assert.equal(next.results[0].reply, "word-carried");
  const [brief] = stage.model.promptsWith("You take over");
  assert.match(brief, /## The goal\nBuild the word-goal/);
  assert.match(brief, /- No, use word-tabs and never spaces/);
  assert.match(brief, /\+word-edited/);
  assert.deepEqual((await stage.json(["status"])).panes.map((one) => [one.label, one.agent]), [[label, to]]);
  assert.equal(await git(stage, stage.project, "status", "--short"), " M file.txt");
  if (agent !== "claude") return;

  await reply(stage, label, "Make it word-blue");
  const back = await stage.json(["handoff", label, "--to", agent, "--wait", ...PATIENCE]);
  assert.equal(back.conversation, conversation);
  const { prompt, history } = stage.model.requests.at(-1);
  assert.match(prompt, /word-tabs[^]*- Make it word-blue/);
  assert.match(history[0], /word-goal/);
  const { events } = await stage.json(["read", label, "--conversation"]);
  assert.deepEqual(events.filter(({ type }) => type === "prompt").map(({ agent }) => agent), [
    ...Array(4).fill("claude"),
    ...["codex", "codex", "claude"],
  ]);
}, ALL_AGENTS);

golden("one in the user's own pane is adopted, prompted, saved and restored", async (stage, agent) => {
  const pane = await stage.tmux(
    "new-session",
    "-d",
    "-P",
    "-F",
    "#{pane_id}",
    "-x",
    "120",
    "-y",
    "40",
    "-c",
    stage.project,
    "exec sh",
  );
  const trace = () =>
    stage.tmux("show", "-p", "-t", pane, ";", "show-hooks", "-p", "-t", pane, ";", "show", "-w", "-t", pane);
  const before = await trace();
  await stage.tmux("send-keys", "-t", pane, AGENTS[agent].byHand ?? agent, "Enter");
  const listed = async () => (await stage.json(["adopt"])).adoptable[0];
  const untilListedAs = (status) =>
    until(`it is ${status}`, async () => (await listed())?.status === status, PATIENCE_MS);
  await untilListedAs("idle");
  await stage.submit(pane, "word-mine");
  await untilListedAs("done");
  const { conversation } = await listed();
  assert.equal((await stage.attempt(["resume", conversation])).error.code, "still_running");

  await stage.json(["adopt", pane]);
  await stage.json(["adopt", "--release"]);
  assert.equal(await trace(), before);
  assert.equal(await stage.format(pane, "#{pane_pipe}"), "0");
  assert.deepEqual((await stage.json(["list"])).agents, []);

  const pid = await stage.pidOf(pane);
  await stage.json(["adopt", pane, "-n", "mine"]);
  assert.equal(await reply(stage, "mine", "word-adopted"), "ECHO: word-adopted");
  assert.equal(await stage.pidOf(pane), pid);
  await stage.json(["save", "taken"]);
  await stage.crash();
  const { panes: [restored] } = await stage.json(["restore", "taken", ...PATIENCE]);
  assert.equal(restored.restored, "resumed");
  await reply(stage, "mine", "word-restored");
  assert.deepEqual(wordsBefore(stage, "word-restored"), ["word-mine", "word-adopted", "word-restored"]);
}, ALL_AGENTS);

golden("a conversation is resumed by its id, also when its worktree is gone", async (stage, agent) => {
  await makeRepository(stage);
  await stage.json(["new", "-a", agent, "-n", "gone", "--prompt", "word-first", "--wait", ...PATIENCE]);
  await stage.json(["rm", "gone", "-f"]);
  const [{ resume, date }] = (await stage.json(["memory-search", "word-first", "--in", "conversations"])).hits;
  assert(Date.now() - Date.parse(date) < 2 * PATIENCE_MS, date);
  const { cwd, warning } = await stage.json([
    ...resume.split(" ").slice(1),
    "--prompt",
    "word-again",
    "--wait",
    ...PATIENCE,
  ]);
  assert.equal(cwd, stage.project);
  assert.match(warning, /is gone/);
  assert.deepEqual(wordsBefore(stage, "word-again"), ["word-first", "word-again"]);
}, ["claude", "gemini"]);
