import assert from "node:assert/strict";
import { hostOn, logIn, WITH_GH } from "../../tests/support/forges.ts";
import { makeRepository, put } from "../../tests/support/repository.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

golden(
  "its pull request says what it was asked, and what it answered",
  async (stage, agent) => {
    await using hosted = await hostOn("github");
    await makeRepository(stage);
    await logIn(stage, hosted);
    const flags = ["--prompt", "Add a quokka", "--wait", "--timeout", String(PATIENCE_MS / 500)];
    put((await stage.json(["new", "-a", agent, "-n", "quokka", ...flags])).worktree, { quokka: "" });
    await stage.json(["kill", "quokka"]);
    await stage.json(["pr", "quokka"]);
    const [{ title, body }] = await hosted.pulls();
    assert.equal(title, "Add a quokka");
    assert.match(body, /## Why\n\n> Add a quokka\n\n## What changed\n\n> ECHO: Add a quokka/);
  },
  ["claude", "codex"],
  WITH_GH,
);
