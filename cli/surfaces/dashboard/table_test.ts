import assert from "node:assert/strict";
import { tableOf } from "./table.ts";

Deno.test("a pull request's CI and the tokens both show in 80 columns", () => {
  const row = {
    id: "a",
    label: "T12 Add a page for logging in",
    agent: "opencode",
    status: "running",
    task: { state: "review" },
    pull_request: { number: 1234, state: "open", ci: "failed" },
    since: new Date().toISOString(),
    branch: "agentgrid/t12-add-a-page",
    diff: { files: 3, added: 120, deleted: 14 },
    conflicts: [],
    tokens: 45_000,
  };
  const [, line] = tableOf([row], { width: 80, top: 0, count: 1 });
  assert.match(line.spans.map(({ text }) => text).join("").slice(0, 80), /#1234 CI failed.* 45k/);
});
