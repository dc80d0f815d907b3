import assert from "node:assert/strict";
import { namesIn } from "../../cli/platform/files.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

/** Answers the check's prompts as a model would: from their words and the conversation, and not tersely. */
function answerPlainly({ model }) {
  model.director = ({ prompt, toolResult, history }) => {
    const [, left, right] = /What is (\d+) plus (\d+)/.exec(history.join()) ?? [];
    const sum = Number(left) + Number(right);
    if (toolResult !== undefined) return { words: ["Done."] };
    if (/Add 1000/.test(prompt)) return { words: [`That makes **${(sum + 1000).toLocaleString("en")}**.`] };
    if (/Count from/.test(prompt)) return model.held("five hundred");
    const [, shell] = /shell command.*: (.*)/.exec(prompt) ?? [];
    return shell ? { shell, needsApproval: true } : { words: [`It is ${sum}.`] };
  };
}

// Claude Code asks whether to trust the scratch folder.
golden("`agents check` passes every case, and leaves nothing of its own", async (stage, agent) => {
  answerPlainly(stage);
  const limit = String(PATIENCE_MS / 1000);
  const { cases, screen, version, tested_version, trusted_folder } = await stage
    .attempt(["agents", "check", agent, "--yes", "--case-limit", limit]);
  assert.deepEqual(cases.filter(({ status }) => status !== "ok"), [], screen ?? undefined);
  assert.equal(version, tested_version);
  assert.equal(trusted_folder, agent.endsWith("-acp") ? null : `${stage.state}/check-${agent}/project`);
  assert.deepEqual(namesIn(stage.state).sort(), ["logs", "run"]);
  assert.deepEqual(await stage.processes(), []);
}, ["claude", "copilot-acp"]);
