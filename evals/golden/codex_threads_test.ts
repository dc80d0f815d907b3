// Codex spreads a conversation over several threads and files.
import assert from "node:assert/strict";
import { namesIn } from "../../cli/platform/files.ts";
import { until } from "../../tests/support/world.ts";
import { USAGE } from "../models/openai.ts";
import { golden, PATIENCE_MS } from "../support/stage.ts";

const replyOf = async (stage, pane) => (await stage.json(["read", pane, "--reply"])).text;
const found = async (stage, word) =>
  (await stage.json(["memory-search", word, "--in", "conversations"])).hits.map(
    ({ snippet }) => snippet,
  ).sort();

async function assertAllCounted(stage) {
  const { total } = await stage.json(["usage"]);
  assert.equal(
    total.total_tokens,
    stage.model.requests.length * (USAGE.input + USAGE.output),
  );
}

golden(
  "an edited prompt is followed, and an archived or compressed conversation is read",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    for (const text of ["quokka", "wombat"]) {
      await stage.send(pane, text, "--wait");
    }
    const { conversation } = await stage.status(pane);
    await until("it offers to rewind", async () => {
      if (/rewind/.test(await stage.screen(pane))) return true;
      await stage.tmux("send-keys", "-t", pane, "Escape");
      await stage.untilScreen(pane, /rewind/, 1000).catch(() => {});
    });
    await stage.tmux("send-keys", "-t", pane, "Enter");
    await stage.untilScreen(pane, /reverted[^]*› wombat/);
    assert.equal(await replyOf(stage, pane), "ECHO: quokka");
    await stage.tmux("send-keys", "-t", pane, "C-u");
    await stage.untilScreen(pane, /Ask Codex/);
    assert.equal(
      (await stage.send(pane, "numbat", "--wait")).reply,
      "ECHO: numbat",
    );

    await stage.crash();
    const { panes: [back] } = await stage.json(["restore", "--last"]);
    assert.equal(back.restored, "resumed");
    assert.deepEqual(back.conversation, conversation);
    const assertRead = async () => {
      assert.equal(await replyOf(stage, back.pane), "ECHO: numbat");
      assert.deepEqual(await found(stage, "quokka wombat numbat"), [
        "ECHO: numbat",
        "ECHO: quokka",
        "numbat",
        "quokka",
      ]);
      await assertAllCounted(stage);
    };
    await assertRead();

    await stage.send(back.pane, "/quit");
    await until(
      "it has exited",
      async () => (await stage.status(back.pane)).exit_code === 0,
    );
    const archiving = await stage.spawn("codex", ["archive", conversation])
      .finished;
    assert.equal(archiving.code, 0, archiving.stderr);
    const archive = `${stage.home}/.codex/archived_sessions`;
    assert.equal(namesIn(archive).length, 2);
    await assertRead();

    // Codex compresses what has not been written for a week, as it starts.
    const longAgo = new Date(Date.now() - 30 * 86_400_000);
    for (const name of namesIn(archive)) {
      Deno.utimeSync(`${archive}/${name}`, longAgo, longAgo);
    }
    await stage.json([
      "add",
      `${agent} --enable local_thread_store_compression`,
    ]);
    await until(
      "one is compressed",
      () => namesIn(archive).some((name) => name.endsWith(".zst")),
      PATIENCE_MS,
    );
    await assertRead();
  },
  ["codex"],
);

golden(
  "a sub-agent of a current model keeps it working, and is counted",
  async (stage, agent) => {
    const [{ pane }] = await stage.open(
      "1x1",
      `${agent} --enable multi_agent_v2`,
    );
    // Its task is no user's message, so the model finds no prompt.
    stage.model.director = ({ prompt }) => prompt === "" ? stage.model.held("finished") : undefined;
    const call = { message: "errand", task_name: "helper", fork_turns: "none" };
    await stage.send(
      pane,
      `[tool collaboration/spawn_agent ${JSON.stringify(call)}]`,
    );
    await until(
      "its own turn is over",
      async () => (await stage.status(pane)).reason === "a sub-agent is still working",
    );
    assert.equal(
      (await stage.attempt(["wait", pane, "--timeout", "1"])).code,
      124,
    );
    stage.model.release();
    await stage.untilBorder(pane, "done");
    await assertAllCounted(stage);

    await stage.send(
      pane,
      `[tool collaboration/spawn_agent ${JSON.stringify({ ...call, task_name: "second" })}]`,
    );
    await until(
      "it has another",
      async () => (await stage.status(pane)).reason === "a sub-agent is still working",
    );
    assert.equal(
      (await stage.json(["interrupt", pane])).results[0].interrupted,
      true,
    );
    assert.equal((await stage.wait(pane)).code, 0);
  },
  ["codex"],
);

golden(
  "a thread that it starts keeps it working, and is not taken for its own",
  async (stage, agent) => {
    const [{ pane }] = await stage.open("1x1", agent);
    stage.model.director = ({ toolResult }) =>
      toolResult?.includes("<codex_delegation>") ? stage.model.held("the other thread's") : undefined;
    await stage.send(
      pane,
      '[tool mcp__codex_tui/create_thread {"prompt":"errand"}]',
      "--wait",
    );
    const { conversation } = await stage.status(pane);
    await stage.json(["input", pane, "--key", "Enter"]);
    await until(
      "its own turn is over",
      async () => (await stage.status(pane)).reason === "a sub-agent is still working",
    );
    stage.model.release();
    assert.equal((await stage.wait(pane)).panes[0].conversation, conversation);
    assert.match(await replyOf(stage, pane), /^DONE:.*threadId/s);
    await assertAllCounted(stage);
  },
  ["codex"],
);
