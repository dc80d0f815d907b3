import assert from "node:assert/strict";
import { World } from "../../../tests/support/world.ts";
import { replaceFile } from "../../platform/files.ts";
import { readTurns } from "./chats.ts";
import { safeguard } from "./safeguard.ts";

const ID = "12345678-0000-4000-8000-000000000000";
const linesOf = (...entries) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

Deno.test("a reply that Gemini writes just as its deleted chat is put back is kept", async () => {
  await using world = new World();
  const probe = { cwd: world.project, settings: { HOME: world.home }, startedAt: 0 };
  const protect = () => safeguard.protect(probe, { own: ID, known: [ID] }, `${world.root}/kept`);
  const path = `${world.home}/.gemini/tmp/project/chats/session-now-12345678.jsonl`;
  const timestamp = new Date().toISOString();
  replaceFile(`${world.home}/.gemini/projects.json`, JSON.stringify({ projects: { [world.project]: "project" } }));
  replaceFile(path, linesOf({ sessionId: ID }, { type: "user", timestamp, content: "word-asked" }));
  protect();

  Deno.removeSync(path);
  const { renameSync } = Deno;
  using _restored = { [Symbol.dispose]: () => Deno.renameSync = renameSync };
  Deno.renameSync = (from, to) => {
    if (to === path) {
      Deno.writeTextFileSync(path, linesOf({ type: "gemini", timestamp, content: "word-answered" }), { append: true });
    }
    renameSync(from, to);
  };
  protect();
  const [{ prompt, reply }] = readTurns(probe, ID, 0);
  assert.deepEqual({ prompt, reply }, { prompt: "word-asked", reply: "word-answered" });
});
