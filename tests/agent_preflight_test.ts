// What the preflight makes of each agent's settings. `evals/preflight/` holds that to the real CLIs.
import assert from "node:assert/strict";
import { prepareHome } from "../evals/support/homes.ts";
import { checkAgent } from "../cli/dispatch/preflight/agents.ts";
import { resolveProgram } from "../cli/terminal/windows/program.ts";
import { loginOf } from "../cli/sessions/login.ts";
import { applyCase, CASES } from "./support/preflight_cases.ts";
import { contextIn } from "./support/sessions.ts";
import { World } from "./support/world.ts";

function worldWithAgents() {
  const world = new World();
  Object.assign(world.env, prepareHome(world.home, { url: "http://127.0.0.1:1", trusted: world.project }).env);
  for (const name of Object.keys(CASES)) Deno.writeTextFileSync(`${world.bin}/${name}`, "#!/bin/sh\n", { mode: 0o755 });
  return world;
}

for (const [agent, cases] of Object.entries(CASES)) {
  for (const [title, one] of Object.entries(cases)) {
    Deno.test(`${agent} ${title}: ${one.finds || "nothing is found"}`, async () => {
      await using world = worldWithAgents();
      applyCase(world, one);
      const listing = async () => (await world.spawn("find", [world.root, "-ls"]).finished).stdout;
      const before = await listing();
      using context = contextIn(world);
      const program = resolveProgram(context, { agent: `${agent} ${one.args ?? ""}` });
      const { allow, isHeadless = false } = one;
      const findings = await checkAgent(context, program, { root: world.project, allow, isHeadless });
      assert.equal(findings.map(({ level, code }) => `${level} ${code}`).join(), one.finds);
      assert.equal(await listing(), before);
    });
  }
}

Deno.test("programs share a login whatever their model, but not with another folder, key or provider", async () => {
  await using world = worldWithAgents();
  using context = contextIn(world);
  const login = (agent) => loginOf(resolveProgram(context, { agent }));
  assert.equal(login("claude --model a"), login("claude --model b"));
  assert.equal(login("opencode -m one/a"), login("opencode -m one/b"));
  const different = [
    "claude",
    "CLAUDE_CONFIG_DIR=/other claude",
    "ANTHROPIC_API_KEY=word-secret claude",
    "codex",
    "codex --profile other",
    "opencode -m one/a",
    "opencode -m two/a",
    "true a",
    "true b",
  ].map(login);
  assert.equal(new Set(different).size, different.length);
  assert.doesNotMatch(different.join(), /word-secret/);
});
