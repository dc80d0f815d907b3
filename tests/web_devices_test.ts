import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { callDevices } from "./support/push.ts";
import { serve } from "./support/web.ts";
import { until, World } from "./support/world.ts";

const statusWith = async (server, token) =>
  (await server.post("task_list", "{}", { authorization: `Bearer ${token}` })).http;
const pair = (server, code, name = "Phone") => callDevices(server, "pair", { code, name }, "");
const pairAnew = async (server, name) => (await pair(server, (await callDevices(server, "code")).code, name)).token;

Deno.test("a code pairs one device, whose own token works until it is revoked", async () => {
  await using world = new World();
  await using server = await serve(world, ["--port", "0", "--qr", "--allow-host", "laptop.example.net:8443"]);
  const { code, url } = server.pairing;
  assert.equal(url, `https://laptop.example.net:8443/#pair=${code}`);
  assert.equal((await pair(server, "2222-2222-2222")).error.code, "bad_code");
  assert.equal((await pair(server, code, " ")).http, 400);
  const tries = await Promise.all([1, 2].map(() => pair(server, ` ${code.toLowerCase().replaceAll("-", " ")}`)));
  assert.deepEqual(tries.map(({ http }) => http).sort(), [200, 409]);
  const { token } = tries.find(({ token }) => token);
  assert.equal(await statusWith(server, token), 200);
  const path = `${world.state}/web-devices.json`;
  assert(!readText(path).includes(token));
  assert.equal(Deno.statSync(path).mode & 0o777, 0o600);

  const other = await pairAnew(server, "Phone");
  const unused = (await callDevices(server, "code", {}, token)).code;
  assert(!readText(path).includes(unused));
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}/socket`);
  socket.onopen = () => socket.send(JSON.stringify({ token }));
  const closed = new Promise((resolve) => socket.onclose = ({ code }) => resolve(code));
  await new Promise((resolve) => socket.onmessage = resolve);
  assert.equal((await world.attempt(["web", "revoke", "phone"])).error.code, "ambiguous_device");
  assert.equal((await world.attempt(["web", "revoke"])).error.code, "usage");
  await world.json(["web", "revoke", (await world.json(["web", "devices"])).devices[0].id]);
  assert.equal(await closed, 4401);
  assert.equal(await statusWith(server, token), 401);
  assert.equal((await pair(server, unused)).error.code, "bad_code");
  assert.equal(await statusWith(server, other), 200);

  await using renewed = await serve(world, ["--port", "0", "--new-token"]);
  assert.equal(await statusWith(renewed, other), 401);
});

Deno.test("an old code, a missing token and a bad subscription are refused; a damaged file spares the server's token", async () => {
  await using world = new World();
  await using server = await serve(world);
  const path = `${world.state}/web-devices.json`;
  const { code } = await callDevices(server, "code");
  Deno.writeTextFileSync(path, readText(path).replace(/"expires_at": \d+/, `"expires_at": ${Date.now() - 1}`));
  assert.equal((await pair(server, code)).error.code, "bad_code");
  for (const name of ["list", "code", "revoke", "presence", "key", "push", "test"]) {
    assert.equal((await callDevices(server, name, {}, "")).http, 401, name);
  }
  const subscription = { endpoint: "not an address", keys: { p256dh: "x".repeat(87), auth: "x".repeat(22) } };
  const push = { subscription, details: false, turns: false };
  assert.equal((await callDevices(server, "push", { name: "Phone", push })).http, 400);

  const token = await pairAnew(server);
  Deno.writeTextFileSync(path, "{");
  assert.equal(await statusWith(server, token), 401);
  assert.equal(await statusWith(server, server.token), 200);
  assert.equal((await world.attempt(["web", "devices"])).error.code, "devices_damaged");
});

Deno.test("the script and the styles are sent compressed and for keeping, and answers are not kept", async () => {
  await using world = new World();
  await using server = await serve(world);
  async function headOf(line) {
    using connection = await Deno.connect({ hostname: "127.0.0.1", port: Number(server.port) });
    await connection.write(
      new TextEncoder().encode(`${line} HTTP/1.1\r\nhost: localhost\r\naccept-encoding: gzip, br\r\n\r\n`),
    );
    const [bytes, decoder] = [new Uint8Array(4096), new TextDecoder()];
    let head = "";
    await until("the head has come", async () => {
      head += decoder.decode(bytes.subarray(0, await connection.read(bytes)));
      return head.includes("\r\n\r\n");
    });
    return head;
  }
  const paths = (await (await fetch(server.origin)).text()).match(/\/app\.[^"]+/g);
  assert.equal(paths.length, 2);
  for (const path of paths) {
    assert.match(await headOf(`GET ${path}`), /^content-encoding: gzip/m);
    assert.match(await headOf(`GET ${path}`), /^cache-control: max-age=31536000, immutable/m);
  }
  for (const path of ["/", "/worker.js", "/app.js?v=older"]) {
    assert.match(await headOf(`GET ${path}`), /^cache-control: no-cache/m, path);
  }
  assert.match(await headOf("POST /api/task_list"), /^cache-control: no-store/m);
});
