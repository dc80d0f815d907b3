import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { DISPATCH, prepare, states } from "./support/dispatch.ts";
import { addRemote } from "./support/remote.ts";
import { AS_AGENT, commit, filesOf, git, stateOf } from "./support/repository.ts";
import { World } from "./support/world.ts";

const QUICK = [...DISPATCH, "--headless"];

Deno.test("--branch gathers a run, leaves the checkout alone, and pushes nothing", async () => {
  await using world = new World();
  await prepare(world, ["a: One", "Two (after a)"], "ls >$root/saw-$task; echo good >$task");
  const remote = await addRemote(world);
  await world.json([...QUICK, "--merge", "--branch", "night/one"]);
  assert.deepEqual(await filesOf(world, "night/one"), ["T1", "T2", "file.txt"]);
  assert.match(readText(`${world.root}/saw-T2`), /T1/);
  assert.deepEqual(await filesOf(world, "HEAD"), ["file.txt"]);
  assert.deepEqual(await remote.branches(), ["main"]);
});

Deno.test("flags that contradict each other, a missing remote and a lead are refused, and a dry run changes nothing", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo good >$task");
  const errorOf = async (flags, options) => (await world.attempt([...QUICK, ...flags.split(" ")], options)).error;
  assert.match((await errorOf("--merge --pr")).message, /needs --branch/);
  assert.match((await errorOf("--push")).message, /needs --merge/);
  assert.match((await errorOf("--merge --branch main")).message, /starts from/);
  assert.equal((await errorOf("--pr")).code, "no_remote");
  const remote = await addRemote(world);
  assert.equal((await errorOf("--merge --push", AS_AGENT)).code, "needs_person");

  await commit(world, world.project, { mine: "x" });
  await remote.commitTo("main", { theirs: "x" });
  const before = await stateOf(world);
  const { pushes, warning } = await world.json([...QUICK, "--merge", "--branch", "b", "--pr", "--dry-run"]);
  assert.match(pushes, /^b would be pushed to origin/);
  assert.match(warning, /main has 1 commit that origin lacks/);
  assert.deepEqual(await stateOf(world), before);

  await git(world, world.project, "switch", "-q", "-c", "local");
  assert.equal((await errorOf("--pr")).code, "unknown_base");
  assert.deepEqual(await states(world), ["todo"]);
});
