import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { CATALOGUE, TOOLSETS } from "../cli/catalogue.ts";
import { readText, statOf } from "../cli/platform/files.ts";
import { isCommandLineOnly } from "../cli/platform/operation.ts";
import { DISPATCH, prepare, starts, untilOver } from "./support/dispatch.ts";
import { Machine, WITH_SSHD } from "./support/hosts.ts";
import { countTmuxCalls, openGrid, script, untilFile } from "./support/programs.ts";
import { makeRepository } from "./support/repository.ts";
import { AGENT, declare, promptsOf, say } from "./support/scripted_agents.ts";
import { serve } from "./support/web.ts";
import { until, World } from "./support/world.ts";

/** fetch() does not let Host be chosen. */
async function statusFor(server, line, headers) {
  using connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(server.port) });
  const all = {
    "host": `127.0.0.1:${server.port}`,
    "authorization": `Bearer ${server.token}`,
    ...headers,
  };
  await connection.write(
    new TextEncoder().encode(
      `${line} HTTP/1.1\r\n${Object.entries(all).map(([name, value]) => `${name}: ${value}\r\n`).join("")}\r\n`,
    ),
  );
  const answer = new Uint8Array(12);
  await connection.read(answer);
  return Number(new TextDecoder().decode(answer).slice(-3));
}

