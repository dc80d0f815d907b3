import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { resize, untilAsked } from "../support/dialogs.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const FORMS = {
  claude: ["AskUserQuestion", (several) => ({ multiSelect: several })],
  codex: ["message_user/request_user_input", (_several, id) => ({ id })],
  gemini: ["ask_user", (several) => ({ type: "choice", multiSelect: several })],
  opencode: ["question", (several) => ({ multiple: several })],
};

golden(
  "an answer goes to the one question of a form that was seen",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    await resize(stage, pane, 33, 26);
    if (agent === "codex") await stage.send(pane, "/plan");
    const [tool, more] = FORMS[agent];
    const questions = [["Colour", "Red", "Blue"], ["Size", "Small", "Large"], [
      "Topping",
      "Ham",
      "Egg",
    ]].map((
      [header, ...labels],
    ) => ({
      header,
      question: `Which ${header} would you like, of the two that there are?`,
      options: labels.map((label) => ({
        label,
        description: `It is ${label.toLowerCase()}`,
      })),
      ...more(header === "Topping", header),
    }));
    await stage.send(pane, `[tool ${tool} ${JSON.stringify({ questions })}]`);
    const first = await untilAsked(
      stage,
      pane,
      ({ question }) => question === questions[0].question,
    );
    assert.deepEqual(
      first.options.map(({ label }) => label),
      ["Red", "Blue"],
    );
    assert.equal(
      (await stage.attempt(["input", pane, "Blue\\n"])).error.code,
      "input_refused",
    );

    const taps = await Promise.all(
      [1, 2].map(() => stage.attempt(["answer", pane, "Blue", "--expect", first.id])),
    );
    assert.deepEqual(
      taps.map(({ error }) => error?.code).sort(),
      ["dialog_gone", undefined],
    );
    assert.equal(
      (await stage.status(pane)).request.question,
      questions[1].question,
    );
    await stage.json(["answer", pane, "--text", "1 size fits all"]);
    const { panes: [{ request }] } = await stage.json(["answer", pane, "Egg"]);
    // Codex has no question that takes several options, and no last page.
    if (agent !== "codex") {
      assert.deepEqual(
        request.options.map(({ is_checked }) => is_checked),
        [false, true, null],
      );
      await stage.json(["answer", pane, "done"]);
      await stage.json(["answer", pane, "Submit answers"]);
    }
    const { toolResult } = await until(
      "it has the answers",
      () => stage.model.requests.find((one) => one.toolResult),
    );
    const given = [
      "Red",
      "Blue",
      "Small",
      "Large",
      "1 size fits all",
      "Ham",
      "Egg",
    ];
    assert.deepEqual(
      given.filter((word) => toolResult.includes(word)),
      ["Blue", "1 size fits all", "Egg"],
    );
  },
);

golden(
  "a typed refusal does not trust a folder, and the option that is chosen does",
  async (stage, agent) => {
    // Codex asks only about a repository.
    await stage.spawn("git", ["init", `${stage.root}/new`]).finished;
    const { panes: [{ pane }] } = await stage.json(["1x1", agent], {
      cwd: `${stage.root}/new`,
    });
    await resize(stage, pane, 40, 30);
    const { options } = await untilAsked(
      stage,
      pane,
      ({ options }) => options.length > 1,
    );
    assert.equal(
      (await stage.attempt(["input", pane, "no\\n"])).error.code,
      "input_refused",
    );
    await stage.json([
      "answer",
      pane,
      options.find(({ label }) => /^(Yes, I trust|Trust)/.test(label)).id,
    ]);
    await stage.untilBorder(pane, "idle", PATIENCE_MS);
  },
  ["claude", "codex", "gemini"],
);
