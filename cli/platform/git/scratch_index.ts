import { unlessMissing } from "../files.ts";
import { newId } from "../ids.ts";
import type { GitSettings } from "./client.ts";

/** A temporary index in a folder. Git makes the file, and a worktree's own index is not touched. */
export function scratchIndexIn(folder: string): Disposable & { path: string; settings: GitSettings } {
  const path = `${folder}/${newId(10)}.index`;
  return {
    path,
    settings: { env: { GIT_INDEX_FILE: path }, config: ["core.splitIndex=false", "index.skipHash=true"] },
    [Symbol.dispose]: () => void unlessMissing(() => Deno.removeSync(path)),
  };
}
