// A board whose tasks a script works on, for tests of what happens to finished work.
import { readText } from "../../cli/platform/files.ts";
import { ProcessTable } from "../../cli/platform/processes/table.ts";
import { script } from "./programs.ts";
import { git, makeRepository, put } from "./repository.ts";

/** `worker` runs `body` with its task's id in `$task`, and its try at that in `$try`. */
export async function prepareBoard(world, titles, body, files = {}) {
  await makeRepository(world, files);
  put(world.root, { "list.md": titles.map((title) => `- [ ] ${title}`).join("\n") });
  await world.json(["board", "import", "../list.md"]);
  script(
    world,
    "worker",
    `root=${world.root}
task=$(printf %s "$AGENTGRID_PROMPT" | sed -n 's/.*Your task is \\(T[0-9]*\\).*/\\1/p' | head -1)
echo $task >>$root/starts; try=$(grep -c "^$task$" $root/starts); printf %s "$AGENTGRID_PROMPT" >$root/prompt-$task-$try
${body}`,
  );
}

/** A check that notes each tree that it runs on in `checks`, and each that passes in `passed`. */
export function notingCheck(world, body) {
  const note = (file) => `git rev-parse HEAD^{tree} >>$root/${file}`;
  return script(world, "judge", `root=${world.root}; ${note("checks")}\n(${body}\n) && ${note("passed")}`);
}

export function linesOf(world, file) {
  return readText(`${world.root}/${file}`)?.trim().split("\n") ?? [];
}

export async function statesOf(world) {
  return (await world.json(["task", "list"])).tasks.map(({ state }) => state);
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
