// A bare repository as a world's remote, and somebody else's clone of it.
import { commit, git } from "./repository.ts";

export async function addRemote(world) {
  const [bare, clone] = [`${world.root}/remote.git`, `${world.root}/clone`];
  await git(world, world.root, "init", "-q", "--bare", "-b", "main", bare);
  await git(world, bare, "config", "core.logAllRefUpdates", "always");
  await git(world, world.project, "remote", "add", "origin", bare);
  await git(world, world.project, "push", "-q", "-u", "origin", "main");
  await git(world, world.root, "clone", "-q", bare, clone);
  const lines = async (...args) => (await git(world, bare, ...args)).split("\n").filter(Boolean);
  async function change(branch, work) {
    await git(world, clone, "fetch", "-q");
    await git(world, clone, "checkout", "-q", "-B", branch, `origin/${branch}`);
    const result = await work();
    await git(world, clone, "push", "-q", "origin", branch);
    return result;
  }
  return {
    bare,
    clone,
    lines,
    branches: () => lines("for-each-ref", "--format=%(refname:short)", "refs/heads"),
    filesOf: (branch) => lines("ls-tree", "-r", "--name-only", branch),
    commitTo: (branch, files) => change(branch, () => commit(world, clone, files, "Somebody else's")),
    squash: (branch) =>
      change("main", async () => {
        await git(world, clone, "merge", "-q", "--squash", `origin/${branch}`);
        await git(world, clone, "commit", "-q", "-m", `Squash of ${branch}`);
      }),
  };
}
