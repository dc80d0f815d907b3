import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { countTmuxCalls, openGrid, script, untilFile } from "./support/programs.ts";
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
      ["config_set", "{}", 404, "unknown_operation"],
      ["project_trust", "{}", 404, "unknown_operation"],
      ["watch", "{}", 404, "unknown_operation"],
    ]
  ) {
    const answer = await server.post(id, body);
    assert.deepEqual([answer.http, code && answer.error.code], [http, code], `${id} ${body}`);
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
    assert.deepEqual([await closed, heard], [4401, []]);
  }
  const page = await fetch(server.origin);
  assert.match(page.headers.get("content-security-policy"), /default-src 'none'; script-src 'self';/);
  assert.deepEqual([page.headers.get("set-cookie"), (await page.text()).includes(server.token)], [null, false]);
});

Deno.test("the token is private, lasts until it is replaced, and is in no browser's arguments", async () => {
  await using world = new World();
  await using first = await serve(world);
  await using second = await serve(world);
  await using third = await serve(world, ["--port", "0", "--new-token"]);
  assert.deepEqual([second.token === first.token, third.token === first.token], [true, false]);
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
