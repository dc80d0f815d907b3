import assert from "node:assert/strict";
import { Terminal } from "../../tests/support/terminal.ts";
import { serve } from "../../tests/support/web.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const REFUSALS = ["no", "No", "n", "deny", "stop", "not yet, 1 moment"];
const FILLER = Array.from({ length: 30 }, (_, at) => `echo line${at}`).join("\n");

function resize(stage, pane, width, height = 20) {
  return stage.tmux("resize-window", "-t", pane, "-x", String(width), "-y", String(height));
}

function untilAsked(stage, pane, fits) {
  return until("it asks", async () => {
    const { request } = await stage.status(pane);
    return request && fits(request) && request;
  }, PATIENCE_MS);
}

async function ask(stage, pane, command) {
  await stage.send(pane, `[ask ${command}]`);
  return await untilAsked(stage, pane, ({ detail, options }) => detail.includes(command) && options.length > 1);
}

golden("at 24, 40 and 100 columns, no typed refusal runs the command", async (stage, agent) => {
  const [{ pane, id }] = await stage.open("1x1", agent);
  await using server = await serve(stage);
  const post = (input) => server.post("pane_answer", JSON.stringify({ target: id, ...input }));
  for (const [width, refusal] of [[100, "deny 1, yes really"], [40, "stop"], [24, "no"]]) {
    await resize(stage, pane, width);
    const command = `touch ran-${width}\n${FILLER}`;
    const request = await ask(stage, pane, command);
    assert.deepEqual([request.kind, request.source, request.takes_text], ["permission", "agent", false]);
    assert.deepEqual([request.options[0].effect, request.options.at(-1).effect], ["allow", "refuse"]);

    for (const text of [...REFUSALS.map((word) => `${word}\\n`), "stop", "n"]) {
      const { error } = await server.post("pane_input", JSON.stringify({ target: id, text }));
      assert.equal(error?.code, "input_refused", text);
    }
    assert.equal((await post({ text: refusal })).error.code, "invalid_answer");
    assert.equal((await post({ reason: refusal, expect: request.id })).error, undefined);
    if (refusal !== "no") await stage.untilModelGets(`No. ${refusal}`);
    await stage.wait(pane);
    assert(!stage.exists(`ran-${width}`));
  }

  await resize(stage, pane, 24, 12);
  await ask(stage, pane, "touch allowed");
  await stage.attempt(["input", pane, "9\\n"]);
  const { request } = await stage.status(pane);
  assert(request, "Enter followed a digit that is no option");
  await stage.json(["answer", pane, "yes", "--expect", request.id]);
  await until("it has run the command", () => stage.exists("allowed"), PATIENCE_MS);
});

golden("a refusal that is typed into chat or the dashboard does not run the command", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await resize(stage, pane, 40);
  await ask(stage, pane, "touch ran");
  assert.equal((await stage.attempt(["chat", "@1 /return"])).error.code, "input_refused");
  assert.equal((await stage.attempt(["chat", "@1 /answer stop"])).error.code, "invalid_answer");
  await stage.json(["chat", "@1 /answer no, word-chat"]);
  await stage.untilModelGets("no, word-chat");

  await ask(stage, pane, `touch ran\n${FILLER}`);
  await using terminal = await Terminal.open(stage, { width: 80, height: 24 });
  await terminal.enter("agentgrid dash");
  await terminal.untilScreen(/1 waiting/);
  await terminal.type("a");
  await terminal.untilScreen(/│ touch ran\n[^]*Lines 1-\d+ of 3\d/);
  await terminal.type("\rstop 1\r");
  await stage.untilModelGets("No. stop 1");
  assert(!stage.exists("ran"));
}, ["claude", "codex"]);

golden("a reason for a refusal goes in before the prompts that were waiting", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await ask(stage, pane, "touch ran");
  await stage.send(pane, "word-queued");
  await stage.json(["answer", pane, "--reason", "/exit is not the way"]);
  await stage.untilModelGets("word-queued");
  assert.deepEqual(stage.model.requests.slice(-2).map(({ prompt }) => prompt.trim()), [
    "No. /exit is not the way",
    "word-queued",
  ]);
}, ["codex"]);

