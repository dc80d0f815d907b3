// The protocol, between real MCP server processes.
import fc from "fast-check";
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { replay } from "../cli/discussions/state.ts";
import { readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { untilFile } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

const session_id = "talk";
const as = (agent_id, more) => ({ session_id, agent_id, ...more });
const open = (mcp, more) =>
  mcp.data("init", { session_id, topic: "Which queue?", participants: ["ann", "bo", "cy"], ...more });
const contents = ({ messages }) => messages.map(({ content }) => content);

Deno.test("turns are enforced, a waiter is woken, and each message is given once", async () => {
  await using world = new World();
  await using one = await connect(world);
  await using two = await connect(world);
  assert.equal((await open(one)).resumed, false);
  assert.equal((await two.data("init", { session_id: "TALK" })).resumed, true);
  const { isError, structuredContent: refused } = await two.call("message_post", as("bo", { content: "early" }));
  assert.equal(isError, true);
  assert.equal(refused.error.code, "not_your_turn");
  assert.equal(refused.current_speaker, "ann");
  assert.equal(refused.your_turn, false);
  assert.match(refused.error.message, /ann's turn/);
  assert.equal((await two.data("wait_for_turn", as("bo", { timeout_ms: 20 }))).timed_out, true);

  const waiting = two.data("wait_for_turn", as("bo"));
  const post = as("Ann", { content: "first", next_speaker: "cy", request_id: "r" });
  assert.equal((await one.data("message_post", post)).seq, 1);
  assert.equal((await two.data("message_post", post)).repeated, true);
  assert.equal(await one.refusal("message_post", as("cy", { content: "x", next_speaker: "cy" })), "own_turn");
  await one.data("message_post", as("cy", { content: "second", next_speaker: "bo", request_id: "r" }));
  const woken = await waiting;
  assert.equal(woken.your_turn, true);
  assert.equal(woken.session_status, "active");
  assert.equal(woken.finalized, false);
  assert.deepEqual(contents(woken), [
    "first",
    "second",
  ]);
  assert.deepEqual(contents(await two.data("wait_for_turn", as("bo"))), []);
  assert.deepEqual(contents(await two.data("read", { session_id, since: 1 })), ["second"]);

  assert.equal((await two.data("leave_session", as("bo"))).current_speaker, "cy");
  assert.equal((await two.data("join_session", as("bo"))).topic, "Which queue?");
  const closing = two.data("wait_for_turn", as("bo"));
  await one.data("close_session", as("ann"));
  assert.equal((await closing).session_status, "closed");
  assert.equal((await closing).finalized, false);
  assert.equal(await one.refusal("message_post", as("cy", { content: "late" })), "discussion_closed");
});

Deno.test("bad input is refused, and changes nothing", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  const terms = { topic: "t", participants: ["a", "b"] };
  const bad = [
    { participants: ["a"] },
    { participants: [..."abcdefghijk"] },
    { participants: ["a", "A"] },
    { topic: " " },
    { session_id: "../x" },
    { max_rounds: 0 },
  ];
  for (const change of bad) assert.equal(await mcp.refusal("init", { ...terms, ...change }), "usage");
  assert.match((await mcp.data("init", terms)).session_id, /^\w{8}$/);
  await open(mcp);
  const posts = {
    too_large: { content: "é".repeat(128 * 1024 + 1) },
    bad_artifact: { content: "x", artifacts: [{ type: "decision_record", title: "t" }] },
    not_a_participant: { content: "x", next_speaker: "dee" },
    unknown_discussion: { content: "x", session_id: "other" },
    usage: { content: "" },
  };
  for (const [code, post] of Object.entries(posts)) {
    assert.equal(await mcp.refusal("message_post", as("ann", post)), code);
  }
  assert.equal((await mcp.data("message_post", as("ann", { content: "é".repeat(128 * 1024) }))).seq, 1);
});

Deno.test("a question pauses everyone and alerts; the person's answer reaches the requester, who alone resumes", async () => {
  await using world = new World();
  await world.json(["config", "set", "notify_command", `cat >${world.root}/alert`]);
  await using mcp = await connect(world);
  await open(mcp);
  await mcp.data("human_request", as("bo", { question: "Is Redis allowed?" }));
  const alert = JSON.parse(await untilFile(`${world.root}/alert`));
  assert.equal(alert.event, "waiting");
  assert.deepEqual(alert.discussion, session_id);
  assert.equal(alert.label, "bo");
  assert.equal(alert.reason, "Is Redis allowed?");
  assert.equal(await mcp.refusal("message_post", as("ann", { content: "x" })), "discussion_paused");
  assert.equal(await mcp.refusal("finalize_plan", as("ann")), "discussion_paused");
  assert.equal(await mcp.refusal("human_request", as("ann", { resolution: "x" })), "not_the_requester");
  assert.match((await world.run(["view"])).stdout, /Is Redis allowed[^]*agentgrid discuss answer talk/);

  const waiting = mcp.data("wait_for_turn", as("bo"));
  assert.equal((await world.json(["discuss", "answer", session_id, "No", "Redis."])).session_status, "paused");
  assert.equal((await waiting).human_request.answer, "No Redis.");
  const resumed = await mcp.data("human_request", as("bo", { resolution: "We may not." }));
  assert.equal(resumed.session_status, "active");
  assert.equal(resumed.current_speaker, "ann");

  {
    await using passing = await connect(world);
    await passing.data("human_request", as("cy", { question: "And then?" }));
  }
  assert.equal((await world.json(["discuss", "answer", session_id, "Go on."])).session_status, "active");
  assert.equal((await world.attempt(["discuss", "answer", session_id, "Again"])).error.code, "not_paused");
  assert.match(
    readText((await world.json(["discuss", "finalize", session_id])).plan_path),
    /allowed\?[^]*No Redis\.[^]*We may not\.[^]*Go on\./,
  );
});

Deno.test("a silent speaker is skipped, and the last round ends in a plan that memory-search finds", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  await open(mcp, { session_id: "slow", participants: ["ann", "bo"], turn_timeout_s: 0.3 });
  await until(
    "a skip is logged",
    async () => (await mcp.data("wait_for_turn", as("bo", { session_id: "slow" }))).events.length > 0,
  );
  assert.match((await world.run(["view", "slow"])).stdout, /ann was skipped: it timed out/);

  await open(mcp, { max_rounds: 1 });
  const tasks = (...tasks) => ({ type: "task_breakdown", tasks });
  await mcp.data(
    "message_post",
    as("ann", {
      content: "x",
      artifacts: [
        { type: "decision_record", title: "Store", decision: "Redis" },
        { type: "feature_list", features: [{ title: "Retries", description: "With\n# backoff", priority: 1 }] },
        tasks({ id: "t1", title: "Schema", depends_on: ["t2"] }, {
          id: "t2",
          title: "Worker",
          depends_on: ["t1", "t9"],
        }),
      ],
    }),
  );
  assert.deepEqual((await mcp.data("read", { session_id })).concerns, [
    "bo has not spoken",
    "cy has not spoken",
    "Task t2 depends on t9, which is not a task",
    "Tasks depend on one another in a circle: t1 → t2 → t1",
  ]);
  await world.json(["discuss", "skip", session_id]);
  const artifacts = [{
    type: "decision_record",
    title: "store",
    decision: "Use the quokka queue",
    rationale: "It is there",
  }, tasks({ id: "t1", title: "Schema" })];
  const { finalized, plan_path } = await mcp.data("message_post", as("cy", { content: "y", artifacts }));
  assert.equal(finalized, true);
  assert.equal(plan_path, `${world.state}/discussions/talk/plan.md`);
  const plan = readText(plan_path);
  assert.match(
    plan,
    /^# Plan: Which queue\?[^]*quokka[^]*\*\*Retries\*\* \(priority 1\)[^]*- \[ \] t1: Schema\n- \[ \] t2: Worker \(after t1, t9\)[^]*bo has not spoken/,
  );
  assert.doesNotMatch(plan, /Redis|^# backoff/m);
  assert.equal((await mcp.data("finalize_plan", as("ann"))).finalized, true);
  assert.match((await world.run(["memory-search", "quokka"])).stdout, /discussions\/talk\/plan\.md/);
});

Deno.test("markup stays text in the page, the plan and the terminal; the page and --watch keep current", async () => {
  await using world = new World();
  await using mcp = await connect(world);
  const markup = '<script>alert(1)</script><img src=x onerror="y">\x1b]52;c;eA==\x07\n#9 forged\r<!--1-->';
  await open(mcp, { topic: `</title>${markup}`, participants: ["ann", "<b>bo"] });
  const { path } = await mcp.data("render_session_html", { session_id });
  const watching = world.spawn("sh", ["-c", `agentgrid view talk --watch >${world.root}/out`]).finished;
  await mcp.data("message_post", as("ann", { content: `news ${markup}` }));
  assert.match(readText(path), /http-equiv="refresh"[^]*news &#60;script/);
  await until("it is shown", () => readText(`${world.root}/out`)?.includes("news <script>"));
  const { plan_path } = await mcp.data("finalize_plan", as("ann"));
  assert.equal((await watching).code, 0);

  for (
    const page of [readText(path), (await world.run(["discuss", "export", session_id, "--format", "html"])).stdout]
  ) {
    assert.doesNotMatch(page, /<script|<img|<b>|\x1b|refresh|https?:/);
    assert.equal(page.split("news").length, 2);
  }
  assert.doesNotMatch(readText(`${world.root}/out`), /[\x1b\x07\r]|^#9/m);
  assert.doesNotMatch(readText(plan_path), /(?<!\\)<|\x1b/);
});

Deno.test("of ten servers that race to post on one turn, exactly one wins", async () => {
  await using world = new World();
  await using stack = new AsyncDisposableStack();
  const servers = await Promise.all(
    Array.from({ length: 10 }, async () => stack.use(await connect(world, { args: ["--toolsets", "discuss"] }))),
  );
  await open(servers[0]);
  const winners = [];
  for (const speaker of ["ann", "bo", "cy", "ann", "bo"]) {
    const results = await Promise.all(
      servers.map((mcp, at) => mcp.call("message_post", as(speaker, { content: `${speaker} ${at}` }))),
    );
    assert.deepEqual(
      results.flatMap(({ structuredContent: { error } }) => error?.code ?? []),
      Array(9).fill("not_your_turn"),
    );
    winners.push(`${speaker} ${results.findIndex(({ isError }) => !isError)}`);
  }
  assert.deepEqual(contents(await servers[0].data("read", { session_id })), winners);
});

Deno.test("after kill -9 at random moments no acknowledged post is lost or doubled, and replay gives the same state", async () => {
  await using world = new World();
  await world.json(["discuss", "init", session_id, "--topic", "t", "--participants", "ann,bo"]);
  await world.json(["discuss", "page", session_id]);
  let acknowledged = 0;
  const post = (mcp) =>
    mcp.data(
      "message_post",
      as(acknowledged % 2 ? "bo" : "ann", { content: `m${acknowledged}`, request_id: `r${acknowledged}` }),
    );
  for (const lifeMs of fc.sample(fc.integer({ min: 1, max: 80 }), { seed: 7, numRuns: 12 })) {
    const mcp = await connect(world, { args: ["--toolsets", "discuss"] });
    const killed = new Promise((resolve) => setTimeout(resolve, lifeMs)).then(() =>
      Deno.kill(mcp.client.transport.pid, "SIGKILL")
    );
    await assert.rejects(async () => {
      while (await post(mcp)) acknowledged++;
    }, /closed|Not connected|EPIPE/);
    await killed;
    await mcp.client.close();
  }
  await using mcp = await connect(world);
  for (const _ of [1, 2]) await post(mcp).then(() => acknowledged++);
  const expected = Array.from({ length: acknowledged }, (_, at) => `m${at}`);
  assert.deepEqual(contents(await mcp.data("read", { session_id })), expected);
  assert.deepEqual(readText(`${world.state}/discussions/talk/session.html`).match(/(?<=<p>)m\d+/g), expected);
  const { events } = JSON.parse((await world.json(["discuss", "export", session_id, "--format", "json"])).text);
  const database = new DatabaseSync(`${world.state}/state.db`, { readOnly: true });
  assert.deepEqual(replay(events), JSON.parse(database.prepare("SELECT state FROM discussions").get().state));
  database.close();
});

Deno.test("a person is told what to do next with a question, and a closed discussion has none", async () => {
  await using world = new World();
  await world.json(["discuss", "init", "d", "--topic", "Queues", "--participants", "a,b"]);
  await world.json(["discuss", "ask", "d", "-a", "a", "--question", "Which?"]);
  assert.match((await world.attempt(["discuss", "skip", "d"])).error.hint, /discuss answer/);
  await world.json(["discuss", "answer", "d", "That"]);
  assert.match((await world.spawn("agentgrid", ["view"]).finished).stdout, /discuss answer d --resume\n$/);
  assert.equal((await world.json(["discuss", "close", "d"])).human_request, undefined);
});
