// Copilot and Cline draw their questions in ways of their own, with no numbers.
import assert from "node:assert/strict";
import { resize, untilAsked } from "../support/dialogs.ts";
import { AGENTS, golden } from "../support/stage.ts";

const colour = { type: "string", enum: ["dark red", "dark"] };

const QUESTIONS = {
  copilot: { tool: "ask_user", input: { message: "Which colour?", requestedSchema: { properties: { colour } } } },
  cline: { tool: "ask_question", input: { question: "Which colour?", options: colour.enum } },
};

golden("a question takes an option or words, and a refusal is followed by its reason", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", AGENTS[agent].asking ?? agent);
  await resize(stage, pane, 50, 30);
  async function resultOf(call, ...answers) {
    stage.model.director = ({ toolResult }) => toolResult === undefined && call;
    assert.equal((await stage.send(pane, "word-ask", "--wait")).code, 3);
    const request = await untilAsked(stage, pane, ({ source }) => source === "agent");
    for (const answer of answers) await (Array.isArray(answer) ? stage.json(["answer", pane, ...answer]) : answer());
    assert.equal((await stage.wait(pane)).code, 0);
    return { request, result: stage.model.requests.at(-1).toolResult };
  }

  const { request, result } = await resultOf(QUESTIONS[agent], ["dark"]);
  assert.equal(request.question, "Which colour?");
  assert.deepEqual(request.options.map(({ label }) => label), colour.enum);
  assert.match(result, /dark$/);
  assert.match((await resultOf(QUESTIONS[agent], ["--text", "pale green"])).result, /pale green$/);

  if (agent === "cline") {
    const type = async () => {
      await stage.tmux("send-keys", "-t", pane, "Down", "Down");
      await stage.untilScreen(pane, /> Type a response/);
      await stage.type(pane, "word-left");
    };
    assert.equal((await resultOf(QUESTIONS[agent], type, ["--text", "1 or 2"])).result, "1 or 2");
  }

  if (agent === "copilot") {
    const properties = {
      name: { type: "string" },
      many: { type: "array", items: { type: "string", enum: ["A", "B"] } },
    };
    const form = { tool: "ask_user", input: { message: "Two things", requestedSchema: { properties } } };
    assert.match((await resultOf(form, ["--text", "word-name"], ["B"], ["done"])).result, /name=word-name, many=B$/);
  }

  // A turn that went on after the refusal would never end.
  stage.model.director = ({ toolResult }) => toolResult !== undefined && stage.model.held("word-end");
  await stage.send(pane, "[ask touch refused.txt]", "--wait");
  await stage.json(["answer", pane, "--reason", "word-reason"]);
  await stage.untilModelGets("No. word-reason");
  assert(!stage.exists("refused.txt"));
}, Object.keys(QUESTIONS));
