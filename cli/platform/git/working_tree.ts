import type { Caller } from "../context.ts";
import { AgentgridError } from "../errors.ts";
import { Git } from "./client.ts";

/**
 * The tracked and untracked paths below a folder, without those that git ignores. Deleted files are among them, and a
 * submodule or nested repository is one path. For a folder in no repository, an empty one is made at `spareGitDir`, so
 * that its `.gitignore` files count all the same.
 */
export async function workingTreePaths(caller: Caller, folder: string, spareGitDir: string): Promise<string[]> {
  const git = new Git(caller, folder);
  const list = ["ls-files", "-z", "--cached", "--others", "--exclude-standard"];
  const listed = await git.run(list).catch(async (error) => {
    if (!(error instanceof AgentgridError && error.code === "no_repository")) throw error;
    await git.run(["init", "--bare", "--template=", spareGitDir]);
    return await git.run([`--git-dir=${spareGitDir}`, "--work-tree=.", ...list]);
  });
  // A file with a merge conflict is listed once for each side.
  return [...new Set(listed.split("\0").filter(Boolean).map((path) => path.replace(/\/$/, "")))];
}
