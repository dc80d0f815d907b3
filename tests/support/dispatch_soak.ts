// A dispatch of scripted workers with seeded faults, during which the dispatcher and tmux are killed.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { namesIn, readText } from "../../cli/platform/files.ts";
import { dice } from "./dice.ts";
import { processesInWorktrees } from "./dispatch.ts";
import { script } from "./programs.ts";
import { git, makeRepository, put } from "./repository.ts";
import { until, World } from "./world.ts";

const FILES = 50;
const MOST_TASKS = 1000;
/** The dispatcher or tmux is killed about once for so many tasks. */
const TASKS_FOR_A_KILL = 40;

/** How often each kind of task comes up in a hundred, and the reason that it must be blocked for. */
const KINDS = {
  plain: { share: 68 },
  commits: { share: 6 },
  conflicts: { share: 6 },
  limited: { share: 4 },
  crashes: { share: 4 },
  hangs: { share: 3 },
  breaks: { share: 3 },
  hangsCheck: { share: 1 },
  alwaysHangs: { share: 1, reason: /it stalled/ },
  alwaysCrashes: { share: 1, reason: /its turn failed/ },
  alwaysBreaks: { share: 1, reason: /check fails/ },
  idles: { share: 2, reason: /its agent asks: Which one\?/ },
};

// Each task has a line of its own in files that are there from the start, so that the repository is the same at any size.
const WORKER = `
task=$(echo "$AGENTGRID_PROMPT" | sed -n 's/.*Your task is \\(T[0-9]*\\): .*/\\1/p'); . "$root/plan/$task"
once() { [ ! -e "$root/tried/$task" ] && : >"$root/tried/$task"; }
hang() { setsid sleep 9999 & exec sleep 9999; }
sleep $nap
case $kind in
  idles) echo "Which one?"; exit;;
  alwaysHangs) hang;;
  alwaysCrashes) kill -9 $$;;
  alwaysBreaks) : >bad;;
  limited) once && { echo "retry-after: 1"; exit 75; };;
  crashes) once && kill -9 $$;;
  hangs) once && hang;;
  breaks) once && : >bad || rm -f bad;;
  hangsCheck) once && : >hang || rm -f hang;;
  conflicts) { grep '^T' $shared; echo $task; } 2>/dev/null | sort -u >$root/$task; mv $root/$task $shared;;
esac
sed -i "s/^$task\\$/$task done/" $file
[ $kind != commits ] || git commit -qam "Half of it"
exit 0`;

const CHECK =
  `[ ! -e hang ] || sleep 9999; [ ! -e bad ] && ! grep -qs '^<<<<<<<' shared-* && git rev-parse 'HEAD^{tree}' >>"$PASSED"`;

function planOf(count, random) {
  const deck = Object.entries(KINDS).flatMap(([kind, { share }]) => Array(share).fill(kind));
  const tasks = [];
  for (let cards = [], conflicts = 0; tasks.length < count;) {
    // Every hundred has the same faults, in another order.
    if (cards.length === 0) {
      cards = deck.map((kind) => [random(), kind]).sort(([a], [b]) => a - b).map(([, kind]) => kind);
    }
    const [kind, at] = [cards.pop(), tasks.length];
    const earlier = random() < 0.1 && tasks[Math.floor(random() * at)];
    tasks.push({
      id: `T${at + 1}`,
      kind,
      file: `file-${at % FILES}`,
      shared: kind === "conflicts" ? `shared-${Math.floor(conflicts++ / 2)}` : "",
      nap: (0.2 + 2 * random()).toFixed(1),
      after: earlier && !KINDS[earlier.kind].reason && earlier.id,
    });
  }
  return tasks;
}

async function prepare(world, tasks) {
  const linesOf = (file) =>
    Array.from({ length: MOST_TASKS / FILES }, (_, row) => `T${row * FILES + file + 1}\n-\n`).join("");
  await makeRepository(
    world,
    Object.fromEntries(Array.from({ length: FILES }, (_, at) => [`file-${at}`, linesOf(at)])),
  );
  Deno.mkdirSync(`${world.root}/tried`);
  put(world.root, {
    ...Object.fromEntries(
      tasks.map((
        { id, kind, file, shared, nap },
      ) => [`plan/${id}`, `kind=${kind} file=${file} shared=${shared} nap=${nap}\n`]),
    ),
    "list.md": tasks.map(({ id, after }) => `- [ ] n${id}: work${after ? ` (after n${after})` : ""}`).join("\n"),
  });
  await world.json(["board", "import", "../list.md"]);
  for (const name of ["one", "two", "three", "four"]) script(world, name, `root=${world.root}${WORKER}`);
  world.env.PASSED = `${world.root}/passed`;
}

