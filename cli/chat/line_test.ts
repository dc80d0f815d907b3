import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { completeChatLine, parseChatLine } from "./line.ts";

const send = (targets, text) => ({ action: "send", targets, text });

Deno.test("a label with a space needs no quotes, and no name is taken for text", () => {
  const labels = ["Agent 1", "Agent 10", "a", "B c", "a b"];
  const lines = {
    "@agent 1 hi": send(["agent 1"], "hi"),
    "@Agent 10,Agent 1: hi": send(["Agent 10", "Agent 1"], "hi"),
    '@a, "B c" hi': send(["a", "B c"], "hi"),
    '@a, "this" is wrong': send(["a"], '"this" is wrong'),
    "/rename Agent 1 API": { action: "rename", targets: ["Agent 1"], name: "API" },
  };
  for (const [line, expected] of Object.entries(lines)) assert.deepEqual(parseChatLine(line, labels), expected, line);
  assert.match(parseChatLine("@a b hi", labels).message, /for a or for a b/);
  assert.match(parseChatLine("@a, Agent 1 hi", labels).message, /Agent 1 could be a second name/);
});

Deno.test("each form of line is read", () => {
  const lines = {
    "@all hello": send(["all"], "hello"),
    "  @a,b  mail me@example.com about @src/x.ts\r": send(["a", "b"], "mail me@example.com about @src/x.ts"),
    '@a @"My Pane",@b two\nlines': send(["a", "My Pane", "b"], "two\nlines"),
    "@feat/x, please": send(["feat/x"], "please"),
    "@“My Pane”: hi": send(["My Pane"], "hi"),
    "@a /compact now": send(["a"], "/compact now"),
    "@a //clear": send(["a"], "/clear"),
    "@a /list/of/files": send(["a"], "/list/of/files"),
    "/send a,b /clear": send(["a", "b"], "/clear"),
    "/Broadcast @a is wrong": send(["all"], "@a is wrong"),
    "/send-all hi": send(["all"], "hi"),
    "@a @b /interrupt": { action: "interrupt", targets: ["a", "b"] },
    "/clear @a": { action: "interrupt", targets: ["a"] },
    "@a /return": { action: "return", targets: ["a"] },
    '/close "My Pane"': { action: "close", targets: ["My Pane"] },
    "/rename 2 New Name": { action: "rename", targets: ["2"], name: "New Name" },
    '@a /rename "b"': { action: "rename", targets: ["a"], name: "b" },
    "/create": { action: "create", name: undefined },
    "/list": { action: "list", targets: [] },
  };
  for (const [line, expected] of Object.entries(lines)) assert.deepEqual(parseChatLine(line), expected, line);
  const wrong = [
    "",
    "hello @a",
    "/compact",
    "@a",
    "@ hi",
    '@"open hi',
    "/close",
    "@a /close the door",
    "@a,b /rename c",
    "@a /broadcast x",
    "/constructor",
  ];
  for (const line of wrong) assert.equal(parseChatLine(line).action, "error", line);
});

Deno.test("a name that completion gives is read back, and the text after it is untouched", () => {
  const label = fc.array(fc.constantFrom(..."ab é日-/:'@."), { minLength: 1 }).map((signs) => signs.join("").trim())
    .filter(Boolean);
  holds(fc.property(label, fc.string(), (label, words) => {
    const text = `say ${words}`.trim();
    const choice = completeChatLine("@", [label]).choices.at(-1);
    assert.deepEqual(parseChatLine(choice + text), send([label], text));
    assert(parseChatLine(words).action);
  }));
});

Deno.test("names and commands are completed at the head of a line only", () => {
  const choices = (line) => completeChatLine(line, ["API", "My Pane"]).choices;
  assert.deepEqual(["@a", "@API,m", '@API @"My', "@API /int", "/close @A"].map(choices), [
    ["@all ", "@API "],
    ['"My Pane" '],
    ['@"My Pane" '],
    ["/interrupt "],
    ["@all ", "@API "],
  ]);
  assert.deepEqual(["@API see @A", "@API see /int", "one,a"].flatMap(choices), []);
});
