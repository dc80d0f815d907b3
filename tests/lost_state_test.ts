// A database that is empty, gone or read-only is named, and never taken for a new or a healthy one.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import { startAgents, writeFiles } from "./support/network.ts";
import { finished, makeRepository } from "./support/repository.ts";
import { World } from "./support/world.ts";

const stateCheck = async (world) => (await world.attempt(["doctor"])).checks.find(({ name }) => name === "state");
const codeOf = async (world, ...args) => (await world.attempt(args)).error?.code;

function removeAll(folder, start) {
  for (const name of namesIn(folder).filter((name) => name.startsWith(start))) Deno.removeSync(`${folder}/${name}`);
}

Deno.test("an empty state.db stops every command, is left with its log, and a copy brings all back", async () => {
  await using world = new World();
  await world.json(["task", "add", "Kept"]);
  const path = `${world.state}/state.db`;
  const [copy, log] = [Deno.readFileSync(path), readText(`${path}-wal`)];
  Deno.truncateSync(path);
  for (const args of [["task", "list"], ["list"], ["gc"], ["mem", "x"], ["1x1", "cat"]]) {
    assert.equal(await codeOf(world, ...args), "state_lost", args.join(" "));
  }
  assert.match((await stateCheck(world)).detail, /state\.db is empty/);
  assert.equal(statOf(path).size, 0);
  assert.deepEqual(readText(`${path}-wal`), log);
  Deno.writeFileSync(path, copy);
  assert.equal((await world.json(["task", "list"])).tasks[0].title, "Kept");
});

Deno.test("a state.db that is gone from beside worktrees is missed, until the user starts afresh", async () => {
  await using world = new World();
  await makeRepository(world);
  const { worktree } = await finished(world, "work");
  removeAll(world.state, "state.db");
  assert.match((await world.attempt(["list"])).error.message, /state\.db is missing/);
  assert.equal(await codeOf(world, "mem", "x"), "state_lost");
  assert.match((await world.json(["doctor", "--start-afresh"])).warning, /state\.db is new.*\n.*worktrees.*are kept/);
  await world.json(["gc"]);
  assert(statOf(`${worktree}/file.txt`));
});

Deno.test("starting afresh keeps what was left of a damaged database, and leaves a sound one alone", async () => {
  await using world = new World();
  await world.json(["task", "add", "Kept"]);
  assert.equal((await world.json(["doctor", "--start-afresh"])).warning, undefined);
  assert.equal((await world.json(["task", "list"])).tasks.length, 1);
  for (const end of ["-wal", "-shm"]) removeAll(world.state, `state.db${end}`);
  Deno.removeSync(`${world.state}/state.db`);
  assert.equal(await codeOf(world, "task", "list"), "state_lost");

  Deno.writeTextFileSync(`${world.state}/state.db`, "not a database ".repeat(500));
  const { warning } = await world.json(["doctor", "--start-afresh"]);
  assert.match(readText(/old one is (\S+)\./.exec(warning)[1]), /^not a database/);
  assert.deepEqual((await world.json(["task", "list"])).tasks, []);
});

Deno.test("doctor fails on a database that is read-only, or whose log is", async () => {
  await using world = new World();
  for (const name of ["state.db", "state.db-wal"]) {
    await world.json(["task", "add", name]);
    Deno.chmodSync(`${world.state}/${name}`, 0o400);
    const { status, detail, fix } = await stateCheck(world);
    assert.equal(status, "failed");
    assert.equal(detail, `${world.state}/${name} is read-only`);
    await world.spawn("sh", ["-c", fix.replace(/^.*: /, "")]).finished;
    assert.equal((await stateCheck(world)).status, "ok");
  }
});

Deno.test("an empty hub.db or journal.db is not taken for a new one either", async () => {
  await using world = new World();
  await (await startAgents(world, `[{ name: "a" }]`)).kill();
  const [hub, journal] = ["hub/hub.db", "agents/sdk/a/journal.db"].map((path) => `${world.state}/network/${path}`);
  Deno.truncateSync(journal);
  await assert.rejects(startAgents(world, `[{ name: "a" }]`), /journal\.db is empty/);
  assert.match((await stateCheck(world)).detail, /journal\.db is empty/);
  Deno.truncateSync(hub);
  assert.equal(await codeOf(world, "hub", "members"), "state_lost");
  assert.equal((await world.json(["doctor", "--start-afresh"])).warning.split("\n").length, 2);

  Deno.writeTextFileSync(`${world.state}/network/joined.json`, "");
  assert.match((await world.attempt(["net", "list"])).error.message, /joined\.json/);
});

Deno.test("a saved grid whose file is empty is not restored as if it were nothing", async () => {
  await using world = new World();
  writeFiles(world.state, { "sessions/monday.json": "" });
  assert.match((await world.attempt(["restore", "monday"])).error.message, /monday\.json is empty/);
});
