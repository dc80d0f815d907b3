import { dirname } from "../../platform/paths.ts";
import { markdownSections, plainSections } from "./sections.ts";
import type { Section, Source } from "./source.ts";

const MAX_BYTES = 5 * 1024 * 1024;
const MARKDOWN = /\.(md|markdown|mdown|mkd|mdx)$/i;
const NOTE = /\.(md|markdown|mdown|mkd|mdx|txt|text|rst|adoc)$/i;
const NOTE_FOLDER = /^(memory|docs|brain)$/i;
const FOREIGN_FOLDER = /^\.|^node_modules$/;

/** Where a walk has come to. */
interface Spot {
  path: string;
  /** With symbolic links resolved. */
  real: string;
  name: string;
  distance: number;
}

/** One file that is gone, forbidden or a link to nowhere must not stop a search. */
function attempt<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch {
    return undefined;
  }
}

/** A second edit within one tick of the file system's clock can leave size and times as they were. */
function stampOf({ size, mtime, ctime }: Deno.FileInfo, now: number): string {
  const changedAt = ctime?.getTime() ?? 0;
  const tick = changedAt % 1000 === 0 ? 2000 : 20;
  return Math.abs(now - changedAt) < tick ? "" : `${size} ${mtime?.getTime()} ${changedAt}`;
}

function readNote(this: Source): Section[] {
  const bytes = attempt(() => Deno.readFileSync(this.path));
  if (!bytes || bytes.includes(0)) return [];
  return (MARKDOWN.test(this.path) ? markdownSections : plainSections)(new TextDecoder().decode(bytes));
}

/** Finds each file once, however many ways lead to it. */
class Walk {
  readonly notes: Source[] = [];
  readonly #startedAt = Date.now();
  readonly #seen = new Set<string>();
  readonly #links: Spot[] = [];

  folder(folder: Spot, wants: (name: string) => boolean = () => true): void {
    if (!this.#isNew(folder)) return;
    for (const { name, isSymlink, isDirectory } of attempt(() => [...Deno.readDirSync(folder.path)]) ?? []) {
      if (!wants(name)) continue;
      const path = `${folder.path}/${name}`;
      const real = folder.real === folder.path ? path : `${folder.real}/${name}`;
      const spot = { path, real, name: `${folder.name}/${name}`, distance: folder.distance };
      if (isSymlink) {
        if (NOTE.test(name) || !FOREIGN_FOLDER.test(name)) this.#links.push(spot);
      } else if (!isDirectory) this.#file(spot);
      else if (!FOREIGN_FOLDER.test(name)) this.folder(spot);
    }
  }

  /** Links come last, so that a file goes by its own name where it has one. */
  followLinks(): void {
    for (const link of this.#links) {
      const real = attempt(() => Deno.realPathSync(link.path));
      if (!real) continue;
      const leadsUp = real === "/" || `${dirname(link.real)}/`.startsWith(`${real}/`);
      if (!attempt(() => Deno.statSync(real))?.isDirectory) this.#file({ ...link, real });
      else if (!leadsUp) this.folder({ ...link, real });
    }
  }

  #file(spot: Spot): void {
    const { path, real, name, distance } = spot;
    // A link that is named like a note may lead to something else, such as a key.
    if (!NOTE.test(path) || (real !== path && !NOTE.test(real)) || !this.#isNew(spot)) return;
    const info = attempt(() => Deno.statSync(path));
    if (!info?.isFile || info.size > MAX_BYTES) return;
    const stamp = stampOf(info, this.#startedAt);
    this.notes.push({ kind: "notes", key: path, name, path, stamp, distance, read: readNote });
  }

  #isNew({ real }: Spot): boolean {
    return this.#seen.size < this.#seen.add(real).size;
  }
}

/** The notes of some work trees, nearest first, and of the global folder. */
export function findNotes(trees: readonly string[], globalFolder: string): Source[] {
  const walk = new Walk();
  const real = attempt(() => Deno.realPathSync(globalFolder));
  if (real) walk.folder({ path: globalFolder, real, name: "global", distance: 0 });
  for (const [distance, path] of trees.entries()) {
    walk.folder(
      { path, real: path, name: "project", distance },
      (name) => MARKDOWN.test(name) || NOTE_FOLDER.test(name),
    );
  }
  walk.followLinks();
  return walk.notes;
}
