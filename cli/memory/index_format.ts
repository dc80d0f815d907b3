import { RULES_VERSION } from "../platform/credentials.ts";
import { readRange } from "../platform/files.ts";

/**
 * Raise the number with any change to the tables, or to how text becomes passages and terms: a passage is deleted by
 * giving its terms again. Those also depend on the engine's Unicode tables, and on what is masked.
 */
const VERSIONS = `2 ${parseInt(Deno.version.v8)} ${RULES_VERSION}`;

/** An index's `user_version`: a hash of those, in 31 bits. */
export const FORMAT = [...VERSIONS].reduce((hash, character) => (hash * 31 + character.charCodeAt(0)) % 2 ** 31, 0);

/** Reads SQLite's header, since opening the file could roll its journal back. */
export function hasCurrentFormat(path: string): boolean {
  const bytes = readRange(path, 60, 64);
  return bytes.length === 4 && new DataView(bytes.buffer, bytes.byteOffset).getInt32(0) === FORMAT;
}
