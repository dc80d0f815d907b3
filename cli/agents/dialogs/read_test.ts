// Dialogs as the real agents drew them.
import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../../tests/support/properties.ts";
import { TERMINAL_ADAPTERS, terminalAdapterNamed } from "../registry.ts";
import { parseScreen } from "../screen.ts";
import { readPlainDialog } from "./plain.ts";
import { readDialog } from "./read.ts";

const capture = (agent, name) =>
  Deno.readTextFileSync(`${import.meta.dirname}/../${agent}/screens/waiting--${name}.txt`).replace(/^title:.*\n/, "");

function lookAt(adapter, text, calls = [], reason = "permission prompt") {
  const styled = text.split("\n");
  const screen = parseScreen(text, { height: styled.length });
  return { probe: { screen, box: adapter.terminal.readBox(screen) }, styled, reason, calls };
}

async function read(agent, name, commands = []) {
  const adapter = terminalAdapterNamed(agent);
  const calls = commands.map((command, at) => ({ id: `call-${at}`, tool: "shell", input: { command } }));
  return readDialog(await adapter.terminal.dialogs(), lookAt(adapter, capture(agent, name), calls));
}

for (
  const [agent, name, effects] of [
    ["claude", "permission-bash", "allow allow_more allow_more refuse"],
    ["claude", "permission-mcp", "allow allow_more refuse"],
    ["claude", "plan-approval", "allow_more allow refuse"],
    ["codex", "approval", "allow allow_more refuse"],
    ["codex", "mcp-approval", "allow allow_more allow_more refuse"],
    ["gemini", "edit-permission", "allow allow_more refuse"],
    ["gemini", "mcp-permission", "allow allow_more allow_more refuse"],
    ["opencode", "approval", "allow allow_more refuse"],
  ]
) {
  Deno.test(`the options of ${agent}'s ${name} mean the same at any width`, async () => {
    for (const width of [45, 120]) {
      assert.equal((await read(agent, `${name}-${width}`)).choices.map(({ effect }) => effect).join(" "), effects);
    }
  });
}

Deno.test("a dialog whose command is not drawn yet is told from one that is whole", async () => {
  assert.equal((await read("gemini", "half-drawn-40")).isHalfDrawn, true);
  assert.equal((await read("gemini", "edit-permission-45")).isHalfDrawn, false);
});

Deno.test("a list with no numbers, and the refusal first, is answered with the cursor", async () => {
  const { choices } = await read("claude", "permission-unnumbered-45");
  assert.deepEqual(choices.map(({ id, effect, steps }) => [id, effect, steps]), [
    ["no", "refuse", [{ key: "Escape" }]],
    ["yes", "allow", [{ moveTo: "yes", by: "Down" }, { key: "Enter" }]],
  ]);
});

Deno.test("no line of a list of conversations is passed off as an option", async () => {
  for (const agent of ["claude", "codex", "gemini"]) {
    const adapter = terminalAdapterNamed(agent);
    const look = lookAt(adapter, capture(agent, "resume-list-100"), [], "list of conversations");
    assert.deepEqual(readDialog(await adapter.terminal.dialogs(), look).choices, []);
  }
});

Deno.test("of several open calls, the request is the one that the dialog shows", async () => {
  const shown = "touch x.txt && sleep 5";
  const commands = ["touch x.txt", `${shown} && rm -r src`, shown, "ls"];
  assert.equal((await read("claude", "permission-bash-45", commands)).detail, shown);
});

Deno.test("an open call that the dialog does not show is not passed off as the request", async () => {
  const { source, detail } = await read("claude", "permission-bash-45", ["ls -l"]);
  assert.equal(source, "screen");
  assert.match(detail, /touch x\.txt/);
});

Deno.test("a pane too small to tell open calls apart gives them all", async () => {
  assert.match((await read("claude", "permission-tiny-20", ["ls -l", "rm -r src"])).detail, /ls -l[^]*rm -r src/);
});

const parts = ["❯ 1. Yes", "  2. No", "● 3.  [x] A", "  ┃", "╭────", "──────", "> Go", "  △ Always allow", "(y/n)", ""];
const screens = fc.array(fc.oneof(fc.constantFrom(...parts), fc.string()), { maxLength: 12 });

Deno.test("any screen can be read, and a permission can always be refused", async () => {
  const all = await Promise.all(TERMINAL_ADAPTERS.map(async (adapter) => [adapter, await adapter.terminal.dialogs()]));
  holds(fc.property(screens, fc.boolean(), (lines, readsLines) => {
    readPlainDialog({ lines, withScrollback: lines, reason: null, readsLines, showsCursor: readsLines });
    for (const [adapter, dialogs] of all) {
      readDialog(dialogs, lookAt(adapter, lines.join("\n"), [], "question"));
      assert(readDialog(dialogs, lookAt(adapter, lines.join("\n"))).choices.some(({ effect }) => effect === "refuse"));
    }
  }));
});
