// Agents that are known as data, played by scripts.
import assert from "node:assert/strict";
import { readText, replaceFile } from "../cli/platform/files.ts";
import { agentAt, installed, putFile, script, untilFile } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

/** It notes its arguments, keeps a transcript, works until the file `go` is there, and asks when told to. */
const BOT = `echo "$*" >>starts; chat=chat-$2
[ "$1" != --resume ] || [ -e $chat ] || exit 4
while printf '\\033[2J\\033[Hbot> '; read -r line; do
  echo "user: $line" >>$chat
  case $line in
    ask) printf 'Allow? (y/n) '; read -r answer; echo "answer: $answer" >>$chat;;
    work) echo Thinking; until [ -e go ]; do sleep 0.05; done;;
  esac
done`;

function declareBot(world, more = {}) {
  script(world, "bot-cli", BOT);
  const rules = [
    { status: "needs-input", pattern: "\\(y/n\\)$", reason: "permission prompt" },
    { status: "running", pattern: "^Thinking" },
    { status: "idle", pattern: "^bot>", last_lines: 1 },
  ];
  const bot = {
    command: "bot-cli",
    start_args: "--new {id}",
    resume_args: ["--resume", "{id}"],
    transcript: "chat-{id}",
    rules,
  };
  putFile(world, "config.json", { agents: { Bot: { ...bot, ...more } } });
}

Deno.test("a user's agent has a status by its rules, and prompts wait for its turn and its dialog", async () => {
  await using world = new World();
  declareBot(world);
  const { panes: [{ pane, conversation, agent }] } = await world.json(["1x1", "bot"]);
  await world.json(["add", "shell"]);
  const send = async (text) => (await world.json(["broadcast", text])).results.map(({ delivery }) => delivery);
  assert.equal(agent, "bot");
  assert.deepEqual(await send("work"), ["typed", "skipped"]);
  await world.untilBorder(pane, "running");
  assert.deepEqual(await send("ask"), ["queued", "skipped"]);
  assert.deepEqual(await send("last"), ["queued", "skipped"]);
  Deno.writeTextFileSync(`${world.project}/go`, "");
  await world.untilBorder(pane, "needs-input");
  assert.equal((await agentAt(world, "1")).reason, "permission prompt");
  await world.json(["input", "1", "y\\n"]);
  assert.equal((await world.attempt(["wait", "1"])).code, 0);
  assert.equal(readText(`${world.project}/chat-${conversation}`), "user: work\nuser: ask\nanswer: y\nuser: last\n");
});

Deno.test("a user's agent resumes by its id, is fresh with no message, and is lost with no transcript", async () => {
  await using world = new World();
  declareBot(world);
  const { panes } = await world.json(["1x3", "bot"]);
  await world.json(["send", "1,3", "hello", "--wait"]);
  await world.crash();
  Deno.removeSync(`${world.project}/chat-${panes[2].conversation}`);
  const restored = await world.attempt(["restore", "--last"]);
  assert.deepEqual(restored.panes.map(({ restored }) => restored), ["resumed", "fresh", "lost"]);
  assert.deepEqual(readText(`${world.project}/starts`).match(/--resume.*/g), [`--resume ${panes[0].conversation}`]);

  await world.json(["save"]);
  const again = await world.attempt(["restore", "default"]);
  assert.equal(again.panes[0].restored, "skipped");
  assert.match(again.panes[0].reason, /open in Agent 1/);
});

Deno.test("one that exits instead of resuming is lost", async () => {
  await using world = new World();
  declareBot(world, { transcript: undefined });
  const { panes: [{ conversation }] } = await world.json(["1x1", "bot"]);
  await world.json(["send", "1", "hello", "--wait"]);
  await world.crash();
  Deno.removeSync(`${world.project}/chat-${conversation}`);
  const { code, panes: [{ restored, reason }] } = await world.attempt(["restore", "--last"]);
  assert.equal(code, 1);
  assert.equal(restored, "lost");
  assert.match(reason, /exited with code 4/);
});

Deno.test("starts are staggered, and all go ahead if the restore is killed", async () => {
  await using world = new World();
  const count = Math.ceil(Math.max(2, navigator.hardwareConcurrency / 2)) + 1;
  script(world, "slow", "echo >>starts; until [ -e go ]; do sleep 0.05; done; echo ready; exec cat");
  putFile(world, "config.json", { agents: { slow: { rules: [{ status: "idle", pattern: "ready" }] } } });
  putFile(world, "sessions/many.json", {
    grids: [{ panes: Array(count).fill({ kind: "agent", agent: "slow", command: "slow" }) }],
  });
  const starts = () => readText(`${world.project}/starts`)?.length ?? 0;
  const { child, finished } = world.spawn("agentgrid", ["restore", "many"]);
  await until("the first have started", () => starts() >= count - 1);
  assert.deepEqual((await world.json(["status"])).panes.map(({ status }) => status), Array(count).fill("starting"));
  assert.equal(starts(), count - 1);
  child.kill("SIGKILL");
  await finished;
  await until("the last has started", () => starts() === count);
});

