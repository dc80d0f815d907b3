import { SignJWT, UnsecuredJWT } from "jose";
import assert from "node:assert/strict";
import { AccessControl } from "../../cli/network/hub/access_control.ts";
import { signRequest } from "../../cli/network/identity.ts";
import { digestOf } from "../../cli/platform/digest.ts";
import { answerTo, joinAs, keyHolder, ownerOf, serve, startAgents, startHub } from "../support/network.ts";
import { World } from "../support/world.ts";

const withToken = (request, token) => ({ ...request, headers: { authorization: `Signature ${token}` } });

Deno.test("forged, altered, old and replayed requests are refused, after a restart too", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  await joinAs(world, hub, "a");
  const [owner, stranger] = [await ownerOf(world, hub), await keyHolder(world, hub)];
  const request = await owner.request("task_send", { to: "a", text: "pay 1" });
  const claims = { url: request.url, body: digestOf(request.body, "base64url"), jti: "n" };
  const signed = (key, issuedAt) =>
    new SignJWT(claims).setProtectedHeader({
      alg: "EdDSA",
      typ: "agentgrid-request+jwt",
      jwk: owner.identity.publicKey,
    })
      .setIssuedAt(issuedAt).sign(key);
  const now = Math.floor(Date.now() / 1000);
  const forgeries = {
    "unsigned": { ...request, headers: {} },
    "no algorithm": withToken(request, new UnsecuredJWT(claims).setIssuedAt().encode()),
    "another's key": withToken(request, await signed(stranger.identity.privateKey, now)),
    "old": withToken(request, await signed(owner.identity.privateKey, now - 600)),
    "from the future": withToken(request, await signed(owner.identity.privateKey, now + 600)),
    "another body": { ...request, body: request.body.replace("pay 1", "pay 9") },
    "another method": { ...request, url: `${hub.url}/rpc/task_list` },
    "for another hub": withToken(
      request,
      await signRequest(owner.identity, "http://127.0.0.1:1/rpc/task_send", request.body),
    ),
    "a stranger": await stranger.request("task_send", { to: "a", text: "x" }),
    "a stranger's stream": await stranger.request("listen"),
  };
  for (const [name, forgery] of Object.entries(forgeries)) assert.equal((await answerTo(forgery)).status, 401, name);
  assert.equal((await answerTo(withToken(request, await signed(owner.identity.privateKey, now)))).status, 200);

  // Signed anew, the same call is taken for a repeat of it.
  assert.equal((await answerTo(request)).status, 200);
  assert.match((await answerTo(request)).error.message, /made before/);
  await hub.kill();
  await using _again = await startHub(world, hub.port);
  assert.match((await answerTo(request)).error.message, /made before/);
  assert.equal((await owner.call("task_list")).tasks.length, 1);
});

Deno.test("joining needs an invitation, which is good for so many, and a removed member is out", async () => {
  await using world = new World();
  await using elsewhere = new World();
  await using hub = await startHub(world);
  const env = { GRID_URL: hub.url };
  await assert.rejects(startAgents(elsewhere, `[{ name: "far" }]`, { env }), /not a member/);
  const { invitation } = await world.json(["hub", "invite"]);
  const stranger = await keyHolder(world, hub);
  assert.equal(await stranger.refusal("join", { name: "x", kind: "agent", invitation: "invite_0" }), "not_invited");
  assert.equal(await stranger.refusal("join", { name: "x", kind: "person", invitation }), "not_invited");
  assert.equal(await stranger.refusal("join", { name: "Owner", kind: "agent", invitation }), "name_taken");
  assert.equal(await stranger.refusal("join", { name: "../x", kind: "agent", invitation }), "usage");

  await using far = await startAgents(elsewhere, `[{ name: "far" }]`, { env: { ...env, GRID_INVITE: invitation } });
  assert.equal(await stranger.refusal("join", { name: "x", kind: "agent", invitation }), "not_invited");
  const { task_id } = await world.json(["net", "send", "far", "hold"]);
  await far.untilEvent("task", task_id);
  await world.json(["hub", "remove", "far"]);
  assert.equal((await world.json(["net", "read", task_id])).state, "failed");
  assert.equal(await (await joinAs(world, hub, "far")).refusal("task_read", { task: task_id }), "unknown_task");
  assert.equal(await far.ended, 1);
});

Deno.test("a person who has joined brings agents, which ask that person, and go with them", async () => {
  await using world = new World();
  await using elsewhere = new World();
  await using hub = await startHub(world);
  const { invitation } = await world.json(["hub", "invite", "--person"]);
  await elsewhere.json(["net", "join", hub.url, invitation, "--name", "guest"]);
  await using _agents = await startAgents(
    elsewhere,
    `[{ name: "a", grid_url: "${hub.url}" }]`,
  );
  const agent = await keyHolder(world, hub, `${elsewhere.state}/network/agents/sdk/a`);
  await agent.call("register", { title: "a", description: "", skills: [], autonomous: true, may_ask_owner: true });
  assert.equal((await agent.call("task_send", { to: "owner", text: "May I?" })).to, "guest");
  assert.equal((await elsewhere.json(["net", "list"])).tasks.length, 1);
  assert.deepEqual((await world.json(["net", "list"])).tasks, []);
  assert.equal(await agent.refusal("invite_agent"), "forbidden");
  assert.deepEqual((await world.json(["hub", "remove", "guest"])).removed, ["guest", "a"]);
  assert.deepEqual((await world.json(["hub", "members"])).members.map(({ name }) => name), ["owner"]);
});

