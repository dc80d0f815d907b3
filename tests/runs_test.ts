import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { World } from "./support/world.ts";

const summary = ({ runs }) => runs.map(({ command, args, outcome }) => [command, ...args, outcome].join(" "));

Deno.test("runs lists the commands that change something, oldest first, with how they ended", async () => {
  await using world = new World();
  assert.deepEqual((await world.json(["runs"])).runs, []);
  for (const line of ["1x2 cat", "status", "send 2 hi", "read 1", "swap up", "kill 2"]) {
    await world.attempt(line.split(" "));
  }
  assert.deepEqual(summary(await world.json(["runs"])), ["grid 1x2 ok", "send 2 ok", "swap up error", "kill 2 ok"]);
  assert.deepEqual(summary(await world.json(["runs", "-n", "1"])), ["kill 2 ok"]);
});

Deno.test("the run log holds no prompt text, even where it was given in place of a target", async () => {
  await using world = new World();
  const text = "confidential";
  const lines = [
    ["1x1", "cat", "--prompt", text],
    ["send", "1", text],
    ["broadcast", text],
    ["inject", "1", "--message", text],
    ["input", "1", text],
    ["send", text],
    ["send", text, "plans"],
    ["input", text],
    ["add", `echo ${text}`],
  ];
  for (const args of lines) await world.attempt(args);
  assert.equal((await world.json(["runs"])).runs.length, lines.length);
  assert.doesNotMatch(readText(`${world.state}/logs/runs.jsonl`), /confidential/);
});

Deno.test("a torn line hides neither the run before it nor the one after", async () => {
  await using world = new World();
  await world.json(["1x1", "cat"]);
  Deno.writeTextFileSync(`${world.state}/logs/runs.jsonl`, 'null\n[]\n{"ts":"2026-01-', { append: true });
  await world.json(["equalize"]);
  assert.deepEqual(summary(await world.json(["runs"])), ["grid 1x1 ok", "equalize ok"]);
  assert.match((await world.run(["runs"])).stdout, /grid 1x1\n.*equalize\n$/);
});
