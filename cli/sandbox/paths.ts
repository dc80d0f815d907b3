import { unlessMissing } from "../platform/files.ts";

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(folder.replace(/\/?$/, "/"));
}

export function realPathOf(path: string | undefined): string | undefined {
  return path ? unlessMissing(() => Deno.realPathSync(path)) : undefined;
}
