import assert from "node:assert/strict";
import { unlessMissing } from "../../cli/platform/files.ts";
import { until } from "../../tests/support/world.ts";
import { golden } from "../support/stage.ts";

golden("with no receipt a prompt is unconfirmed, is never resent, and is not submitted blind", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const pid = await stage.pidOf(pane);
  Deno.kill(pid, "SIGSTOP");
  const sent = await stage.send(pane, "into the void");
  assert.equal(sent.delivery, "unconfirmed");
  assert.equal(sent.code, 1);
  Deno.kill(pid, "SIGCONT");
  await stage.untilScreen(pane, /into the void/);
  assert.equal((await stage.send(pane, "next")).reason, "its input box holds a draft");
  assert.deepEqual(stage.model.requests, []);

  // A person submits what was left in the box, and the receipt comes late.
  await stage.json(["input", pane, "--key", "Enter"]);
  await stage.untilModelGets("next");
  assert.equal((await stage.prompt(sent.prompt_id)).reply, "ECHO: into the void");
  stage.assertArrivedOnce("into the void");
}, ["claude"]);

golden("prompts arrive once and in order although the watcher is killed again and again", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "start [hold]");
  const texts = ["alpha", "beta", "gamma"];
  for (const text of texts) assert.equal((await stage.send(pane, text)).delivery, "queued");
  await stage.untilModelGets("start");
  stage.model.release();
  for (const text of texts) {
    await until(`${text} is pasted`, async () => (await stage.screen(pane)).includes(text));
    for (const { pid } of await stage.watchers()) unlessMissing(() => Deno.kill(pid, "SIGKILL"));
  }
  await stage.untilModelGets("gamma");
  assert.equal((await stage.wait(pane)).code, 0);
  assert.deepEqual(stage.model.requests.map(({ prompt }) => prompt.trim()), ["start [hold]", ...texts]);
});

golden(
  "when an agent dies in a turn, its sender is told and queued prompts never reach the shell",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    const waiting = stage.send(pane, "doomed [hold]", "--wait");
    await stage.untilModelGets("doomed");
    const queued = await stage.send(pane, "touch queued.txt");
    await until("the first is confirmed", async () => (await stage.json(["queue", "list"])).prompts.length === 1);
    Deno.kill(await stage.pidOf(pane), "SIGKILL");

    const { status, reply, code } = await waiting;
    assert.equal(status, "killed");
    assert.equal(reply, null);
    assert.equal(code, 1);
    assert.equal((await stage.prompt(queued.prompt_id)).delivery, "refused");
    await stage.json(["input", pane, "echo shell-$((6 * 7))\\n"]);
    await stage.untilScreen(pane, /shell-42/);
    assert(!stage.exists("queued.txt"));
  },
);

golden("an unknown slash command, a word that quits, and shell mode do no harm", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const unknown = await stage.send(pane, "/nonesuch now", "--wait");
  const goesToModel = agent === "gemini" || agent === "opencode";
  assert.equal(unknown.delivery, goesToModel ? "confirmed" : "refused");
  assert.equal(unknown.reply, goesToModel ? "ECHO: /nonesuch now" : null);
  if (agent !== "gemini") assert.equal((await stage.send(pane, "/nonesuch")).delivery, "refused");
  // OpenCode would offer `/exit` for this, and Enter would take the offer.
  if (agent === "opencode") assert.equal((await stage.send(pane, "/exi")).delivery, "refused");
  const word = await stage.send(pane, "exit", "--wait");
  assert.equal(word.delivery, agent === "codex" ? "confirmed" : "refused");
  assert.equal(word.reply, agent === "codex" ? "ECHO: exit" : null);

  await stage.json(["input", pane, "--key", "!"]);
  const held = await stage.send(pane, "touch shell.txt");
  assert.equal(held.delivery, "queued");
  assert.equal(held.reason, "its input box is in shell mode");
  await stage.json(["input", pane, "--key", agent === "gemini" ? "Escape" : "BSpace"]);
  await stage.untilModelGets("touch shell.txt");
  assert(!stage.exists("shell.txt"));
});

