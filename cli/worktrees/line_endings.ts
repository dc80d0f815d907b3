// A file that was committed before `.gitattributes` gave it a line ending or a filter looks changed from its checkout on.
import { createHash } from "node:crypto";
import { unlessMissing } from "../platform/files.ts";
import type { Git } from "../platform/git/client.ts";
import type { TreeChange } from "../platform/git/trees.ts";

const SHA1_LENGTH = 40;

/** The id that a file would have as a blob with no conversion. */
function rawIdOf(path: string, algorithm: string): string {
  using file = Deno.openSync(path);
  const hash = createHash(algorithm).update(`blob ${file.statSync().size}\0`);
  const buffer = new Uint8Array(65_536);
  for (let count; (count = file.readSync(buffer));) hash.update(buffer.subarray(0, count));
  return hash.digest("hex");
}

/** Whether a file that `git add` takes for changed is still what a checkout writes. */
export async function isUntouched(git: Git, { path, mode, oldMode, id, oldId }: TreeChange): Promise<boolean> {
  if (mode !== oldMode || !mode.startsWith("100")) return false;
  const file = `${git.folder}/${path}`;
  const raw = unlessMissing(() => rawIdOf(file, id.length === SHA1_LENGTH ? "sha1" : "sha256"));
  if (raw === oldId || raw === id || raw === undefined) return raw === oldId;
  // Under `eol=crlf`, a checkout changes a file with mixed line endings too.
  const [, , ending] = await git.fields(["check-attr", "-z", "eol", "--", path]);
  if (ending !== "crlf") return false;
  const written = await git.run(["cat-file", "--filters", `--path=${path}`, oldId]);
  return await git.line(["hash-object", "--no-filters", "--stdin"], { input: written }) === raw;
}
