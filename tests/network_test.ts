import assert from "node:assert/strict";
import { connect } from "./support/mcp.ts";
import { joinAs, ownerOf, release, startAgents, startHub } from "./support/network.ts";
import { until, World } from "./support/world.ts";

const net = (world, ...args) => world.json(["net", ...args]);

Deno.test("an agent is found by skill, and a task gets its reply", async () => {
  await using world = new World();
  assert.equal((await world.attempt(["net", "search"])).error.code, "hub_unreachable");
  await using _agents = await startAgents(
    world,
    `[{ name: "French Desk", skills: [{ id: "fr", name: "Translation", description: "Translates texts into French" }] },
      { name: "sums", description: "Adds numbers, and writes about them in French" }, { name: "idle" }]`,
  );
  const found = async (...query) => (await net(world, "search", ...query)).agents.map(({ name }) => name);
  assert.deepEqual(await found("translating", "to", "french"), ["french-desk", "sums"]);
  assert.deepEqual(await found('"; DROP TABLE NEAR('), []);
  assert.deepEqual(await found(), ["french-desk", "idle", "sums"]);
  assert.equal((await net(world, "search", "sums")).agents[0].presence, "available");

  const text = `é '"$(x) \u{1f600}\nsecond line`;
  const sent = await world.json(["net", "send", "French-Desk", "-", "--wait"], { stdin: text });
  assert.equal(sent.state, "completed");
  assert.equal(sent.reply, `echo: ${text}`);
  const { messages } = await net(world, "read", sent.task_id);
  assert.deepEqual(messages.map(({ from, text }) => [from, text]), [["owner", text], ["french-desk", sent.reply]]);
  assert.equal((await net(world, "send", "french-desk", "more", "--task", sent.task_id)).context_id, sent.context_id);

  const failed = await world.attempt(["net", "send", "sums", "throw", "--wait"]);
  assert.equal(failed.code, 1);
  assert.equal(failed.state, "failed");
  assert.equal(failed.reply, "it broke");
  assert.deepEqual((await net(world, "list", "--state", "failed")).tasks.map(({ task_id }) => task_id), [
    failed.task_id,
  ]);
  assert.equal((await world.attempt(["net", "send", "nobody", "x"])).error.code, "unknown_agent");
  const long = "字".repeat(300_000);
  assert.equal((await world.json(["net", "send", "sums", "-", "--wait"], { stdin: long })).reply, `echo: ${long}`);
});

Deno.test("tasks run side by side up to the limit, a conversation's in turn, and a cancel stops one", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a", max_concurrent: 2 }]`);
  const owner = await ownerOf(world, agents);
  const send = async (text, task) => (await owner.call("task_send", { to: "a", text, task })).task_id;
  const first = await send("hold 1");
  const [next, second, third] = [await send("after 1", first), await send("hold 2"), await send("hold 3")];
  await agents.untilEvent("task", second);
  const states = async () => (await owner.call("task_list")).tasks.map(({ state }) => state);
  assert.deepEqual(await states(), ["working", "submitted", "working", "submitted"]);

  await net(world, "cancel", second);
  await agents.untilEvent("canceled", second);
  await agents.untilEvent("task", third);
  const late = await world.attempt(["net", "read", first, "--wait", "--timeout", "0.5"]);
  assert.equal(late.code, 124);
  assert.deepEqual(late.task_id, first);
  release(world);
  await agents.untilEvent("reply", next);
  await agents.untilEvent("reply", third);
  assert.deepEqual(await states(), ["completed", "completed", "canceled", "completed"]);
});

