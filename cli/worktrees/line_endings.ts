// A file that was committed before `.gitattributes` gave it a line ending or a filter looks changed from its checkout on.
import { statOf, unlessMissing } from "../platform/files.ts";
import type { Git } from "../platform/git/client.ts";
import type { TreeChange } from "../platform/git/trees.ts";

const SHA1_LENGTH = 40;
/** Up to this size, hashing a file here is quicker than starting git. */
const SMALL_FILE_BYTES = 1024 * 1024;

/** The id that a file would have as a blob with no conversion. */
async function rawIdOf(git: Git, { path, id }: TreeChange): Promise<string | undefined> {
  const file = `${git.folder}/${path}`;
  const size = statOf(file)?.size ?? 0;
  if (size > SMALL_FILE_BYTES) {
    return (await git.attempt(["hash-object", "--no-filters", "--", path])).stdout.trim() || undefined;
  }
  const content = unlessMissing(() => Deno.readFileSync(file));
  if (!content) return undefined;
  const header = new TextEncoder().encode(`blob ${content.length}\0`);
  const blob = new Uint8Array(header.length + content.length);
  blob.set(header);
  blob.set(content, header.length);
  return new Uint8Array(await crypto.subtle.digest(id.length === SHA1_LENGTH ? "SHA-1" : "SHA-256", blob)).toHex();
}

/** Whether a file that `git add` takes for changed is still what a checkout writes. */
export async function isUntouched(git: Git, change: TreeChange): Promise<boolean> {
  const { path, mode, oldMode, id, oldId } = change;
  if (mode !== oldMode || !mode.startsWith("100")) return false;
  const raw = await rawIdOf(git, change);
  if (raw === oldId || raw === id || raw === undefined) return raw === oldId;
  // Under `eol=crlf`, a checkout changes a file with mixed line endings too.
  const [, , ending] = await git.fields(["check-attr", "-z", "eol", "--", path]);
  if (ending !== "crlf") return false;
  const written = await git.run(["cat-file", "--filters", `--path=${path}`, oldId]);
  return await git.line(["hash-object", "--no-filters", "--stdin"], { input: written }) === raw;
}
