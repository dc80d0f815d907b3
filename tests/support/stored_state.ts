// A state folder as text, to be kept in tests/fixtures and opened by every later version.
// When a format changes, add another: deno run -A tests/support/stored_state.ts NAME
import { DatabaseSync } from "node:sqlite";
import { StateFolder } from "../../cli/platform/state_folder.ts";
import { Store } from "../../cli/platform/store/store.ts";
import { logConversation } from "../../cli/terminal/panes/conversation_log.ts";
import { declareListener } from "./bots.ts";
import { MET, task } from "./goal.ts";
import { startAgents, writeFiles } from "./network.ts";
import { script } from "./programs.ts";
import { addRemote } from "./remote.ts";
import { editLine, git, makeRepository } from "./repository.ts";
import { serve } from "./web.ts";
import { REPOSITORY, until, World } from "./world.ts";

export const FIXTURES = `${REPOSITORY}/tests/fixtures/state`;
/** Locks, caches, and what each launch writes again. */
const PASSING = /^(run(?!.*\.layout$)|cache|assets|worktrees)\/|(-wal|-shm|\/lock|\/start|address\.json)$/;
const TIME_KEY = /(^|_)(at|since|ts)$|^duration_ms$/;

/** What is asked of a state folder. The answers are kept with it. */
const QUESTIONS = [
  "config get",
  "hosts list",
  "preset show mine",
  "sessions",
  "list",
  "logs Café",
  "queue list --all",
  "mail log",
  "task show T2",
  "task show T3",
  "task list",
  "epic list",
  "dispatch report",
  "discuss read talk",
  "discuss read done",
  "memory list",
  "runs -n 100",
  "hub members",
];
const QUESTIONS_FOR_A_HUB = ["net list", "net room read crew", "net schedule list"];

/** What the state refers to, and does not hold. */
export async function prepareSurroundings(world) {
  await makeRepository(world);
  writeFiles(world.project, { ".agentgrid.json": JSON.stringify({ check: "true" }) });
  const prompt = { type: "user", message: { content: "needle" } };
  writeFiles(world.home, { ".claude/projects/any/talk.jsonl": `${JSON.stringify(prompt)}\n` });
  declareListener(world);
}

export function readStore(world, read) {
  const store = new Store(new StateFolder(world.env, world.project));
  try {
    return read(store);
  } finally {
    store.close();
  }
}

export async function answersOf(world, questions) {
  const answers = {};
  for (const question of questions) {
    const text = JSON.stringify(
      await world.json(question.split(" ")),
      (key, value) => TIME_KEY.test(key) ? undefined : value,
    );
    answers[question] = JSON.parse(text.replaceAll(world.root, "{{ROOT}}"));
  }
  // Their order goes by the times of files.
  answers.list?.agents.sort((a, b) => a.id.localeCompare(b.id));
  return answers;
}

export function filesIn(folder, prefix = "") {
  return [...Deno.readDirSync(`${folder}/${prefix}`)].flatMap(({ name, isDirectory, isFile }) =>
    isDirectory ? filesIn(folder, `${prefix}${name}/`) : isFile ? [prefix + name] : []
  );
}

function dump(path) {
  using database = new DatabaseSync(path);
  const all = (sql) => database.prepare(sql).all();
  const parts = all("SELECT type, name, sql FROM sqlite_schema WHERE sql IS NOT NULL AND name NOT LIKE 'sqlite_%'");
  const rows = parts.filter(({ type }) => type === "table").flatMap(({ name }) => {
    const values = all(`SELECT name FROM pragma_table_info('${name}')`).map((column) => `quote("${column.name}")`);
    return all(`SELECT ${values.join(" || ', ' || ")} AS row FROM ${name}`).map(({ row }) =>
      `INSERT INTO ${name} VALUES (${row})`
    );
  });
  const version = `PRAGMA user_version = ${all("PRAGMA user_version")[0].user_version}`;
  return ["PRAGMA foreign_keys = OFF", ...parts.map(({ sql }) => sql), ...rows, version].map((line) => `${line};\n`)
    .join("");
}

/** Times are kept as ages, so that nothing in a fixture grows old enough to be cleared away. */
export function unpack(name, world) {
  const now = Date.now();
  for (const file of filesIn(`${FIXTURES}/${name}/files`)) {
    const text = Deno.readTextFileSync(`${FIXTURES}/${name}/files/${file}`).replaceAll("{{ROOT}}", world.root)
      .replace(/\{\{AGE (-?\d+)\}\}/g, (_, age) => String(now - age));
    const path = file.replace(/\.sql$/, "");
    writeFiles(world.state, { [path]: path === file ? text : "" });
    if (path === file) continue;
    using database = new DatabaseSync(`${world.state}/${path}`);
    database.exec(`PRAGMA journal_mode = WAL; ${text}`);
  }
  return JSON.parse(Deno.readTextFileSync(`${FIXTURES}/${name}/answers.json`));
}

/** A goal, whose one task goes out on a branch that is then merged. */
async function reachGoal(world) {
  const remote = await addRemote(world);
  const plan = { tasks: [task("menu")] };
  script(world, "thinker", `[ -e menu ] && echo '${JSON.stringify(MET)}' || echo '${JSON.stringify(plan)}'`);
  const team = ["--agents", "touch menu", "--planner", "thinker", "--headless"];
  await world.attempt(["dispatch", ...team, "--goal", "A menu", "--yes", "--merge", "--branch", "night", "--pr"]);
  await remote.squash("night");
  await world.attempt(["dispatch", "resume"]);
  // No forge runs here, so this stands for an import of its issues.
  const [{ project }] = readStore(world, (store) => store.all("SELECT project FROM dispatches"));
  readStore(world, (store) => store.insert("issue_imports", { project, label: "agent", any_author: 0 }));
  readStore(world, (store) => store.insert("taken_issues", { project, scope: "example.net/shop", number: 1 }));
}

