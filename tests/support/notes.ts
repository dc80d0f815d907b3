import assert from "node:assert/strict";
import { dirname } from "node:path";

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    Deno.mkdirSync(dirname(`${folder}/${name}`), { recursive: true });
    Deno.writeTextFileSync(`${folder}/${name}`, content);
  }
}

export async function git(world, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];
  const { code, stderr } = await world.spawn("git", [...identity, ...args]).finished;
  assert.equal(code, 0, stderr);
}

/** Commits the project as it is, and returns the path of a second work tree. */
export async function addWorkTree(world) {
  await git(world, "init");
  await git(world, "add", ".");
  await git(world, "commit", "--allow-empty", "-m", "Start");
  await git(world, "worktree", "add", `${world.root}/tree`);
  return `${world.root}/tree`;
}

export async function search(world, query, { flags = ["-n", "100"], ...options } = {}) {
  return (await world.json(["memory-search", query, ...flags], options)).hits;
}

/** Each hit as `path:line`, sorted. */
export async function places(world, query, options) {
  return (await search(world, query, options)).map(({ path, line }) => `${path}:${line}`).sort();
}
