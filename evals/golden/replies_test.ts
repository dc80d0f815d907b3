import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { echoOf } from "../models/script.ts";
import { AGENTS, ALL_AGENTS, golden } from "../support/stage.ts";

golden("a broadcast to a 2x2 grid gives four replies, and no setting is edited", async (stage, agent) => {
  await stage.json(["2x2", agent]);
  const { results } = await stage.json(["broadcast", "explain this repo", "--wait", "--timeout", "240"]);
  const outcomes = results.map(({ delivery, status, reply }) => [delivery, status, reply]);
  assert.deepEqual(outcomes, Array(4).fill(["confirmed", "done", "ECHO: explain this repo"]));
  assert.equal(stage.model.promptsWith("explain this repo").length, 4);

  const { panes } = await stage.json(["status"]);
  assert.deepEqual(panes.map((pane) => [pane.agent, pane.status]), Array(4).fill([agent, "done"]));
  assert.equal(new Set(panes.map(({ conversation }) => conversation ?? undefined).filter(Boolean)).size, 4);
  for (const [path, text] of Object.entries(stage.settings)) {
    // Claude Code keeps its own counters in that file, and Codex its tips in the other.
    if (/\.claude\.json|config\.toml/.test(path)) assert.doesNotMatch(Deno.readTextFileSync(path), /hooks|agentgrid"/);
    else assert.equal(Deno.readTextFileSync(path), text, path);
  }
  await stage.untilNoWatcher();
});

golden("two panes in one folder stay apart, also after a new conversation", async (stage, agent) => {
  const [left, right] = await stage.open("1x2", agent);
  const [first, second] = await Promise.all([
    stage.send(left.pane, "left one", "--wait"),
    stage.send(right.pane, "right [fail 400]", "--wait"),
  ]);
  assert.equal(first.status, "done");
  assert.equal(first.reply, "ECHO: left one");
  assert.equal(first.code, 0);
  assert.equal(second.delivery, "confirmed");
  assert.equal(second.status, "failed");
  assert.equal(second.reply, null);
  assert.equal(second.code, 1);
  assert.match(second.reason, /scripted failure/);
  const before = (await stage.json(["status"])).panes;
  assert.deepEqual(before.map(({ status }) => status), ["done", "failed"]);

  const cleared = await stage.json(["broadcast", AGENTS[agent].clear, "--wait", "--timeout", "60"]);
  assert.deepEqual(cleared.results.map(({ delivery }) => delivery), ["confirmed", "confirmed"]);
  await stage.json(["broadcast", "same words", "--wait", "--timeout", "60"]);
  assert.deepEqual(stage.model.requests.at(-1).history.filter((text) => /left|right/.test(text)), []);
  assert.equal((await stage.send(right.pane, "right two", "--wait")).reply, "ECHO: right two");
  assert.equal((await stage.json(["read", left.pane, "--reply"])).text, "ECHO: same words");
  assert.equal((await stage.json(["read", right.pane, "--reply"])).text, "ECHO: right two");
  const after = (await stage.json(["status"])).panes;
  assert.equal(new Set([...before, ...after].map(({ conversation }) => conversation)).size, 4);
}, ALL_AGENTS);

golden("each reply belongs to its own turn, with several senders at once", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const held = stage.send(pane, "first [hold]", "--wait");
  await stage.untilModelGets("first [hold]");
  const texts = ["again", "again", "another"];
  const others = texts.map((text) => stage.send(pane, text, "--wait"));
  await until("all three wait", async () => (await stage.json(["queue", "list"])).prompts.length === 3);
  stage.model.release();

  assert.match((await held).reply, /^word1\s.*ECHO: first \[hold\]$/s);
  assert.deepEqual((await Promise.all(others)).map(({ reply }) => reply), texts.map(echoOf));
  assert.deepEqual(stage.model.requests.map(({ prompt }) => prompt.trim()).sort(), [...texts, "first [hold]"]);
});

golden("multi-line, Unicode, awkward and 100 KB prompts arrive whole", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  Deno.writeTextFileSync(`${stage.project}/notes.txt`, "a note");
  const large = Array.from({ length: 2000 }, (_, line) => `line ${line} of a long prompt, with some padding to it.`)
    .join("\n");
  assert(large.length > 100_000);
  const prompts = [
    "first line\n\n  indented line\n# not a comment\n- last line",
    "héllo wörld, 你好世界, こんにちは, שלום עולם, 🎉👩‍💻",
    "!touch bang.txt",
    "-n --flag; $HOME `date` #{pane_id} \"quoted\" 'too';",
    "/usr/bin/env is broken",
    "ends in a backslash \\",
    "ends in a mention @notes.txt",
    "ends in :smi",
    "? great work! touch other.txt",
    `one line of ${Array.from({ length: 700 }, (_, count) => `word${count}`).join(", ")}`,
    "👍",
    large,
  ];
  for (const text of prompts) {
    const before = stage.model.requests.length;
    const result = await stage.send(pane, text, "--wait");
    const received = stage.model.requests.slice(before).map(({ prompt }) =>
      prompt.replace(/<\/?pasted_content id="\w+">/g, "").trim()
    );
    const { asSent = (prompt) => prompt } = AGENTS[agent];
    assert.deepEqual(received.map(asSent), [text]);
    // Gemini CLI drops zero-width characters from the replies that it records.
    const reply = agent === "gemini" ? echoOf(text).replaceAll("\u200d", "") : echoOf(received[0]);
    assert.equal(result.delivery, "confirmed", result.reason);
    assert.equal(result.status, "done", result.reason);
    assert.deepEqual(result.reply, reply, result.reason);
  }
  assert(!stage.exists("bang.txt") && !stage.exists("other.txt"));

  const escape = await stage.send(pane, "before\x1b[201~\r\nafter", "--wait");
  assert.equal(escape.reply, "ECHO: before\nafter");
}, ALL_AGENTS);
