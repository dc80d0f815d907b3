import assert from "node:assert/strict";
import { dialectOf, tokensOf } from "./dialects.ts";
import { faultOfError } from "./errors.ts";
import { isAllowed } from "./permissions.ts";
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
    isAllowed({ kind, locations: paths.map((path) => ({ path })) }, unasked, cwd);
  for (const path of ["a.txt", `${cwd}/new/deep/a.txt`, ".gitignore"]) assert(allows("edits", "edit", path), path);
  const outside = ["../a", `${cwd}2/a`, "out/a", "out/../a", "dangling", "~/a", ".git/config", ".Gemini/settings.json"];
  for (const path of outside) assert(!allows("edits", "edit", "a.txt", path), path);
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
