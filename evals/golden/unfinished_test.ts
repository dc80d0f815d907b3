// Nothing reads as finished that is not: a turn that a crash cut short, or an agent at a screen that wants a key.
import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const readReply = (stage, pane) => stage.attempt(["read", pane, "--reply"]);

async function crashAndRestore(stage, ...flags) {
  await stage.crash();
  return await stage.json(["restore", "--last", ...flags]);
}

golden("a turn that a crash cut short fails until it is continued", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "the turn before", "--wait");
  await stage.send(pane, "[hold] the long job");
  await stage.untilScreen(pane, /word4/);
  await stage.crash();

  const { code, stdout } = await stage.run(["restore", "--last"]);
  const { id, status, reason } = await stage.status("1");
  assert.equal(code, 0);
  assert.match(stdout, /Agent 1: its last turn was cut short/);
  assert.match(stdout, new RegExp(`^To continue: agentgrid send ${id} continue$`, "m"));
  assert.equal(status, "failed");
  assert.match(reason, /cut short/);
  assert.equal((await stage.wait("1")).code, 1);
  assert.equal((await readReply(stage, "1")).error.code, "turn_cut_short");

  const again = await crashAndRestore(stage, "--continue");
  assert.deepEqual(again.cut_short, [again.panes[0].id]);
  assert.equal(again.results[0].delivery, "confirmed");
  // Claude Code and Gemini join a prompt that had no reply to the next, and so the model holds this one too.
  await until("it is done", async () => {
    stage.model.release();
    return (await stage.status("1")).status === "done";
  }, PATIENCE_MS);
  assert.match(stage.model.requests.at(-1).history.join(), /the long job.*was cut short/s);
  assert.match((await readReply(stage, "1")).text, /ECHO: /);
});

golden("a turn that was interrupted is not cut short, and has no reply", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "the turn before", "--wait");
  await stage.send(pane, "[stall] never mind");
  await stage.untilModelGets("never mind");
  await stage.json(["interrupt", pane]);
  assert.equal((await readReply(stage, pane)).error.code, "no_reply");
  const { panes: [back], cut_short } = await crashAndRestore(stage);
  assert.equal(back.status, "idle");
  assert.equal(cut_short, undefined);
}, ["claude", "opencode"]);

golden("a turn is cut short at a dialog, and by the agent's own death", async (stage, agent) => {
  const [{ pane, id }] = await stage.open("1x1", agent);
  await stage.send(pane, "the turn before", "--wait");
  assert.equal((await stage.send(pane, "[ask touch never.txt]", "--wait")).code, 3);
  Deno.kill(await stage.pidOf(pane), "SIGKILL");
  await stage.untilBorder(pane, "killed");
  assert.equal((await readReply(stage, pane)).error.code, "turn_cut_short");
  const resumed = await stage.json(["resume", id]);
  assert.equal(resumed.status, "failed");
  assert.match(resumed.reason, /cut short/);
}, ["gemini"]);

golden("a sub-agent that a crash stopped leaves its turn cut short", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const call = {
    claude: 'Agent {"description":"helper","prompt":"[hold] inner","subagent_type":"general-purpose"}',
    codex: 'multi_agent_v1/spawn_agent {"message":"[hold] inner"}',
  };
  await stage.send(pane, `[tool ${call[agent]}]`);
  await until("its own turn is over", async () => {
    const { panes: [{ evidence }] } = await stage.json(["status", pane, "--explain"]);
    return evidence.some((line) => line.includes("last turn completed"));
  });
  const { cut_short, panes: [restored] } = await crashAndRestore(stage);
  assert.deepEqual(cut_short, [restored.id]);
  if (agent === "claude") await stage.untilScreen(restored.pane, /didn't finish/);
  assert.equal((await stage.wait("1")).code, 1);
}, ["claude", "codex"]);

golden(
  "interrupt stops sub-agents that outlast the turn, and the next prompt goes to the agent",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    const spawn = (prompt) =>
      agent === "claude"
        ? { tool: "Agent", input: { description: "helper", prompt, subagent_type: "general-purpose" } }
        : { tool: "multi_agent_v1/spawn_agent", input: { message: prompt } };
    stage.model.director = ({ prompt, toolResult }) =>
      toolResult === undefined && prompt.includes("word-lead") && { calls: ["[hold] one", "[hold] two"].map(spawn) };
    await stage.send(pane, "word-lead");
    for (const text of ["[hold] one", "[hold] two"]) await stage.untilModelGets(text);
    const { prompt_id } = await stage.send(pane, "word-next");
    assert.equal((await stage.json(["interrupt", pane])).results[0].interrupted, true);
    assert.equal((await stage.wait(pane)).code, 0);
    assert.equal((await stage.prompt(prompt_id)).status, "done");
    assert.match(
      stage.model.requests.findLast(({ prompt }) => prompt.includes("word-next")).history.join(),
      /word-lead/,
    );
  },
  ["claude", "codex"],
);

golden("a list of conversations needs you, and takes no prompt", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "hello", "--wait");
  assert.equal((await stage.send(pane, "/resume", "--wait")).code, 3);
  assert.equal((await stage.wait(pane)).code, 3);
  if (agent === "gemini") assert.deepEqual((await stage.status(pane)).request.options, []);
  assert.equal((await stage.send(pane, "after the list")).delivery, "queued");
  await stage.tmux("send-keys", "-t", pane, agent === "gemini" ? "q" : "Escape");
  await stage.untilModelGets("after the list");

  const line = { claude: "claude --resume", codex: "codex resume" }[agent];
  if (!line) return;
  const [picker] = await stage.open("1x1", "sh");
  await stage.json(["send", picker.pane, `${line}${agent === "codex" ? " --no-daemon" : ""}`]);
  const { panes: [launched] } = await stage.json(["1x1", line]);
  for (const { pane } of [launched, picker]) {
    assert.equal((await stage.wait(pane)).code, 3);
    await until("the list is named", async () => (await stage.status(pane)).reason === "list of conversations");
  }
});

golden("a screen that no rule knows needs you", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "hello", "--wait");
  // Each of these hides the input box until a key is pressed.
  await stage.tmux("send-keys", "-t", pane, { claude: "C-o", codex: "F2" }[agent]);
  await stage.untilScreen(pane, { claude: /transcript/i, codex: /Warnings/i }[agent]);
  const { code, panes: [{ reason }] } = await stage.wait(pane);
  assert.equal(code, 3);
  assert.equal(reason, "an unknown screen");
  await stage.json(["input", pane, "--key", "Escape"]);
  await stage.untilBorder(pane, "done");
}, ["claude", "codex"]);
