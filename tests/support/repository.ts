// A world whose project is a real git repository.
import assert from "node:assert/strict";
import { namesIn, readText, replaceFile } from "../../cli/platform/files.ts";
import { until } from "./world.ts";

export const LINES = Array.from({ length: 30 }, (_, at) => `line ${at + 1}\n`).join("");

export async function git(world, folder, ...args) {
  const { code, stdout, stderr } = await world.spawn("git", args, { cwd: folder }).finished;
  assert.equal(code, 0, `git ${args.join(" ")}: ${stderr}`);
  return stdout.trimEnd();
}

export function put(folder, files) {
  for (const [name, text] of Object.entries(files)) {
    replaceFile(`${folder}/${name}`, typeof text === "string" ? text : JSON.stringify(text), 0o644);
  }
}

export async function commit(world, folder, files, message = "A change") {
  put(folder, files);
  await git(world, folder, "add", "-A");
  await git(world, folder, "commit", "-q", "--allow-empty", "-m", message);
  return await git(world, folder, "rev-parse", "HEAD");
}

export async function makeRepository(world, files = {}, folder = world.project) {
  put(world.home, {
    ".gitconfig": '[user]\nname = Test\nemail = test@example.com\n[protocol "file"]\nallow = always\n',
  });
  Deno.mkdirSync(folder, { recursive: true });
  await git(world, folder, "init", "-q", "-b", "main");
  return await commit(world, folder, { "file.txt": LINES, ...files }, "First");
}

export function editLine(folder, number, text) {
  put(folder, { "file.txt": readText(`${folder}/file.txt`).replace(`line ${number}\n`, `${text}\n`) });
}

/** Starts `cat` in a new worktree. */
export function start(world, name, ...flags) {
  return world.json(["new", "-a", "cat", "-n", name, ...flags]);
}

/** An agent that has had its pane closed. */
export async function finished(world, name, ...flags) {
  const agent = await start(world, name, ...flags);
  await world.json(["kill", agent.id]);
  return agent;
}

export async function untilEnded(world, label) {
  const find = async () => (await world.json(["list"])).agents.find((agent) => agent.label === label && agent.ended_at);
  return await until(`${label} has ended`, find);
}

/** All that a failed command must leave as it was. */
export async function stateOf(world, folder = world.project) {
  const asked = [["for-each-ref"], ["worktree", "list"], ["status", "--porcelain"], ["diff", "HEAD"]];
  return await Promise.all(asked.map((args) => git(world, folder, ...args)));
}

/** A merge that must fail, and change nothing. */
export async function refused(world, { label, worktree }, ...flags) {
  const look = async () => [await stateOf(world), await stateOf(world, worktree), namesIn(`${world.state}/worktrees`)];
  const before = await look();
  const result = await world.attempt(["merge", label, ...flags]);
  assert.equal(result.code, 1, JSON.stringify(result));
  assert.equal(result.merged, false);
  assert.deepEqual(await look(), before);
  return result;
}

export function putHook(folder, name, body) {
  replaceFile(`${folder}/${name}`, `#!/bin/sh\n${body}\n`, 0o755);
}

/** Oldest first. */
export async function subjectsOf(world, branch = "main") {
  return (await git(world, world.project, "log", "--topo-order", "--reverse", "--format=%s", branch)).split("\n");
}

export async function filesOf(world, branch = "main") {
  return (await git(world, world.project, "ls-tree", "-r", "--name-only", branch)).split("\n");
}

export async function pathsShown(world, target) {
  return (await world.json(["diff", target, "--stat"])).files.map(({ path }) => path).sort();
}

/** The options for a command that an agent runs. */
export const AS_AGENT = { env: { CLAUDECODE: "1", AGENTGRID_AGENT_ID: "x" } };
