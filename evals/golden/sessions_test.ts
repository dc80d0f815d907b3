// The contract of `AgentSession`: the same cases on every driver and agent. They run in a row on one session, since
// starting an agent takes longer than a case does, and so each also shows that the conversation survived the one before.
import assert from "node:assert/strict";
import { DECLARED } from "../../cli/agents/declared.ts";
import { adapterNamed } from "../../cli/agents/registry.ts";
import { TESTED_OVER_ACP } from "../../cli/agents/tested.ts";
import { attachSession } from "../../cli/sessions/attach.ts";
import { openHeadless } from "../../cli/sessions/headless_session.ts";
import { enqueuePrompt } from "../../cli/terminal/delivery/prompts.ts";
import { PromptDeliverer } from "../../cli/watcher/deliverer.ts";
import { collectEvents, contextIn, promptElsewhere, startPane } from "../../tests/support/sessions.ts";
import { until } from "../../tests/support/world.ts";
import { AGENTS, ALL_AGENTS, golden, MAIN_AGENTS, PATIENCE_MS } from "../support/stage.ts";

const SETTINGS = { systemPrompt: "Be brief.", permissionMode: "default", allowedTools: [], disallowedTools: [] };

/** Nothing tells when a limit of these ends. */
const WITHOUT_RESET = ["copilot-acp"];

/** Over ACP, Copilot asks before any command. */
const UNASKED_OVER_ACP = { "copilot-acp": { tool: "glob", input: { pattern: "*.txt" } } };

function startHeadless(context, agent) {
  const command = DECLARED.find(({ name, isAcp }) => isAcp && name === agent)?.command.split(" ");
  const overAcp = command && { command, systemPrompt: "" };
  return openHeadless(context, { ...SETTINGS, ...overAcp, adapter: adapterNamed(agent), cwd: context.cwd });
}

/** `canAsk`: a person can answer it. `outlivesOwner`: a turn goes on when the process that prompted it dies. */
const DRIVERS = {
  pane: {
    canAsk: true,
    outlivesOwner: true,
    agents: [...ALL_AGENTS, ...TESTED_OVER_ACP],
    start: startPane,
    agentPid: async ({ stage, session }) => stage.pidOf((await session.agent()).observation.pane.id),
  },
  headless: {
    canAsk: false,
    outlivesOwner: false,
    // Each turn starts the agent anew, and of those over ACP this one starts fastest.
    agents: [...MAIN_AGENTS, "copilot-acp"],
    start: startHeadless,
    async agentPid({ stage }, owner) {
      const { stdout } = await stage.spawn("ps", ["-A", "-o", "pid=", "-o", "ppid=", "-o", "args="]).finished;
      // The owner's other child is the process guard.
      return Number(new RegExp(`^ *(\\d+) +${owner.pid} (?!/bin/sh -c)`, "m").exec(stdout)[1]);
    },
  },
};

const outcomeOf = async (session, text, requestId) => (await session.prompt(text, requestId)).outcome();

