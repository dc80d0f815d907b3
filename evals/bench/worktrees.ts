import assert from "node:assert/strict";
import { untilFile } from "../../tests/support/programs.ts";
import { editLine, git, makeRepository, put, start } from "../../tests/support/repository.ts";
import { Terminal } from "../../tests/support/terminal.ts";
import { World } from "../../tests/support/world.ts";
import { compare, printFigure, time } from "./measure.ts";

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Worktrees that each have an edit and a new file. Every fifth conflicts with the others of its kind. */
async function fill(world, { files, worktrees }) {
  const sources = Array.from(
    { length: files },
    (_, at) => [`src/${at % 100}/${at}.ts`, `export const n = ${at};\n`.repeat(40)],
  );
  await makeRepository(world, Object.fromEntries(sources));
  const folders = [];
  for (let at = 0; at < worktrees; at++) {
    const { worktree } = await start(world, `work-${at}`);
    put(worktree, { [sources[at][0]]: "edited\n", [`new-${at}`]: "new\n" });
    if (at % 5 === 0) editLine(worktree, 1, `line of ${at}`);
    folders.push(worktree);
  }
  return folders;
}

export async function conflicts() {
  await using world = new World();
  const folders = await fill(world, { files: 5000, worktrees: 20 });
  assert.equal((await world.json(["conflicts"])).conflicts.length, 6);
  await compare("conflicts, 20 worktrees of 5,000 files", {
    target: 3,
    rounds: 7,
    ours: () => time(world, "agentgrid", ["conflicts", "--json"]),
    bare: () => time(world, "sh", ["-c", 'for folder; do git -C "$folder" status; done', "sh", ...folders]),
  });
}

/** Its own time, its children's and the tmux server's. */
export async function dashboard() {
  await using world = new World();
  for (const folder of await fill(world, { files: 500, worktrees: 60 })) await git(world, folder, "status");
  await using terminal = await Terminal.open(world);
  await terminal.enter("sh -c 'echo $$ >../pid; exec agentgrid dash'");
  await terminal.untilScreen(/60 working[^]*! work-5/);
  const pids = [Number(await untilFile(`${world.root}/pid`)), (await world.processes())[0].pid];
  const ticks = () =>
    pids.flatMap((pid) => Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ").slice(11, 15)).reduce(
      (sum, n) => sum + Number(n),
      0,
    );
  await pause(5000);
  const before = ticks();
  await pause(30_000);
  const percent = (ticks() - before) / 30;
  printFigure("dash with 60 idle agents, CPU", `${percent.toFixed(1)}%`, "target 1% of a core, over 30 s", percent < 1);
}
