import assert from "node:assert/strict";
import { dialectOf, tokensOf } from "./dialects.ts";
import { faultOfError } from "./errors.ts";
import { historyOf } from "./history.ts";
import { choicesOf, isAllowed } from "./permissions.ts";
import { transcriptFolder, transcriptPath } from "./transcript.ts";
import { TranscriptWriter } from "./transcript_writer.ts";
import { TurnRecorder } from "./turn.ts";

Deno.test("an allowance covers only calls whose files are all in the agent's folder, and run nothing", () => {
  const root = Deno.realPathSync(Deno.makeTempDirSync());
  using removal = new DisposableStack();
  removal.defer(() => Deno.removeSync(root, { recursive: true }));
  const cwd = `${root}/work`;
  Deno.mkdirSync(cwd);
  Deno.symlinkSync(root, `${cwd}/out`);
  Deno.symlinkSync(`${root}/missing`, `${cwd}/dangling`);
  const allows = (unasked, kind, ...paths) =>
    isAllowed({ kind, locations: paths.map((path) => ({ path })) }, { name: "bot-acp", cwd, unasked });
  for (const path of ["a.txt", `${cwd}/new/deep/a.txt`, ".gitignore"]) assert(allows("edits", "edit", path), path);
  const outside = ["../a", `${cwd}2/a`, "out/a", "out/../a", "dangling", "~/a", ".git/config", ".Gemini/settings.json"];
  const settings = [".factory/settings.json", ".agents/plugins/a/hooks/hooks.json", ".kimi/mcp.json", ".bot/config"];
  for (const path of [...outside, ...settings]) assert(!allows("edits", "edit", "a.txt", path), path);
  assert(!allows("edits", "edit"));
  assert(!allows("edits", "execute", "a.txt"));
  assert(!allows("reads", "edit", "a.txt"));
  assert(!allows(undefined, "read", "a.txt"));
  assert(allows("all", "execute"));
});

Deno.test("an error's cause and words are read from each agent's form of it", () => {
  const read = (code, message, data) => faultOfError(Object.assign(new Error(message), { code, data }));
  const cases = [
    [read(-32000, "Authentication required"), "login", "Authentication required"],
    [read(-32000, "Usage limit reached"), "limit", "Usage limit reached"],
    [read(429, "No capacity"), "limit", "No capacity"],
    [read(400, '{"error":{"message":"API key not valid."}}'), "login", "API key not valid."],
    [read(-32603, "Internal error", { details: "401 Go away" }), "login", "401 Go away"],
    [read(-32603, "Internal error: 4010 tokens are too many"), "api", "4010 tokens are too many"],
    [read(-32603, "Internal error", null), "api", "Internal error"],
    [read(-32603, "Incorrect API key: sk-abcdefghijklmnopqrstuvwxyz"), "login", "Incorrect API key: ***"],
  ];
  for (const [{ cause, error }, ...expected] of cases) assert.deepEqual([cause, error], expected);
});

Deno.test("tokens are counted once, whether or not an agent's kinds overlap", () => {
  const expected = { input: 70, cacheRead: 30, cacheWrite: 0, output: 10 };
  const common = { cachedReadTokens: 30, thoughtTokens: 4, totalTokens: 110 };
  assert.deepEqual(tokensOf({ ...common, inputTokens: 100, outputTokens: 10 }), expected);
  assert.deepEqual(tokensOf({ ...common, inputTokens: 70, outputTokens: 6 }), expected);
});

Deno.test("a reply is the last message, and one that starts with Error fails the turn only where that is the agent's way", () => {
  function endingOf(agent, ...pieces) {
    const turn = new TurnRecorder(() => {}, dialectOf(agent));
    const say = (text) => turn.take({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
    say("I will look.");
    turn.take({ sessionUpdate: "tool_call", toolCallId: "1", title: "Look", status: "completed" });
    pieces.forEach(say);
    const { outcome, reply, cause } = turn.endingOf({ stopReason: "end_turn" });
    return [outcome, reply ?? cause];
  }
  assert.deepEqual(endingOf("other", "Error: 429 is a status"), ["completed", "Error: 429 is a status"]);
  assert.deepEqual(endingOf("Copilot", "Error: 429 is a", " status"), ["completed", "Error: 429 is a status"]);
  assert.deepEqual(endingOf("Copilot", "Error: 429 The limit is reached"), ["failed", "limit"]);
});

Deno.test("a request that takes the id of a finished call has nothing of that call", () => {
  const turn = new TurnRecorder(() => {}, {});
  const edit = { toolCallId: "1", kind: "edit", rawInput: { path: "a.txt" }, locations: [{ path: "a.txt" }] };
  turn.take({ sessionUpdate: "tool_call", ...edit, status: "completed" });
  const request = { toolCallId: "1", title: "rm -r build" };
  assert.deepEqual(turn.asks(request), request);
});

Deno.test("of an agent's options, only its first that allows once is a plain yes", () => {
  const options = ["reject_once", "allow_always", "allow_once", "allow_once"].map((kind, at) => ({ kind, name: at }));
  assert.deepEqual(
    choicesOf(options).map(({ name, effect }) => [name, effect]),
    [[2, "allow"], [3, "allow_more"], [1, "allow_more"], [0, "refuse"]],
  );
});

Deno.test("a cost that an agent counts anew after a restart is added to the earlier one", () => {
  const place = { cwd: "/", settings: { HOME: Deno.makeTempDirSync() } };
  using removal = new DisposableStack();
  removal.defer(() => Deno.removeSync(place.settings.HOME, { recursive: true }));
  const id = crypto.randomUUID();
  const writer = new TranscriptWriter(transcriptPath(transcriptFolder("bot-acp", place), id));
  for (const usd of [1, 3, 0.5, 2]) writer.add({ type: "cost", usd });
  assert.equal(historyOf("bot-acp", undefined).usage(place, id).recorded.cost, 5);
});

Deno.test("a turn of Codex's adapter fails once its thread has, and its warnings are no part of a reply", () => {
  const say = (text) => ({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
  const broken = { sessionUpdate: "session_info_update", _meta: { codex: { threadStatus: { type: "systemError" } } } };
  function endingOf(...updates) {
    const turn = new TurnRecorder(() => {}, dialectOf("@agentclientprotocol/codex-acp"));
    for (const update of updates) turn.take(update);
    const { outcome, reply, cause, error } = turn.endingOf({ stopReason: "end_turn" });
    return [outcome, reply ?? `${cause}: ${error}`];
  }
  assert.deepEqual(endingOf(say("Done."), say("Warning: The thread is long.\n\n")), ["completed", "Done."]);
  assert.deepEqual(endingOf(say("Half"), broken, say("last status: 429\n\n")), ["failed", "limit: last status: 429"]);
});

Deno.test("a limit of Claude's adapter ends when its refusal says, and not when a mere warning does", () => {
  function retryAtAfter(status) {
    const turn = new TurnRecorder(() => {}, dialectOf("@agentclientprotocol/claude-agent-acp"));
    turn.take({ sessionUpdate: "usage_update", _meta: { "_claude/rateLimit": { status, resetsAt: 1_800_000_000 } } });
    return turn.faultOf(new Error("You've hit your limit")).retryAt;
  }
  assert.equal(retryAtAfter("rejected"), 1_800_000_000_000);
  assert.equal(retryAtAfter("allowed_warning"), null);
});
