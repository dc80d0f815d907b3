// Git does not undo a checkout that fails half way, as on a full disk or when a filter or a hook fails.
import { cpSync } from "node:fs";
import { makeFolder, unlessMissing } from "../platform/files.ts";
import { gitFolderOf } from "../platform/git/repository.ts";
import { dirname } from "../platform/paths.ts";

export interface Backup extends Disposable {
  /** Puts the files back, and the index too if asked. */
  restore(options: { index: boolean }): void;
}

function isFile(path: string): boolean {
  return unlessMissing(() => Deno.lstatSync(path))?.isDirectory === false;
}

/** A git folder can lie on another disk than its work tree, and some disks have no hard links. */
function transfer(from: string, to: string, cheaply: (from: string, to: string) => void): void {
  try {
    cheaply(from, to);
  } catch {
    cpSync(from, to, { verbatimSymlinks: true, preserveTimestamps: true });
  }
}

/** Also takes away the folders that this leaves empty. */
function removeFile(root: string, path: string): void {
  if (isFile(`${root}/${path}`)) Deno.removeSync(`${root}/${path}`);
  try {
    for (let folder = dirname(`${root}/${path}`); folder !== root; folder = dirname(folder)) Deno.removeSync(folder);
  } catch {
    // That folder has other files in it.
  }
}

/** Keeps a hard link to each file. Git replaces files and never writes into them, so restoring needs no room. */
export function backUp(root: string, paths: readonly string[]): Backup {
  const [folder, index] = ["agentgrid-backup", "index"].map((name) => `${gitFolderOf(root)}/${name}`) as [
    string,
    string,
  ];
  const discard = (): void => unlessMissing(() => Deno.removeSync(folder, { recursive: true }));
  const present = new Set(paths.filter((path) => isFile(`${root}/${path}`)));
  const files = [...present].map((path) => `${root}/${path}`);
  discard();
  try {
    makeFolder(folder);
    [...files, index].forEach((file, at) => isFile(file) && transfer(file, `${folder}/${at}`, Deno.linkSync));
  } catch (error) {
    discard();
    throw error;
  }
  return {
    restore(options) {
      for (const path of paths) if (!present.has(path)) removeFile(root, path);
      [...files, ...(options.index ? [index] : [])].forEach((file, at) => {
        Deno.mkdirSync(dirname(file), { recursive: true });
        transfer(`${folder}/${at}`, file, Deno.renameSync);
      });
    },
    [Symbol.dispose]: discard,
  };
}