function busyMs() {
  const [user, nice, system, , , irq, softIrq] = readText("/proc/stat").split(/\s+/, 8).slice(1).map(Number);
  return (user + nice + system + irq + softIrq) * 10;
}

/** Returns how often the dispatcher and tmux were killed. */
async function runWithKills(world, args, count, random) {
  using store = new DatabaseSync(`${world.state}/state.db`, { timeout: 10_000 });
  const ended = () => store.prepare("SELECT count(*) AS n FROM board_items WHERE state IN ('done', 'blocked')").get().n;
  const kills = { dispatcher: 0, tmux: 0 };
  let run;
  const start = (words) => {
    const own = run = world.spawn("agentgrid", ["--json", ...words]);
    own.finished.then(() => own.isOver = true);
  };
  start(args);
  const step = Math.min(TASKS_FOR_A_KILL, count / 3);
  for (let next = step * random(), turn = 0; next < count - step / 2; next += step, turn++) {
    await until(`${next} tasks have ended`, () => run.isOver || ended() > next, 600_000);
    if (run.isOver) break;
    if (turn % 3 !== 0 && (await world.processes()).length > 0) await world.crash().then(() => kills.tmux++, () => {});
    if (turn % 3 === 1) continue;
    run.child.kill("SIGKILL");
    await run.finished;
    kills.dispatcher++;
    start(["dispatch", "resume"]);
  }
  const { stdout, stderr } = await run.finished;
  assert.equal(JSON.parse(stdout).dispatch?.state, "finished", stdout.slice(-2000) + stderr);
  return kills;
}

async function assertOutcome(world, tasks) {
  const report = await world.json(["dispatch", "report"]);
  const subjects = (await git(world, world.project, "log", "--first-parent", "--format=%s")).split("\n");
  for (const { id, kind, file, shared } of tasks) {
    const { state, reason } = report.tasks.find((task) => task.id === id);
    const [expected, name] = [KINDS[kind].reason, `${id} (${kind}) is ${state}: ${reason}`];
    assert.equal(state, expected ? "blocked" : "done", name);
    if (expected) assert.match(reason, expected, name);
    assert.equal(
      subjects.filter((subject) => new RegExp(`\\b${id}: `).test(subject)).length,
      expected ? 0 : 1,
      `${name}; its commits`,
    );
    assert.equal(
      readText(`${world.project}/${file}`).split("\n").includes(`${id} done`),
      !expected,
      `${name}; its line`,
    );
    if (shared) {
      assert(readText(`${world.project}/${shared}`).split("\n").includes(id), `${name}; its side of the conflict`);
    }
  }
  const passed = new Set(readText(world.env.PASSED).split("\n"));
  const trees = (await git(world, world.project, "log", "-g", "--format=%T", "main")).split("\n");
  assert.deepEqual(trees.filter((tree) => !passed.has(tree)), [], "the base pointed to trees that had not passed");
  return report;
}

async function assertTidy(world, blocked) {
  assert.equal(await git(world, world.project, "status", "--porcelain"), "");
  assert.equal(namesIn(`${world.state}/worktrees`).length, blocked, "worktrees");
  assert.equal(
    (await git(world, world.project, "worktree", "list")).split("\n").length,
    blocked + 1,
    "git's worktrees",
  );
  assert.equal((await git(world, world.project, "branch")).split("\n").length, blocked + 1, "branches");
  assert.deepEqual((await world.json(["status"])).panes, []);
  assert.deepEqual(processesInWorktrees(world), [], "processes");
}

/** Throws unless every task is merged once or blocked for its true reason, and the base only had trees that passed. */
export async function soakDispatch({ tasks: count, workers, seed, limit = "15s", flags = [] }) {
  await using world = new World();
  const { roll: random } = dice(seed);
  const tasks = planOf(count, random);
  await prepare(world, tasks);
  const [startedAt, busyBefore] = [Date.now(), busyMs()];
  const limits = ["--stall-limit", limit, "--check-limit", limit];
  const args = [
    "dispatch",
    "--agents",
    "one,two,three,four",
    "--parallel",
    String(workers),
    "--check",
    CHECK,
    "--merge",
  ];
  const kills = await runWithKills(world, [...args, ...limits, ...flags], count, random);
  const [seconds, cpuMs] = [Math.round((Date.now() - startedAt) / 1000), busyMs() - busyBefore];
  const report = await assertOutcome(world, tasks);
  const blocked = report.tasks.filter(({ state }) => state === "blocked").length;
  await assertTidy(world, blocked);
  const summary =
    `${count} tasks in ${seconds} s: ${count - blocked} merged, ${blocked} blocked, ${report.checks.count} checks; ` +
    `the dispatcher was killed ${kills.dispatcher} times, and tmux ${kills.tmux}`;
  return { cpuMs, summary };
}
