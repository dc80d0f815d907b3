import assert from "node:assert/strict";
import { withoutParentAgent } from "./environment.ts";
import { AGENT_NAMES } from "./identities.ts";
import { ADAPTERS, agentStartedBy, recognise, terminalAdapterNamed } from "./registry.ts";

Deno.test("the list of identities has every agent that has an adapter", () => {
  assert.deepEqual(AGENT_NAMES, ADAPTERS.map(({ name }) => name));
});

Deno.test("recognise knows an interactive agent however it is started, and nothing else", () => {
  const cases = {
    "claude": "claude",
    "/opt/bin/claude.exe --model opus": "claude",
    "node --max-old-space-size=9 /opt/bin/gemini -i hello": "gemini",
    "node /opt/codex/bin/codex.js -p work resume": "codex",
    "codex -m review": "codex",
    "claude -- -p": "claude",
    "claude -p hello": undefined,
    "codex exec hello": undefined,
    "opencode run hello": undefined,
    "gemini --prompt=hello": undefined,
    "vim claude": undefined,
    "node server.js claude": undefined,
  };
  for (const [line, name] of Object.entries(cases)) assert.equal(recognise(line.split(" "))?.adapter.name, name, line);
});

Deno.test("agentStartedBy finds the agent that a shell line will start, and no mere mention of one", () => {
  const cases = {
    "npm ci && claude": "claude",
    "cd app; FOO=1 exec codex -m big": "codex",
    "if true; then gemini; fi": "gemini",
    "claude -p hello | tee log": undefined,
    "echo 'a; claude' | cat": undefined,
    "grep claude *.md": undefined,
  };
  for (const [line, name] of Object.entries(cases)) assert.equal(agentStartedBy(line)?.name, name, line);
});

Deno.test("withoutParentAgent drops a parent's markers and overrides, and keeps the user's settings", () => {
  const own = {
    CLAUDE_CONFIG_DIR: "/c",
    CLAUDE_CODE_USE_BEDROCK: "1",
    CODEX_HOME: "/x",
    GEMINI_CLI_HOME: "/g",
    NO_COLOR: "1",
  };
  assert.deepEqual(withoutParentAgent({ ...own, GIT_EDITOR: "vi" }), { ...own, GIT_EDITOR: "vi" });
  assert.deepEqual(
    withoutParentAgent({ ...own, CLAUDECODE: "1", CLAUDE_CODE_MESSAGING_TOKEN: "t", GIT_EDITOR: "true" }),
    own,
  );
});

Deno.test("OpenCode's launch keeps the user's own inline config, and replaces another pane's plugin", async () => {
  const launch = async (content, folder) => {
    const request = { args: [], env: { OPENCODE_CONFIG_CONTENT: content }, folder, assetFolder: "/a b#" };
    return (await terminalAdapterNamed("opencode").terminal.launch(request)).env.OPENCODE_CONFIG_CONTENT;
  };
  const first = await launch('{"theme":"x", /* mine */ "plugin":["p"],}', "/one");
  assert.deepEqual(JSON.parse(await launch(first, "/two")), {
    theme: "x",
    plugin: ["p", ["file:///a%20b%23/plugin.js", { folder: "/two" }]],
  });
  await assert.rejects(launch("{\n broken", "/one"), /OPENCODE_CONFIG_CONTENT is not valid JSON: .* line 2/);
});

Deno.test("Gemini gets a conversation id unless the user's arguments choose or would break one", () => {
  const idFor = (...args) => terminalAdapterNamed("gemini").terminal.launch({ env: {}, args }).conversation;
  assert.match(idFor("-m", "flash"), /^[\da-f-]{36}$/);
  assert.equal(idFor("--resume", "x"), undefined);
  assert.equal(idFor("--session-id=x"), undefined);
  assert.equal(idFor("-i", "hi"), undefined);
});
