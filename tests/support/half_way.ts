// A dispatch that is killed after its first task's work has gone back once. To store one as a fixture:
// AGENTGRID_BIN=PROGRAM deno run -A tests/support/half_way.ts NAME
import { DISPATCH, prepare } from "./dispatch.ts";
import { untilFile } from "./programs.ts";
import { pack } from "./stored_state.ts";
import { World } from "./world.ts";

/** The first commit is the same each time, since the stored state names it. */
export async function prepareHalfWay(world, body) {
  world.env.GIT_AUTHOR_DATE = world.env.GIT_COMMITTER_DATE = "2026-01-01T00:00:00Z";
  await prepare(world, ["a: One", "Two (after a)"], body);
}

if (import.meta.main) {
  await using world = new World();
  await prepareHalfWay(
    world,
    "[ $try = 1 ] && echo bad >$task || { read -r _; echo >$root/again; exec cat >/dev/null; }",
  );
  const { child, finished } = world.spawn("agentgrid", [...DISPATCH, "--merge"]);
  await untilFile(`${world.root}/again`);
  const { agents } = await world.json(["list"]);
  child.kill("SIGKILL");
  await finished;
  await world.crash();
  pack(Deno.args[0], world, {
    agents: agents.map(({ worktree, branch }) => ({ worktree: worktree.replace(world.root, "{{ROOT}}"), branch })),
  });
}
