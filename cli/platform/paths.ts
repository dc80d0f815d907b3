// POSIX paths only. Importing node:path for these few would slow the start of every command.

export function basename(path: string): string {
  return path.replace(/\/+$/, "").split("/").at(-1) ?? "";
}

export function dirname(path: string): string {
  return path.replace(/\/*[^/]*\/*$/, "") || "/";
}

export function absolute(path: string, base: string): string {
  return path.startsWith("/") ? path : `${base}/${path}`;
}

/** Whether a path is the folder or lies in it. Both are real paths. */
export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/?$/, "/"));
}

/** An absolute path, and each folder above it. */
export function ancestry(path: string): string[] {
  return path === "/" ? [path] : [path, ...ancestry(dirname(path))];
}

/** Names that are equal after this are one name, as they are on a Mac's disk. */
export function foldCase(name: string): string {
  return name.normalize("NFC").toLowerCase();
}
