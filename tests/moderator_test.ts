// Discussions with a grid, whose agents are played by scripts.
import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { script } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

/** It reports its status, and runs `turn` at the end of each prompt for a turn, with its number in `$n`. */
function speaker(world, name, turn) {
  return script(
    world,
    name,
    `while agentgrid report idle; do
  while read -r line; do echo "$line" >>heard-${name}; case $line in "Reply with your"*) break;; esac; done
  [ -n "$line" ] || exit; echo >>turns-${name}; n=$(wc -l <turns-${name})
  ${turn}
done`,
  );
}

const block = (value) => `printf '%s\\n' '\`\`\`json' '${JSON.stringify(value)}' '\`\`\`'`;
const view = (world) => world.json(["view"]);
const moderators = async (world) =>
  (await world.processes()).filter(({ command }) => /^\S*(deno|agentgrid) (.* )?_moderate/.test(command));

Deno.test("agents are briefed and prompted in turn, their replies are posted, and it ends in a plan", async () => {
  await using world = new World();
  const good = { type: "decision_record", title: "Store", decision: "SQLite" };
  speaker(
    world,
    "ann",
    `echo "ann says $n"; case $n in 2) ${block({ ...good, decision: "" })};; 3) ${block(good)};; esac`,
  );
  speaker(
    world,
    "bo",
    `case $n in 1) ${block({ type: "human_request", question: "Budget?" })};; *) echo "bo says $n";; esac`,
  );
  const running = world.json(["discuss", "start", "Which store?", "--agents", "ann,bo", "--rounds", "2", "--wait"]);
  const paused = async () =>
    (await world.json(["discuss", "list"])).discussions.find(({ session_status }) => session_status === "paused");
  const { session_id } = await until("it asks", paused);
  await world.json(["discuss", "answer", session_id, "None at all"]);

  const { plan_path, finalized } = await running;
  assert.equal(finalized, true);
  assert.deepEqual((await view(world)).messages.map(({ content }) => content), [
    "ann says 1",
    "bo says 2",
    "ann says 3",
    "bo says 3",
  ]);
  assert.match(readText(plan_path), /SQLite[^]*Budget\?[^]*None at all/);
  assert.match(
    readText(`${world.project}/heard-ann`),
    /You are ann[^]*Which store\?[^]*> None at all[^]*> bo says 2[^]*artifacts\[0\]\.decision is empty/,
  );
  await until("the moderator has left", async () => (await moderators(world)).length === 0);
});

Deno.test("it outlives a killed moderator and a crash of tmux, and an agent that exits leaves", async () => {
  await using world = new World();
  speaker(world, "ann", 'echo "ann says $n"');
  speaker(world, "bo", 'agentgrid report running; until [ -e go ]; do sleep 0.05; done; echo "bo says"');
  const { session_id } = await world.json(["discuss", "start", "t", "--agents", "ann,true,bo", "--rounds", "2"]);
  const [moderator] = await until(
    "there is a moderator",
    async () => (await moderators(world))[0] && await moderators(world),
  );
  Deno.kill(moderator.pid, "SIGKILL");
  await until("bo has its turn", () => readText(`${world.project}/turns-bo`));
  await world.crash();
  Deno.writeTextFileSync(`${world.project}/go`, "");
  await world.json(["restore", "--last"]);
  const { messages, finalized, events } = await world.json(["view", session_id, "--watch", "--timeout", "60"]);
  assert.equal(finalized, true);
  assert.deepEqual(messages.map(({ agent_id }) => agent_id), ["ann", "bo", "ann", "bo"]);
  assert.equal(events[0].type, "left");
  assert.equal(events[0].agent_id, "true");
});

Deno.test("in a discussion's pane, an agent acts under its own name only, and not for the person", async () => {
  await using world = new World();
  const { session_id, panes: [, second], participants } = await world.json([
    "discuss",
    "start",
    "t",
    "--agents",
    "cat,cat",
  ]);
  assert.deepEqual(participants, ["cat", "cat-2"]);
  const inside = await world.inside(second.pane);
  for (const env of [inside.env, { AGENTGRID_AGENT_ID: second.id }]) {
    await using mcp = await connect(world, { env });
    for (
      const [tool, more] of [["message_post", { content: "x" }], ["leave_session"], ["wait_for_turn"], [
        "finalize_plan",
      ]]
    ) {
      assert.equal(await mcp.refusal(tool, { session_id, agent_id: "cat", ...more }), "not_your_id");
    }
    await mcp.data("human_request", { session_id, agent_id: "cat-2", question: "May I?" });
  }
  assert.equal((await world.attempt(["discuss", "answer", session_id, "yes"], inside)).code, 3);
  await world.json(["discuss", "answer", session_id, "plum"]);
  await world.untilScreen(second.pane, /> plum/);
});

Deno.test("a start that fails leaves no discussion, and --wait ends when the grid is closed", async () => {
  await using world = new World();
  for (const agents of ["cat", "cat,nonesuch", "cat,sh"]) {
    assert((await world.attempt(["discuss", "start", "t", "--agents", agents])).error);
  }
  assert.deepEqual((await world.json(["discuss", "list"])).discussions, []);
  const waiting = world.attempt(["discuss", "start", "t", "--agents", "cat,cat", "--wait"]);
  await until("it is open", async () => (await world.json(["queue", "list", "--all"])).prompts.length >= 2);
  await world.json(["kill", "all"]);
  const { code, error, session_status } = await waiting;
  assert.equal(code, 1);
  assert.equal(error.code, "grid_gone");
  assert.equal(session_status, "active");
});
