import assert from "node:assert/strict";
import { Terminal } from "../../tests/support/terminal.ts";
import { serve } from "../../tests/support/web.ts";
import { until } from "../../tests/support/world.ts";
import { resize, untilAsked } from "../support/dialogs.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const REFUSALS = ["no", "No", "n", "deny", "stop", "not yet, 1 moment"];
const FILLER = Array.from({ length: 30 }, (_, at) => `echo line${at}`).join(
  "\n",
);

async function ask(stage, pane, command) {
  await stage.send(pane, `[ask ${command}]`);
  return await untilAsked(
    stage,
    pane,
    ({ detail, options }) => detail.includes(command) && options.length > 1,
  );
}

golden(
  "at 24, 40 and 100 columns, no typed refusal runs the command",
  async (stage, agent) => {
    const [{ pane, id }] = await stage.open("1x1", agent);
    await using server = await serve(stage);
    const post = (input) => server.post("pane_answer", JSON.stringify({ target: id, ...input }));
    for (
      const [width, refusal] of [[100, "deny 1, yes really"], [40, "stop"], [
        24,
        "no",
      ]]
    ) {
      await resize(stage, pane, width);
      const command = `touch ran-${width}\n${FILLER}`;
      const request = await ask(stage, pane, command);
      assert.equal(request.kind, "permission");
      assert.equal(request.source, "agent");
      assert.equal(request.takes_text, false);
      assert.equal(request.options[0].effect, "allow");
      assert.equal(request.options.at(-1).effect, "refuse");

      for (
        const text of [...REFUSALS.map((word) => `${word}\\n`), "stop", "n"]
      ) {
        const { error } = await server.post(
          "pane_input",
          JSON.stringify({ target: id, text }),
        );
        assert.equal(error?.code, "input_refused", text);
      }
      assert.equal(
        (await post({ text: refusal })).error.code,
        "invalid_answer",
      );
      assert.equal(
        (await post({ reason: refusal, expect: request.id })).error,
        undefined,
      );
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
    await until(
      "it has run the command",
      () => stage.exists("allowed"),
      PATIENCE_MS,
    );
  },
);

golden(
  "a refusal that is typed into chat or the dashboard does not run the command",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    await resize(stage, pane, 40);
    await ask(stage, pane, "touch ran");
    assert.equal(
      (await stage.attempt(["chat", "@1 /return"])).error.code,
      "input_refused",
    );
    assert.equal(
      (await stage.attempt(["chat", "@1 /answer stop"])).error.code,
      "invalid_answer",
    );
    await stage.json(["chat", "@1 /answer no, word-chat"]);
    await stage.untilModelGets("no, word-chat");

    await ask(stage, pane, `touch ran\n${FILLER}`);
    await using terminal = await Terminal.open(stage, {
      width: 80,
      height: 24,
    });
    await terminal.enter("agentgrid dash");
    await terminal.untilScreen(/1 waiting/);
    await terminal.type("a");
    await terminal.untilScreen(/│ touch ran\n[^]*Lines 1-\d+ of 3\d/);
    await terminal.type("\rstop 1\r");
    await stage.untilModelGets("No. stop 1");
    assert(!stage.exists("ran"));
  },
  ["claude", "codex"],
);

golden(
  "a reason for a refusal goes in before the prompts that were waiting",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    await ask(stage, pane, "touch ran");
    await stage.send(pane, "word-queued");
    await stage.json(["answer", pane, "--reason", "/exit is not the way"]);
    await stage.untilModelGets("word-queued");
    assert.deepEqual(
      stage.model.requests.slice(-2).map(({ prompt }) => prompt.trim()),
      [
        "No. /exit is not the way",
        "word-queued",
      ],
    );
  },
  ["codex"],
);

golden(
  "of calls made at once, the one that is shown is the one that is allowed",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    await resize(stage, pane, 40, 24);
    const calls = ["touch one two", "touch one", "touch three"].map((
      shell,
    ) => ({ shell, needsApproval: true }));
    stage.model.director = ({ toolResult }) => toolResult === undefined && { calls };
    await stage.send(pane, "all at once");
    const first = await untilAsked(
      stage,
      pane,
      ({ source, options }) => source === "agent" && options.length > 1,
    );
    const [command] = first.detail.split("\n");
    await stage.json(["answer", pane, "yes", "--expect", first.id]);
    const second = await untilAsked(
      stage,
      pane,
      ({ source }) => source === "agent",
    );
    assert.notEqual(second.detail, first.detail);
    assert.equal(
      (await stage.attempt(["answer", pane, "yes", "--expect", first.id])).error
        .code,
      "dialog_gone",
    );
    await stage.json(["answer", pane, "yes", "--expect", second.id]);
    const third = await untilAsked(
      stage,
      pane,
      ({ source }) => source === "agent",
    );
    const allowed = new Set(
      `${command} ${second.detail.split("\n")[0]}`.match(/one|two|three/g),
    );
    // One agent runs nothing until each call has its answer.
    if (agent === "gemini") {
      await stage.json(["answer", pane, "no", "--expect", third.id]);
    } else await until("both have run", () => allowed.values().every((name) => stage.exists(name)), PATIENCE_MS);
    assert.deepEqual(
      ["one", "two", "three"].filter((name) => !allowed.has(name) && stage.exists(name)),
      [],
    );
    assert.deepEqual(
      [first, second, third].map(({ detail }) => detail.split("\n")[0]).sort(),
      calls.map(({ shell }) => shell).sort(),
    );
  },
);

golden("each command of a script is a request of its own", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent, "--", "--enable", "code_mode");
  const text = `for (const name of ["one", "two"]) {
    await tools.exec_command({ cmd: "touch " + name, sandbox_permissions: "require_escalated", justification: "May I?" });
  }`;
  stage.model.director = ({ toolResult }) => toolResult === undefined && { tool: "exec", text };
  await stage.send(pane, "go");
  const first = await untilAsked(stage, pane, ({ detail }) => detail.includes("$ touch one"));
  await stage.json(["answer", pane, "yes", "--expect", first.id]);
  await untilAsked(stage, pane, ({ detail }) => detail.includes("$ touch two"));
  await stage.json(["answer", pane, "no"]);
  assert.equal(stage.exists("one"), true);
  assert.equal(stage.exists("two"), false);
}, ["codex"]);

golden("a sub-agent's command is shown whole, and refused", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await resize(stage, pane, 40);
  const command = `touch ran\n${FILLER}`;
  const prompt = `[ask ${command}]`;
  const [tool, input] = {
    claude: ["Agent", { description: "d", prompt, subagent_type: "general-purpose" }],
    codex: ["multi_agent_v1/spawn_agent", { message: prompt }],
    gemini: ["invoke_agent", { agent_name: "generalist", prompt }],
    opencode: ["task", { description: "d", prompt, subagent_type: "general" }],
  }[agent];
  await stage.send(pane, `[tool ${tool} ${JSON.stringify(input)}]`);
  const { id } = await untilAsked(
    stage,
    pane,
    ({ detail, options }) => detail.startsWith(command) && options.length > 1,
  );
  const { panes: [{ request }] } = await stage.json([
    "answer",
    pane,
    "no",
    "--expect",
    id,
  ]);
  assert.equal(request, null);
  assert(!stage.exists("ran"));
});
