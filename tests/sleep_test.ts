import assert from "node:assert/strict";
import { connect } from "./support/mcp.ts";
import { agentAt, openGrid } from "./support/programs.ts";
import { AGENT, declare, promptsOf, say } from "./support/scripted_agents.ts";
import { until, World } from "./support/world.ts";

const untilState = (world, pane, state) =>
  until(`it is ${state}`, async () => await world.format(pane, "#{@ag_sleep}") === state);

Deno.test("mail, a prompt, a key and two wakes at once each wake a sleeper, and nothing arrives twice", async () => {
  await using world = new World();
  declare(world, { bot: AGENT });
  const [pane] = await openGrid(world, "1x1", "bot");
  await say(world, pane, "first");
  const { id, conversation } = await agentAt(world, pane);

  const sleeps = await Promise.all([1, 2].map(() => world.json(["sleep", pane])));
  assert.partialDeepStrictEqual(sleeps[1].panes, [{ asleep: true, status: "done", reason: "asleep" }]);
  assert.match(await world.format(pane, "#{T:pane-border-format}"), /asleep/i);
  assert.match(await world.screen(pane), /ECHO: first[^─]*\[agentgrid\] Asleep\. A key or a prompt wakes it\.\s*$/);
  assert.match((await world.attempt(["input", pane, "x"])).error.message, /is asleep/);
  assert.equal((await world.attempt(["resume", conversation])).error.code, "still_running");
  assert.equal((await world.json(["read", pane, "--reply"])).text, "ECHO: first");
  await world.json(["interrupt", pane]);
  assert.equal((await world.json(["wait", pane])).panes[0].asleep, true);
  await world.json(["mail", "send", pane, "letter"]);
  await world.json(["wait", pane]);

  const [, { reply }] = await Promise.all([world.attempt(["sleep", pane]), say(world, pane, "second")]);
  assert.equal(reply, "ECHO: second");

  await world.json(["sleep", pane]);
  await world.tmux("send-keys", "-t", pane, "a");
  await untilState(world, pane, "waking");
  // These come while the wrapper still finds out how to start it.
  const isAsking = async () => (await world.processes()).some(({ command }) => /^\S*deno .* _wake /.test(command));
  await until(
    "it is being planned",
    async () => await isAsking() || await world.format(pane, "#{@ag_sleep}") === "able",
  );
  const ifWaking = ["if-shell", "-F", "-t", pane, "#{==:#{@ag_sleep},waking}"];
  await world.tmux(...ifWaking, `send-keys -t ${pane} stray Enter C-c`);
  await world.json(["wake", pane]);

  await world.json(["sleep", pane]);
  await Promise.all([1, 2].map(() => world.json(["wake", pane])));
  assert.partialDeepStrictEqual(await agentAt(world, pane), { id, conversation, asleep: false });
  assert.deepEqual(promptsOf(world, "first"), [
    "first",
    "[agentgrid] Mail from the user:\n> letter\n\nThat is all.",
    "second",
  ]);
});

Deno.test("an agent stays awake in a turn, at a dialog, with a draft or a job, or if it could not come back", async () => {
  await using world = new World();
  declare(world, { bot: AGENT, forgets: `${AGENT} --no-load` });
  const [pane, forgets] = await openGrid(world, "1x2", "bot,forgets");
  const refusalOf = async (target) => (await world.attempt(["sleep", target])).panes[0].refusal;
  await say(world, forgets, "first");
  assert.partialDeepStrictEqual(await world.attempt(["sleep", forgets]), {
    code: 1,
    panes: [{ asleep: false, refusal: "its conversation could not be resumed" }],
  });

  await world.json(["send", pane, "hold"]);
  assert.equal(await refusalOf(pane), "it is in a turn");
  await world.json(["interrupt", pane]);
  await say(world, pane, "run ls");
  assert.match(await refusalOf(pane), /^it is at a dialog/);
  await world.json(["answer", pane, "yes"]);
  await say(world, pane, "shell sleep 999 >/dev/null 2>&1 & echo {}");
  await world.tmux("send-keys", "-t", pane, "unsent");
  await world.untilScreen(pane, /^> unsent/m);
  assert.equal(await refusalOf(pane), "its input box holds a draft");
  await world.tmux("send-keys", "-t", pane, "C-u");
  await world.untilScreen(pane, /^>$/m);
  const [, job] = /^it has a background job \(sleep, process (\d+)\)$/.exec(await refusalOf(pane));
  Deno.kill(Number(job));

  await using lead = await connect(world, { args: ["--toolsets", "conversations"], ...await world.inside(pane) });
  assert.equal(await lead.refusal("agent_sleep", { pane }), "own_pane");
  assert.equal(await lead.refusal("agent_handoff", { pane, to: "forgets" }), "own_pane");
});

Deno.test("sleep_after puts it to sleep, a restore resumes it, and a failed wake refuses the prompt", async () => {
  await using world = new World();
  declare(world, { bot: AGENT });
  await world.json(["config", "set", "sleep_after", "1s"]);
  const [pane] = await openGrid(world, "1x1", "bot", "--prompt", "first");
  await untilState(world, pane, "asleep");
  await world.json(["config", "unset", "sleep_after"]);
  await world.crash();
  const [restored] = (await world.json(["restore", "--last"])).panes;
  assert.equal((await say(world, restored.pane, "recall")).reply, "first");

  await world.json(["sleep", "1"]);
  declare(world, {});
  assert.equal((await say(world, "1", "second")).delivery, "refused");
  await world.untilScreen(restored.pane, /cannot be woken/);
});
