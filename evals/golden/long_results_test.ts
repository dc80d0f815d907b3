import assert from "node:assert/strict";
import { serve, writeFiles } from "../../tests/support/network.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const TOOL = `import { tool } from "agentgrid/sdk";
let calls = 0;
export default tool("count", "Counts", {}, () => Array.from({ length: 6000 }, (_, at) => "n" + at + "-" + calls).join(" ") + " " + ++calls);`;
const NAMES = {
  claude: "mcp__tools__count",
  codex: "mcp__tools/count",
  gemini: "mcp_tools_count",
  opencode: "tools_count",
};

golden("a tool's long result reaches the model uncut by the host, a page at a time", async (stage, agent) => {
  writeFiles(stage.project, {
    "grid-project.yaml": "name: long",
    "agents/a/agent.yaml": `agent: ${agent}\ntools: [count.ts]`,
    "tools/count.ts": TOOL,
  });
  stage.model.director = ({ toolResult }) => {
    const [, result_page] = /(?:result_page |next_page":")(\w+:\d+)/.exec(toolResult ?? "") ?? [];
    if (toolResult !== undefined && !result_page) return { words: ["read"] };
    return { tool: NAMES[agent], input: result_page ? { result_page } : {} };
  };
  await using _run = await serve(stage, ["run", "--port", "0"]);
  await stage.json(["net", "send", "a", "Count", "--wait", "--timeout", String(PATIENCE_MS / 1000)]);

  const results = stage.model.requests.flatMap(({ toolResult }) => toolResult ?? []);
  const read = results.flatMap((result) => result.match(/n\d+-0/g) ?? []);
  // A word can be split where a page ends.
  assert(new Set(read).size >= 6000 - results.length - 1, `${new Set(read).size} words in ${results.length} results`);
  assert.doesNotMatch(results.join(), /n\d+-1\b/);
});
