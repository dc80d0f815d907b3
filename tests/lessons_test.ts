import assert from "node:assert/strict";
import { addWorkTree, git, places, writeFiles } from "./support/notes.ts";
import { World } from "./support/world.ts";

const listed = async (world, options) => (await world.json(["memory", "list"], options)).lessons;
const textsOf = (lessons) => lessons.map(({ text }) => text).sort();

Deno.test("a lesson is plain Markdown, which is listed, found and forgotten", async () => {
  await using world = new World();
  const text = "# Redis\n\n- needs `$(port)` <!-- 6379 -->\n\n---\n日本語";
  const { id, path } = await world.json(["memory", "add", "-"], {
    stdin: `\ufeff${text.replaceAll("\n", "\r\n")}\r\n`,
  });
  assert.equal(path, `memory/lessons/${id}.md`);
  assert.equal(Deno.readTextFileSync(`${world.project}/${path}`), `${text}\n`);
  assert.equal((await world.json(["memory", "add", text])).id, id);
  const other = await world.json(["memory", "add", "Redis", "is", "slow"]);
  assert.deepEqual(textsOf(await listed(world)), [text, "Redis is slow"]);
  assert.equal((await places(world, "redis")).length, 2);

  assert.equal((await world.json(["memory", "forget", id.toUpperCase()])).text, text);
  assert.deepEqual(await places(world, "redis"), [`${other.path}:1`]);
  assert.doesNotMatch(Deno.readTextFileSync(`${world.state}/logs/runs.jsonl`), /Redis/);
});

Deno.test("only a global lesson shows in another project", async () => {
  await using world = new World();
  const own = await world.json(["memory", "add", "needle here"]);
  const { id, path } = await world.json(["memory", "add", "--global", "needle everywhere"]);
  assert.equal(path, `${world.state}/memory/lessons/${id}.md`);
  assert.deepEqual((await listed(world)).map(({ scope }) => scope), ["project", "global"]);
  assert.deepEqual(textsOf((await world.json(["memory", "list", "--global"])).lessons), ["needle everywhere"]);

  const elsewhere = { cwd: world.bin };
  assert.deepEqual(await places(world, "needle", elsewhere), [`${path}:1`]);
  assert.equal((await world.attempt(["memory", "forget", own.id], elsewhere)).error.code, "unknown_lesson");
  await world.json(["memory", "forget", id], elsewhere);
  assert.deepEqual(textsOf(await listed(world)), ["needle here"]);
});

Deno.test("lessons may be written by hand, and forget touches nothing else", async () => {
  await using world = new World();
  const others = { "README.md": "a", "memory/notes.md": "b", "memory/lessons/tips.txt": "c" };
  writeFiles(world.project, { ...others, "memory/lessons/My tip.MD": "\ufeffBy hand\r\n" });
  assert.deepEqual((await listed(world)).map(({ id, text }) => [id, text]), [["My tip", "By hand"]]);
  for (const id of ["../notes", "../../README", "tips", "My", "*", ""]) {
    assert.equal((await world.attempt(["memory", "forget", id])).error.code, "unknown_lesson");
  }
  await world.json(["memory", "forget", "my tip"]);
  assert.deepEqual(await listed(world), []);
  for (const [name, text] of Object.entries(others)) {
    assert.equal(Deno.readTextFileSync(`${world.project}/${name}`), text);
  }
});

Deno.test("a lesson outlasts its work tree, and is forgotten in each unless it was edited there", async () => {
  await using world = new World();
  const [same, edited] = [await world.json(["memory", "add", "one"]), await world.json(["memory", "add", "two"])];
  const tree = await addWorkTree(world);
  await world.json(["memory", "add", "three"], { cwd: tree });
  assert.deepEqual(textsOf(await listed(world, { cwd: tree })), ["one", "three", "two"]);

  writeFiles(tree, { [edited.path]: "two, and more" });
  assert.deepEqual((await world.json(["memory", "forget", same.id])).kept, []);
  assert.deepEqual((await world.json(["memory", "forget", edited.id])).kept, [`${tree}/${edited.path}`]);
  assert.deepEqual(textsOf(await listed(world)), ["three", "two, and more"]);
  await git(world, "worktree", "remove", "--force", tree);
  assert.deepEqual(textsOf(await listed(world)), ["three"]);
});

Deno.test("lessons added at once are all kept, and the same words once", async () => {
  await using world = new World();
  await Promise.all([..."abcdeaaa"].map((text) => world.json(["memory", "add", text])));
  assert.deepEqual(textsOf(await listed(world)), [..."abcde"]);
});

Deno.test("a lesson that cannot be kept is refused", async () => {
  await using world = new World();
  for (const stdin of ["", " \n", "a\0b", "x".repeat(1024 * 1024 + 1)]) {
    assert.equal((await world.attempt(["memory", "add", "-"], { stdin })).code, 2);
  }
  writeFiles(world.project, { memory: "a file", "tip.txt": "tip" });
  assert.equal((await world.attempt(["memory", "add", "--file", "tip.txt"])).error.code, "lesson_not_saved");
  assert.equal(Deno.readTextFileSync(`${world.project}/memory`), "a file");
});
