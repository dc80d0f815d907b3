import { AgentCard, SendMessageRequest, TaskState, verifyAgentCardSignature } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { LegacyJsonRpcTransportHandler } from "@a2a-js/sdk/compat/v0_3/server";
import { AgentEvent, DefaultRequestHandler, JsonRpcTransportHandler, ServerCallContext } from "@a2a-js/sdk/server";
import assert from "node:assert/strict";
import { connect } from "./support/mcp.ts";
import { joinAs, release, startAgents, startHub } from "./support/network.ts";
import { until, World } from "./support/world.ts";

const message = (text, more = {}, configuration = {}) =>
  SendMessageRequest.fromJSON({
    message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text }], ...more },
    configuration,
  });
const textOf = ({ parts }) => parts[0].content.value;

async function asClient(world) {
  return { serviceParameters: { Authorization: `Bearer ${(await world.json(["hub", "token"])).token}` } };
}

Deno.test("the official client checks the card, sends, streams and cancels", async () => {
  await using world = new World();
  await using agents = await startAgents(world, `[{ name: "a", description: "Echoes", skills: [{ id: "echo" }] }]`);
  const client = await new ClientFactory().createFromUrl(`${agents.url}/agents/a/`);
  const card = await (await fetch(`${agents.url}/agents/a/.well-known/agent-card.json`)).json();
  assert.equal(card.description, "Echoes");
  assert.equal(card.skills[0].id, "echo");
  const keyAt = async (kid, jku) => (await (await fetch(jku)).json()).keys.find((key) => key.kid === kid);
  await client.getAgentCard(undefined, verifyAgentCardSignature(keyAt));
  const as = await asClient(world);

  const request = message("one");
  const task = await client.sendMessage(request, as);
  assert.deepEqual(task.status.state, TaskState.TASK_STATE_COMPLETED);
  assert.equal(textOf(task.artifacts[0]), "echo: one");
  assert.equal((await client.sendMessage(request, as)).id, task.id);
  assert.deepEqual((await client.getTask({ id: task.id, historyLength: 1 }, as)).history.map(textOf), ["echo: one"]);
  await assert.rejects(client.cancelTask({ id: task.id }, as), /completed/);

  const held = await client.sendMessage(message("hold", {}, { returnImmediately: true }), as);
  await agents.untilEvent("task", held.id);
  const watching = client.resubscribeTask({ id: held.id }, as);
  await watching.next();
  assert.equal((await client.cancelTask({ id: held.id }, as)).status.state, TaskState.TASK_STATE_CANCELED);
  assert.equal((await Array.fromAsync(watching)).at(-1).payload.value.status.state, TaskState.TASK_STATE_CANCELED);
  await agents.untilEvent("canceled", held.id);

  const seen = [];
  for await (
    const { payload: { $case, value } } of client.sendMessageStream(message("hold", { contextId: task.contextId }), as)
  ) {
    seen.push([$case, value.artifact ? textOf(value.artifact) : TaskState[value.status.state]]);
    if (value.status?.state === TaskState.TASK_STATE_WORKING) release(world);
  }
  assert.deepEqual(seen, [
    ["task", "TASK_STATE_SUBMITTED"],
    ["statusUpdate", "TASK_STATE_WORKING"],
    ["artifactUpdate", "echo: hold"],
    ["statusUpdate", "TASK_STATE_COMPLETED"],
  ]);
  const page = await client.listTasks({ contextId: task.contextId, pageSize: 1, status: 0 }, as);
  assert.equal(page.totalSize, 2);
  assert.equal(page.tasks.length, 1);
  assert.equal(page.nextPageToken, "1");
});

Deno.test("an outside client needs a token, and sees only its own tasks", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const agent = await joinAs(world, hub, "a");
  const client = await new ClientFactory().createFromUrl(`${hub.url}/agents/a/`);
  const [as, other] = [await asClient(world), await asClient(world)];
  const soon = () => message("x", { contextId: "shared" }, { returnImmediately: true });
  for (const wrong of [undefined, { serviceParameters: { Authorization: "Bearer token_0" } }]) {
    await assert.rejects(client.sendMessage(soon(), wrong), /401|bearer/);
  }
  const { id } = await client.sendMessage(soon(), as);
  await assert.rejects(client.getTask({ id }, other), /no task/);
  await assert.rejects(client.cancelTask({ id }, other), /no task/);
  await assert.rejects(client.resubscribeTask({ id }, other).next(), /no task/);
  await assert.rejects(client.sendMessage(message("x", { taskId: id }), other), /no task/);
  await assert.rejects(client.sendMessage(message("x", { parts: [{ raw: "AAAA" }] }), as), /no files/);
  assert.equal((await client.listTasks({ status: 0 }, other)).totalSize, 0);

  await client.sendMessage(soon(), other);
  const { tasks } = await agent.call("work_take", { running: [], room: 5 });
  assert.equal(new Set(tasks.map(({ thread }) => thread)).size, 2, "one contextId is two clients' two conversations");
  await agent.call("task_answer", { task: id, text: "Which?", ask: true });
  assert.equal(textOf((await client.getTask({ id }, as)).status.message), "Which?");
  assert.equal((await client.sendMessage(message("This", { taskId: id }, { returnImmediately: true }), as)).id, id);
  await world.json(["hub", "remove", tasks[0].from]);
  await assert.rejects(client.getTask({ id }, as), /401|bearer/);
});