Deno.test("only its parties can see or touch a task, and an agent asks no person unless it may", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const [a, _b, other] = [await joinAs(world, hub, "a"), await joinAs(world, hub, "b"), await joinAs(world, hub, "c")];
  const { task_id: task } = await a.call("task_send", { to: "b", text: "secret" });
  const input = { task, text: "x", to: "b", round: 1, state: "completed", wait: true };
  for (const outsider of [other, await ownerOf(world, hub)]) {
    for (const verb of ["send", "read", "acknowledge", "answer", "reject", "cancel", "complete"]) {
      assert.equal(await outsider.refusal(`task_${verb}`, input), "unknown_task", verb);
    }
    assert.equal(await outsider.refusal("work_finish", input), "unknown_task");
    assert.deepEqual(await outsider.call("task_list"), { tasks: [] });
    assert.deepEqual(await outsider.call("work_take", { running: [task], room: 5 }), {
      tasks: [],
      canceled: [],
      has_more: false,
    });
  }
  assert.equal(await a.refusal("task_send", { to: "owner", text: "x" }), "forbidden");
  assert.equal(await a.refusal("schedule_create", { agent: "owner", text: "x", at: "1h" }), "forbidden");
});

Deno.test("hops, size and rate are limited, and a cancel reaches all that was handed on", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const agents = [await joinAs(world, hub, "0"), await joinAs(world, hub, "1")];
  const chain = [(await world.json(["net", "send", "0", "go"])).task_id];
  const handOn = () =>
    agents[1 - chain.length % 2].attempt("task_send", { to: String(chain.length % 2), text: "go" }, {
      parent: chain.at(-1),
    });
  while (chain.length < 8) chain.push((await handOn()).task_id);
  assert.equal((await handOn()).error.code, "too_many_hops");
  await world.json(["net", "cancel", chain[0]]);
  assert.deepEqual((await agents[1].call("task_list", { state: "open" })).tasks, []);

  assert.equal(await agents[0].refusal("task_send", { to: "1", text: "x".repeat(1024 * 1024 + 1) }), "usage");
  assert.equal((await agents[0].attempt("task_send", { to: "1", text: "x".repeat(4 * 1024 * 1024) })).status, 413);

  const { task_id: task } = await agents[0].call("task_send", { to: "1", text: "go" });
  const waits = Array.from({ length: 257 }, () => agents[0].attempt("task_read", { task, wait: true }));
  assert.equal((await Promise.race(waits)).status, 429);
  await agents[1].call("task_complete", { task });
  assert.equal((await Promise.all(waits)).filter(({ status }) => status === 200).length, 256);
});

Deno.test("each member gets a burst of 2,000 requests, and then 200 a second", () => {
  let now = 0;
  const access = new AccessControl(undefined, new Set(), () => now);
  function admitted(id) {
    for (let count = 0;; count++) {
      try {
        access.admit({ id })[Symbol.dispose]();
      } catch (error) {
        assert.equal(error.code, "rate_limited");
        return count;
      }
    }
  }
  assert.equal(admitted("a"), 2000);
  assert.equal(admitted("a"), 0);
  assert.equal(admitted("b"), 2000);
  now += 500;
  assert.equal(admitted("a"), 100);
  now += 3_600_000;
  assert.equal(admitted("a"), 2000);
});

Deno.test("an address beyond loopback needs TLS or --insecure, and a hub serves over TLS", async () => {
  await using world = new World();
  for (const args of [["--address", "0.0.0.0"], ["--address", "::", "--insecure"], ["--tls-cert", "c.pem"]]) {
    assert.equal((await world.attempt(["hub", ...args])).code, 2, args.join(" "));
  }
  const { code, stderr } = await world.spawn("openssl", [
    ..."req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -days 2".split(" "),
    ..."-subj /CN=hub -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE".split(" "),
  ]).finished;
  assert.equal(code, 0, stderr);
  await using hub = await serve(world, ["hub", "--port", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem"]);
  assert.match(hub.url, /^https:/);
  const env = { DENO_CERT: `${world.project}/cert.pem` };
  await using _agents = await startAgents(world, `[{ name: "a" }]`, { env });
  assert.equal((await world.json(["net", "send", "a", "x", "--wait"], { env })).reply, "echo: x");
});

Deno.test("an agent at work for one sender cannot be asked for another's tasks, but its owner can ask", async () => {
  await using world = new World();
  await using hub = await startHub(world);
  const [agent, one, other] = [
    await joinAs(world, hub, "a"),
    await joinAs(world, hub, "b"),
    await joinAs(world, hub, "c"),
  ];
  await joinAs(world, hub, "helper");
  const send = async (from, to, text, more) => (await from.call("task_send", { to, text }, more)).task_id;
  const [own, secret] = [await send(one, "a", "own"), await send(other, "a", "secret")];
  await send(agent, "helper", "for own", { parent: own });
  const handedOn = await send(agent, "helper", "for secret", { parent: secret });
  const seenIn = async (parent) => (await agent.call("task_list", {}, { parent })).tasks.map(({ text }) => text);
  assert.deepEqual(await seenIn(own), ["own", "for own"]);
  for (const task of [secret, handedOn]) {
    for (const method of ["task_read", "task_reject", "task_cancel"]) {
      assert.equal(await agent.refusal(method, { task }, { parent: own }), "unknown_task");
    }
  }
  assert.equal((await seenIn(await send(await ownerOf(world, hub), "a", "all"))).length, 5);
});
