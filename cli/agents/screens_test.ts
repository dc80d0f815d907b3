// Each adapter's screen rules against captures of the real agent. A capture's name starts with its true state.
import assert from "node:assert/strict";
import { TERMINAL_ADAPTERS } from "./registry.ts";
import { matchRule, parseScreen } from "./screen.ts";

const DRAFTS = {
  "claude/idle--draft": "human draft",
  "claude/waiting--permission-with-pasted-text": "some text",
  "codex/idle--draft": "half typed",
  "copilot/idle--draft": "half typed",
  "gemini/idle--completions": "/resume",
  "gemini/idle--large-paste-unsent": "[Pasted Text: 2000 lines]",
  "pi/idle--large-paste-unsent": "[paste #1 +300 lines]",
  "qwen/idle--draft": "half typed",
  "qwen/idle--large-paste-unsent": "[Pasted Content 1091 chars]",
};

function look(adapter, text) {
  const screen = parseScreen(text, { height: text.split("\n").length });
  const box = adapter.terminal.readBox(screen);
  return { box, activity: matchRule(adapter.terminal.screenRules, screen, box)?.activity };
}

for (const adapter of TERMINAL_ADAPTERS) {
  const folder = `${import.meta.dirname}/${adapter.name}/screens`;
  const read = (name) => Deno.readTextFileSync(`${folder}/${name}`).replace(/^title: .*\n/, "");

  for (const { name } of Deno.readDirSync(folder)) {
    Deno.test(`${adapter.name} reads the screen ${name}`, () => {
      const { box, activity } = look(adapter, read(name));
      const [state] = name.split("--");
      assert.equal(activity, { waiting: "blocked", working: "working" }[state]);
      if (/idle|done|failed|working/.test(state)) assert.equal(box !== undefined, !name.includes("transcript-view"));
      if (!box) return;
      assert.equal(box.text, DRAFTS[`${adapter.name}/${name.replace(/-\d+\.txt$/, "")}`] ?? "");
      assert.equal(box.isShellMode, name.includes("shell-mode"));
    });
  }

  Deno.test(`${adapter.name} does not take a reply that quotes a dialog for one`, () => {
    const quote = "ECHO: 1. Allow once, enter to confirm · esc to cancel";
    assert.equal(look(adapter, read("done--reply-120.txt").replace(/ECHO: .*/, quote)).activity, undefined);
  });
}

Deno.test("a dim suggestion is no draft, but text under the cursor at Home is", () => {
  const [claude] = TERMINAL_ADAPTERS;
  const boxWith = (line) => look(claude, `──────\n❯\u00a0${line}\n\x1b[0m──────\n`).box.text;
  assert.equal(boxWith("\x1b[7mr\x1b[0;2mun the tests"), "");
  assert.equal(boxWith("\x1b[7mr\x1b[0mun the tests"), "run the tests");
  assert.equal(boxWith("\x1b[7mr"), "r");
  assert.equal(boxWith("\x1b[38;2;2;2;2mtrue colour \x1b[38;5;2mis not dim"), "true colour is not dim");
});

Deno.test("Gemini's title is doubted on its screens of rest, and on none of work or of a dialog", () => {
  const gemini = TERMINAL_ADAPTERS.find(({ name }) => name === "gemini").terminal;
  const folder = `${import.meta.dirname}/gemini/screens`;
  for (
    const { name } of Array.from(Deno.readDirSync(folder)).filter(({ name }) =>
      /^(done|idle--after|working|waiting)/.test(name)
    )
  ) {
    const text = Deno.readTextFileSync(`${folder}/${name}`).replace(/^title: .*\n/, "");
    const screen = parseScreen(text, { height: text.split("\n").length });
    for (const title of ["✦  Working… (project)", "✋  Action Required (project)"]) {
      const { signal } = gemini.read({ title, screen, box: gemini.readBox(screen) });
      assert.equal(signal.isDoubtful, /^(done|idle)/.test(name), name);
    }
  }
});
