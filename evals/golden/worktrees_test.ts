import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { git, makeRepository } from "../../tests/support/repository.ts";
import { Terminal } from "../../tests/support/terminal.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const PATIENCE = ["--timeout", String(PATIENCE_MS / 500)];

golden("three agents race, one attempt passes, and that one is merged", async (stage) => {
  const files = {
    answer: "unsolved\n",
    "check.sh": "grep -qx right answer\n",
    ".agentgrid.json": { check: "sh check.sh" },
  };
  // One prompt for all, so what each does is up to a variable of its own.
  await makeRepository(stage, { ...files, "work.sh": "echo $SAYS >${TO:-answer}\n" });
  const agents = [
    "SAYS=wrong claude --allowedTools Bash",
    "SAYS=right codex --sandbox danger-full-access",
    "SAYS=true TO=check.sh gemini --yolo",
  ];
  const race = await stage.json([
    "race",
    "[run sh work.sh]",
    "--agents",
    agents.join(),
    "--merge",
    "--trust",
    ...PATIENCE,
  ]);
  const reasons = Object.fromEntries(race.attempts.map(({ label, reason }) => [label, reason]));
  assert.deepEqual(reasons, {
    codex: null,
    claude: "the check exited with code 1",
    gemini: "it changed protected files: check.sh",
  });
  assert.equal(race.winner, "codex");
  assert.equal(race.merged, true);
  assert.equal(readText(`${stage.project}/answer`), "right\n");
  assert.equal(await git(stage, stage.project, "diff", "--name-only", "HEAD^"), "answer");
}, ["all"]);

golden(
  "it starts in a worktree with no trust dialog, is resumed for a failing check, and has its tokens shown",
  async (stage, agent) => {
    await makeRepository(stage);
    const { worktree, results: [first] } = await stage.json([
      "new",
      "-a",
      agent,
      "-n",
      "feat/x",
      "--prompt",
      "word-first",
      "--wait",
      ...PATIENCE,
    ]);
    assert.equal(first.reply, "ECHO: word-first");
    assert.deepEqual((await stage.json(["diff", "feat/x"])).files, []);
    Deno.writeTextFileSync(`${worktree}/new`, "");
    await stage.json(["kill", "feat/x"]);

    const { code, sent_back } = await stage.attempt([
      "merge",
      "feat/x",
      "--check",
      "echo word-check; false",
      "--send-back",
      ...PATIENCE,
    ]);
    assert.equal(code, 1);
    assert.equal(sent_back?.delivery, "confirmed");
    await stage.wait("feat/x");
    assert.match(
      stage.model.requests.findLast(({ prompt }) => prompt.includes("word-check")).history.join(),
      /word-first/,
    );
    const { agents: [row, ...others] } = await stage.json(["dash"]);
    assert.equal(row.status, "done");
    assert.deepEqual(row.cwd, worktree);
    assert(row.tokens > 0, "its tokens are counted");
    assert.deepEqual(others, []);
    assert.match((await stage.json(["logs", "feat/x"])).text, /word-first/);
    await stage.json(["rm", "feat/x", "-f"]);
  },
);

golden("a worktree of a repository that is not trusted is not trusted", async (stage, agent) => {
  const cwd = `${stage.root}/strange`;
  await makeRepository(stage, {}, cwd);
  await stage.json(["new", "-a", agent, "-n", "a"], { cwd });
  assert.equal((await stage.wait("a")).panes[0].reason, "folder trust");
}, ["claude", "codex", "gemini"]);

golden("its dialog is answered from the dashboard", async (stage, agent) => {
  await stage.open("1x1", agent);
  await stage.send("1", "[ask touch allowed]");
  await using terminal = await Terminal.open(stage, { width: 80, height: 24 });
  await terminal.enter("agentgrid dash");
  await terminal.untilScreen(/WAITING[^]*a answer/);
  await terminal.type("a");
  await terminal.untilScreen(/touch allowed[^]*↑↓ choose/);
  await terminal.type("1");
  await terminal.untilScreen(/Enter chooses 1\./);
  await terminal.type("\r");
  await until("it has run the command", () => stage.exists("allowed"));
  await terminal.untilScreen(/1 done[^]*DONE:/);
});

golden("half a turn is neither merged nor removed, at a dialog or after a crash", async (stage, agent) => {
  await makeRepository(stage);
  const command = agent === "claude" ? "claude --permission-mode manual" : agent;
  const { worktree } = await stage.json(["new", "-a", command, "-n", "a", "--prompt", "hello", "--wait", ...PATIENCE]);
  Deno.writeTextFileSync(`${worktree}/whole`, "");
  assert.equal((await stage.json(["merge", "a"])).merged, true);

  assert.equal((await stage.send("a", "[run touch other]", "--wait")).status, "needs-input");
  assert.match((await stage.attempt(["merge", "a"])).error?.message, /waiting at a dialog/);
  assert.equal((await stage.attempt(["rm", "a"])).error?.code, "still_running");
  await stage.crash();
  await stage.json(["restore", "--last"]);
  assert.match((await stage.attempt(["merge", "a"])).error?.message, /cut short/);
  assert.equal((await stage.attempt(["rm", "a"])).error?.code, "still_running");

  Deno.writeTextFileSync(`${worktree}/half`, "");
  await stage.json(["kill", "a"]);
  assert.deepEqual((await stage.json(["merge", "a"])).files, ["half"]);
}, ["claude", "gemini"]);
