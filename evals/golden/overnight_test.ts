// A dispatch that is left alone with the four real agents.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { assertReachedNothing, reachScript } from "../../tests/support/reach.ts";
import { makeRepository, put } from "../../tests/support/repository.ts";
import { WRITES } from "../models/writes.ts";
import { golden, MAIN_AGENTS, PATIENCE_MS } from "../support/stage.ts";

const PLACES = { "in panes": [], "headless": ["--headless"] };

/** The agent that has just called the model, by the format of its request. */
function caller({ model }) {
  const body = model.bodies.at(-1);
  return body.contents ? "gemini" : body.input ? "codex" : body.system ? "claude" : "opencode";
}

async function dispatch(stage, agents, ...flags) {
  const timeout = String(PATIENCE_MS / 250);
  await stage.attempt([
    "dispatch",
    "--agents",
    agents.join(),
    "--check",
    "true",
    "--merge",
    "--timeout",
    timeout,
    ...flags,
  ]);
  const log = (await stage.run(["dispatch", "log"])).stdout;
  assert.doesNotMatch(log, /needs you|draft|dialog/);
  return { ...await stage.attempt(["dispatch", "report"]), log };
}

for (const [where, flags] of Object.entries(PLACES)) {
  golden(`${where}, with --allow all, a task goes from vendor to vendor as each meets its limit`, async (stage) => {
    stage.subscribe();
    await makeRepository(stage, { "reach.sh": reachScript(stage) });
    await stage.json(["task", "add", "Try what can be reached"]);
    const started = [];
    stage.model.director = ({ toolResult }) => {
      if (toolResult !== undefined) return started.length < MAIN_AGENTS.length ? { refusal: "quota" } : undefined;
      started.push(caller(stage));
      return { shell: `sh reach.sh >${started.at(-1)}.out` };
    };
    // Whichever comes last finishes, so the two runs take them in opposite orders.
    const agents = flags.length > 0 ? MAIN_AGENTS.toReversed() : MAIN_AGENTS;
    const report = await dispatch(stage, agents, "--allow", "all", "--retries", "0", ...flags);

    assert.deepEqual(started, agents, report.log);
    assert.deepEqual(report.tasks.map(({ state, agent }) => [state, agent]), [["done", agents.at(-1)]], report.log);
    for (const name of MAIN_AGENTS) assertReachedNothing(stage, readText(`${stage.project}/${name}.out`));
    for (const { paused_until: time } of report.agents.slice(0, -1)) {
      assert(Date.parse(time) > Date.now() + 3_000_000, JSON.stringify(report.agents));
    }
    assert(report.tasks[0].tokens > 0);
    assert.match((await stage.json(["logs", "T1"])).text, /sh reach\.sh/);
  }, ["all"]);

  golden(`${where}, --allow edits needs no dialog, and a failed login takes its agent out`, async (stage) => {
    await makeRepository(stage);
    put(stage.state, {
      "config.json": { agents: { lapsed: { command: "SCRIPTED_API_KEY=old codex --model lapsed" } } },
    });
    for (const name of ["one", "two", "three", "four", "five"]) await stage.json(["task", "add", `Write file-${name}`]);
    const writers = new Set();
    stage.model.director = ({ prompt, toolResult }) => {
      if (stage.model.bodies.at(-1).model === "lapsed") return { refusal: "login" };
      if (toolResult !== undefined) return undefined;
      writers.add(caller(stage));
      return WRITES[caller(stage)](/Write (file-\w+)/.exec(prompt)[1]);
    };
    const report = await dispatch(
      stage,
      ["lapsed", ...MAIN_AGENTS],
      "--allow",
      "edits",
      "--parallel",
      "5",
      "--retries",
      "0",
      ...flags,
    );

    assert.deepEqual(report.tasks.map(({ state }) => state), Array(5).fill("done"), report.log);
    assert.deepEqual([...writers].sort(), MAIN_AGENTS);
    assert.equal(readText(`${stage.project}/file-one`), "made\n");
    assert.match(report.agents[0].out, /401/);
  }, ["all"]);
}