/** An agent that is not ours, on the library's own server. */
function outsideAgent(version = "1.0") {
  const tokens = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    tokens.push(request.headers.get("authorization"));
    if (request.method === "GET") return Response.json(card);
    return Response.json(
      await handler.handle(await request.text(), new ServerCallContext({ requestedVersion: version })),
    );
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  const card = {
    name: "far",
    supportedInterfaces: [{ url: `${url}/rpc`, protocolBinding: "JSONRPC", protocolVersion: version }],
  };
  const stored = new Map();
  const store = {
    save: (task) => void stored.set(task.id, structuredClone(task)),
    load: (id) => structuredClone(stored.get(id)),
  };
  const handler = new (version === "1.0" ? JsonRpcTransportHandler : LegacyJsonRpcTransportHandler)(
    new DefaultRequestHandler(AgentCard.fromJSON(card), store, {
      execute({ userMessage }, bus) {
        bus.publish(AgentEvent.message(message(`far: ${textOf(userMessage)}`, { role: "ROLE_AGENT" }).message));
        return Promise.resolve(bus.finished());
      },
    }),
  );
  return { url, tokens, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test("net send reaches an outside agent by its address, and the token goes only where a person sends it", async () => {
  await using world = new World();
  await using far = outsideAgent();
  const env = { A2A_TOKEN: "secret" };
  const sent = await world.json(["net", "send", far.url, "hello", "--wait"], { env });
  assert.equal(sent.state, "completed");
  assert.equal(sent.reply, "far: hello");
  assert.deepEqual(new Set(far.tokens.splice(0)), new Set(["Bearer secret"]));
  await using older = outsideAgent("0.3");
  assert.equal((await world.json(["net", "send", older.url, "hello", "--wait"])).reply, "far: hello");
  await using mcp = await connect(world, { args: ["--toolsets", "network"], env });
  await mcp.data("net_send", { agent: far.url, text: "hello" });
  assert.deepEqual(new Set(far.tokens.splice(0)), new Set([null]));

  const asAgent = (allowed) => ({ env: { GRID_IDENTITY: `${world.root}/key`, GRID_OUTSIDE_URLS: allowed } });
  for (const allowed of ["", far.url.slice(0, -1), `${far.url}/other`]) {
    assert.equal((await world.attempt(["net", "send", far.url, "x"], asAgent(allowed))).error.code, "forbidden");
  }
  assert.deepEqual(far.tokens, []);
  await world.json(["net", "send", far.url, "x"], asAgent(far.url));
});

Deno.test("net send, read and cancel follow a task at another hub", async () => {
  await using world = new World();
  await using elsewhere = new World();
  await using agents = await startAgents(elsewhere, `[{ name: "a" }]`);
  const url = `${agents.url}/agents/a`;
  assert.equal((await world.attempt(["net", "send", url, "x"])).error.code, "unauthorized");
  assert.equal((await world.attempt(["net", "send", `${url}b`, "x"])).error.code, "a2a_failed");
  const env = { A2A_TOKEN: (await elsewhere.json(["hub", "token"])).token };
  const first = await world.json(["net", "send", url, "x", "--wait"], { env });
  assert.equal(first.reply, "echo: x");
  const { task_id, context_id } = await world.json(["net", "send", url, "hold", "--task", first.task_id], { env });
  assert.equal(context_id, first.context_id);
  const stateAfter = async (verb) => (await world.json(["net", verb, task_id, "--agent", url], { env })).state;
  await until("it is at work", async () => await stateAfter("read") === "working");
  const late = await world.attempt(["net", "read", task_id, "--agent", url, "--wait", "--timeout", "2"], { env });
  assert(late.error.hint.endsWith(`net read ${task_id} --agent ${url} --wait`), late.error.hint);
  assert.equal(await stateAfter("cancel"), "canceled");
});
