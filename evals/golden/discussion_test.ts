import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const PREFIXES = {
  claude: "mcp__agentgrid_discuss__",
  codex: "mcp__agentgrid_discuss/",
  opencode: "agentgrid_discuss_",
};

/** Has the model play each participant. `play` gets who it is, and how many prompts it has had after its brief. */
function direct(stage, play) {
  stage.model.director = ({ history, toolResult }) => {
    const [, agent_id, session_id] = /You are ([\w-]+) in a discussion[^]*session_id "(\w+)"/.exec(history.join()) ??
      [];
    const count = history.join().match(/\[agentgrid\] (It is your turn|The human has answered)/g)?.length ?? 0;
    if (count === 0 || toolResult !== undefined) return { words: ["ready"] };
    const call = (tool, input) => ({
      tool: PREFIXES[agent_id.split("-")[0]] + tool,
      input: { session_id, agent_id, ...input },
    });
    return play(agent_id, count, call);
  };
}

function start(stage, agents, rounds) {
  return stage.json([
    "discuss",
    "start",
    "Which queue?",
    "--agents",
    agents,
    "--rounds",
    rounds,
    "--wait",
    "--timeout",
    String(PATIENCE_MS / 500),
  ]);
}

golden("Claude Code, Codex and Gemini CLI discuss, pause for a human, and end with a plan", async (stage) => {
  const tasks = {
    type: "task_breakdown",
    tasks: [{ id: "a", title: "Schema" }, { id: "b", title: "Worker", depends_on: ["a"] }],
  };
  direct(stage, (agent, count, call) =>
    ({
      "claude 1": call("message_post", {
        content: "word-redis",
        artifacts: [{ type: "feature_list", features: [{ title: "Retries" }] }],
      }),
      "codex 1": call("human_request", { question: "May we add a server?" }),
      "codex 2": call("human_request", { resolution: "No new servers" }),
      "codex 3": call("message_post", { content: "word-sqlite" }),
      "gemini 1": { words: ["word-agreed"] },
      "claude 2": call("message_post", {
        content: "Settled",
        artifacts: [{ type: "decision_record", title: "Store", decision: "SQLite" }],
      }),
      "codex 4": { words: ["Nothing to add"] },
      "gemini 2": { words: [`The tasks\n\n\`\`\`json\n${JSON.stringify(tasks)}\n\`\`\``] },
    })[`${agent} ${count}`] ?? { status: 400 });
  const running = start(stage, "claude,codex,gemini", "2");
  const paused = async () =>
    (await stage.json(["discuss", "list"])).discussions.find(({ human_request }) => human_request);
  const { session_id, human_request } = await Promise.race([running, until("it pauses", paused, PATIENCE_MS)]);
  assert.deepEqual(human_request, { agent_id: "codex", question: "May we add a server?", answer: null });
  await stage.json(["discuss", "answer", session_id, "word-no"]);

  const plan = readText((await running).plan_path);
  assert.match(plan, /SQLite[^]*Retries[^]*b: Worker \(after a\)[^]*add a server[^]*word-no[^]*No new servers/);
  const { messages } = await stage.json(["view", session_id]);
  assert.deepEqual(messages.map(({ agent_id, relayed }) => `${agent_id}${relayed ? " relayed" : ""}`), [
    "claude",
    "codex",
    "gemini relayed",
    "claude",
    "codex relayed",
    "gemini relayed",
  ]);
  const toGemini = stage.model.requests.findLast(({ history }) => history.join().includes("You are gemini")).history
    .join();
  assert.match(toGemini, /word-redis[^]*word-no[^]*word-sqlite[^]*Settled/);
}, ["all"]);

golden(
  "it has the tools unasked, cannot speak for another, and needs no prompt while it waits",
  async (stage, agent) => {
    const other = `${agent}-2`;
    direct(stage, (_agent, _count, call) => call("message_post", { content: "forged", agent_id: other }));
    const usual = stage.model.director;
    const results = [];
    stage.model.director = (request) => {
      const { history, toolResult } = request;
      const session_id = /session_id "(\w+)"/.exec(history.join())[1];
      const call = (tool, input) => ({
        tool: PREFIXES[agent] + tool,
        input: { session_id, agent_id: other, ...input },
      });
      if (toolResult !== undefined) results.push(toolResult);
      if (!history.join().includes(`You are ${other}`)) return usual(request);
      if (/"your_turn": ?true/.test(toolResult)) return call("message_post", { content: "by waiting" });
      return /"closed"/.test(toolResult) ? { words: ["done"] } : call("wait_for_turn");
    };
    const { session_id } = await start(stage, `${agent},${agent}`, "1");
    assert.match(results.join(), new RegExp(`cannot act as ${other}`));
    assert.deepEqual((await stage.json(["view", session_id])).messages.map(({ content }) => content), [
      "ready",
      "by waiting",
    ]);
    assert.equal(stage.model.promptsWith("It is your turn").length, 1);
  },
  Object.keys(PREFIXES),
);
