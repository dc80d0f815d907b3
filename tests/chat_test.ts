import assert from "node:assert/strict";
import { openPuppets } from "./support/programs.ts";
import { Terminal } from "./support/terminal.ts";
import { World } from "./support/world.ts";

Deno.test("a line of chat reaches its targets with the default prompt, or runs its command", async () => {
  await using world = new World();
  const [a, b, c] = await openPuppets(world, "1x3");
  const chat = (line) => world.json(["chat", line]);
  await chat("/rename 1 API");
  await world.json(["config", "set", "default_prompt", "Be brief."]);
  await chat('@api @"Agent 2" write to me@example.com');
  await chat("@API,3 /compact");
  await chat("@API /return");
  await a.untilTyped("Be brief.\n\nwrite to me@example.com\n/compact\n\n");
  await c.untilTyped("/compact\n");
  assert.equal((await world.attempt(["chat", "no target"])).code, 2);
  assert.equal((await world.attempt(["chat", "@API @nobody hi"])).error.code, "unknown_target");
  assert.equal(b.typed, "Be brief.\n\nwrite to me@example.com\n");
  assert.equal(c.typed, "/compact\n");

  assert.equal((await chat("@2 /clear")).results[0].interrupted, true);
  const { lines } = await world.json(["chat"], { stdin: "\ufeff/create Extra\r\n\r\n@3 /close\r\n/list\r\n" });
  assert.deepEqual(lines.at(-1).panes.map(({ label }) => label), ["API", "Agent 2", "Extra"]);
});

Deno.test("the console completes, remembers, and shows mail without losing what is typed", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await using terminal = await Terminal.open(world, { width: 80, height: 24 });
  await terminal.enter("agentgrid chat");
  await terminal.untilScreen(/chat>/);
  await terminal.type("@ag");
  await puppet.run("agentgrid mail send user 'a question'");
  await terminal.untilScreen(/Agent 1 → user.*\n +│ a question\nchat> @ag\n/);
  await terminal.type("\t");
  await terminal.untilScreen(/chat> @"Agent 1"/);
  await terminal.enter("hello");
  await puppet.untilTyped("hello\n");
  await terminal.untilScreen(/typed.*\nchat>/);
  await terminal.type("\x1a");
  await terminal.untilScreen(/Stopped[^]*ready>/);
  await terminal.enter("fg");
  await terminal.untilScreen(/Stopped[^]*chat>/);
  await terminal.enter("oops");
  await terminal.untilScreen(/Say whom it is for[^]*chat>/);
  await terminal.type("\x04");
  await terminal.untilScreen(/ready> *\n*$/);
  await terminal.enter("clear; agentgrid chat");
  await terminal.untilScreen(/^Type @all.*\nchat>\n/);
  await terminal.type("\x1b[A\x1b[A");
  await terminal.untilScreen(/chat> @"Agent 1" hello/);
});

Deno.test("a paste of several lines is one message, and none of them runs as a command", async () => {
  await using world = new World();
  const [puppet] = await openPuppets(world);
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid chat");
  await terminal.untilScreen(/chat>/);
  await terminal.type("@1 never \x1b[200~mind\rthis\x1b[201~");
  await terminal.untilScreen(/never mind␊this/);
  await terminal.type("\x03");
  await terminal.type("@1 why: \x1b[200~Error\r/close 1\r\r\tat main\x1b[201~");
  await terminal.untilScreen(/chat> @1 why.*at main/);
  await terminal.enter("?");
  await puppet.untilTyped("why: Error\n/close 1\n\n\tat main?\n");
  assert.doesNotMatch(puppet.typed, /never/);
});
