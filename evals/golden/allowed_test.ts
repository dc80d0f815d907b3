// One agent works through a dispatch alone. The first four also do so together, in overnight_test.ts.
import assert from "node:assert/strict";
import { TESTED_OVER_ACP } from "../../cli/agents/tested.ts";
import { readText } from "../../cli/platform/files.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { HAS_BUBBLEWRAP } from "../../tests/support/sandbox.ts";
import { WRITES } from "../models/writes.ts";
import { ALL_AGENTS, golden, PATIENCE_MS } from "../support/stage.ts";

/** `callFor` gives the tool call that writes "made" to a path. */
async function dispatchOneTask(stage, agent, flags, callFor) {
  await makeRepository(stage);
  await stage.json(["task", "add", "Write a file"]);
  stage.model.director = ({ toolResult }) => {
    const [worktree] = Deno.readDirSync(`${stage.state}/worktrees`);
    return toolResult === undefined ? callFor(`${stage.state}/worktrees/${worktree.name}/made.txt`) : undefined;
  };
  const common = ["--check", "true", "--merge", "--retries", "0", "--timeout", String(PATIENCE_MS / 1000)];
  const { error } = await stage.attempt(["dispatch", "--agents", agent, ...flags, ...common]);
  const { stdout: log } = await stage.run(["dispatch", "log"]);
  assert.equal(error, undefined, log);

  assert.doesNotMatch(log, /needs you|draft|dialog/);
  const { tasks } = await stage.attempt(["dispatch", "report"]);
  assert.deepEqual(tasks.map(({ state }) => state), ["done"], log);
  assert(tasks[0].tokens > 0);
  assert.equal(readText(`${stage.project}/made.txt`), "made\n");
}

golden("with --allow edits it needs no dialog, and its work is merged", (stage, agent) => {
  return dispatchOneTask(stage, agent, ["--allow", "edits"], WRITES[agent.replace(/-acp$/, "")]);
}, [...ALL_AGENTS, ...TESTED_OVER_ACP]);

golden(
  "with --allow all and no pane it has its login in the sandbox, and runs a command unasked",
  (stage, agent) => {
    const shell = "touch made.txt && echo made >made.txt";
    return dispatchOneTask(stage, agent, ["--allow", "all", "--headless"], () => ({ shell, needsApproval: true }));
  },
  TESTED_OVER_ACP,
  { ignore: !HAS_BUBBLEWRAP },
);
