// The first four agents work through a dispatch together, in overnight_test.ts. Each of the others does so here.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { makeRepository } from "../../tests/support/repository.ts";
import { WRITES } from "../models/writes.ts";
import { ALL_AGENTS, golden, MAIN_AGENTS, PATIENCE_MS } from "../support/stage.ts";

golden("with --allow edits it needs no dialog, and its work is merged", async (stage, agent) => {
  await makeRepository(stage);
  await stage.json(["task", "add", "Write a file"]);
  stage.model.director = ({ toolResult }) => {
    const [worktree] = Deno.readDirSync(`${stage.state}/worktrees`);
    return toolResult === undefined ? WRITES[agent](`${stage.state}/worktrees/${worktree.name}/made.txt`) : undefined;
  };
  const flags = ["--allow", "edits", "--check", "true", "--merge", "--retries", "0"];
  const timeout = ["--timeout", String(PATIENCE_MS / 1000)];
  const { error } = await stage.attempt(["dispatch", "--agents", agent, ...flags, ...timeout]);
  assert.equal(error, undefined);

  const { stdout: log } = await stage.run(["dispatch", "log"]);
  assert.doesNotMatch(log, /needs you|draft|dialog/);
  const { tasks } = await stage.attempt(["dispatch", "report"]);
  assert.deepEqual(tasks.map(({ state }) => state), ["done"], log);
  assert(tasks[0].tokens > 0);
  assert.equal(readText(`${stage.project}/made.txt`), "made\n");
}, ALL_AGENTS.filter((agent) => !MAIN_AGENTS.includes(agent)));