const FORMS = {
  claude: ["AskUserQuestion", (several) => ({ multiSelect: several })],
  codex: ["message_user/request_user_input", (_several, id) => ({ id })],
  gemini: ["ask_user", (several) => ({ type: "choice", multiSelect: several })],
  opencode: ["question", (several) => ({ multiple: several })],
};

golden("an answer goes to the one question of a form that was seen", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await resize(stage, pane, 33, 26);
  if (agent === "codex") await stage.send(pane, "/plan");
  const [tool, more] = FORMS[agent];
  const questions = [["Colour", "Red", "Blue"], ["Size", "Small", "Large"], ["Topping", "Ham", "Egg"]].map((
    [header, ...labels],
  ) => ({
    header,
    question: `Which ${header} would you like, of the two that there are?`,
    options: labels.map((label) => ({ label, description: `It is ${label.toLowerCase()}` })),
    ...more(header === "Topping", header),
  }));
  await stage.send(pane, `[tool ${tool} ${JSON.stringify({ questions })}]`);
  const first = await untilAsked(stage, pane, ({ question }) => question === questions[0].question);
  assert.deepEqual(first.options.map(({ label }) => label), ["Red", "Blue"]);
  assert.equal((await stage.attempt(["input", pane, "Blue\\n"])).error.code, "input_refused");

  const taps = await Promise.all([1, 2].map(() => stage.attempt(["answer", pane, "Blue", "--expect", first.id])));
  assert.deepEqual(taps.map(({ error }) => error?.code).sort(), ["dialog_gone", undefined]);
  assert.equal((await stage.status(pane)).request.question, questions[1].question);
  await stage.json(["answer", pane, "--text", "1 size fits all"]);
  const { panes: [{ request }] } = await stage.json(["answer", pane, "Egg"]);
  // Codex has no question that takes several options, and no last page.
  if (agent !== "codex") {
    assert.deepEqual(request.options.map(({ is_checked }) => is_checked), [false, true, null]);
    await stage.json(["answer", pane, "done"]);
    await stage.json(["answer", pane, "Submit answers"]);
  }
  const { toolResult } = await until("it has the answers", () => stage.model.requests.find((one) => one.toolResult));
  const given = ["Red", "Blue", "Small", "Large", "1 size fits all", "Ham", "Egg"];
  assert.deepEqual(given.filter((word) => toolResult.includes(word)), ["Blue", "1 size fits all", "Egg"]);
});

golden("a typed refusal does not trust a folder, and the option that is chosen does", async (stage, agent) => {
  // Codex asks only about a repository.
  await stage.spawn("git", ["init", `${stage.root}/new`]).finished;
  const { panes: [{ pane }] } = await stage.json(["1x1", agent], { cwd: `${stage.root}/new` });
  await resize(stage, pane, 40, 30);
  const { options } = await untilAsked(stage, pane, ({ options }) => options.length > 1);
  assert.equal((await stage.attempt(["input", pane, "no\\n"])).error.code, "input_refused");
  await stage.json(["answer", pane, options.find(({ label }) => /^(Yes, I trust|Trust)/.test(label)).id]);
  await stage.untilBorder(pane, "idle", PATIENCE_MS);
}, ["claude", "codex", "gemini"]);

golden("a sub-agent's command is shown whole, and refused", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await resize(stage, pane, 40);
  const command = `touch ran\n${FILLER}`;
  const [tool, subagent_type] = agent === "claude" ? ["Agent", "general-purpose"] : ["task", "general"];
  await stage.send(
    pane,
    `[tool ${tool} ${JSON.stringify({ description: "d", prompt: `[ask ${command}]`, subagent_type })}]`,
  );
  const { id } = await untilAsked(
    stage,
    pane,
    ({ detail, options }) => detail.startsWith(command) && options.length > 1,
  );
  const { panes: [{ request }] } = await stage.json(["answer", pane, "no", "--expect", id]);
  assert.equal(request, null);
  assert(!stage.exists("ran"));
}, ["claude", "opencode"]);
