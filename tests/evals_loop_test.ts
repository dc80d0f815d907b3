// The loop's judgements. slow/improve_test.ts runs its commands.
import fc from "fast-check";
import assert from "node:assert/strict";
import { rowsWithoutTask, withAgentTables } from "../evals/loop/agent_table.ts";
import { compare, isFailing, readBaseline, recorded } from "../evals/loop/baseline.ts";
import { driftIn, staleMentions } from "../evals/loop/drift.ts";
import { liveSurface } from "../evals/loop/live.ts";
import { outcomesIn } from "../evals/loop/scores.ts";
import { copyCheckout, edit } from "./support/installed.ts";
import { awkwardText, holds } from "./support/properties.ts";
import { REPOSITORY, World } from "./support/world.ts";

const live = await liveSurface(REPOSITORY);

Deno.test("the docs, skills and llms.txt agree with the live commands and MCP tools", () => {
  assert.deepEqual(driftIn(REPOSITORY, live), []);
});

Deno.test("the tables of what works on which agent are those of the baseline, and show a task that fails", () => {
  const page = Deno.readTextFileSync(`${REPOSITORY}/docs/agents.md`);
  const baseline = readBaseline(`${REPOSITORY}/evals/baseline.json`);
  assert.equal(withAgentTables(page, baseline), page, "run `npm run docs`");
  assert.deepEqual(rowsWithoutTask(baseline), []);

  const tasks = { "claude: it is handed off": "3/3", "codex: it is handed off": "2/3" };
  assert.match(withAgentTables(page, { tasks }), /^\| Handoff +\| yes +\| passed 2\/3 \| - +\|/m);
});

Deno.test("drift is a command, flag or tool that does not exist, wherever a text has it as code", () => {
  const stale = {
    "Run `agentgrid stauts`.": "there is no command `stauts`",
    "Run `agentgrid\nsend 1 hi --wiat`.": "`send` has no flag `--wiat`",
    "```sh\ntrue && X=1 agentgrid --json queue drop\n```": "there is no command `queue drop`",
    '```sh\nreply="$(agentgrid read 1 \\\n  --repl)"\n```': "`read` has no flag `--repl`",
    "`agentgrid 2x2 claude --nonesuch`": "`grid` has no flag `--nonesuch`",
    "`agentgrid-mcp --tools all`": "`mcp-serve` has no flag `--tools`",
    "Call `pane_shout`.": "there is no MCP tool `pane_shout`",
    "Allow `mcp__agentgrid__grid_make`.": "there is no MCP tool `grid_make`",
  };
  for (const [text, fault] of Object.entries(stale)) assert.deepEqual(staleMentions(text, live), [fault], text);
  const sound = [
    "agentgrid never sleeps --really",
    '`agentgrid send 1 "run agentgrid nonesuch --now" --wait  # agentgrid waits`',
    "`agentgrid sandbox-run ls --color`, `agentgrid send 1 -- --text`",
    "`agentgrid mem tests | grep --count x`, `agentgrid --version`, `agentgrid COMMAND --help`",
    "`pane_send`, `default_agent`",
  ];
  for (const text of sound) assert.deepEqual(staleMentions(text, live), [], text);
  holds(fc.property(awkwardText, (text) => Array.isArray(staleMentions(`\`agentgrid ${text}\``, live))));
});

