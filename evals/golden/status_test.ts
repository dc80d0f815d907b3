import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { followBorder } from "../support/border_tour.ts";
import { AGENTS, ALL_AGENTS, golden, PATIENCE_MS } from "../support/stage.ts";

golden(
  "the border follows approval, denial, Esc, an API error and kill -9, with no command run",
  async (stage, agent) => {
    const { pane, changes } = await followBorder(stage, agent);
    assert.deepEqual(changes.map(({ name }) => name).join(), "turn,done,dialog,approve,deny,Esc,API error,kill -9");
    assert(stage.exists("approved.txt") && !stage.exists("denied.txt"));

    const { code, panes: [killed] } = await stage.wait(pane);
    assert.equal(code, 130);
    assert.equal(killed.status, "killed");
    assert.equal(killed.exit_code, 130);
    await until(
      "nothing of the agent is left",
      async () => !(await stage.processes()).some(({ command }) => command.includes("evals/node_modules")),
    );
    const late = await stage.send(pane, "touch ran.txt");
    assert.equal(late.delivery, "refused");
    assert.equal(late.code, 1);
    await stage.json(["input", pane, "echo shell-$((6 * 7))\\n"]);
    await stage.untilScreen(pane, /shell-42/);
    assert(!stage.exists("ran.txt"));
  },
  ALL_AGENTS,
);

golden("a nested headless agent does not move its pane's status", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  // Codex runs commands in a login shell, which resets PATH.
  const script = `PATH='${stage.env.PATH}' ${
    AGENTS[agent].headless
  } >nested.txt 2>&1; : >ended; until [ -e go ]; do sleep 0.1; done`;
  Deno.writeTextFileSync(`${stage.project}/nest.sh`, script);
  const sent = await stage.send(pane, "[ask touch started && sh nest.sh]", "--wait");
  assert.equal(sent.code, 3);
  const { conversation } = await stage.status(pane);
  await stage.json(["input", pane, "--key", "Enter"]);
  await stage.untilBorder(pane, "running");

  await until("the nested agent has ended", async () => {
    assert.equal(await stage.format(pane, "#{@pane_status}"), "running");
    return stage.exists("ended");
  }, PATIENCE_MS);
  assert.match(Deno.readTextFileSync(`${stage.project}/nested.txt`), /ECHO: "?nested/);
  assert.equal((await stage.status(pane)).status, "running");
  Deno.writeTextFileSync(`${stage.project}/go`, "");
  const { panes: [after] } = await stage.wait(pane);
  assert.equal(after.status, "done");
  assert.deepEqual(after.conversation, conversation);
  assert.match(
    (await stage.prompt(sent.prompt_id)).reply ?? (await stage.json(["read", pane, "--reply"])).text,
    /^DONE:/,
  );
});

golden("an agent started by hand is found, takes prompts, and takes none once it has gone", async (stage, agent) => {
  const [{ pane }, shell] = await stage.open("1x2", "sh");
  await stage.json(["send", pane, AGENTS[agent].byHand ?? agent]);
  await until("it is found", async () => (await stage.status(pane)).agent === agent);
  assert.equal(await stage.format(pane, "#{@ag_agent}"), agent);
  const { results } = await stage.json(["broadcast", "touch prose.txt", "--wait", "--timeout", "120"]);
  assert.deepEqual(results.map(({ delivery, reply }) => [delivery, reply]), [["confirmed", "ECHO: touch prose.txt"], [
    "skipped",
    null,
  ]]);
  assert.equal((await stage.status(pane)).status, "done");
  assert.equal((await stage.status(shell.pane)).status, "idle");

  await stage.send(pane, AGENTS[agent].quit ?? "/exit");
  await until("it has gone", async () => (await stage.status(pane)).agent === "sh");
  assert.equal((await stage.send(pane, "touch prose.txt")).delivery, "refused");
  assert(!stage.exists("prose.txt"));
}, ALL_AGENTS);

golden("a menu gives no signal, but the next command sees it and holds the prompt", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  assert.equal((await stage.send(pane, "hello", "--wait")).status, "done");
  const menu = await stage.send(pane, agent === "opencode" ? "/models" : "/model", "--wait");
  assert.equal(menu.delivery, "confirmed");
  assert.equal(menu.status, "needs-input");
  assert.equal(menu.code, 3);
  const sent = await stage.send(pane, "after the menu");
  assert.equal(sent.delivery, "queued");
  const { panes: [{ evidence }] } = await stage.json(["status", pane, "--explain"]);
  assert.match(evidence[0], /^decided: .*(says waiting|matches the rule)/);

  await stage.json(["input", pane, "--key", "Escape"]);
  assert.equal((await stage.wait(pane)).code, 0);
  assert.deepEqual(stage.model.requests.map(({ prompt }) => prompt.trim()), ["hello", "after the menu"]);

  const quit = await stage.send(pane, AGENTS[agent].quit ?? "/exit");
  assert.equal(quit.delivery, "confirmed");
  await until("it has exited", async () => (await stage.status(pane)).exit_code === 0);
  assert.equal(await stage.format(pane, "#{@pane_status}"), "done");
  assert.equal((await stage.json(["read", pane, "--reply"])).text, "ECHO: after the menu");
});

golden("a title that a closed dialog left behind holds up no prompt", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  assert.equal((await stage.send(pane, "[ask touch denied.txt]", "--wait")).code, 3);
  const title = await stage.format(pane, "#{pane_title}");
  await stage.json(["input", pane, "--key", "Escape"]);
  await stage.untilBorder(pane, "idle");
  // A resize does this, at times.
  await stage.tmux("select-pane", "-t", pane, "-T", title);
  await stage.send(pane, "after the dialog");
  await stage.untilModelGets("after the dialog");
  assert(!stage.exists("denied.txt"));
}, ["gemini"]);
