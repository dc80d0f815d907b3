import { makeFolder } from "../files.ts";
import { newId } from "../ids.ts";
import type { GitSettings } from "./client.ts";

/** Git streams files above this size, and does not diff them. */
export const BIG_FILE_SETTING = "core.bigFileThreshold=10m";

/**
 * A temporary object store with others as alternates. Git writes only here, so the repository itself is never changed.
 */
export class ScratchObjects implements Disposable {
  readonly path: string;
  readonly settings: GitSettings;

  /** `parent` is a temporary folder, and `below` are the object folders to read from. */
  constructor(parent: string, below: readonly string[]) {
    this.path = `${parent}/${newId(10)}`;
    makeFolder(`${this.path}/info`);
    Deno.writeTextFileSync(`${this.path}/info/alternates`, below.map((folder) => `${folder}\n`).join(""));
    this.settings = {
      env: { GIT_OBJECT_DIRECTORY: this.path },
      // Git LFS has a store of its own, which its filter writes to.
      config: [BIG_FILE_SETTING, "core.looseCompression=0", "pack.compression=0", `lfs.storage=${this.path}/lfs`],
    };
  }

  [Symbol.dispose](): void {
    Deno.removeSync(this.path, { recursive: true });
  }
}
