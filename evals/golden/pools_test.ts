// Real agents on a host, which has the only logins.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { storedJobs } from "../../cli/pools/job_store.ts";
import { Machine } from "../../tests/support/hosts.ts";
import { leftoversOf } from "../../tests/support/pools.ts";
import { makeRepository, put } from "../../tests/support/repository.ts";
import { World } from "../../tests/support/world.ts";
import { shellQuote } from "../../cli/platform/shell.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

golden(
  "a task on a host fails over, goes back for its check and merges, with its cost and conversation",
  async (stage) => {
    await using laptop = new World();
    await makeRepository(laptop);
    await using host = await Machine.join(laptop, "build");
    const own = Object.entries(stage.env).filter(([name]) => !/^(TMUX_TMPDIR|SHELL)$/.test(name));
    put(host.home, { ".profile": own.map(([name, value]) => `export ${name}=${shellQuote(value)}\n`).join("") });
    await laptop.json(["task", "add", "Write word-answer"]);
    stage.model.director = ({ prompt, toolResult }) => {
      const isCodex = "input" in stage.model.bodies.at(-1);
      if (toolResult !== undefined) return isCodex ? { refusal: "quota" } : { words: ["word-account"] };
      return { shell: prompt.includes("was not merged") ? "echo right >answer" : "echo wrong >>answer" };
    };

    const { stopped } = await laptop.json([
      ...["dispatch", "--agents", "codex,claude", "--on", "build:1", "--allow", "all", "--no-sandbox"],
      ...["--check", "! grep -s wrong answer", "--max-tokens", "1", "--timeout", String(PATIENCE_MS / 250)],
    ]);
    assert.equal(stopped, "max_tokens");
    assert.deepEqual(storedJobs({ state: { root: laptop.state } }), []);
    const { report } = await laptop.json(["dispatch", "resume", "--max-tokens", "100000000"]);
    assert.deepEqual(report.tasks.map(({ state, agent, pool }) => [state, agent, pool]), [[
      "review",
      "claude",
      "build",
    ]]);
    assert.deepEqual(report.agents.filter(({ paused_until }) => paused_until).map(({ label }) => label), [
      "codex on build",
    ]);
    assert.match(stage.model.promptsWith("You take")[0], /echo wrong >>answer/);
    assert(report.cost_usd > 0, JSON.stringify(report));
    assert.equal((await laptop.json(["usage"])).total.total_tokens, report.tokens);
    assert.match(
      (await laptop.run(["read", "T1", "--conversation"])).stdout,
      /Write word-answer[^]*word-account[^]*was not merged/,
    );
    await laptop.json(["merge", "T1"]);
    assert.equal(readText(`${laptop.project}/answer`), "right\n");
    assert.deepEqual(await leftoversOf(laptop, stage), []);
  },
  ["all"],
);
