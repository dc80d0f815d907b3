import { DENO_RUN } from "../../cli/platform/self.ts";
import { BIN, until, World } from "../../tests/support/world.ts";
import { compare, floor, percentile, printFigure, time } from "./measure.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

function untilCats(world, count) {
  return until(
    `${count} programs run`,
    async () => (await world.processes()).filter(({ command }) => command === "cat").length === count,
  );
}

/** A square window in which each pane has its program under a wrapper shell, a label and a log pipe. */
function bareGrid(world, side) {
  const program = "sh -c 'cat -; exec sh'";
  const cuts = side - 1;
  return [
    `new-session -d -s bare -x ${side * 101 - 1} -y ${side * 31} ${program}`,
    ...range(cuts).map(() => `split-window -d -v -l 30 -t bare:.0 ${program}`),
    ...range(side * cuts).map((cut) =>
      `split-window -d -h -l 100 -t bare:.${cuts - Math.floor(cut / cuts)} ${program}`
    ),
    ...range(side * side).flatMap((pane) => [
      `set -p -t bare:.${pane} @pane_label 'Agent ${pane}'`,
      `pipe-pane -t bare:.${pane} 'exec cat >>${world.root}/${pane}.log'`,
    ]),
  ].join("\n");
}

async function compareLaunch(world, name, { target, side, args }) {
  const timeThenClose = async (session, measure) => {
    const milliseconds = await measure();
    const cats = side * side * (session === "bare" ? 2 : 1);
    await until(
      "every program runs",
      async () => (await world.processes()).filter(({ command }) => /^cat( -)?$/.test(command)).length >= cats,
    );
    await world.tmux("kill-session", "-t", session);
    await until("they have ended", async () => (await world.processes()).length <= 2);
    return milliseconds;
  };
  await compare(name, {
    target,
    rounds: 9,
    ours: () => timeThenClose("agentgrid", () => time(world, BIN, [...args, "--json"])),
    bare: () => timeThenClose("bare", () => floor(world, ["source-file", "-"], { stdin: bareGrid(world, side) })),
  });
}

export async function creation() {
  await using world = new World();
  await world.tmux("new-session", "-d", "-s", "keep");
  await compareLaunch(world, "create 10x10", { target: 1.35, side: 10, args: ["10x10", "cat"] });
}

export async function status() {
  for (const program of ["cat", "sh"]) {
    await using world = new World();
    await world.json(["10x10", program]);
    if (program === "cat") await untilCats(world, 100);
    const format =
      "#{pane_id} #{session_name}:#{window_index}.#{pane_index} #{@pane_label} #{@pane_status} #{pane_current_command}";
    await compare(`status --json, 100 panes of ${program}`, {
      target: program === "sh" ? 1.6 : 2,
      rounds: 41,
      ours: () => time(world, BIN, ["status", "--json"]),
      bare: () => floor(world, ["list-panes", "-a", "-F", format]),
    });
  }
}

/** What any Deno program pays that runs tmux and reads SQLite, with none of our code. */
export async function leastPossible() {
  await using world = new World();
  await world.json(["5x5", "cat"]);
  Deno.writeTextFileSync(
    `${world.root}/least.js`,
    `import { DatabaseSync } from "node:sqlite";
    const listing = new Deno.Command("tmux", { args: ["-u", "list-panes", "-a"] }).output();
    new DatabaseSync("${world.state}/state.db").prepare("SELECT * FROM agents").all();
    await listing;
    Deno.exit();`,
  );
  await compare("one tmux call and one query, from Deno", {
    target: 1.3,
    rounds: 41,
    ours: () => time(world, Deno.execPath(), [...DENO_RUN, `${world.root}/least.js`]),
    bare: () => floor(world, ["list-panes", "-a"]),
  });
}

export async function broadcast() {
  await using world = new World();
  const { panes } = await world.json(["5x5", "cat"]);
  await untilCats(world, 25);
  const pastes = panes.flatMap((
    { pane },
  ) => [";", "paste-buffer", "-p", "-b", "bare", "-t", pane, ";", "send-keys", "-t", pane, "Enter"]);
  await compare("broadcast to 25 plain panes", {
    target: 1.7,
    rounds: 41,
    ours: () => time(world, BIN, ["broadcast", "hello there", "--json"]),
    bare: () => floor(world, ["load-buffer", "-b", "bare", "-", ...pastes], { stdin: "hello there" }),
  });
}

/** From the moment a program is let go to the exit of the `wait` that was blocked on it. */
export async function waitDelay() {
  await using world = new World();
  await world.spawn("mkfifo", ["gate"]).finished;
  const [shell] = (await world.json(["1x1", "sh"])).panes;
  const starts = {
    "a program's exit": async () => (await world.json(["add", "cat gate"])).panes[0].pane,
    "a shell's prompt": async () => (await world.json(["send", shell.pane, "cat gate"])).results[0].pane,
  };
  for (const [change, start] of Object.entries(starts)) {
    const delays = [];
    for (const round of range(20)) {
      const pane = await start();
      const waiting = world.run(["wait", pane]);
      // The change lands at a different point of any polling cycle each round.
      await sleep(400 + round * 17);
      await Deno.writeTextFile(`${world.project}/gate`, "");
      const changedAt = performance.now();
      await waiting;
      delays.push(performance.now() - changedAt);
      if (pane !== shell.pane) await world.json(["kill", pane]);
    }
    const p95 = percentile(delays, 0.95);
    printFigure(`wait after ${change}, p95`, `${p95.toFixed(0)} ms`, "target 100 ms", p95 <= 100);
  }
}

export async function idleCost() {
  const seconds = 10;
  await using world = new World();
  await world.json(["10x10", "sh"]);
  await until(
    "every shell runs",
    async () => (await world.processes()).filter(({ command }) => command === "sh").length === 100,
  );
  const processes = await world.processes();
  const cpuMs = () =>
    processes.reduce((sum, { pid }) => {
      const [user, system] = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ")[1].split(" ").slice(11, 13);
      return sum + (Number(user) + Number(system)) * 10;
    }, 0);
  const before = cpuMs();
  await sleep(seconds * 1000);
  const percent = (cpuMs() - before) / (seconds * 10);
  const denos = (await world.processes()).filter(({ command }) => /^\S*\/(deno|agentgrid) /.test(command)).length;
  printFigure(
    "CPU of 100 idle panes",
    `${percent.toFixed(1)}%`,
    `target 1%; ${denos} Deno processes`,
    percent < 1 && denos === 0,
  );
}

export async function saving() {
  await using world = new World();
  await world.tmux("new-session", "-d", "-s", "keep");
  await world.json(["5x5", "cat"]);
  await untilCats(world, 25);
  const format = "#{pane_id} #{window_layout} #{@pane_label} #{pane_current_path} #{pane_current_command}";
  await compare("save 25 plain panes", {
    target: 1.7,
    rounds: 41,
    ours: () => time(world, BIN, ["save", "--json"]),
    bare: () => floor(world, ["list-panes", "-a", "-F", format]),
  });
  await world.tmux("kill-session", "-t", "agentgrid");
  await compareLaunch(world, "restore 25 plain panes", { target: 1.7, side: 5, args: ["restore", "default"] });
}
