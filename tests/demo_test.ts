import assert from "node:assert/strict";
import { namesIn } from "../cli/platform/files.ts";
import { ProcessTable } from "../cli/platform/processes/table.ts";
import { put } from "./support/repository.ts";
import { BIN, until, World } from "./support/world.ts";

/** What the demo has left in its temporary folder, and the processes that have their home there. */
function leftIn(folder) {
  const { source } = new ProcessTable();
  const own = source.all().filter(({ pid }) => source.environment(pid)?.HOME?.startsWith(folder));
  return [...namesIn(folder), ...own.map(({ pid }) => source.argv(pid).join(" "))];
}

function temporaryFolderOf(world) {
  Deno.mkdirSync(world.env.TMPDIR = `${world.root}/a temporary folder`);
  return world.env.TMPDIR;
}

Deno.test("demo takes a plan through a failing check, a conflict and a question, and leaves nothing", async () => {
  await using world = new World();
  const folder = temporaryFolderOf(world);
  put(world.home, { ".gitconfig": "[commit]\ngpgSign = true\n" });
  const { code, stdout, stderr } = await world.run(["demo"]);
  assert.equal(code, 0, stdout + stderr);
  assert.match(stdout, /^This is .* The workers are a script/);
  assert.match(stdout, /T1 Add discounts: goes back to its agent: The check fails/);
  assert.match(stdout, /goes back to its agent: it conflicts with main in README.md/);
  assert.match(stdout, /Needs you\n {2}T4 .* dollars or in euros\?/);
  assert.deepEqual(stdout.match(/(?<=^ {2})T\d(?=: )/gm).sort(), ["T1", "T2", "T3", "T4", "T5"]);
  await until("nothing is left", () => leftIn(folder).length === 0);
  assert.deepEqual(namesIn(world.state), ["logs"]);
  assert.deepEqual(namesIn(world.project), []);
});

Deno.test("a demo that is interrupted leaves nothing either", async () => {
  await using world = new World();
  const folder = temporaryFolderOf(world);
  const { child, finished } = world.spawn(BIN, ["demo"]);
  await until(
    "a worktree is made",
    () => namesIn(`${folder}/${namesIn(folder)[0]}/home/.agentgrid/worktrees`).length > 1,
  );
  child.kill("SIGINT");
  assert.equal((await finished).code, 130);
  await until("nothing is left", () => leftIn(folder).length === 0);
});
