import type { Context } from "../platform/context.ts";
import { AgentgridError, messageOf, usageError } from "../platform/errors.ts";
import { realPathOf, statOf, typedPath, unlessMissing } from "../platform/files.ts";
import { workingTreePaths } from "../platform/git/working_tree.ts";
import { dirname, isWithin } from "../platform/paths.ts";
import { transferMeter } from "./limits.ts";

export interface TreeEntry {
  path: string;
  /** A `folder` entry does not include its contents. An empty submodule is one. */
  kind: "file" | "link" | "folder";
}

export interface Tree {
  root: string;
  entries: TreeEntry[];
}

export function unreadable(cause: unknown): AgentgridError {
  return new AgentgridError("upload_failed", `Cannot upload a file: ${messageOf(cause)}`, {
    hint: "It has to be readable, to stay as it is during the upload, and to have room. Or have git ignore it.",
  });
}

function rootOf(context: Context, folder: string): string {
  const root = realPathOf(typedPath(folder, context.cwd, context.env.HOME));
  if (!root || !statOf(root)?.isDirectory) {
    throw usageError(`There is no folder "${folder}" to upload`, "If that is the command, put -- before it.");
  }
  if (isWithin(realPathOf(context.env.HOME) ?? "/", root)) {
    throw usageError(`Uploading ${root} would hand over your home folder`, "Name a project's folder: --upload DIR");
  }
  return root;
}

function assertReadable(path: string): void {
  try {
    Deno.openSync(path).close();
  } catch (error) {
    throw unreadable(error);
  }
}

/** What `--upload` copies: a folder as it is on disk, with its submodules, and without what git ignores. */
export async function listTree(context: Context, folder: string, scratch: string): Promise<Tree> {
  const root = rootOf(context, folder);
  const entries: TreeEntry[] = [];
  const count = transferMeter("upload", "Have git ignore what is not needed, or name a smaller folder.");
  const realFolders = new Map<string, string | undefined>();

  // Git still lists the files of a folder that has since been replaced by a link, which may lead anywhere.
  function isBehindLink(fullPath: string): boolean {
    const parent = dirname(fullPath);
    if (!realFolders.has(parent)) realFolders.set(parent, realPathOf(parent));
    return realFolders.get(parent)?.toLowerCase() !== parent.toLowerCase();
  }

  async function addRepository(prefix: string): Promise<void> {
    for (const name of await workingTreePaths(context, `${root}/${prefix}`, `${scratch}/git`)) {
      const path = prefix + name;
      const fullPath = `${root}/${path}`;
      const info = unlessMissing(() => Deno.lstatSync(fullPath));
      if (!info && name.includes("\ufffd")) {
        throw usageError(`The name of ${path} is not UTF-8`, "Rename it, or have git ignore it.");
      }
      if (!info || isBehindLink(fullPath) || isWithin(fullPath, scratch)) continue;
      const kind = info.isFile ? "file" : info.isSymlink ? "link" : info.isDirectory ? "folder" : undefined;
      if (!kind) continue;
      if (kind === "file") assertReadable(fullPath);
      count(kind === "file" ? info.size : 0);
      entries.push({ path, kind });
      if (kind === "folder" && name !== "." && statOf(`${fullPath}/.git`)) await addRepository(`${path}/`);
    }
  }

  await addRepository("");
  return { root, entries };
}
