import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { processesInWorktrees, report, worktreesOf } from "../../tests/support/dispatch.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const PATIENTLY = ["--allow", "edits", "--timeout", String(PATIENCE_MS / 500)];

golden("an agent that stalls behind its spinner is stopped, and goes on in its conversation", async (stage, agent) => {
  await makeRepository(stage);
  await stage.json(["task", "add", "Look into it [stall]", "--research"]);
  // On a busy machine a start-up can be taken for a stall too, so the answer waits for a real one.
  stage.model.director = ({ prompt }) =>
    stage.model.promptsWith("[stall]").length > 1 && prompt.includes("it stalled")
      ? { words: ["word-found"] }
      : undefined;
  const { tasks: [task] } = await stage.json([
    "dispatch",
    "--agents",
    agent,
    "--stall-limit",
    "10",
    "--retries",
    "5",
    ...PATIENTLY,
  ]);
  assert.partialDeepStrictEqual(task, { state: "done", result: "word-found" });
  assert.match((await stage.run(["dispatch", "log"])).stdout, /goes back to its agent: it stalled/);
  assert(
    String(stage.model.requests.at(-1).history).split("Your task is T1").length > 2,
    "the conversation was resumed",
  );
  assert.deepEqual(processesInWorktrees(stage), []);
});

golden("--max-cost stops a turn that is under way, and keeps its work", async (stage) => {
  await makeRepository(stage);
  for (const title of ["Never ends", "Never starts"]) await stage.json(["task", "add", title]);
  stage.model.director = () => ({ shell: `echo ${stage.model.requests.length} >>work` });
  const agents = ["--agents", "claude --allowedTools Bash"];
  const { stopped } = await stage.json(["dispatch", ...agents, "--max-cost", "0.002", ...PATIENTLY]);
  assert.equal(stopped, "max_cost");
  const { tasks, cost_usd, tokens } = await report(stage);
  assert.deepEqual(tasks.map(({ reason }) => reason), [
    "--max-cost was reached; its work is kept",
    "--max-cost was used up",
  ]);
  assert(cost_usd >= 0.002, `it cost ${cost_usd}`);
  assert.equal(tokens, (await stage.json(["usage", "T1"])).total.total_tokens);
  assert.match(readText(`${stage.state}/worktrees/${worktreesOf(stage)[0]}/work`), /^\d+\n/);
  assert.deepEqual(processesInWorktrees(stage), []);
}, ["claude"]);
