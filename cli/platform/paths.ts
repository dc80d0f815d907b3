// POSIX paths only. Importing node:path for these three would slow the start of every command.

export function basename(path: string): string {
  return path.replace(/\/+$/, "").split("/").at(-1) ?? "";
}

export function dirname(path: string): string {
  return path.replace(/\/*[^/]*\/*$/, "") || "/";
}

export function absolute(path: string, base: string): string {
  return path.startsWith("/") ? path : `${base}/${path}`;
}
