import type { DatabaseSync } from "node:sqlite";
import type { Context } from "../platform/context.ts";
import { delay } from "../platform/time.ts";
import { IndexWriter } from "./index_writer.ts";
import type { Kind, Source } from "./source.ts";

/** Work is committed this often, so that a search that is stopped leaves the next one less to do. */
const BATCH_MS = 1000;

// One JSON text crosses from SQLite far faster than a row for each file.
const STAMPS = "SELECT json_group_array(key) AS keys, json_group_array(stamp) AS stamps FROM sources WHERE kind = ?";

/** Brings the index in line with all the sources of one kind. Only those that have changed are read. */
export async function refresh(
  context: Context,
  index: DatabaseSync,
  { kind, sources }: { kind: Kind; sources: ReadonlyMap<string, Source> },
): Promise<void> {
  const row = index.prepare(STAMPS).get(kind);
  const [keys, stamps] = [row?.keys, row?.stamps].map((list) => JSON.parse(String(list))) as [string[], string[]];
  const stale = keys.filter((key, at) => sources.get(key)?.stamp !== stamps[at]);
  const gone = stale.filter((key) => !sources.has(key));
  const changed = stale.flatMap((key) => sources.get(key) ?? []);
  // Few searches find a new source, and only those pay for a set of all the keys.
  if (keys.length - gone.length < sources.size) {
    const indexed = new Set(keys);
    for (const [key, source] of sources) if (!indexed.has(key)) changed.push(source);
  }
  if (gone.length + changed.length === 0) return;

  const writer = new IndexWriter(index);
  index.exec("BEGIN");
  for (const key of gone) writer.remove(kind, key);
  let committedAt = Date.now();
  const pause = async (done: number): Promise<void> => {
    if (Date.now() - committedAt < BATCH_MS) return;
    index.exec("COMMIT; BEGIN");
    context.progress(`Indexing ${kind}: ${done} of ${changed.length}`);
    // Yields to the event loop, so that a deadline's timer can fire.
    await delay(0);
    context.signal.throwIfAborted();
    committedAt = Date.now();
  };
  for (const [done, source] of changed.entries()) {
    await pause(done);
    await writer.put(source);
  }
  for (const document of writer.orphans()) {
    await pause(changed.length);
    writer.removeDocument(document);
  }
  index.exec("COMMIT");
}
