// Nothing that a merge runs can hang it, or outlive it.
import assert from "node:assert/strict";
import { namesIn, readText } from "../cli/platform/files.ts";
import { isAlive } from "./support/dispatched.ts";
import { installed, script, untilFile } from "./support/programs.ts";
import { git, makeRepository, put, putHook, refused, start } from "./support/repository.ts";
import { until, World } from "./support/world.ts";

/** Hangs, with a child that has left its process group and its parent. */
function hanging(world) {
  const escape = `perl -e 'fork and exit; setpgrp; print "$$\\n"; exec "sleep", 600' >${world.root}/escaped`;
  return script(world, "hang", `${escape}; echo "still at it"; exec sleep 600`);
}

async function withWork(world, files) {
  await makeRepository(world, files);
  const agent = await start(world, "a");
  put(agent.worktree, { new: "" });
  return agent;
}

Deno.test("a check is stopped at its limit with all that it started, and the failure says so", async () => {
  await using world = new World();
  const agent = await withWork(world, { ".agentgrid.json": { check_limit: "1h" } });
  const { error, check } = await refused(world, agent, "--check", hanging(world), "--check-limit", "1");
  assert.equal(error.code, "check_failed");
  assert.match(error.message, /stopped at its time limit/);
  assert.equal(check.timed_out, true);
  assert.equal(check.output, "still at it\n[agentgrid] Stopped at the time limit of 1s.");
  assert.equal(isAlive(readText(`${world.root}/escaped`)), false);
});

Deno.test("the project's limit holds for a hook, a race, and a hook that git runs as the base moves", async () => {
  await using world = new World();
  const agent = await withWork(world, { ".agentgrid.json": { check_limit: 0.5 } });
  putHook(world.project, ".git/hooks/pre-commit", hanging(world));
  assert.match((await refused(world, agent)).error.message, /pre-commit hook was stopped at its time limit/);
  Deno.renameSync(`${world.project}/.git/hooks/pre-commit`, `${world.project}/.git/hooks/post-merge`);
  putHook(world.project, ".git/hooks/post-merge", "sleep 600");
  assert.equal((await world.json(["merge", "a"])).merged, true);
  const { attempts } = await world.attempt(["race", "go", "--agents", "touch raced", "--check", "hang"]);
  assert.equal(attempts[0].reason, "its check did not end in time");
});

Deno.test("the limit holds for the set-up, and in a sandbox", { ignore: !installed("bwrap") }, async () => {
  await using world = new World();
  const agent = await withWork(world);
  put(world.project, { ".agentgrid.json": { worktree: { setup: "sleep 600" }, check: "true", check_limit: "0.5s" } });
  assert.match((await refused(world, agent, "--trust")).check.output, /set-up did not end within the time limit/);
  assert.equal((await refused(world, agent, "--sandbox")).check.timed_out, true);
});

Deno.test("a limit that is no length of time is refused", async () => {
  await using world = new World();
  await withWork(world);
  assert.equal((await world.attempt(["merge", "a", "--check-limit", "0"])).error.code, "usage");
  put(world.project, { ".agentgrid.json": { check_limit: "soon" } });
  assert.match((await world.attempt(["merge", "a"])).error.message, /check_limit.* must be seconds/);
});

Deno.test("a merge that is killed leaves no process of its check, and the next removes its worktree", async () => {
  await using world = new World();
  await withWork(world);
  const { child, finished } = world.spawn("agentgrid", ["merge", "a", "--check", hanging(world)]);
  const pid = await untilFile(`${world.root}/escaped`);
  child.kill("SIGKILL");
  await finished;
  await until("the check has gone", () => !isAlive(pid));
  await world.json(["merge", "a", "--check", "true"]);
  assert.equal(namesIn(`${world.state}/worktrees`).length, 1);
  assert.equal((await git(world, world.project, "worktree", "list")).split("\n").length, 2);
});