golden(
  "prompts arrive in a narrow pane, a wide one, and with true colour on a known background",
  async (stage, agent) => {
    stage.env.COLORTERM = "truecolor";
    Deno.writeTextFileSync(`${stage.home}/.tmux.conf`, "set -g window-style fg=#dddddd,bg=#101010\n");
    const [{ pane }] = await stage.open("1x1", agent);
    const lines = Array.from({ length: 30 }, (_, line) => `row ${line}`).join("\n");
    // OpenCode's first screen draws over its own input box when it is short, so the wide pane comes first.
    for (const [width, height] of [[200, 50], [40, 13], [40, 10]]) {
      await stage.tmux("resize-window", "-t", pane, "-x", String(width), "-y", String(height));
      for (
        const text of [
          `short at ${width}x${height}`,
          `宽 ${"some words that wrap ".repeat(7)}at ${width}x${height}`,
          `${lines}\nat ${width}x${height}`,
        ]
      ) {
        const { delivery, status, reason } = await stage.send(pane, text, "--wait");
        assert.equal(delivery, "confirmed", reason);
        assert.equal(status, "done", reason);
        stage.assertArrivedOnce(text);
      }
    }
  },
);

golden("a turn is not done while its sub-agent works", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const prompt = "inner [hold]";
  const [call, input] = {
    claude: ["Agent", { description: "helper", prompt, subagent_type: "general-purpose" }],
    codex: ["multi_agent_v1/spawn_agent", { message: prompt }],
    gemini: ["invoke_agent", { agent_name: "generalist", prompt }],
    opencode: ["task", { description: "helper", prompt, subagent_type: "general" }],
  }[agent];
  const isInner = (request) => request.prompt.includes(prompt) && !request.prompt.includes("[tool");
  // Gemini's sub-agent is asked again until it ends by a tool of its own.
  const isAskedAgain = (request) =>
    agent === "gemini" && !isInner(request) && !request.history.join().includes("[tool");
  stage.model.director = (request) => isAskedAgain(request) && { tool: "complete_task", input: { result: "ok" } };
  const sent = await stage.send(pane, `[tool ${call} ${JSON.stringify(input)}]`);
  await until("the sub-agent is at work", () => stage.model.requests.some(isInner));
  assert.equal((await stage.attempt(["wait", pane, "--timeout", "3"])).code, 124);
  assert.equal((await stage.prompt(sent.prompt_id)).status, null);

  // Claude Code hands the sub-agent's words to the model as a prompt, with the directive in them.
  await until("the turn has ended", async () => {
    stage.model.release();
    return (await stage.prompt(sent.prompt_id)).status;
  });
  assert.equal((await stage.prompt(sent.prompt_id)).status, "done");
  assert.equal((await stage.wait(pane)).panes[0].status, "done");
});

golden("a question is not answered by a prompt", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const options = [{ label: "Red", description: "Warm" }, { label: "Blue", description: "Cool" }];
  const question = {
    question: "Which colour?",
    header: "Colour",
    options,
    ...(agent === "gemini" ? { type: "choice" } : { multiSelect: false }),
  };
  const tool = { claude: "AskUserQuestion", gemini: "ask_user", opencode: "question" }[agent];
  assert.equal(
    (await stage.send(pane, `[tool ${tool} ${JSON.stringify({ questions: [question] })}]`, "--wait")).code,
    3,
  );
  assert.equal((await stage.send(pane, "not an answer")).reason, "it is waiting at a dialog (question)");

  await stage.json(["input", pane, "2\\n"]);
  await stage.untilModelGets("not an answer");
  assert.match(stage.model.requests.find(({ toolResult }) => toolResult).toolResult, /Blue/);
}, ["claude", "gemini", "opencode"]);
