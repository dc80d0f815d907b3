import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { parseLines } from "../../cli/platform/json_lines.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

async function recordAlerts(stage) {
  await stage.json(["config", "set", "notify_command", `cat >>${stage.root}/alerts`]);
  return () => parseLines(readText(`${stage.root}/alerts`) ?? "").map(({ event }) => event);
}

golden(
  "missions arrive confirmed, and one that depends on others comes after them, with their replies",
  async (stage) => {
    const preset = {
      panes: [
        { name: "Merge", agent: "gemini", depends_on: ["Left", "Right"] },
        { name: "Left", agent: "claude" },
        { name: "Right", agent: "codex" },
        { name: "Last", agent: "opencode", depends_on: ["Merge"] },
      ],
      missions: { Left: "left part [hold]", Right: "right part", Merge: "merge them", Last: "sum up" },
    };
    Deno.writeTextFileSync(`${stage.project}/team.json`, JSON.stringify(preset));
    const { results } = await stage.json(["launch", "team.json", "--timeout", String(PATIENCE_MS / 1000)]);
    assert.deepEqual(results.map(({ delivery }) => delivery), ["queued", "confirmed", "confirmed", "queued"]);
    await stage.wait("Right");
    await stage.untilModelGets("left part");
    await until(
      "only Left is awaited",
      async () => (await stage.prompt(results[0].prompt_id)).reason === "it waits for Left",
    );
    assert.deepEqual(stage.model.promptsWith("merge them"), []);

    // The reply repeats the directive, so the turns that quote it are held too.
    await until("the last mission has come", () => {
      stage.model.release();
      return stage.model.promptsWith("sum up").length > 0;
    }, PATIENCE_MS);
    assert.match(
      stage.model.promptsWith("merge them")[0],
      /Reply from Left\s+word1.*ECHO: left part.*Reply from Right\s+ECHO: right part/s,
    );
    assert.match(stage.model.promptsWith("sum up")[0], /Reply from Merge.*ECHO: merge them/s);
    await until("its receipt is in", async () => (await stage.prompt(results[3].prompt_id)).delivery === "confirmed");
  },
  ["all"],
);

golden("each real change gives one alert, and an interrupt none", async (stage, agent) => {
  const alerts = await recordAlerts(stage);
  const [{ pane }] = await stage.open("1x1", agent);
  const expected = [];
  async function gives(...events) {
    expected.push(...events);
    await until(`the alerts are ${expected}`, () => alerts().length >= expected.length);
    assert.deepEqual(alerts(), expected);
  }
  await stage.submit(pane, "typed by hand");
  await gives("done");
  await stage.send(pane, "[ask touch asked.txt]");
  await gives("waiting");
  await stage.json(["input", pane, "--key", "Enter"]);
  await gives("done");
  await stage.send(pane, "[run ls]", "--wait");
  await gives("done");
  await stage.send(pane, "stop me [hold]");
  await stage.untilScreen(pane, /word2/);
  await stage.json(["interrupt", pane]);
  await stage.send(pane, "[fail 400]", "--wait");
  await gives("failed");
  await stage.untilNoWatcher();
  await stage.json(["status"]);
  await stage.untilNoWatcher();
  await gives();
});

golden("an approval that a hook grants gives no alert", async (stage, agent) => {
  const alerts = await recordAlerts(stage);
  const decision = { hookSpecificOutput: { hookEventName: "PermissionRequest", decision: { behavior: "allow" } } };
  const hooks = {
    PermissionRequest: [{ hooks: [{ type: "command", command: `sleep 0.3; echo '${JSON.stringify(decision)}'` }] }],
  };
  Deno.writeTextFileSync(
    `${stage.home}/.claude/settings.json`,
    JSON.stringify({ permissions: { defaultMode: "default" }, hooks }),
  );
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.send(pane, "[ask touch granted.txt]");
  await until("there is an alert", () => alerts().length > 0);
  assert.deepEqual(alerts(), ["done"]);
  assert.equal(stage.exists("granted.txt"), true);
}, ["claude"]);

golden("a sub-agent's end gives its own alert while the turn goes on", async (stage, agent) => {
  const alerts = await recordAlerts(stage);
  const [{ pane }] = await stage.open("1x1", agent);
  stage.model.holdsAfterTools = true;
  const input = {
    description: "helper",
    prompt: "inner work",
    subagent_type: agent === "claude" ? "general-purpose" : "general",
  };
  const tool = { claude: "Agent", codex: "multi_agent_v1/spawn_agent", opencode: "task" }[agent];
  await stage.send(pane, `[tool ${tool} ${JSON.stringify(agent === "codex" ? { message: input.prompt } : input)}]`);
  await until("there is an alert", () => alerts().length > 0);
  await until("the turn is done", () => (stage.model.release(), alerts().includes("done")));
  assert.deepEqual(alerts(), ["subagent", "done"]);
}, ["claude", "codex", "opencode"]);

golden("`agents` gives the real versions", async (stage) => {
  const { dependencies } = JSON.parse(Deno.readTextFileSync(new URL("../package.json", import.meta.url)));
  const { agents } = await stage.json(["agents"]);
  assert.deepEqual(
    agents.filter(({ tested, acp }) => tested && !acp).map(({ version }) => version).sort(),
    Object.values(dependencies).sort(),
  );
}, ["all"]);
