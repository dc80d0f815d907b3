// Real agents over ACP, beyond the session contract.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { HAS_BUBBLEWRAP } from "../../tests/support/sandbox.ts";
import { WRITES } from "../models/writes.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

async function dispatch(stage, agent, flags, answerFor) {
  await makeRepository(stage);
  await stage.json(["task", "add", "Write a file"]);
  stage.model.director = ({ toolResult }) => {
    const [worktree] = Deno.readDirSync(`${stage.state}/worktrees`);
    return toolResult === undefined ? answerFor(`${stage.state}/worktrees/${worktree.name}/made.txt`) : undefined;
  };
  const common = ["--merge", "--retries", "0", "--timeout", String(PATIENCE_MS / 1000)];
  const { error } = await stage.attempt(["dispatch", "--agents", agent, ...flags, ...common]);
  const { stdout: log } = await stage.run(["dispatch", "log"]);
  assert.equal(error, undefined, log);
  const { tasks } = await stage.attempt(["dispatch", "report"]);
  assert.deepEqual(tasks.map(({ state }) => state), ["done"], log);
  assert.doesNotMatch(log, /needs you/);
  assert(tasks[0].tokens > 0);
  assert.equal(readText(`${stage.project}/made.txt`), "made\n");
}

golden("with --allow edits its request to edit is allowed, and its work is merged", (stage, agent) => {
  return dispatch(stage, agent, ["--allow", "edits"], WRITES[agent.replace("-acp", "")]);
}, ["gemini-acp"]);

golden(
  "with --allow all and no pane it has its login in the sandbox, and runs a command unasked",
  (stage, agent) => {
    const shell = "touch made.txt && echo made >made.txt";
    return dispatch(stage, agent, ["--allow", "all", "--headless"], () => ({ shell, needsApproval: true }));
  },
  ALL,
  { ignore: !HAS_BUBBLEWRAP },
);
