import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { writeFiles } from "./support/notes.ts";
import { World } from "./support/world.ts";

Deno.test("a file that cannot be a lesson is named with its cause, and stops nothing", async () => {
  await using world = new World();
  const folder = `${world.project}/memory/lessons`;
  writeFiles(world.home, { key: "private", "tip.md": "linked" });
  writeFiles(folder, { "large.md": "x".repeat(5 * 1024 * 1024 + 1) });
  Deno.writeFileSync(`${folder}/wide.md`, Buffer.from("\ufeffwide", "utf16le"));
  const links = { "key.md": `${world.home}/key`, "loop.md": "loop.md", "tip.md": `${world.home}/tip.md` };
  for (const [name, target] of Object.entries(links)) Deno.symlinkSync(target, `${folder}/${name}`);

  const { id } = await world.json(["memory", "add", "--file=~/key"]);
  assert.equal((await world.json(["memory", "forget", id])).text, "private");
  const { lessons, warning } = await world.json(["memory", "list"]);
  assert.deepEqual(lessons.map(({ text }) => text), ["linked"]);
  assert.deepEqual(warning.split("\n").sort(), [
    "Left out memory/lessons/key.md: it is not a note, or a link to one",
    "Left out memory/lessons/large.md: it is over 5 MB",
    "Left out memory/lessons/loop.md: Too many levels of symbolic links",
    "Left out memory/lessons/wide.md: it is not UTF-8 text",
  ]);
});