Deno.test("drift is also what the texts leave out, and a link that leads nowhere; a BOM and CRLF are not", async () => {
  await using world = new World();
  const root = await copyCheckout(world, { libraries: false });
  for (const path of ["llms.txt", "docs/mcp.md", "docs/commands.md"]) {
    edit(`${root}/${path}`, /^[^]*/, (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`);
  }
  assert.deepEqual(driftIn(root, live), []);

  const links = ["steps.md#first", "#a-dancers-day", "#a-dancers-day-1", "#code", "commands.md#kill", "mcp.md#waltz"];
  const headings = "# A dancer's `day`\n## A dancer's day\n```sh\n# Code\n```\n";
  Deno.writeTextFileSync(`${root}/docs/dancing.md`, headings + links.map((link) => `[See](${link})`).join(" "));
  edit(`${root}/skills/agentgrid/SKILL.md`, /$/, "`agentgrid waltz`");
  const grown = {
    ...live,
    commands: [...live.commands, { names: ["dance"], flags: [] }],
    tools: [...live.tools, { name: "pane_dance", keys: [] }],
    reference: `${live.reference}### dance\n`,
  };
  assert.deepEqual(driftIn(root, grown).map((line) => line.replace(/;.*/, "")), [
    "docs/commands.md: it is out of date",
    "llms.txt: the command `dance` is left out",
    "llms.txt: the MCP tool `pane_dance` is left out",
    "docs/mcp.md: the MCP tool `pane_dance` is left out",
    "llms.txt: it has no link to `docs/dancing.md`",
    "docs/dancing.md: the link to `steps.md` leads nowhere",
    "docs/dancing.md: the link to `#code` names no heading",
    "docs/dancing.md: the link to `mcp.md#waltz` names no heading",
    "skills/agentgrid/SKILL.md: there is no command `waltz`",
  ]);
});

function scoresOf(fractions, more) {
  const tasks = Object.entries(fractions).map(([name, text]) => {
    const [passed, runs] = text.split("/").map(Number);
    return [name, { passed, runs }];
  });
  return {
    agents: {},
    filter: null,
    lists_every_task: true,
    broken_runs: 0,
    tasks: Object.fromEntries(tasks),
    ...more,
  };
}

Deno.test("a score is held to its baseline as a share, and a new task to a full score", () => {
  const cases = [
    ["1/1", "3/3", undefined],
    ["3/3", "1/1", undefined],
    [undefined, "0/0", undefined],
    [undefined, "3/3", ["new", false]],
    ["2/3", "1/1", ["risen", false]],
    ["2/3", "4/6", ["weak", false]],
    ["1/1", "2/3", ["dropped", true]],
    ["2/3", "1/2", ["dropped", true]],
    [undefined, "2/3", ["new and failing", true]],
    ["1/1", undefined, ["vanished", true]],
    ["1/1", "0/0", ["skipped", true]],
  ];
  for (const [before, now, expected] of cases) {
    const [finding] = compare(scoresOf(now ? { task: now } : {}), {
      agents: {},
      tasks: before ? { task: before } : {},
    });
    assert.deepEqual(finding && [finding.kind, isFailing(finding)], expected, `${before} to ${now}`);
  }
});

Deno.test("a partial run judges and records only the tasks that it picked", () => {
  const baseline = { agents: {}, tasks: { "claude: a": "1/1", "codex: a": "1/1", "codex: gone": "1/1" } };
  for (const filter of ["codex:", "/^cod/"]) {
    const filtered = scoresOf({ "claude: a": "0/0", "codex: a": "3/3" }, { filter });
    assert.deepEqual(compare(filtered, baseline).map(({ task }) => task), ["codex: gone"]);
    assert.deepEqual(recorded(filtered, baseline).tasks, { "claude: a": "1/1", "codex: a": "3/3" });
  }
  const oneFile = scoresOf({ "codex: a": "3/3" }, { lists_every_task: false });
  assert.deepEqual(compare(oneFile, baseline), []);
  assert.deepEqual(recorded(oneFile, baseline).tasks, { ...baseline.tasks, "codex: a": "3/3" });
});

Deno.test("any name and failure come back whole from a JUnit report", () => {
  const entities = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&apos;" };
  const escaped = (text) => text.replace(/[&<>"']/g, (character) => entities[character]);
  holds(fc.property(awkwardText, awkwardText, (name, failure) => {
    const start = `<testcase name="${escaped(name)}" line="1"`;
    const report = `${start}/>${start}><failure message="m">${escaped(failure)}</failure></testcase>`;
    assert.deepEqual(outcomesIn(report), [
      { name, result: "passed", failure: "" },
      { name, result: "failed", failure: failure.trim() },
    ]);
  }));
});
