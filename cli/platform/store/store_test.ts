import assert from "node:assert/strict";
import { scratchFolder } from "../../../tests/support/properties.ts";
import { StateFolder } from "../state_folder.ts";
import { MIGRATIONS } from "./migrations.ts";
import { Store } from "./store.ts";

const INSERT = "INSERT INTO messages (created_at, may_queue, text) VALUES (0, 0, ?)";
const open = (path) => new Store(new StateFolder({ AGENTGRID_HOME: path }, "/"));

Deno.test("processes that open a new database at the same moment all get to write", async () => {
  using folder = scratchFolder();
  const [racers, rounds] = [4, 10];
  // In each round, every racer spins until all have arrived.
  const code = `
    import { StateFolder } from "${import.meta.resolve("../state_folder.ts")}";
    import { Store } from "${import.meta.resolve("./store.ts")}";
    for (let round = 0; round < ${rounds}; round++) {
      const gate = "${folder.path}/gate" + round;
      Deno.writeTextFileSync(gate, "x", { append: true });
      for (const end = Date.now() + 30_000; Deno.statSync(gate).size < ${racers} && Date.now() < end;);
      new Store(new StateFolder({ AGENTGRID_HOME: "${folder.path}/" + round }, "/")).run("${INSERT}", "hello");
    }`;
  const race = () => new Deno.Command(Deno.execPath(), { args: ["eval", "--no-config", code] }).output();
  for (const { success, stderr } of await Promise.all(Array.from({ length: racers }, race))) {
    assert(success, new TextDecoder().decode(stderr));
  }
  for (let round = 0; round < rounds; round++) {
    const store = open(`${folder.path}/${round}`);
    assert.equal(store.all("SELECT * FROM messages").length, racers);
    assert.equal(store.get("PRAGMA user_version").user_version, MIGRATIONS.length);
    assert.equal(store.get("PRAGMA journal_mode").journal_mode, "wal");
  }
});

Deno.test("a transaction that throws leaves nothing, and the next one works", () => {
  using folder = scratchFolder();
  const store = open(folder.path);
  assert.throws(() =>
    store.transaction(() => {
      store.run(INSERT, "lost");
      throw new Error("stop");
    }), /stop/);
  store.transaction(() => store.run(INSERT, "kept"));
  assert.deepEqual(store.all("SELECT text FROM messages").map(({ text }) => text), ["kept"]);
});
