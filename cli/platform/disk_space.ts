import { statfsSync } from "node:fs";

/** The bytes that we may still write on a folder's disk. */
export function freeBytesIn(folder: string): number {
  const { bavail, bfree, bsize, blocks } = statfsSync(folder);
  // Some file systems give no figures.
  return blocks === 0 ? Infinity : (Deno.uid() === 0 ? bfree : bavail) * bsize;
}
