import { usageError } from "./errors.ts";
import { namesIn } from "./files.ts";
import { foldCase } from "./paths.ts";

const MAX_NAME_BYTES = 200;

/** A folder of `NAME.json` files. Names match in any letter case, as they would on a Mac, and cannot leave the folder. */
export class NamedFiles {
  readonly folder: string;
  readonly #what: string;

  constructor(folder: string, what: string) {
    this.folder = folder;
    this.#what = what;
  }

  all(): { name: string; path: string }[] {
    return namesIn(this.folder).filter((file) => /^[^.].*\.json$/i.test(file)).sort()
      .map((file) => ({ name: file.slice(0, -".json".length), path: `${this.folder}/${file}` }));
  }

  /** The file that has the name, or else the one that would. */
  find(requested: string): { name: string; path: string } {
    const name = requested.trim().replace(/\.json$/i, "");
    if (!/^[^./\\\p{Cc}][^/\\\p{Cc}]*$/u.test(name) || new TextEncoder().encode(name).length > MAX_NAME_BYTES) {
      throw usageError(
        `"${requested.slice(0, 100)}" cannot be the name of a ${this.#what}`,
        `A name has no slash, does not start with a dot, and is at most ${MAX_NAME_BYTES} bytes long.`,
      );
    }
    const files = this.all();
    return files.find((file) => file.name === name) ?? files.find((file) => foldCase(file.name) === foldCase(name)) ??
      { name, path: `${this.folder}/${name}.json` };
  }
}
