import assert from "node:assert/strict";
import { CATALOGUE } from "../cli/catalogue.ts";
import { statOf } from "../cli/platform/files.ts";
import manifest from "../package.json" with { type: "json" };
import { installed, openGrid, untilFile } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { World } from "./support/world.ts";

Deno.test("help lists every command, and each has help of its own within 80 columns", async () => {
  await using world = new World();
  const overview = await world.run(["--help"]);
  assert.equal(overview.code, 0);
  assert.deepEqual(await world.run([]), overview);
  const lines = overview.stdout.trimEnd().split("\n");
  assert(lines.length <= 23 && lines.every((line) => line.length <= 80), overview.stdout);
  const all = (await world.run(["help", "all"])).stdout;
  assert.doesNotMatch(overview.stdout + all, /_watch|_resized/);
  for (const { names: [name], summary } of CATALOGUE.filter(({ group }) => group)) {
    assert(all.includes(summary) && overview.stdout.includes(name.split(" ")[0]), name);
    const { code, stdout } = await world.run([...name.split(" "), "--help"]);
    assert.equal(code, 0);
    assert.match(stdout, /^Usage: agentgrid [^]*--json[^]*--timeout SECONDS/);
    assert.deepEqual(stdout.split("\n").filter((line) => line.length > 80), []);
  }
  assert.deepEqual(await world.run(["help", "send"]), await world.run(["send", "-h"]));
  assert.equal(statOf(world.state), undefined);
});

Deno.test("help on a group or a family lists its commands, and a slip within a family names the nearest", async () => {
  await using world = new World();
  const help = async (line) => (await world.run(line.split(" "))).stdout;
  assert.match(await help("help worktrees"), /^Worktrees:[^]*\n +race /);
  for (const line of ["task --help", "help task"]) assert.match(await help(line), /task add[^]*task claim/);
  assert.match(await help("dispatch --help"), /\nTasks:\n +dispatch status/);
  assert.match(await help("net"), /net send[^]*net room create/);
  assert.match(await help("hub -h"), /^Usage: agentgrid hub [^]*hub invite/);
  assert.match(await help("send 2 hello --help"), /^Usage: agentgrid send PANE /);
  const slips = {
    "net sned": "net send",
    "task ad x": "task add",
    "hub tokn": "hub token",
    "task delete T1": "task remove",
    "preset rm x": "preset remove",
    "net room new x": "net room create",
  };
  for (const [line, meant] of Object.entries(slips)) {
    const { code, error } = await world.attempt(line.split(" "));
    assert.equal(code, 2, error.hint);
    assert.equal(error.hint.includes(`"${meant}"`), true, error.hint);
  }
  assert.equal((await world.attempt(["story", "publish", "S1"])).error.hint, "See: agentgrid story --help");
  assert.equal((await world.attempt(["worktrees"])).code, 2);
});

Deno.test("--version is the package's", async () => {
  await using world = new World();
  assert.equal((await world.run(["--version"])).stdout, `agentgrid ${manifest.version}\n`);
  assert.equal((await world.json(["--version"])).version, manifest.version);
});

Deno.test("a mistyped command gets a suggestion, and exit code 2", async () => {
  await using world = new World();
  const hints = {
    stauts: /"status"/,
    brodcast: /"broadcast"/,
    Kill: /"kill"/,
    attach: /"start"/,
    "2by2": /ROWSxCOLS/,
    xyzzy: /^See/,
    constructor: /^See/,
  };
  for (const [word, hint] of Object.entries(hints)) {
    const { code, error } = await world.attempt([word]);
    assert.equal(code, 2);
    assert.equal(error.code, "unknown_command");
    assert.match(error.hint, hint);
  }
});

Deno.test("wrong usage names the fault: on stderr for people, as one object under --json", async () => {
  await using world = new World();
  const faults = [
    ["status --expalin", /expalin/],
    ["wait", /No pane is named/],
    ["runs -n", /-n needs a value/],
    ["race x", /--agents is missing/],
    ["send hello", /no prompt for the pane "hello"/],
    [
      "runs extra",
      /extra/,
    ],
    [
      "status -H",
      /-H/,
    ],
    ["status --help-all", /help-all/],
  ];
  for (const [line, fault] of faults) {
    const { code, stdout, stderr } = await world.run(line.split(" "));
    assert.equal(code, 2, line);
    assert.equal(stdout, "", line);
    assert.match(stderr.split("\n")[0], fault);
  }
  const { stdout, stderr } = await world.run(["wait", "--json"]);
  assert.deepEqual(Object.keys(JSON.parse(stdout).error), ["code", "message", "hint"]);
  assert.equal(stderr, "");
});

const SET_UPS = {
  bash: ["bash --norc", 'eval "$(agentgrid completion bash)"'],
  zsh: ["zsh -f", 'autoload -U compinit; compinit -u -D; eval "$(agentgrid completion zsh)"'],
  fish: ["fish --no-config", "agentgrid completion fish | source"],
};

for (const [shell, [start, load]] of Object.entries(SET_UPS)) {
  Deno.test(
    `Tab in ${shell} completes commands, flags, choices and labels`,
    { ignore: !installed(shell) },
    async () => {
      await using world = new World();
      Deno.mkdirSync(`${world.home}/.local/share/fish/generated_completions`, { recursive: true });
      await openGrid(world, "1x1", "cat");
      await world.json(["name", "Front End"]);
      await using terminal = await Terminal.open(world, { width: 200 });
      await terminal.enter(start);
      await terminal.enter(`${load}; echo >loaded`);
      await untilFile(`${world.project}/loaded`);
      const completions = [
        ["broa", /agentgrid broadcast/],
        ["queue cl", /queue clear/],
        ["status --expl", /--explain/],
        ["wait 1 --until need", /--until needs-input/],
        ["2x2 openc", /2x2 opencode/],
        ["send Fro", /send Front\\ End/],
        ["read Front\\ E", /read Front\\ End/],
      ];
      for (const [typed, completed] of completions) {
        await terminal.type(`\x15agentgrid ${typed}\t`);
        assert(await terminal.untilScreen(completed));
      }
    },
  );
}

Deno.test("a choice may be in any letter case, and an addressee may have an @", async () => {
  await using world = new World();
  await world.json(["task", "add", "One", "--priority", "HIGH"]);
  assert.equal((await world.json(["task", "list", "--state", "Todo"])).tasks[0].priority, "high");
  await world.json(["mail", "send", "@user", "hello"]);
  assert.equal((await world.json(["mail", "inbox"])).messages[0].text, "hello");
});