Deno.test("each party has its own moves, and a task that has ended stays so", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const agent = await joinAs(world, hub, "a", { may_ask_owner: true });
  const ask = async () => (await agent.call("task_send", { to: "owner", text: "May I?" })).task_id;

  const task = await ask();
  assert.equal((await net(world, "list", "--box", "received")).tasks[0].text, "May I?");
  assert.equal((await net(world, "acknowledge", task)).state, "working");
  assert.equal(await agent.refusal("task_answer", { task, text: "Yes, I may" }), "forbidden");
  assert.equal((await world.attempt(["net", "cancel", task])).error.code, "forbidden");
  assert.equal((await net(world, "answer", task, "Which?", "--ask")).state, "input-required");
  assert.equal((await agent.call("task_answer", { task, text: "This one" })).state, "submitted");
  await net(world, "answer", task, "Yes");
  assert.equal((await agent.call("task_read", { task })).reply, "Yes");
  assert.equal((await world.attempt(["net", "answer", task, "No"])).error.code, "task_ended");
  assert.equal((await net(world, "reject", await ask(), "not", "now")).reply, "not now");
  assert.equal((await net(world, "complete", await ask())).state, "completed");

  const waiting = world.attempt(["net", "send", "a", "Book it", "--wait"]);
  const take = async () => (await agent.call("work_take", { running: [], room: 1 })).tasks[0];
  const { task_id, round } = await until("the task is there", take);
  await agent.call("task_answer", { task: task_id, text: "For when?", ask: true });
  const asked = await waiting;
  assert.equal(asked.code, 3);
  assert.equal(asked.state, "input-required");
  assert.equal(asked.reply, "For when?");
  assert.equal((await net(world, "send", "a", "Monday", "--task", task_id)).task_id, task_id);
  assert.equal((await take()).text, "Monday");
  const stale = await agent.call("work_finish", { task: task_id, round, state: "completed", text: "I asked" });
  assert.equal(stale.state, "working");
});

Deno.test("an agent that is not autonomous takes tasks once it is claimed, and runs its first prompt then", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a", autonomous: false, initial_prompt: "warm up" }]`);
  const [{ claim_code }] = agents.events("ready");
  assert.equal((await net(world, "search")).agents[0].presence, "unclaimed");
  assert.equal((await world.attempt(["net", "send", "a", "x"])).error.code, "not_claimed");
  assert.equal((await world.attempt(["net", "claim", "000000"])).error.code, "unknown_code");
  assert.equal(await (await joinAs(world, agents, "b")).refusal("claim", { code: claim_code }), "forbidden");
  assert(agents.output.stderr.includes(`net claim ${claim_code}`));
  assert.deepEqual(agents.events("task"), []);
  await net(world, "claim", claim_code.toLowerCase());
  await agents.untilEvent("reply", (await net(world, "send", "a", "x")).task_id);
  assert.deepEqual(agents.events("task").map(({ text }) => text), ["warm up", "x"]);
});

Deno.test("a room is its members' alone, and a mention wakes an agent once", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a" }, { name: "b" }]`);
  const outsider = await joinAs(world, agents, "c");
  const room = (...args) => net(world, "room", ...args);
  const { room_id } = await room("create", "Launch", "--members", "a");
  assert.deepEqual((await room("create", "x", "--members", "a, b", "--members", "c")).members, [
    "owner",
    "a",
    "b",
    "c",
  ]);
  await outsider.call("room_leave", { room: "x" });
  await room("leave", "x");
  assert.deepEqual((await room("invite", "launch", "b")).members, ["owner", "a", "b"]);
  const { id, tasks } = await room("send", "launch", "@a tell @c, and me@b.net");
  assert.deepEqual(tasks.map(({ to }) => to), ["a"]);
  await agents.untilEvent("reply", tasks[0].task_id);
  const { messages } = await room("read", "launch", "--after", String(id));
  assert.deepEqual(messages.map(({ from, text }) => [from, text]), [["a", "echo: @a tell @c, and me@b.net"]]);
  assert.equal(agents.events("task").length, 1);

  for (const method of ["room_read", "room_send", "room_invite", "room_close", "room_remove", "room_leave"]) {
    assert.equal(await outsider.refusal(method, { room: room_id, text: "x", member: "c" }), "unknown_room");
  }
  await room("invite", "launch", "c");
  assert.equal(await outsider.refusal("room_close", { room: room_id }), "forbidden");
  await room("remove", "launch", "c");
  assert.deepEqual((await outsider.call("room_list")).rooms, []);
  await agents.untilEvent("reply", (await room("send", "launch", "@a throw")).tasks[0].task_id);
  await room("close", "launch");
  assert.equal((await world.attempt(["net", "room", "send", "launch", "x"])).error.code, "room_closed");
  assert.equal((await room("read", "launch")).messages[3].text, "(failed) it broke");
  assert.equal((await room("leave", "launch")).keeper, "a");
  assert.deepEqual((await room("list")).rooms, []);
});

