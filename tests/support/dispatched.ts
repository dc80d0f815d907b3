// For tests of what happens to the finished work of a dispatch.
import { readText } from "../../cli/platform/files.ts";
import { ProcessTable } from "../../cli/platform/processes/table.ts";
import { script } from "./programs.ts";
import { git } from "./repository.ts";

/** A check that notes each tree that it runs on in `checks`, and each that passes in `passed`. */
export function notingCheck(world, body) {
  const note = (file) => `git rev-parse HEAD^{tree} >>$root/${file}`;
  return script(world, "judge", `root=${world.root}; ${note("checks")}\n(${body}\n) && ${note("passed")}`);
}

export function linesOf(world, file) {
  return readText(`${world.root}/${file}`)?.trim().split("\n") ?? [];
}

/** The subjects on the first-parent line of main, oldest first. */
export async function firstParentsOf(world) {
  return (await git(world, world.project, "log", "--first-parent", "--reverse", "--format=%s", "main")).split("\n");
}

/** The trees that agentgrid has moved main to, and that `notingCheck` never passed. */
export async function uncheckedTreesOf(world) {
  const moves = await git(world, world.project, "log", "-g", "--grep-reflog=agentgrid", "--format=%T", "main");
  return moves.split("\n").filter((tree) => !linesOf(world, "passed").includes(tree));
}

export function isAlive(pid) {
  return new ProcessTable().source.info(Number(pid)) !== undefined;
}
