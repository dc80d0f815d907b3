import assert from "node:assert/strict";
import { readText } from "../cli/platform/files.ts";
import { connect } from "./support/mcp.ts";
import { openPuppets, script, untilFile } from "./support/programs.ts";
import { until, World } from "./support/world.ts";

async function untilRequest(world, fits = () => true) {
  return await until("it asks", async () => {
    const { request } = (await world.json(["status", "1"])).panes[0];
    return request && fits(request) && request;
  });
}

Deno.test("status says what is asked, and an answer is for that question alone", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  assert.equal((await world.json(["status"])).panes[0].request, null);
  assert.equal((await world.attempt(["answer", "1", "yes"])).error.code, "no_dialog");
  await puppet.run("echo 'Which name?'");
  await puppet.report("needs-input", "question");
  const { id, kind, detail, takes_text } = await untilRequest(world);
  assert.equal(kind, "question");
  assert.equal(detail, "Which name?");
  assert.equal(takes_text, true);
  const { stdout } = await world.run(["status"]);
  assert.match(stdout, /Which name\?[^]*To answer: agentgrid answer 'Agent 1' --text TEXT --grid project\n/);
  assert.match(stdout, new RegExp(`With --expect ${id},`));

  await using mcp = await connect(world);
  assert.equal(await mcp.refusal("pane_input", { pane: "1", answer: "unbound" }), "usage");
  await mcp.data("pane_input", { pane: "1", answer: "first", expect: id });
  await puppet.report("needs-input", "question");
  for (const args of [["answer", "1", "--text", "late"], ["input", "1", "late\\n"]]) {
    assert.equal((await world.attempt([...args, "--expect", id])).error.code, "dialog_gone");
  }
  await world.json(["chat", "@1 /answer second"]);
  await puppet.untilTyped("first\nsecond\n");
});

Deno.test("at [Y/n], a word that is neither is refused, and a lead may not answer", async () => {
  await using world = new World();
  const ask =
    `printf 'Delete all search results? [Y/n] '; agentgrid report needs-input --reason 'permission prompt' >/dev/null`;
  await world.json(["1x1", script(world, "asker", `${ask}; read -r answer; echo "$answer" >answer; cat`)]);
  const { id, options, takes_text } = await untilRequest(world);
  assert.deepEqual(options.map(({ id }) => id), ["yes", "no"]);
  assert.equal(takes_text, false);
  assert.equal((await world.attempt(["input", "1", "stop\\n"])).error.code, "input_refused");
  assert.equal((await world.attempt(["input", "1", "q\\n"])).error.code, "input_refused");
  assert.equal((await world.attempt(["answer", "1", "--text", "stop"])).error.code, "invalid_answer");
  assert.equal((await world.attempt(["chat", "@1 /return"])).error.code, "input_refused");
  await using mcp = await connect(world);
  assert.equal(await mcp.refusal("pane_input", { pane: "1", option: "yes", expect: id }), "needs_person");
  await world.json(["answer", "1", "No"]);
  assert.equal(await untilFile(`${world.project}/answer`), "n\n");
});

Deno.test("a refusal at a prompt that reads one key leaves nothing for the next question", async () => {
  await using world = new World();
  const asker = `stty -icanon -echo; printf 'Run it? (Y)es/(N)o/(A)ll [Yes]: '; agentgrid report needs-input >/dev/null
dd bs=1 count=1 >keys 2>/dev/null; printf '\\nPush it? [Y/n] '; dd bs=1 count=1 >>keys 2>/dev/null; echo >>keys; cat`;
  await world.json(["1x1", script(world, "asker", asker)]);
  assert.equal((await untilRequest(world)).takes_text, false);
  assert.equal((await world.attempt(["input", "1", "stop\\n"])).error.code, "input_refused");
  await world.json(["input", "1", "no\\n"]);
  await world.tmux("send-keys", "-t", "%0", "x");
  assert.equal(await untilFile(`${world.project}/keys`), "nx\n");
});

Deno.test("in a program's menu, text is refused, and an option is reached with the cursor", async () => {
  await using world = new World();
  const menu = `stty -icanon -echo; at=1
draw() { printf '\\033[H\\033[2JRun the filter?\\n'; [ $at = 1 ] && printf '> 1. Yes\\n  2. No\\n' || printf '  1. Yes\\n> 2. No\\n'; }
draw; agentgrid report needs-input >/dev/null
while key=$(dd bs=1 count=1 2>/dev/null) && [ -n "$key" ]; do [ "$key" = B ] && at=2 && draw; done
echo $at >answer; cat`;
  await world.json(["1x1", script(world, "menu", menu)]);
  await untilRequest(world, ({ options }) => options.length === 2);
  assert.equal((await world.attempt(["input", "1", "no\\n"])).error.code, "input_refused");
  assert.equal((await world.attempt(["input", "1", "2\\n"])).error.code, "answer_not_taken");
  assert.equal(readText(`${world.project}/answer`), undefined);
  await world.json(["answer", "1", "no"]);
  assert.equal(await untilFile(`${world.project}/answer`), "2\n");
});

Deno.test("Enter does not follow a word that a dialog with a spinner has ignored", async () => {
  await using world = new World();
  const buttons =
    `stty -icanon -echo; printf '\\033[?25lRun it?  <Go>  Back\\n'; agentgrid report needs-input >/dev/null
while :; do printf '\\r%ss' $((n += 1)); sleep 0.2; done &
read -r keys; echo "$keys" >answer; cat`;
  await world.json(["1x1", script(world, "buttons", buttons)]);
  await untilRequest(world);
  assert.equal((await world.attempt(["input", "1", "no\\n"])).error?.code, "answer_not_taken");
  await world.tmux("send-keys", "-t", (await world.json(["status"])).panes[0].pane, " by hand", "Enter");
  assert.equal(await untilFile(`${world.project}/answer`), "no by hand\n");
});
