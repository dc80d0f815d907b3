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
  let listed = await git.attempt(list);
  if (listed.code !== 0 && git.failure(listed).code === "no_repository") {
    await git.run(["init", "--bare", "--template=", spareGitDir]);
    listed = await git.attempt([`--git-dir=${spareGitDir}`, "--work-tree=.", ...list]);
  }
  if (listed.code !== 0) throw git.failure(listed);
  // Git only warns of a folder that it cannot read, and leaves out what is in it.
  const closed = /^warning: could not open directory '(.*)': Permission denied$/m.exec(listed.stderr)?.[1];
  if (closed !== undefined) {
    throw new AgentgridError("no_permission", `Cannot read the folder ${closed} in ${folder}`, {
      hint: "Make it readable, or have git ignore it.",
    });
  }
  // A file with a merge conflict is listed once for each side.
  return [...new Set(listed.stdout.split("\0").filter(Boolean).map((path) => path.replace(/\/$/, "")))];
}
