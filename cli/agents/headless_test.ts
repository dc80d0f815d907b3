import assert from "node:assert/strict";
import { loadHeadless } from "./headless_run.ts";
import { adapterNamed } from "./registry.ts";

/** An agent, its settings, and the keys that it refuses. */
const CASES = [
  ["claude", { maxTurns: 3, allowedTools: ["Bash(git *)", "mcp__kit"], disallowedTools: ["WebFetch"] }, []],
  ["claude", { disallowedTools: ["bash"] }, ["disallowed_tools"]],
  ["codex", { allowedTools: ["exec_command"], disallowedTools: ["apply_patch", "mcp__kit__shout"] }, []],
  ["codex", { maxTurns: 3, allowedTools: ["apply_patch"] }, ["max_turns", "allowed_tools"]],
  ["codex", { permissionMode: "acceptEdits", disallowedTools: ["apply_patch"] }, ["disallowed_tools"]],
  ["codex", { allowedTools: ["exec_command(git)"] }, ["allowed_tools"]],
  ["gemini", { maxTurns: 3, allowedTools: ["run_shell_command(git)"], disallowedTools: ["mcp_kit_*"] }, []],
  ["gemini", { allowedTools: ["read_file(a)"], disallowedTools: ["Bash"] }, ["allowed_tools", "disallowed_tools"]],
  ["opencode", { maxTurns: 3, allowedTools: ["bash(git *)"], disallowedTools: ["edit", "kit_shout"] }, []],
  ["opencode", { allowedTools: ["task"] }, ["allowed_tools"]],
  ["opencode", { disallowedTools: ["write", "apply_patch"] }, ["disallowed_tools", "disallowed_tools"]],
];

Deno.test("an agent names each setting that it cannot enforce", async () => {
  for (const [agent, settings, keys] of CASES) {
    const { unenforceable } = await loadHeadless(adapterNamed(agent));
    const refusals = unenforceable({ permissionMode: "default", allowedTools: [], disallowedTools: [], ...settings });
    assert.deepEqual(refusals.map((text) => text.split(":")[0]), keys, `${agent} ${JSON.stringify(settings)}`);
  }
});
