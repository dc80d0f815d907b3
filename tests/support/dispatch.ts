// A board and a scripted worker, for tests of dispatch.
import { namesIn, readText } from "../../cli/platform/files.ts";
import { ProcessTable } from "../../cli/platform/processes/table.ts";
import { script } from "./programs.ts";
import { makeRepository, put } from "./repository.ts";
import { until } from "./world.ts";

/** A board, and a worker that runs `body` with its task's id in `$task`, and its try at that in `$try`. */
export async function prepare(world, list, body, files = {}) {
  await makeRepository(world, files);
  put(world.root, { "list.md": list.map((item) => `- [ ] ${item}`).join("\n") });
  await world.json(["board", "import", "../list.md"]);
  script(
    world,
    "worker",
    `root=${world.root}
task=$(printf '%s\\n' "$AGENTGRID_PROMPT" | sed -n 's/.*Your task is \\(T[0-9]*\\).*/\\1/p')
echo $task >>$root/starts; try=$(grep -c "^$task$" $root/starts); printf '%s\\n' "$AGENTGRID_PROMPT" >$root/prompt-$task-$try
${body}`,
  );
}

export const DISPATCH = ["dispatch", "--agents", "worker", "--check", "! grep -r bad --include='T*' ."];
export const states = async (world) => (await world.json(["task", "list"])).tasks.map(({ state }) => state);
export const starts = (world) => readText(`${world.root}/starts`).trim().split("\n").sort();

export const report = (world) => world.json(["dispatch", "report"]);
export const worktreesOf = (world) => namesIn(`${world.state}/worktrees`);

export function untilOver(world) {
  return until("the dispatch is over", async () => {
    const found = await report(world);
    return found.dispatch.state !== "running" && found;
  });
}

/** The command lines of all processes that are in one of the world's worktrees. */
export function processesInWorktrees(world) {
  const { source } = new ProcessTable();
  // A folder that has been deleted can no longer be resolved, but the variable stays.
  return source.all().filter(({ pid }) => source.environment(pid)?.PWD?.startsWith(`${world.state}/worktrees/`)).map((
    { pid },
  ) => source.argv(pid).join(" "));
}

/** The alerts that the world's notify_command has had. */
export async function listenToAlerts(world) {
  await world.json(["config", "set", "notify_command", `cat >>${world.root}/alerts`]);
  return () => (readText(`${world.root}/alerts`) ?? "").split("\n").slice(0, -1).map((line) => JSON.parse(line));
}