const CASES = {
  async "a reply"({ session, events }) {
    assert.deepEqual(await outcomeOf(session, "word-first", "reply"), { kind: "done", reply: "ECHO: word-first" });
    await events.until("text", ({ text }) => text === "ECHO: word-first");
    await events.until("usage", ({ usage }) => usage.output > 0);
  },

  async "a repeated request id"({ stage, session }) {
    const first = { kind: "done", reply: "ECHO: word-first" };
    assert.deepEqual(await outcomeOf(session, "word-again", "reply"), first);
    const { stdout, stderr } = await promptElsewhere(stage, session, "word-again", "reply").finished;
    assert.deepEqual(JSON.parse(stdout || "null"), first, stderr);
    assert.deepEqual(stage.model.promptsWith("word-again"), []);
    assert.equal(session.turn("never sent"), undefined);
  },

  async "no false alarm, however often a turn is looked at"({ session, driver, agent }) {
    // The race is the same for every agent, and these have the quickest turns.
    if (!driver.canAsk || !["claude", "codex"].includes(agent)) return;
    for (const requestId of ["looked 1", "looked 2", "looked 3"]) {
      const turn = await session.prompt(`word-${requestId}`, requestId);
      const looks = Array.from({ length: 3 }, async () => {
        for (let outcome;; outcome = await turn.peek()) if (outcome) return outcome.reason ?? outcome.kind;
      });
      assert.deepEqual(await Promise.all(looks), ["done", "done", "done"]);
    }
  },

  async "a permission request"({ stage, session, events, driver, agent }) {
    // `touch` closes its terminal before it exits, and on a busy machine Qwen Code then hangs up on it.
    const command = `touch asked.txt${agent.startsWith("qwen") ? " && true" : ""}`;
    const turn = await session.prompt(`[ask ${command}]`, "permission");
    if (driver.canAsk) {
      const { kind, request } = await turn.outcome();
      assert.equal(kind, "needs_input");
      assert.match(request.detail, /touch asked\.txt/);
      await events.until("permission_request", (event) => event.request.id === request.id);
      await stage.json(["answer", "subject", "yes"]);
      await until("the turn goes on", async () => (await turn.peek())?.kind !== "needs_input", PATIENCE_MS);
    }
    assert.equal((await turn.outcome()).kind, "done");
    assert.equal(stage.exists("asked.txt"), driver.canAsk);
    const call = await events.until("tool_call", ({ input }) => JSON.stringify(input).includes("touch asked.txt"));
    const result = await events.until("tool_result", ({ id }) => id === call.id);
    assert.equal(result.isError, !driver.canAsk, result.output);
  },

  async "a cancel"({ stage, context, session }) {
    const turn = await session.prompt("[hold] word-cancelled", "cancel");
    await stage.untilModelGets("word-cancelled");
    assert.equal(await turn.peek(), undefined);
    await (await attachSession(context, session.id)).cancel();
    assert.deepEqual(await turn.outcome(), { kind: "cancelled", isClosed: false });
  },

  async "a cancel while it asks"({ stage, session, driver }) {
    if (!driver.canAsk) return;
    const turn = await session.prompt("[ask touch declined.txt]", "declined");
    assert.equal((await turn.outcome()).kind, "needs_input");
    // For an agent whose turn goes on after a refusal, the model is slow enough to be stopped.
    stage.model.director = () => stage.model.held("word-end");
    await session.cancel();
    assert.deepEqual(await turn.outcome(), { kind: "cancelled", isClosed: false });
    assert(!stage.exists("declined.txt"));
  },

  async "attaching after a crash"({ stage, context, session, driver }) {
    stage.model.director = ({ prompt }) => prompt.includes("word-orphan") ? stage.model.held("word-end") : undefined;
    const { child, finished } = promptElsewhere(stage, session, "word-orphan", "crash");
    await stage.untilModelGets("word-orphan");
    child.kill("SIGKILL");
    await finished;
    const turn = (await attachSession(context, session.id)).turn("crash");
    if (driver.outlivesOwner) stage.model.release();
    const { kind, reply } = await turn.outcome();
    assert.equal(kind, driver.outlivesOwner ? "done" : "lost");
    if (driver.outlivesOwner) assert.match(reply, /word-end$/);
  },

  async "a lost process"(subject) {
    const { stage, session, driver } = subject;
    stage.model.director = ({ prompt }) => prompt.includes("word-lost") ? stage.model.held("word-end") : undefined;
    const { child, finished } = promptElsewhere(stage, session, "word-lost", "lost");
    await stage.untilModelGets("word-lost");
    Deno.kill(await driver.agentPid(subject, child), "SIGKILL");
    const { stdout, stderr } = await finished;
    assert.deepEqual(JSON.parse(stdout || "null"), { kind: "lost" }, stderr);

    stage.model.director = () => ({ words: ["word-back"] });
    assert.deepEqual(await outcomeOf(session, "word-next", "next"), { kind: "done", reply: "word-back" });
    assert.match(stage.model.requests.at(-1).history.join(), /word-first/);
    assert.deepEqual(await session.turn("lost").outcome(), { kind: "lost" });
  },

  async "an API error"({ stage, session }) {
    stage.model.director = () => ({ status: 400 });
    const { kind, error, cause } = await outcomeOf(session, "word-refused", "error");
    assert.equal(kind, "failed");
    assert.equal(cause, "api");
    assert.match(error, /scripted failure/);
  },

  async "a failed login"({ stage, session }) {
    stage.model.director = () => ({ refusal: "login" });
    const { kind, error, cause } = await outcomeOf(session, "word-stranger", "login");
    assert.equal(kind, "failed");
    assert.equal(cause, "login", error);
    assert.doesNotMatch(error, /req_/);
  },

  async "a short limit that passes, and a reply that tells of one"({ stage, session, agent }) {
    const reply = "You've hit your usage limit. API Error: 429 rate_limit_error. Try again at 3:45 PM.";
    // The scripted provider of Codex is set up to try nothing twice.
    const refusals = agent === "codex" ? [] : [{ refusal: "rate", seconds: 1 }];
    stage.model.director = () => refusals.pop() ?? { words: [reply] };
    assert.deepEqual(await outcomeOf(session, "word-brief", "brief"), { kind: "done", reply });
  },

  async "a usage limit in mid-turn, a close, and a prompt after the reset"({ stage, session, driver, agent }) {
    const unasked = TESTED_OVER_ACP.includes(agent)
      ? UNASKED_OVER_ACP[agent] ?? { shell: "ls" }
      : AGENTS[agent].unasked ?? { shell: "true" };
    stage.model.director = ({ toolResult }) => toolResult === undefined ? unasked : { refusal: "quota" };
    const limited = await outcomeOf(session, "word-limited", "limited");
    assert.equal(limited.kind, "limited", limited.error);
    const leftMs = limited.retryAt - Date.now();
    if (WITHOUT_RESET.includes(agent)) assert.equal(limited.retryAt, null);
    else assert(leftMs > 3_540_000 && leftMs < 3_601_000, `it resets in ${leftMs} ms`);
    if (driver.canAsk && limited.retryAt) {
      const { reason, retry_at } = await stage.status("subject");
      assert.match(reason, /^limited until .*\d\d:\d\d: /);
      assert(Math.abs(Date.parse(retry_at) - limited.retryAt) < 60_000, retry_at);
    }
    await session.close();
    assert.equal((await session.turn("limited").outcome()).kind, "limited");

    stage.model.director = () => ({ words: ["word-reset"] });
    assert.deepEqual(await outcomeOf(session, "word-later", "later"), { kind: "done", reply: "word-reset" });
    assert.match(stage.model.requests.at(-1).history.join(), /word-first.*word-limited.*word-later/s);
  },

  async "closing, with a prompt behind the running turn"({ stage, session, events }) {
    stage.model.director = () => stage.model.held("word-end");
    const running = await session.prompt("word-closed", "closed");
    await stage.untilModelGets("word-closed");
    const queued = await session.prompt("word-queued", "queued");
    await session.close();
    assert.deepEqual(await running.outcome(), { kind: "cancelled", isClosed: true });
    assert.deepEqual(await queued.outcome(), { kind: "cancelled", isClosed: true });
    assert.deepEqual(stage.model.promptsWith("word-queued"), []);
    assert.deepEqual(await session.turn("reply").outcome(), { kind: "done", reply: "ECHO: word-first" });
    assert.equal(events.all.filter(({ text }) => text === "ECHO: word-first").length, 1);
  },
};

