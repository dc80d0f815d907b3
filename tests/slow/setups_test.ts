// One short tour of the product, taken through each set-up.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { assertEvenGrid, untilEven } from "../support/geometry.ts";
import { openGrid, script, untilFile } from "../support/programs.ts";
import { git, makeRepository } from "../support/repository.ts";
import { SETUPS, SetUpWorld } from "../support/setups.ts";
import { until } from "../support/world.ts";

const ODD_TEXT = `é日🙂 $HOME \\$x \${y} #{pane_id} #[bold] 100%d "it's" ~;`;
const outline = ({ panes }) => panes.map(({ grid, label, command, cwd }) => [grid, label, command, cwd]);
const statusOf = async (world, target) => (await world.json(["status", target])).panes[0].status;

async function openLabelledGrid(world) {
  const [first] = await openGrid(world, "1x2", "--name", ODD_TEXT);
  await world.json(["add", "right", "listener", "--pane", "2", "--label", ODD_TEXT]);
  const { panes } = await world.json(["status"]);
  assert.deepEqual(outline({ panes })[2], [ODD_TEXT, ODD_TEXT, "listener", world.project]);
  assert.match(await world.format(first, "#{E:pane-border-format}"), /IDLE.*Agent 1/i);
  return panes.map(({ pane }) => pane);
}

async function useShell(world, pane) {
  await world.json(["send", "1", "sh -c 'echo $AGENTGRID_AGENT_ID >../job; read line'"]);
  const { panes: [{ id }] } = await world.json(["status", "1"]);
  assert.equal(await untilFile(`${world.root}/job`), `${id}\n`);
  assert.equal(await statusOf(world, "1"), "running");
  await world.json(["input", "1", "--key", "Enter"]);
  await until("the job has ended", async () => await statusOf(world, "1") !== "running");
  await world.json(["send", "1", "agentgrid report needs-input; cat"]);
  await world.untilBorder(pane, "needs-input");
}

async function useProgram(world, pane) {
  await world.json(["send", ODD_TEXT, ODD_TEXT]);
  assert.equal((await world.attempt(["send", "3", "x".repeat(5000)])).results[0].delivery, "refused");
  await world.json(["input", "3", "yes\\n"]);
  assert.equal((await world.attempt(["wait", "3"])).code, 7);
  assert.equal(readText(`${world.root}/heard`), `${ODD_TEXT}\nyes\n`);
  await world.untilBorder(pane, "failed");
  for (const command of ["read", "logs"]) {
    await until(`${command} has the text`, async () => (await world.run([command, "3"])).stdout.includes(ODD_TEXT));
  }
}

async function resize(world, pane) {
  await world.tmux("resize-window", "-t", pane, "-x", "91", "-y", "25");
  await untilEven(world, pane);
  await assertEvenGrid(world, pane, "1x3");
}

async function crashAndRestore(world) {
  await world.json(["add", "down", "cat -u", "--pane", "1"]);
  // A program that has ended comes back as the shell that followed it.
  const saved = outline(await world.json(["save"])).map((pane) =>
    pane[2] === "listener" ? pane.with(2, "shell") : pane
  );
  await world.crash();
  assert.deepEqual(outline(await world.json(["restore", "--last"])), saved);
  await world.json(["kill"]);
  assert.deepEqual(outline(await world.json(["restore", "default"])), saved);
}

async function mergeWork(world) {
  const { id, worktree } = await world.json(["new", "-a", "echo done >'wörk $x.txt'", "-n", "tâche"]);
  await world.json(["wait", id]);
  assert.deepEqual((await world.json(["merge", id])).files, ["wörk $x.txt"]);
  assert.equal(readText(`${world.project}/wörk $x.txt`), "done\n");
  await world.json(["kill", "all"]);
  await world.json(["rm", id]);
  assert(!(await git(world, world.project, "worktree", "list")).includes(worktree));
  assert(!(await world.json(["status"])).panes.some(({ label }) => label === ODD_TEXT));
}

for (const [name, { lacks, folders, arrange, settle }] of Object.entries(SETUPS)) {
  Deno.test(`the tour with ${name}${lacks ? ` (skipped: ${lacks})` : ""}`, { ignore: Boolean(lacks) }, async () => {
    await using world = new SetUpWorld("/tmp", folders);
    await makeRepository(world);
    script(world, "listener", `head -n 2 >${world.root}/heard; exit 7`);
    arrange(world);
    settle?.(world);

    const [shell, , program] = await openLabelledGrid(world);
    await useShell(world, shell);
    await useProgram(world, program);
    await resize(world, shell);
    await crashAndRestore(world);
    await mergeWork(world);
    assert.equal(readText(`${world.state}/logs/watcher.log`) ?? "", "");
  });
}
