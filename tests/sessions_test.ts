// A plain command as a session. evals/golden/sessions_test.ts has the same contract for real agents.
import assert from "node:assert/strict";
import { adapterNamed } from "../cli/agents/registry.ts";
import { attachSession } from "../cli/sessions/attach.ts";
import { openHeadless } from "../cli/sessions/headless_session.ts";
import { collectEvents, contextIn, promptElsewhere, startPane } from "./support/sessions.ts";
import { until, World } from "./support/world.ts";

const FIRST = { prompt: "the task", requestId: "first" };
const WAITING = "echo started; until [ -e go ]; do sleep 0.05; done; echo finished";

function sessionTest(name, script, check) {
  Deno.test({ name, sanitizeOps: false, sanitizeResources: false }, async () => {
    await using world = new World();
    using context = contextIn(world, AbortSignal.timeout(60_000));
    Deno.writeTextFileSync(`${world.project}/job.sh`, script);
    const session = await startPane(context, "sh job.sh", FIRST);
    await using events = collectEvents(session);
    const untilPrinted = (text) => until(text, () => events.all.map((event) => event.text).join("").includes(text));
    await check({ world, context, session, turn: session.turn("first"), events, untilPrinted });
  });
}

sessionTest("a command's turn is done when it exits, for any process that asks", WAITING, async (subject) => {
  const { world, context, session, turn, untilPrinted } = subject;
  await untilPrinted("started");
  assert.equal(await turn.peek(), undefined);
  const repeated = promptElsewhere(world, session, "other words", "first");
  Deno.writeTextFileSync(`${world.project}/go`, "");
  const { kind, reply } = await (await attachSession(context, session.id)).turn("first").outcome();
  assert.equal(kind, "done");
  assert.match(reply, /finished/);
  await untilPrinted("finished");
  assert.equal(JSON.parse((await repeated.finished).stdout).kind, "done");
  assert.doesNotMatch((await world.json(["logs", "subject"])).text, /other words/);
});

sessionTest("a command that exits with an error has failed", "exit 3", async ({ turn }) => {
  const { kind, error } = await turn.outcome();
  assert.equal(kind, "failed");
  assert.match(error, /3/);
});

sessionTest(
  "a command's question needs input, and is an event",
  "read task; printf 'Go on? [y/N] '; agentgrid report needs-input >/dev/null; read answer",
  async ({ session, turn, events }) => {
    const { request } = await events.until("permission_request");
    assert.match(request.detail, /Go on\?/);
    assert.equal((await turn.outcome()).kind, "needs_input");
    await session.cancel();
    assert.deepEqual(await turn.outcome(), { kind: "cancelled", isClosed: false });
  },
);

sessionTest("a command that is killed is lost", "echo started; kill -9 $$", async ({ turn }) => {
  assert.deepEqual(await turn.outcome(), { kind: "lost" });
});

sessionTest("cancelling a command cancels its turn", WAITING, async ({ session, turn, untilPrinted }) => {
  await untilPrinted("started");
  await session.cancel();
  assert.deepEqual(await turn.outcome(), { kind: "cancelled", isClosed: false });
});

sessionTest("closing a command's session cancels its turn", WAITING, async ({ session, turn, untilPrinted }) => {
  await untilPrinted("started");
  await session.close();
  assert.deepEqual(await turn.outcome(), { kind: "cancelled", isClosed: true });
});

Deno.test("a headless session stores no secret, so only its opener can prompt one that has any", async () => {
  await using world = new World();
  using context = contextIn({ ...world, env: { ...world.env, API_KEY: "hush-variable", PATH: world.bin } });
  const session = openHeadless(context, {
    adapter: adapterNamed("claude"),
    cwd: world.project,
    systemPrompt: "",
    permissionMode: "default",
    allowedTools: [],
    disallowedTools: [],
    servers: { web: { url: "http://127.0.0.1/hush-address", headers: { Authorization: "hush-header" } } },
  });
  assert.match((await (await session.prompt("hush-prompt", "one")).outcome()).error, /is not installed/);
  assert.equal((await world.spawn("grep", ["-r", "hush", world.state]).finished).stdout, "");
  const attached = await attachSession(context, session.id);
  assert.equal((await attached.turn("one").outcome()).kind, "failed");
  await assert.rejects(attached.prompt("more", "two"), { code: "session_not_promptable" });
  await assert.rejects(attachSession(context, "headless-0"), { code: "no_session" });
});