for (const [name, driver] of Object.entries(DRIVERS)) {
  golden(`a ${name} session keeps the contract`, async (stage, agent) => {
    // Headless, Codex has no tool at all with these settings.
    stage.model.answersWithoutTools = name === "headless";
    stage.subscribe();
    const ending = new AbortController();
    using context = contextIn(stage, ending.signal);
    const session = await driver.start(context, AGENTS[agent]?.asking ?? agent);
    await using events = collectEvents(session, PATIENCE_MS);
    for (const [title, check] of Object.entries(CASES)) {
      stage.model.director = undefined;
      const timer = setTimeout(() => ending.abort(new Error("It took too long")), 2 * PATIENCE_MS);
      await check({ stage, context, session, events, driver, agent }).catch((cause) => {
        ending.abort();
        throw new Error(`The case "${title}" failed. Events: ${JSON.stringify(events.all).slice(-2000)}`, { cause });
      }).finally(() => clearTimeout(timer));
    }
  }, driver.agents);
}

golden("a turn is lost, too, if its agent is killed before the receipt is read", async (stage, agent) => {
  using context = contextIn(stage, AbortSignal.timeout(PATIENCE_MS));
  const session = await startPane(context, agent);
  assert.equal((await outcomeOf(session, "word-first", "first")).kind, "done");
  Deno.kill(await DRIVERS.pane.agentPid({ stage, session }), "SIGKILL");
  await until("it is killed", async () => (await session.agent()).status === "killed");

  const { observation } = await session.agent();
  const requestId = "entered";
  const recipients = [{ pane: observation.pane, start: { state: "entered" } }];
  const { prompts } = enqueuePrompt(context.store, { text: "word-lost", requestId, mayQueue: true, recipients });
  await new PromptDeliverer(context).advance([observation], prompts);
  assert.deepEqual(await session.turn(requestId).outcome(), { kind: "lost" });
}, ["claude"]);
