import { maskCredentials } from "../platform/credentials.ts";
import { unlessUnreadable } from "../platform/files.ts";
import { basename, dirname } from "../platform/paths.ts";
import { markdownSections, plainSections } from "./sections.ts";
import type { Section, Source } from "./source.ts";

export const MAX_NOTE_BYTES = 5 * 1024 * 1024;
/** Deno gives `ctime` in whole seconds, and some file systems count in twos. */
const CLOCK_TICK_MS = 2100;
const MARKDOWN = /\.(md|markdown|mdown|mkd|mdx)$/i;
export const NOTE = /\.(md|markdown|mdown|mkd|mdx|txt|text|rst|adoc)$/i;
const NOTE_FOLDER = /^(memory|docs|brain)$/i;
const FOREIGN_FOLDER = /^\.|^node_modules$/;

/** A file or folder that the walk has reached. */
interface WalkEntry {
  path: string;
  /** With symbolic links resolved. */
  real: string;
  name: string;
  distance: number;
}

class Note implements Source {
  readonly kind = "notes";
  readonly key: string;
  readonly path: string;
  readonly real: string;
  readonly name: string;
  readonly distance: number;
  readonly #changedAt: number;
  readonly #size: number;
  stamp: string;
  problem?: string;

  constructor({ path, real, name, distance }: WalkEntry, { size, mtime, ctime }: Deno.FileInfo) {
    this.key = this.path = path;
    this.real = real;
    this.name = name;
    this.distance = distance;
    this.#changedAt = ctime?.getTime() ?? 0;
    this.#size = size;
    this.stamp = [size, mtime?.getTime(), this.#changedAt].join();
  }

  async read(): Promise<Section[]> {
    // Another edit within the same tick could leave size and times as they are.
    if (Math.abs(Date.now() - this.#changedAt) < CLOCK_TICK_MS) this.stamp = "";
    if (this.#size > MAX_NOTE_BYTES) return this.#leaveOut("it is over 5 MB");
    const bytes = unlessUnreadable(() => Deno.readFileSync(this.path));
    if (!bytes) return this.#leaveOut("it cannot be read");
    if (bytes.includes(0)) return this.#leaveOut("it is binary or UTF-16, and has to be saved as UTF-8");
    const text = await maskCredentials(new TextDecoder().decode(bytes));
    return (MARKDOWN.test(this.path) ? markdownSections : plainSections)(text);
  }

  /** The empty stamp makes each search read the file again, and so report the problem again. */
  #leaveOut(problem: string): Section[] {
    Object.assign(this, { problem, stamp: "" });
    return [];
  }
}

/** Finds each file once, however many ways lead to it. */
class Walk {
  readonly notes: Note[] = [];
  readonly #seenFolders = new Set<string>();
  /** Only a link can lead to a file again, so this is made when the first is followed. */
  #seenFiles: Set<string> | undefined;
  readonly #links: WalkEntry[] = [];

  folder(folder: WalkEntry, wants: (name: string) => boolean = () => true): void {
    if (this.#seenFolders.has(folder.real)) return;
    this.#seenFolders.add(folder.real);
    for (const { name, isSymlink, isDirectory } of unlessUnreadable(() => [...Deno.readDirSync(folder.path)]) ?? []) {
      if (!wants(name)) continue;
      const path = `${folder.path}/${name}`;
      const real = folder.real === folder.path ? path : `${folder.real}/${name}`;
      const entry = { path, real, name: `${folder.name}/${name}`, distance: folder.distance };
      if (isSymlink) {
        if (NOTE.test(name) || !FOREIGN_FOLDER.test(name)) this.#links.push(entry);
      } else if (isDirectory) {
        if (!FOREIGN_FOLDER.test(name)) this.folder(entry);
      } else if (NOTE.test(name)) this.#file(entry);
    }
  }

  /** Links come last, so that a file goes by its own name where it has one. */
  followLinks(): void {
    for (const link of this.#links) {
      const real = unlessUnreadable(() => Deno.realPathSync(link.path));
      if (!real) continue;
      this.#seenFiles ??= new Set(this.notes.map((note) => note.real));
      const leadsUp = real === "/" || `${dirname(link.real)}/`.startsWith(`${real}/`);
      const isFolder = unlessUnreadable(() => Deno.statSync(real))?.isDirectory;
      if (isFolder && !leadsUp) this.folder({ ...link, real });
      // A link that is named like a note may lead to something else, such as a key.
      if (!isFolder && NOTE.test(link.path) && NOTE.test(real)) this.#file({ ...link, real });
    }
  }

  #file(entry: WalkEntry): void {
    if (this.#seenFiles?.has(entry.real)) return;
    this.#seenFiles?.add(entry.real);
    const info = unlessUnreadable(() => Deno.statSync(entry.path));
    if (info?.isFile) this.notes.push(new Note(entry, info));
  }
}

/** The notes of some work trees, nearest first, and of some folders that hold nothing but notes. */
export function findNotes(trees: readonly string[], folders: readonly string[]): Source[] {
  const walk = new Walk();
  for (const path of folders) {
    const real = unlessUnreadable(() => Deno.realPathSync(path));
    if (real) walk.folder({ path, real, name: basename(path), distance: 0 });
  }
  for (const [distance, path] of trees.entries()) {
    walk.folder(
      { path, real: path, name: "project", distance },
      (name) => MARKDOWN.test(name) || NOTE_FOLDER.test(name),
    );
  }
  walk.followLinks();
  return walk.notes;
}