async function reviewWork(world, { id }) {
  await world.attempt(["merge", id, "--check", "false"]);
  await using server = await serve(world);
  const comments = [{ id: "first", path: "file.txt", line: 1, isRemoved: false, code: "mine", text: "Why?" }];
  await server.post("_review_save", JSON.stringify({ worktree: id, comments, viewed: [["file.txt", "index 1..2"]] }));
}

async function useEverything(world) {
  const run = (line, ...more) => world.json([...line.split(" "), ...more]);
  await prepareSurroundings(world);
  await run("config set default_prompt", "Sé breve");
  await run("hosts add build me@build.example.net --cwd shop");
  await run("trust --yes");
  await run("1x2 bot --name shop");
  await run("name 1 Café");
  await run("send 1 --request-id first", "line 'one'");
  await run("mail send 2 --quiet hello");
  await run("save monday");
  await run("preset save mine");
  const agent = await run("new -a bot -n feat/x");
  const conversation = { id: "talk", adapter: "claude", cwd: world.project, settings: { HOME: world.home } };
  readStore(world, (store) => logConversation(store, { record: agent, label: agent.label }, conversation));
  editLine(agent.worktree, 1, "mine");
  await reviewWork(world, agent);
  await run("race Edit --merge --agents", "sh -c 'echo theirs >file.txt'");
  await run("conflicts --notify");
  await run("kill sh --grid race");
  await run("epic add Shop");
  await run("story add Cart --epic E1");
  await run("task add Schema --story S1");
  await run("task add Store --after T1 --priority high");
  await run("task update T2 --note", "Mind the index");
  await run("task done T1");
  await run("task update T2 --state blocked");
  await run("task add Notes");
  const limited = "sh -c 'echo retry-after: 0; exit 75'";
  const { dispatch } = await world.attempt(["dispatch", "--agents", `${limited},touch notes.txt`]);
  // No real agent runs here, so this stands for what one would have used.
  const spending = {
    dispatch: dispatch.id,
    conversation: "gone",
    adapter: "claude",
    task: "T3",
    tokens: 1200,
    cost_usd: 0.25,
  };
  const place = JSON.stringify({ cwd: world.project, settings: { HOME: world.home } });
  readStore(world, (store) => store.insert("dispatch_spending", { ...spending, place, is_partial: 0, is_estimate: 0 }));
  await reachGoal(world);
  await run("discuss init talk --topic Queues --participants a,b");
  await run(
    "discuss post talk -a a Mine --artifacts",
    JSON.stringify({ type: "task_breakdown", tasks: [{ id: "a", title: "Do" }] }),
  );
  await run("discuss wait talk -a b");
  await run("memory add --global", "Tests need tmux");
  await run("discuss init done --topic Names --participants a,b");
  await run("discuss post done -a a Short");
  await run("discuss finalize done");
  await world.crash();

  await using agents = await startAgents(world, `[{ name: "echo" }]`);
  await run("net send echo hello --wait");
  await agents.untilEvent("task", (await run("net send echo hold")).task_id);
  await run("net room create crew --members echo");
  await run("net room send crew hello");
  await run(
    "net schedule pause",
    (await run("net schedule create echo daily --time-zone UTC --cron", "0 9 * * *")).schedule_id,
  );
  return await answersOf(world, QUESTIONS_FOR_A_HUB);
}

/** As after a reboot: no command has yet found that the grid is gone, or read the layout that tmux noted. */
async function crashUnseen(world) {
  const { panes: [{ pane }] } = await world.json(["1x2", "cat", "--name", "late"]);
  await world.tmux("select-layout", "-t", pane, "even-vertical");
  const isNoted = (file) => file.endsWith(".layout") && Deno.readTextFileSync(`${world.state}/${file}`).includes("[");
  await until("the layout is noted", () => filesIn(world.state).some(isNoted));
  await world.crash();
}

export function pack(name, world, answers) {
  const folder = `${FIXTURES}/${name}`;
  Deno.mkdirSync(folder);
  const now = Date.now();
  for (const file of filesIn(world.state).filter((file) => !PASSING.test(file))) {
    const [path, isDatabase] = [`${world.state}/${file}`, file.endsWith(".db")];
    const text = (isDatabase ? dump(path) : Deno.readTextFileSync(path)).replaceAll(world.root, "{{ROOT}}")
      .replace(/\b1\d{12}\b/g, (time) => `{{AGE ${now - time}}}`);
    writeFiles(`${folder}/files`, { [isDatabase ? `${file}.sql` : file]: text });
  }
  writeFiles(folder, { "answers.json": `${JSON.stringify(answers, null, 1)}\n` });
}

if (import.meta.main) {
  await using world = new World();
  const answers = { ...await useEverything(world), ...await answersOf(world, QUESTIONS) };
  await crashUnseen(world);
  pack(Deno.args[0], world, answers);
}

/** A worktree is git's own, so the test makes it again where the state has it. */
export async function remakeWorktrees(world, agents) {
  for (const { worktree, branch } of agents.filter(({ worktree }) => worktree)) {
    await git(world, world.project, "worktree", "add", "-b", branch, worktree.replace("{{ROOT}}", world.root));
  }
}