Deno.test("schedules fire once or by cron, in their time zone, and can be paused, changed and deleted", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a" }]`);
  const schedule = (...args) => net(world, "schedule", ...args);
  const timesRun = (text) => agents.events("reply").filter((event) => event.text === `echo: ${text}`).length;

  const far = await schedule("create", "a", "far", "--at", "2099-07-01T09:00", "--time-zone", "asia/tokyo");
  assert.equal(far.next_at, "2099-07-01T00:00:00Z");
  assert.equal(far.time_zone, "Asia/Tokyo");
  const daily = await world.json(["net", "schedule", "create", "a", "x", "--cron", "30 9 * * *"], {
    env: { TZ: "Asia/Kolkata" },
  });
  assert.match(daily.next_at, /T04:00:00Z$/);
  assert.match((await schedule("update", daily.schedule_id, "--time-zone", "UTC")).next_at, /T09:30:00Z$/);
  for (
    const wrong of [["--cron", "61 * * * *"], ["--cron", "0 0 30 2 *"], ["--at", "2001-01-01"], ["--at", "soon"], []]
  ) {
    assert.equal((await world.attempt(["net", "schedule", "create", "a", "x", ...wrong])).code, 2, wrong.join());
  }

  await schedule("create", "a", "once", "--at", "0.2s");
  const { schedule_id } = await schedule("create", "a", "often", "--cron", "* * * * * *");
  await until("it has run twice", () => timesRun("often") >= 2);
  const { last_task } = await schedule("pause", schedule_id);
  await schedule("create", "a", "later", "--at", "1.5s");
  await until("a later one has run", () => timesRun("later"));
  assert.equal((await schedule("update", schedule_id, "--text", "changed")).last_task, last_task);
  await schedule("pause", schedule_id, "--resume");
  await until("it runs again", () => timesRun("changed"));
  assert.equal(
    await (await joinAs(world, agents, "b")).refusal("schedule_delete", { schedule: schedule_id }),
    "unknown_schedule",
  );
  await schedule("delete", schedule_id);
  assert.deepEqual((await schedule("list")).schedules.map(({ text }) => text), ["far", "x", "once", "later"]);
  assert.equal(timesRun("once"), 1);
});

Deno.test("a lead agent hands work to a network agent over MCP, and cannot invite or claim", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a", description: "Reviews code" }]`);
  await using mcp = await connect(world, { args: ["--toolsets", "all"] });
  const names = (await mcp.client.listTools()).tools.map(({ name }) => name);
  assert.deepEqual(names.filter((name) => /^hub|claim$|^net_join|^run$/.test(name)), ["task_claim"]);
  assert.equal((await mcp.data("net_search", { query: "review" })).agents[0].name, "a");
  const call = { agent: "a", text: "hold on", wait: true };
  assert((await mcp.data("net_send", { ...call, timeout: 0.2 })).still_running);
  release(world);
  assert.equal((await mcp.data("net_send", call)).reply, "echo: hold on");
  assert.equal(agents.events("task").length, 1);
});

Deno.test("an agent polls where its stream is refused, outlasts a refusal that passes, and stops once it is put out", async () => {
  await using world = new World();
  let refusals = 0;
  const portOfHub = () => JSON.parse(Deno.readTextFileSync(`${world.state}/network/hub/address.json`)).port;
  await using proxy = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const { pathname } = new URL(request.url);
    if (pathname === "/rpc/listen") return new Response("No streams", { status: 502 });
    const { method, headers } = request;
    const isRefused = pathname === "/rpc/work_take" && refusals-- > 0;
    const passed = { method, headers: isRefused ? {} : headers, body: await request.text() };
    return fetch(`http://127.0.0.1:${portOfHub()}${pathname}`, passed);
  });
  await using hub = await startHub(world, "0", "--url", `http://127.0.0.1:${proxy.addr.port}`);
  await using agents = await startAgents(world, `[{ name: "a", grid_url: "${hub.url}" }]`);
  assert.equal((await net(world, "send", "a", "one", "--wait")).reply, "echo: one");
  refusals = 1;
  await agents.until("it is refused", ({ text }) => /no good signature. It goes on/.test(text));
  assert.equal((await net(world, "send", "a", "x", "--wait")).reply, "echo: x");
  assert.equal((await net(world, "search")).agents[0].presence, "available");
  await world.json(["hub", "remove", "a"]);
  assert.equal(await agents.ended, 1);
});
