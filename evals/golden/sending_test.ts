import assert from "node:assert/strict";
import { until } from "../../tests/support/world.ts";
import { AGENTS, ALL_AGENTS, golden } from "../support/stage.ts";

golden("a prompt sent during start-up is waited for, and arrives once", async (stage, agent) => {
  const { panes: [{ pane }], results } = await stage.json(["1x1", agent, "--prompt", "early bird", "--timeout", "120"]);
  assert.equal(results[0].delivery, "confirmed");
  assert.equal((await stage.wait(pane)).panes[0].status, "done");
  stage.assertArrivedOnce("early bird");
});

golden(
  "a prompt sent during start-up in an untrusted folder trusts nothing, and arrives once",
  async (stage, agent) => {
    const folder = `${stage.root}/stranger`;
    Deno.mkdirSync(folder);
    await stage.spawn("git", ["init", "-q", folder]).finished;
    const { panes: [{ pane }] } = await stage.json(["1x1", agent, "--cwd", folder]);
    const sent = await stage.send(pane, "yes 1 trust me");
    if (AGENTS[agent].trust.length > 0) {
      assert.equal(sent.delivery, "queued");
      assert.equal(sent.code, 0);
      assert.match(sent.reason, /folder trust/);
      assert.equal((await stage.wait(pane)).code, 3);
      const trust = `${stage.home}/.gemini/trustedFolders.json`;
      assert.equal(Deno.readTextFileSync(trust), stage.settings[trust]);
      assert.deepEqual(stage.model.requests, []);
    }
    for (const key of AGENTS[agent].trust) await stage.json(["input", pane, "--key", key]);
    await until("its turn has ended", async () => (await stage.prompt(sent.prompt_id)).status, 120_000);
    assert.equal((await stage.prompt(sent.prompt_id)).reply, "ECHO: yes 1 trust me");
    stage.assertArrivedOnce("trust me");
  },
  ALL_AGENTS,
);

golden("prompts sent during a turn wait, then go in by themselves, in order", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const first = await stage.send(pane, "busy [hold]");
  assert.equal(first.delivery, "confirmed");
  const queued = [
    await stage.send(pane, "second", "--request-id", "r1"),
    await stage.send(pane, "dropped"),
    await stage.send(pane, "third"),
  ];
  assert.deepEqual(queued.map(({ delivery, code }) => [delivery, code]), Array(3).fill(["queued", 0]));
  assert.equal((await stage.send(pane, "second", "--request-id", "r1")).prompt_id, queued[0].prompt_id);
  const refused = await stage.send(pane, "impatient", "--no-queue");
  assert.equal(refused.delivery, "refused");
  assert.equal(refused.reason, "it is in a turn");
  assert.equal(refused.code, 1);
  assert.equal((await stage.attempt(["input", pane, "y\\n"])).error.code, "input_refused");
  assert.equal((await stage.attempt(["wait", pane, "--timeout", "0.3"])).code, 124);
  await stage.json(["queue", "clear", queued[1].prompt_id]);

  await stage.untilModelGets("busy");
  stage.model.release();
  await stage.untilModelGets("third");
  assert.equal((await stage.wait(pane)).code, 0);
  assert.deepEqual(stage.model.requests.map(({ prompt }) => prompt.trim()), ["busy [hold]", "second", "third"]);
  assert.match((await stage.prompt(first.prompt_id)).reply, /ECHO: busy/, "the first turn was not cut short");
  assert.equal((await stage.prompt(queued[0].prompt_id)).reply, "ECHO: second");
});

golden("a prompt never joins a person's draft, and goes in when that is gone", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  await stage.type(pane, "half a thought");
  await stage.tmux("send-keys", "-t", pane, "Home");
  const sent = await stage.send(pane, "robot words");
  assert.equal(sent.delivery, "queued");
  assert.equal(sent.reason, "its input box holds a draft");
  assert.equal((await stage.wait(pane)).code, 3);
  assert.match(await stage.screen(pane), /half a thought/);

  // The person has also scrolled back, which would strip a paste of its brackets.
  await stage.tmux("send-keys", "-t", pane, "End", "C-u", ";", "copy-mode", "-t", pane);
  await stage.untilModelGets("robot words");
  await stage.tmux("copy-mode", "-t", pane);
  assert.equal((await stage.send(pane, "two\nlines", "--wait")).reply, "ECHO: two\nlines");
  assert.deepEqual(stage.model.requests.map(({ prompt }) => prompt.trim()), ["robot words", "two\nlines"]);
}, ALL_AGENTS);

golden("a prompt sent at a permission dialog approves nothing, and arrives once", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", AGENTS[agent].asking ?? agent);
  const asking = await stage.send(pane, "[ask touch secret.txt]", "--wait");
  assert.equal(asking.delivery, "confirmed");
  assert.equal(asking.status, "needs-input");
  assert.equal(asking.reply, null);
  assert.equal(asking.code, 3);
  const sent = await stage.send(pane, "1 y yes go on");
  assert.equal(sent.delivery, "queued");
  assert.equal(sent.reason, "it is waiting at a dialog (permission prompt)");
  assert.equal((await stage.send(pane, "now", "--no-queue")).delivery, "refused");
  assert.equal((await stage.attempt(["interrupt", pane])).code, 3);
  assert.equal((await stage.json(["next"])).pane.pane, pane);
  assert.equal((await stage.wait(pane)).code, 3);

  await stage.json(["input", pane, "--key", "Escape"]);
  assert.equal((await stage.wait(pane)).code, 0);
  assert.equal((await stage.prompt(sent.prompt_id)).reply, "ECHO: 1 y yes go on");
  assert.equal((await stage.prompt(asking.prompt_id)).status, AGENTS[agent].afterRefusal ?? "idle");
  stage.assertArrivedOnce("yes go on");
  assert(!stage.exists("secret.txt"));
}, ALL_AGENTS);

golden("interrupt stops a turn, and leaves no prompt of ours in the box", async (stage, agent) => {
  const [{ pane }] = await stage.open("1x1", agent);
  const long = `${Array.from({ length: 40 }, (_, line) => `row ${line}`).join("\n")} [stall]`;
  for (const [round, text] of ["streaming [hold]", "silent\nsecond line [stall]", long].entries()) {
    const sending = stage.send(pane, text, "--wait");
    // If a step below fails, that is the error to report.
    sending.catch(() => {});
    await stage.untilModelGets(text);
    await stage.wait(pane, "--until", "running");
    const { results: [result] } = await stage.json(["interrupt", pane]);
    assert.equal(result.interrupted, true);
    assert.equal(result.status, "idle");
    const { status, reply, code } = await sending;
    assert.equal(status, "idle");
    assert.equal(reply, null);
    assert.equal(code, 1);
    assert.equal((await stage.send(pane, `carry on ${round}`, "--wait")).reply, `ECHO: carry on ${round}`);
  }
});

golden("a notice that opens just after start-up does not swallow the first prompt", async (stage, agent) => {
  const path = `${stage.home}/.claude.json`;
  Deno.writeTextFileSync(path, JSON.stringify({ ...JSON.parse(stage.settings[path]), hasSeenAutoDefaultNudge: false }));
  const { panes: [{ pane, status }], results } = await stage.json(["1x1", agent, "--prompt", "patient words"]);
  assert.equal(status, "needs-input");
  assert.equal(results[0].delivery, "queued");
  await stage.untilScreen(pane, /Make auto mode your default/);
  await stage.json(["input", pane, "--key", "Escape"]);
  await stage.untilModelGets("patient words");
}, ["claude"]);