Deno.test("each known agent gets its first prompt, on no command line, and is resumed only by an id of its own", async () => {
  await using world = new World();
  const id = "[\\da-f-]{36}";
  const forms = {
    aider: `--chat-history-file \\S+/${id}\\.md`,
    amp: "",
    cursor: "",
    goose: `run -s -n ${id} -i \\S+/prompt\\.md`,
    hermes: "chat --query-file \\S+/prompt\\.md",
  };
  for (const name of Object.keys(forms)) {
    script(
      world,
      name === "cursor" ? "cursor-agent" : name,
      `printf '\\033[?2004h'; echo "$*" >args-${name}; exec cat >typed-${name}`,
    );
  }
  const panes = Object.keys(forms).map((name) => ({ name, agent: name, mission: "say hi" }));
  putFile(world, "presets/all.json", { panes });
  const { results, panes: opened } = await world.json(["launch", "all"]);
  assert.deepEqual(results.map(({ delivery }) => delivery), Array(5).fill("typed"));
  for (const [name, form] of Object.entries(forms)) {
    assert.match(await untilFile(`${world.project}/args-${name}`), new RegExp(`^${form}\n$`), name);
  }
  for (const name of Object.keys(forms)) {
    const file = /\S+prompt\.md/.exec(readText(`${world.project}/args-${name}`))?.[0];
    assert.match(await untilFile(file ?? `${world.project}/typed-${name}`), /say hi/, name);
    if (file) assert.equal(Deno.statSync(file).mode & 0o077, 0);
  }
  assert.equal(readText(`${world.project}/typed-goose`), "");
  assert.deepEqual((await world.processes()).filter(({ command }) => command.includes("say hi")), []);

  await world.json(["add", "hermes --resume abc_1"]);
  await world.crash();
  const restored = (await world.attempt(["restore", "--last"])).panes.map(({ restored }) => restored);
  assert.deepEqual(restored, ["lost", "lost", "lost", "resumed", "lost", "fresh"]);
  assert.equal(readText(`${world.project}/args-goose`), `session --resume -n ${opened[3].conversation}\n`);
  assert.equal(readText(`${world.project}/args-hermes`), "--resume abc_1\n");
});

/** Known agents that note their arguments, and stay. */
function standInFor(world, ...names) {
  for (const name of names) script(world, name, `printf '\\033[?2004h'; echo "$*" >>args-${name}; exec cat`);
  return (name) => readText(`${world.project}/args-${name}`).trimEnd().split("\n");
}

Deno.test("a known agent that a wrapper starts is resumed by its declaration, and its first prompt is not repeated", async () => {
  await using world = new World();
  const starts = standInFor(world, "my-qwen", "my-copilot", "my-pi");
  putFile(world, "config.json", { agents: { qwen: "my-qwen", copilot: "my-copilot", pi: { command: "my-pi" } } });
  const env = { QWEN_HOME: `${world.root}/q` };
  const { panes: [qwen] } = await world.json(["1x1", "qwen -m big -i 'drop the table'"], { env });
  await world.json(["add", "copilot"]);
  await world.json(["add", "pi --model big 'drop the table'"]);
  replaceFile(`${env.QWEN_HOME}/projects/p/chats/${qwen.conversation}.jsonl`, '{"type":"user"}');
  await untilFile(`${world.project}/args-my-pi`);
  await world.crash();
  const { panes } = await world.json(["restore", "--last"]);
  assert.deepEqual(panes.map(({ restored }) => restored), ["resumed", "fresh", "fresh"]);
  assert.equal(starts("my-qwen")[1], `-m big --resume ${qwen.conversation}`);
  assert.match(starts("my-pi")[1], /^--model big --session \S+$/);
});

Deno.test("an entry that says how a known agent is started and resumed is followed", async () => {
  await using world = new World();
  const starts = standInFor(world, "pi");
  const entry = { command: "pi", start_args: "--mine {id}", resume_args: "--again {id}", transcript: "chat-{id}" };
  putFile(world, "config.json", { agents: { pi: entry, other: entry } });
  const { panes: [first] } = await world.json(["1x1", "pi"]);
  const { panes: [second] } = await world.json(["add", "other"]);
  for (const { pane, conversation } of [first, second]) {
    await world.json(["send", pane, "hello"]);
    replaceFile(`${world.project}/chat-${conversation}`, '"role":"user"');
  }
  await world.crash();
  await world.json(["restore", "--last"]);
  await until("both have started again", () => starts("pi").length === 4);
  const lines = (flag) => [first, second].map(({ conversation }) => `${flag} ${conversation}`);
  assert.deepEqual(starts("pi").sort(), [...lines("--again"), ...lines("--mine")].sort());
});

