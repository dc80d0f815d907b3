// Stored headless sessions: that earlier ones still open, and that `gc` removes old ones.
import assert from "node:assert/strict";
import { createContext } from "../cli/platform/context.ts";
import { namesIn, statOf } from "../cli/platform/files.ts";
import { attachSession } from "../cli/sessions/attach.ts";
import { HeadlessStore } from "../cli/sessions/headless_store.ts";
import { prepare } from "./support/dispatch.ts";
import { writeFiles } from "./support/network.ts";
import { filesIn } from "./support/stored_state.ts";
import { REPOSITORY, World } from "./support/world.ts";

const FIXTURES = `${REPOSITORY}/tests/fixtures/headless`;

const contextIn = (world) =>
  createContext({ env: world.env, cwd: world.project, signal: new AbortController().signal });

/** Returns the session's id. */
function unpack(world, name) {
  for (const file of filesIn(`${FIXTURES}/${name}`)) {
    const text = Deno.readTextFileSync(`${FIXTURES}/${name}/${file}`).replaceAll("{{ROOT}}", world.root);
    writeFiles(`${world.state}/headless`, { [file]: text });
  }
  return namesIn(`${FIXTURES}/${name}`)[0];
}

for (const name of namesIn(FIXTURES)) {
  Deno.test(`the stored headless session ${name} gives the outcomes of its turns, and its conversation`, async () => {
    await using world = new World();
    const id = unpack(world, name);
    using context = contextIn(world);
    const session = await attachSession(context, id);
    assert.deepEqual(await session.turn("first").outcome(), { kind: "done", reply: "ECHO: café" });
    assert.equal((await session.turn("second").outcome()).kind, "limited");
    assert.deepEqual(await session.turn("third").outcome(), { kind: "cancelled", isClosed: false });

    const { conversation } = new HeadlessStore(context.state, id).read();
    const reply = { type: "assistant", message: { content: [{ type: "text", text: "needle" }] } };
    writeFiles(world.home, { [`.claude/projects/any/${conversation}.jsonl`]: `${JSON.stringify(reply)}\n` });
    const events = session.events(context.signal);
    assert.deepEqual((await events.next()).value, { type: "text", text: "needle" });
    await events.return();
  });
}

Deno.test("gc removes old sessions, reviews and logs of tasks, and spares those that are new or in use", async () => {
  await using world = new World();
  await prepare(world, ["Merges", "Is blocked"], "echo x >$task; echo said; [ $task = T1 ]");
  await world.attempt(["dispatch", "--agents", "worker", "--merge", "--headless", "--retries", "0"]);
  const [blocked] = namesIn(`${world.state}/headless`);
  const [log] = namesIn(`${world.state}/logs/tasks`);
  const old = [`headless/${unpack(world, "1")}`, `logs/tasks/${log}`, "reviews/old", "kept/headless/old"];
  writeFiles(world.state, {
    "reviews/old/review.json": "{}",
    "kept/headless/old/talk": "",
    "reviews/used/deep/talk": "",
  });
  using context = contextIn(world);
  const running = new HeadlessStore(context.state, "headless-running");
  running.write({});
  using _turn = await running.turn("long").begin();
  const script = "find headless logs reviews kept ! -path 'reviews/used/deep/talk' -exec touch -t 202001010000 {} +";
  await world.spawn("sh", ["-c", script], { cwd: world.state }).finished;

  await world.json(["gc"]);
  assert.deepEqual(old.filter((path) => statOf(`${world.state}/${path}`)), []);
  assert.deepEqual(namesIn(`${world.state}/headless`).sort(), [blocked, "headless-running"].sort());
  assert.deepEqual(namesIn(`${world.state}/reviews`), ["used"]);
});
