import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { scratchFolder } from "../../../tests/support/properties.ts";
import { namesIn } from "../../platform/files.ts";
import { query } from "./database.ts";

Deno.test("reading OpenCode's database never builds its WAL index, which would lock out a starting OpenCode", () => {
  using folder = scratchFolder();
  const [closed, crashed] = ["closed?#%41.db", "crashed.db"].map((name) => `${folder.path}/${name}`);
  const read = (path) => query({ cwd: "/", settings: { OPENCODE_DB: path } }, "SELECT x FROM t")[0].x;
  const writer = new DatabaseSync(closed);
  writer.exec("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (7)");
  for (const end of ["", "-wal", "-shm"]) Deno.copyFileSync(closed + end, crashed + end);
  writer.close();
  const [names, index] = [namesIn(folder.path).sort(), Deno.readFileSync(`${crashed}-shm`)];

  assert.equal(read(closed), 7);
  assert.deepEqual(namesIn(folder.path).sort(), names);
  assert.equal(read(crashed), 7);
  assert.deepEqual(Deno.readFileSync(`${crashed}-shm`), index);
});