Deno.test("after a /new that we sent, its conversation is in doubt", async () => {
  await using world = new World();
  declareBot(world);
  await world.json(["1x1", "bot"]);
  for (const text of ["hello", "/new"]) await world.json(["send", "1", text, "--wait"]);
  await world.crash();
  const { panes: [{ restored, status }] } = await world.attempt(["restore", "--last"]);
  assert.equal(restored, "lost");
  assert.equal(status, "failed");
});

Deno.test("a prompt waits for an agent that asks for pastes before it reads them", async () => {
  await using world = new World();
  const body = `printf '\\033[?2004h'; for step in 1 2 3 4 5 6; do echo loading; sleep 0.3; done
stty -icanon min 0 time 0; cat >/dev/null; stty sane; exec cat >typed`;
  await world.json(["1x1", script(world, "amp", body), "--prompt", "say hi"]);
  assert.match(await untilFile(`${world.project}/typed`), /say hi/);
});

Deno.test("a first prompt waits at the dialog of an agent with no rules, and does not answer it", async () => {
  await using world = new World();
  const body = `printf '\\033[?2004hTrust this folder?\\n> Trust\\n  Do not\\nnavigate  enter select\\n'
read -r answer; echo "$answer" >answer; printf '\\033[2J\\033[H'; exec cat >typed`;
  script(world, "amp", body);
  const { panes: [{ pane }] } = await world.attempt(["1x1", "amp", "--prompt", "Go on? (y/n)"]);
  await world.untilBorder(pane, "needs-input");
  const isHeld = async () => (await world.json(["queue", "list"])).prompts[0].reason?.includes("dialog");
  await until("the prompt is held", isHeld);
  await world.tmux("send-keys", "-t", pane, "mine", "Enter");
  assert.match(await untilFile(`${world.project}/typed`), /Go on/);
  assert.equal(readText(`${world.project}/answer`), "mine\n");
});

Deno.test("a reply that tells of a key is no dialog, in an agent with no rules", async () => {
  await using world = new World();
  script(world, "amp", `printf '\\033[?2004hRun it, and press Enter to continue.\\n> '; exec cat >typed`);
  const { panes: [{ pane }] } = await world.json(["1x1", "amp"]);
  await world.untilScreen(pane, /^>/m);
  assert.equal((await world.json(["status"])).panes[0].status, "running");
  await world.json(["send", pane, "next"]);
  assert.match(await untilFile(`${world.project}/typed`), /next/);
});

Deno.test("a dialog that a pasted prompt opens is not answered by the prompt's Enter", async () => {
  await using world = new World();
  const body = `stty -icanon -echo; printf '\\033[?2004h> '; head -c 16 >/dev/null; printf '\\nDelete all? (Y/n) '
read -r answer; echo "$answer" >answer; cat`;
  script(world, "amp", body);
  const { panes: [{ pane }] } = await world.json(["1x1", "amp"]);
  await world.attempt(["send", pane, "next"]);
  await until("it is held", async () => (await world.json(["queue", "list"])).prompts[0]?.reason?.includes("dialog"));
  assert.equal(readText(`${world.project}/answer`), undefined);
});

Deno.test("a mission that waits for an agent with no rules says so", async () => {
  await using world = new World();
  standInFor(world, "amp");
  const panes = [{ name: "A", agent: "amp", mission: "go" }, {
    name: "B",
    agent: "cat",
    mission: "go",
    depends_on: "A",
  }];
  putFile(world, "presets/two.json", { size: 2, panes });
  await world.json(["launch", "two"]);
  const { code, panes: [{ reason }] } = await world.attempt(["wait", "B"]);
  assert.equal(code, 3);
  assert.match(reason, /A, which has no screen rules/);
});

Deno.test("a key after a short flag is not stored, and a preset says that it lacks it", async () => {
  await using world = new World();
  standInFor(world, "cline", "aider", "goose");
  const { panes: [{ command }] } = await world.json(["1x1", "cline -k hunter2"]);
  assert.equal(command, "cline -k '***'");
  assert.match((await world.json(["preset", "save", "mine"])).warning, /not saved.*Agent 1/);
  for (const line of ["aider src", "goose session"]) {
    assert((await world.json(["add", line])).panes[0].conversation, line);
  }
  assert.match(await untilFile(`${world.project}/args-goose`), /^session -n \S+\n$/);
});

Deno.test("looking an agent up by its label reads no other agent's screen", async () => {
  await using world = new World();
  declareBot(world);
  const { panes: [wanted, other] } = await world.json(["1x2", "bot"]);
  for (const { pane } of [wanted, other]) await world.untilBorder(pane, "idle");
  // Only this command finds the logging tmux: the watchers keep reading their own panes.
  Deno.mkdirSync(`${world.bin}/logging`);
  script(world, "logging/tmux", `echo "$@" >>${world.root}/calls; exec ${installed("tmux")} "$@"`);
  await world.json(["cd", wanted.label], { env: { PATH: `${world.bin}/logging:${world.env.PATH}` } });
  const captured = readText(`${world.root}/calls`).match(/(?<=capture-pane [^;]*)%\d+/g);
  assert.deepEqual([...new Set(captured)], [wanted.pane]);
});
