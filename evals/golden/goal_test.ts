// From an idea to merged code, with each real agent as the planner and the worker.
import assert from "node:assert/strict";
import { namesIn, statOf } from "../../cli/platform/files.ts";
import { git, makeRepository, put } from "../../tests/support/repository.ts";
import { READS, WRITES } from "../models/writes.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

/** Tea needs a cup, so the tasks pass only in their order. */
const PROJECT = {
  "README.md": "The kitchen is word-ready.\n",
  "test.sh": "[ ! -e tea ] || grep -q made cup\n",
};

const task = (id, depends_on = []) => (
  { id, title: `Write file-${id}`, acceptance: [`${id} exists`], depends_on, files: [id] }
);
const saying = (answer) => ({ words: [`I have read it.\n\n\`\`\`json\n${JSON.stringify(answer)}\n\`\`\``] });

golden("a goal is planned, mended, merged and compared, and the project's tests pass", async (stage, agent) => {
  await makeRepository(stage, PROJECT);
  const results = [];
  let calls, checkout, hasWritten;
  stage.model.director = ({ prompt, toolResult }) => {
    if (prompt.includes("Your task is")) {
      return toolResult === undefined ? WRITES[agent](/Write file-(\w+)/.exec(prompt)[1]) : undefined;
    }
    if (prompt.includes("cannot be used")) return saying({ tasks: [task("tea", ["cup"]), task("cup")] });
    if (prompt.includes("Compare the result")) {
      const isWhole = prompt.includes("- milk (added");
      return saying(isWhole ? { met: true } : { met: false, unmet: ["There is no milk."], tasks: [task("milk")] });
    }
    if (toolResult !== undefined) results.push(toolResult);
    checkout ??= `${stage.state}/worktrees/${namesIn(`${stage.state}/worktrees`)[0]}`;
    calls ??= [READS[agent](`${checkout}/README.md`), WRITES[agent](`${checkout}/scribble`)];
    hasWritten ||= statOf(`${checkout}/scribble`) !== undefined;
    return calls.shift() ?? saying({ tasks: [task("tea", ["cup"])] });
  };
  await stage.json(["config", "set", "default_agent", agent]);
  const { report } = await stage.json([
    ...["dispatch", "--goal", "Serve tea with milk", "--yes", "--merge", "--check", "sh test.sh"],
    ...["--timeout", String(PATIENCE_MS / 250)],
  ]);

  assert.match(results[0], /word-ready/);
  assert.equal(hasWritten, false);
  assert.equal(await git(stage, stage.project, "ls-files", "cup", "milk", "tea", "scribble"), "cup\nmilk\ntea");
  assert.equal((await stage.spawn("sh", ["test.sh"]).finished).code, 0);
  assert.deepEqual([report.goal.state, report.goal.added], ["met", ["T3"]]);
  assert(report.tokens > report.tasks.reduce((sum, { tokens }) => sum + tokens, 0), "the planner's tokens are counted");
});

golden("the planner's tokens count against the budget, and its login is looked at first", async (stage, agent) => {
  await makeRepository(stage, PROJECT);
  stage.model.director = () => saying({ tasks: [task("cup")] });
  const args = ["dispatch", "--goal", "Serve tea", "--yes", "--agents", "true", "--headless", "--planner"];
  assert.equal((await stage.attempt([...args, `ANTHROPIC_API_KEY= ${agent}`])).error.code, "logged_out");
  const { stopped, report } = await stage.json([...args, agent, "--max-tokens", "1"]);
  assert.deepEqual([stopped, report.goal.state, report.tasks[0].attempts], ["max_tokens", "unknown", 0]);
  assert.match((await stage.run(["usage"])).stdout, /Planner/);
}, ["claude"]);

golden("in a pane, it is given a spec that is not committed, and that has hundreds of @s", async (stage, agent) => {
  await makeRepository(stage);
  put(stage.project, {
    "timer/tasks.md": "- [ ] 1. Ring\n  - _Requirements: 1.1_\n",
    "timer/design.md": `${"Use @scope/clock, and tell me@example.com.\n".repeat(300)}word-last`,
  });
  stage.model.director = ({ toolResult }) => toolResult === undefined ? WRITES[agent]("bell") : undefined;
  const args = ["--agents", agent, "--allow", "edits", "--merge", "--retries", "0"];
  await stage.json(["dispatch", "--plan", "timer", ...args, "--timeout", String(PATIENCE_MS / 1000)]);
  assert.equal(stage.model.promptsWith("word-last").length, 1);
}, ["gemini"]);