function openSocket(server, first) {
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}/socket`);
  const heard = [];
  socket.onopen = () => socket.send(JSON.stringify(first));
  socket.onmessage = ({ data }) => heard.push(JSON.parse(data));
  const closed = new Promise((resolve) => socket.onclose = ({ code }) => resolve(code));
  return { socket, heard, closed, send: (message) => socket.send(JSON.stringify(message)) };
}

Deno.test("the API gives what the command line does, and keeps trust and settings from the page", async () => {
  await using world = new World();
  await openGrid(world, "1x2", "cat");
  await using server = await serve(world);
  assert.match(server.url, /^http:\/\/127\.0\.0\.1:\d+\/#token=[\w-]{43}$/);
  assert.deepEqual((await server.post("grid_status", "")).panes, (await world.json(["status"])).panes);
  for (
    const [id, body, http, code] of [
      ["grid_status", '{"target":"nobody"}', 409, undefined],
      ["grid_status", "[", 400, "usage"],
      ["grid_status", '{"targt":"1"}', 400, "usage"],
      ["worktree_new", '{"trust":true}', 400, "usage"],
      ["agent_logs", '{"target":"1","follow":true}', 400, "usage"],
      ["agent_cd", "{}", 404, "unknown_operation"],
      ["pane_answer", '{"target":"1","option":"yes","expect":"0123456789"}', 409, "dialog_gone"],
      ["config_set", "{}", 404, "unknown_operation"],
      ["project_trust", "{}", 404, "unknown_operation"],
      ["watch", "{}", 404, "unknown_operation"],
    ]
  ) {
    const answer = await server.post(id, body);
    assert.deepEqual(answer.http, http, `${id} ${body}`);
    assert.deepEqual(code && answer.error.code, code, `${id} ${body}`);
  }
  assert.equal(await statusFor(server, "POST /api/task_add", { "content-length": 3_000_000 }), 413);
});

Deno.test("no token, a foreign Origin and a foreign Host are refused", async () => {
  await using world = new World();
  await using server = await serve(world, ["--port", "0", "--allow-host", "Laptop.example.net"]);
  const upgrade = {
    "connection": "upgrade",
    "upgrade": "websocket",
    "sec-websocket-version": 13,
    "sec-websocket-key": btoa("sixteen  letters"),
  };
  for (
    const [line, headers, status] of [
      ["POST /api/task_list", {}, 200],
      ["POST /api/task_list", { host: "laptop.example.net", origin: "https://laptop.example.net" }, 200],
      ["POST /api/task_list", { host: "localhost:9000", origin: "http://localhost:9000" }, 200],
      ["POST /api/task_list", { authorization: "" }, 401],
      ["POST /api/task_list", { authorization: `Bearer ${"x".repeat(43)}` }, 401],
      [`POST /api/task_list?token=${server.token}`, { authorization: "", cookie: `token=${server.token}` }, 401],
      ["POST /api/task_list", { origin: "https://example.com" }, 403],
      ["POST /api/task_list", { origin: "http://127.0.0.1:3000" }, 403],
      ["POST /api/task_list", { origin: "null" }, 403],
      ["POST /api/task_list", { host: "localhost.example.com" }, 403],
      ["GET /", { host: "example.com" }, 403],
      ["GET /socket", upgrade, 101],
      ["GET /socket", { ...upgrade, origin: "https://example.com" }, 403],
    ]
  ) assert.equal(await statusFor(server, line, headers), status, `${line} ${JSON.stringify(headers)}`);

  for (const first of [{ token: "x".repeat(43) }, { type: "watch", ids: [] }]) {
    const { closed, heard } = openSocket(server, first);
    assert.equal(await closed, 4401);
    assert.deepEqual(heard, []);
  }
  const page = await fetch(server.origin);
  assert.match(page.headers.get("content-security-policy"), /default-src 'none'; script-src 'self';/);
  assert.equal(page.headers.get("set-cookie"), null);
  assert(!(await page.text()).includes(server.token), "the page does not hold the token");
});

Deno.test("the token is private, lasts until it is replaced, and is in no browser's arguments", async () => {
  await using world = new World();
  await using first = await serve(world);
  await using second = await serve(world);
  const { heard, closed } = openSocket(first, { token: first.token });
  await until("the page is let in", () => heard.length);
  await using third = await serve(world, ["--port", "0", "--new-token"]);
  assert.equal((await first.post("task_list")).http, 401);
  assert.equal(await closed, 4401);
  assert.equal(second.token, first.token);
  assert.notEqual(third.token, first.token);
  assert.equal((await world.attempt(["web", "--no-open", "--port", first.port])).error.code, "port_unusable");

  for (const opener of ["xdg-open", "open"]) script(world, opener, `echo "$@" >${world.root}/opened`);
  const { child, finished } = world.spawn("agentgrid", ["web", "--port", "0"]);
  const path = (await untilFile(`${world.root}/opened`)).trim();
  child.kill("SIGINT");
  assert(readText(path).includes((await finished).stdout.trim()));
  assert.deepEqual([path, `${world.state}/web-token`].map((file) => Deno.statSync(file).mode & 0o777), [0o600, 0o600]);
});

Deno.test("tmux is left alone until a page is open, and a page that draws nothing is sent no more", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "sh -c 'while :; do date +%N; done'");
  const [{ id }] = (await world.json(["status"])).panes;
  const counter = countTmuxCalls(world);
  await using server = await serve(world, undefined, counter.options);
  await server.post("epic_list");
  assert.deepEqual(counter.calls(), []);

  const { socket, heard, closed, send } = openSocket(server, { token: server.token });
  const frames = () => heard.filter(({ type }) => type === "frames").length;
  await until("it has the agents", () => heard.some(({ parts }) => parts?.agents));
  send({ type: "watch", ids: [id] });
  await until("it has a frame", frames);
  const calls = counter.calls().length;
  await until("the server has looked often", () => counter.calls().length > calls + 5);
  assert.equal(frames(), 1);
  send({ type: "drawn" });
  await until("it has the next", () => frames() === 2);
  socket.close();
  await closed;
});

Deno.test("a server with an open page keeps its locks on the database, so nobody deletes the log that it uses", async () => {
  await using world = new World();
  await using server = await serve(world);
  const { socket, heard, closed } = openSocket(server, { token: server.token });
  await until("it has the agents", () => heard.some(({ parts }) => parts?.agents));
  const log = `${world.state}/state.db-wal`;
  for (const count of [1, 2, 3]) {
    await world.json(["task", "add", "One more"]);
    await until("the page has the task", () => heard.some(({ parts }) => parts?.tasks?.length === count));
    // The last connection to close deletes the log.
    const database = new DatabaseSync(`${world.state}/state.db`, { timeout: 10_000 });
    database.exec("PRAGMA wal_checkpoint");
    database.close();
    assert(statOf(log), "the log is still there");
  }
  socket.close();
  await closed;
});

Deno.test("no operation that is served takes an input that grants trust or never ends", async () => {
  const tools = Object.values(TOOLSETS).flat();
  for (const { id, load } of CATALOGUE.filter(({ id, isServed }) => isServed || tools.includes(id))) {
    for (const [name, schema] of Object.entries((await load()).input.shape)) {
      if (/^(trust|follow|watch)$/.test(name)) assert(isCommandLineOnly(schema), `${id} ${name}`);
    }
  }
});

Deno.test("keys arrive byte for byte though the page goes at once, and a paste cannot end itself", async () => {
  await using world = new World();
  const path = `${world.root}/bytes`;
  script(world, "raw", `stty raw -echo; printf '\\033[?2004hready'; cat >${path}`);
  await openGrid(world, "1x1", "raw");
  const [{ id, pane }] = (await world.json(["status"])).panes;
  await world.untilScreen(pane, /ready/);
  await world.json(["input", id, "\x1b[B"]);
  await using server = await serve(world);
  const { socket, heard, send } = openSocket(server, { token: server.token });
  await until("it has a picture", () => heard.length);
  assert.equal(heard[0].parts.agents.length, 1);
  assert.deepEqual(heard[0].parts.tasks, []);
  const keys = `${String.fromCharCode(...Array(128).keys())}é😀\x1b[A`;
  send({ type: "type", id, text: keys, isPaste: false });
  send({ type: "type", id, text: "a\x1b[201~\x03\rb", isPaste: true });
  send({ type: "type", id, text: "end", isPaste: false });
  socket.close();
  await until("all have come", () => readText(path)?.endsWith("end"));
  assert.equal(readText(path), `\x1b[B${keys}\x1b[200~a[201~\rb\x1b[201~end`);
});

Deno.test("prompts and mail name their senders, and no agent passes for the person", async () => {
  await using world = new World();
  await openGrid(world, "1x2", "cat");
  const [{ pane }] = (await world.json(["status"])).panes;
  await world.json(["name", "You", "--pane", "1"]);
  await using server = await serve(world, undefined, { env: { CLAUDECODE: "1" } });
  await server.post("chat_line", '{"line":"@2 typed"}');
  await server.post("mail_send", '{"target":"2","text":"posted"}');
  await world.json(["send", "2", "led"], await world.inside(pane));
  await world.json(["mail", "send", "user", "mailed"], await world.inside(pane));
  const { socket, heard, closed } = openSocket(server, { token: server.token });
  await until("it has a picture", () => heard.length);
  socket.close();
  await closed;
  assert.deepEqual(
    heard[0].parts.timeline.filter(({ kind }) => kind !== "system").map(({ from, text }) => `${from}: ${text}`),
    ["You: typed", "You: posted", "You (an agent): led", "You (an agent): mailed"],
  );
});

Deno.test("a read ends when its caller goes", async () => {
  await using world = new World();
  await openGrid(world, "1x1", "sleep 1000");
  const [{ pane }] = (await world.json(["status"])).panes;
  await world.json(["report", "running"], await world.inside(pane));
  const counter = countTmuxCalls(world);
  await using server = await serve(world, undefined, counter.options);
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${server.token}` };
  const waiting = fetch(`${server.origin}/api/pane_wait`, {
    method: "POST",
    body: '{"target":"1"}',
    headers,
    signal: leaving.signal,
  });
  await until("it waits", () => counter.calls().length > 3);
  await server.post("task_list");
  leaving.abort();
  await assert.rejects(waiting);
  await until("tmux is left alone", async () => {
    const calls = counter.calls().length;
    return await until("it calls again", () => counter.calls().length > calls, 3000).then(() => false, () => true);
  });
  assert.doesNotMatch((await server.stop()).stderr, /Deno/);
});

Deno.test(
  "an open page follows hosts as they are added and removed, and is offered the ACP agents",
  WITH_SSHD,
  async () => {
    await using world = new World();
    await using server = await serve(world);
    const { socket, heard, closed } = openSocket(server, { token: server.token });
    const latest = (name) => heard.findLast(({ parts }) => parts?.[name])?.parts[name];
    assert((await until("it is let in", () => latest("setting"))).agents.includes("gemini-acp"));
    await using far = await Machine.join(world, "far");
    await openGrid(far, "1x1", "cat");
    await until("the host's agent is there", () => latest("agents")[0]?.host === "far");
    await world.json(["hosts", "remove", "far"]);
    await until("it has gone", () => latest("agents").length + latest("hosts").length === 0);
    socket.close();
    await closed;
  },
);

Deno.test("messages that come together for an ended agent resume it once, and each arrives once", async () => {
  await using world = new World();
  declare(world, { bot: AGENT });
  await makeRepository(world);
  const { id } = await world.json(["new", "-a", "bot", "-n", "api"]);
  await say(world, id, "first");
  await world.json(["kill", id]);
  await using server = await serve(world);
  const post = (operation, input) => server.post(operation, JSON.stringify({ target: id, ...input }));
  const resume = () => post("agent_resume", { prompt: "one", request_id: "1" });
  const message = (text, request_id) => post("_say", { text, request_id });
  const answers = await Promise.all([resume(), message("one", "1"), message("two", "2")]);
  assert.deepEqual(answers.slice(1).map(({ exit_code }) => exit_code), [0, 0]);
  assert.equal((await resume()).repeated, true);
  await say(world, "api", "last");
  assert.deepEqual(promptsOf(world, "first").sort(), ["first", "last", "one", "two"]);
});

Deno.test("an answer to a task that is repeated with its request id is given once", async () => {
  await using world = new World();
  await prepare(world, ["One"], "echo bad >$task");
  await world.attempt([...DISPATCH, "--retries", "0", "--headless"]);
  const answer = () => world.json(["task", "answer", "T1", "Try again", "--request-id", "1"]);
  await answer();
  await untilOver(world);
  assert.equal((await answer()).repeated, true);
  await using server = await serve(world);
  const { answered } = await server.post("_say", '{"target":"T1","text":"Try again","request_id":"1"}');
  assert.equal(answered.task.state, "blocked");
  assert.deepEqual(starts(world), ["T1", "T1"]);
});
