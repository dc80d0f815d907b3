import { absolute, dirname } from "./paths.ts";

/** Runs a file operation, and returns undefined if the path does not exist. */
export function unlessMissing<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    throw error;
  }
}

/** Runs a read, and returns undefined if it fails for any reason. */
export function unlessUnreadable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function statOf(path: string): Deno.FileInfo | undefined {
  return unlessMissing(() => Deno.statSync(path));
}

export function realPathOf(path: string | undefined): string | undefined {
  return path ? unlessMissing(() => Deno.realPathSync(path)) : undefined;
}

export function modifiedAt(path: string): number {
  return statOf(path)?.mtime?.getTime() ?? 0;
}

export function namesIn(folder: string): string[] {
  return unlessMissing(() => Array.from(Deno.readDirSync(folder), (entry) => entry.name)) ?? [];
}

export function readText(path: string): string | undefined {
  return unlessMissing(() => Deno.readTextFileSync(path));
}

export function readRange(path: string, start: number, end: number): Uint8Array {
  using file = Deno.openSync(path);
  file.seekSync(start, Deno.SeekMode.Start);
  const bytes = new Uint8Array(end - start);
  let filled = 0;
  while (filled < bytes.length) {
    const count = file.readSync(bytes.subarray(filled));
    if (count === null) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

export function makeFolder(path: string): void {
  Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** Has `write` create a temporary file, then renames it over `path`. A failure leaves the old file and nothing else. */
export function writeAtomically(
  path: string,
  write: (temporary: string) => void,
  temporary = `${path}.${Deno.pid}.tmp`,
): void {
  try {
    write(temporary);
    Deno.renameSync(temporary, path);
  } catch (error) {
    if (statOf(temporary)) Deno.removeSync(temporary);
    throw error;
  }
}

/** Replaces a file atomically, so that a reader sees the old text or the new. */
export function replaceFile(path: string, text: string, mode = 0o600): void {
  makeFolder(dirname(path));
  writeAtomically(path, (temporary) => Deno.writeTextFileSync(temporary, text, { mode }));
}

/** Replaces a file that is the user's. A symlink stays one, the mode is kept, and a power cut leaves it whole. */
export function rewriteFile(link: string, content: string | Uint8Array): void {
  const path = unlessMissing(() => Deno.realPathSync(link)) ?? link;
  makeFolder(dirname(path));
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  writeAtomically(path, (temporary) => {
    Deno.writeFileSync(temporary, bytes, { mode: statOf(path)?.mode ?? 0o600 });
    using written = Deno.openSync(temporary);
    written.syncSync();
  });
}

/** A path as people type it: `~` is the home folder, and anything relative starts at `base`. */
export function typedPath(path: string, base: string, home: string | undefined): string {
  return absolute(home ? path.replace(/^~(?=\/|$)/, () => home) : path, base);
}

/** Finds a program as a shell would. */
export function findProgram(name: string, searchPath: string | undefined, cwd: string): string | undefined {
  const candidates = name.includes("/") ? [name] : (searchPath ?? "").split(":").map((dir) => `${dir || "."}/${name}`);
  return candidates.map((path) => absolute(path, cwd)).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    const info = Deno.statSync(path);
    return info.isFile && ((info.mode ?? 0) & 0o111) !== 0;
  } catch {
    return false;
  }
}
