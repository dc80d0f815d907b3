import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { git, makeRepository, put } from "../../tests/support/repository.ts";
import { Terminal } from "../../tests/support/terminal.ts";
import { until } from "../../tests/support/world.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const CHECK = "! grep -r wrong --include='*.out' .";
const DISPATCH = [
  "dispatch",
  "--agents",
  "claude --allowedTools Bash,codex --sandbox workspace-write",
  "--check",
  CHECK,
  "--merge",
];
const states = async (stage) => (await stage.json(["task", "list"])).tasks.map(({ state }) => state);

golden(
  "a plan of five dependent tasks, one failing at first, ends merged although the dispatcher is killed",
  async (stage) => {
    await makeRepository(stage);
    const work = { a: [], b: ["a"], c: ["a"], d: ["b", "c"], e: ["d"] };
    const tasks = Object.entries(work).map(([id, depends_on]) => {
      const needs = depends_on.map((other) => `test -e ${other}.out && `).join("");
      return {
        id,
        depends_on,
        title: `Make ${id}`,
        description: `[run ${needs}echo ${id === "c" ? "wrong" : "right"} >${id}.out]`,
      };
    });
    await stage.json(["discuss", "init", "plan", "--topic", "Five files", "--participants", "a,b"]);
    await stage.json([
      "discuss",
      "post",
      "plan",
      "-a",
      "a",
      "So",
      "--artifacts",
      JSON.stringify({ type: "task_breakdown", tasks }),
    ]);
    await stage.json(["board", "import", "plan"]);
    const killing = Promise.withResolvers();
    stage.model.director = ({ prompt, toolResult }) => {
      if (toolResult !== undefined || !prompt.includes("was not merged")) return undefined;
      killing.resolve();
      return { shell: "echo right >c.out" };
    };

    const { child, finished } = stage.spawn("agentgrid", DISPATCH);
    await Promise.race([killing.promise, finished.then(({ stdout, stderr }) => assert.fail(stdout + stderr))]);
    child.kill("SIGKILL");
    await finished;
    assert.deepEqual((await states(stage)).filter((_, at) => at !== 1), ["done", "doing", "todo", "todo"]);
    await stage.json([...DISPATCH, "--timeout", String(PATIENCE_MS / 250)]);

    assert.deepEqual(await states(stage), Array(5).fill("done"));
    assert.deepEqual(Object.keys(work).map((id) => readText(`${stage.project}/${id}.out`)), Array(5).fill("right\n"));
    assert.equal((await stage.spawn("sh", ["-c", CHECK]).finished).code, 0);
    assert.equal(await git(stage, stage.project, "status", "--porcelain"), "");
    for (
      const text of [...Object.keys(work).map((id, at) => `Your task is T${at + 1}: Make ${id}`), "was not merged"]
    ) stage.assertArrivedOnce(text);
  },
  ["all"],
);

golden("--max-tokens stops new work", async (stage, agent) => {
  await makeRepository(stage);
  for (const title of ["One", "Two"]) await stage.json(["task", "add", "--research", title]);
  const { stopped, tokens } = await stage.json([
    "dispatch",
    "--agents",
    agent,
    "--allow",
    "edits",
    "--max-tokens",
    "10",
    "--timeout",
    String(PATIENCE_MS / 1000),
  ]);
  assert.equal(stopped, "max_tokens");
  assert(tokens > 10, `${tokens} tokens`);
  assert.deepEqual(await states(stage), ["done", "todo"]);
}, ["claude"]);

golden("--plan starts it in its own plan mode, and chat shows its reply", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent, "--plan");
  await stage.untilScreen(pane, /plan mode|\bPlan ·|^ *plan\b/im);
  await using terminal = await Terminal.open(stage);
  await terminal.enter("agentgrid chat");
  await terminal.untilScreen(/chat>/);
  await terminal.enter("@all word-chat");
  await terminal.untilScreen(/Agent 1\n +│ ECHO: /);
});

golden("in its sandbox it drops a file, and its teammate is woken after its own turn", async (stage) => {
  await makeRepository(stage);
  put(stage.root, {
    "team.json": {
      panes: [{ name: "Boxed", agent: "codex --sandbox workspace-write" }, { name: "Mate", agent: "claude" }],
    },
  });
  await stage.json(["launch", "../team.json", "--team", "--wait"]);
  await stage.send("Mate", "[hold]");
  const request = JSON.stringify({ type: "ipc", command: "SEND", from: "Boxed", to: "Mate", content: "word-dropped" });
  await stage.send("Boxed", `[run echo '${request}' >.ipc-messages/one.json]`, "--wait");
  await until(
    "it is filed",
    async () => (await stage.json(["mail", "inbox", "Mate"])).messages.some(({ read }) => !read),
  );
  assert.deepEqual(stage.model.promptsWith("unverified"), []);
  stage.model.release();
  await stage.untilModelGets('calls itself "Boxed" (unverified)');
  await stage.wait("Mate");
  assert.deepEqual((await stage.json(["mail", "inbox", "Mate"])).messages.map(({ text, read }) => [text, read]), [[
    "word-dropped",
    true,
  ]]);
}, ["all"]);
