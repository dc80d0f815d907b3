// What participants say stays words, in the plan and on the page.
import fc from "fast-check";
import assert from "node:assert/strict";
import { parseChecklist } from "../cli/board/outline.ts";
import { planAsMarkdown } from "../cli/discussions/markdown.ts";
import { pageOf } from "../cli/discussions/page.ts";
import { holds } from "./support/properties.ts";

const MARKUP = [
  "[ ] a",
  "•[x] a",
  "☐ a",
  "a) [ ] a",
  "\\[ \\] a",
  "Depends on: b",
  "(after b)",
  "- [ ] a",
  "1. [x] a",
  "* [] a",
  "# a",
  "> ",
  "===",
  "---",
  "~~~",
  "```",
  "<!--",
  "-->",
  "<b>",
  "&lt;",
];
const markup = fc.string({
  unit: fc.constantFrom(...MARKUP, ..."`\\\"' a", "\n", "\n", "\r\n"),
  minLength: 1,
  maxLength: 8,
});

function discussionOn(topic) {
  const state = { topic, participants: ["ann"], heard: ["ann"], messages: 1, updatedAt: 0, round: 1, position: 1 };
  return { id: "talk", state };
}

Deno.test("a copy of a plan imports as its own tasks, whatever was said in it", () => {
  holds(
    fc.property(markup, (text) => {
      const plan = {
        decisions: [{ title: text, decision: text, rationale: text, alternatives: [text] }],
        features: [{ title: text, description: text }],
        tasks: [{ id: "a", title: "One", description: text }, { id: "b", title: "Two" }],
        consultations: [{ agent_id: "ann", question: text, answer: text, resolution: null }],
        lastWords: [],
      };
      const tasks = parseChecklist(planAsMarkdown(discussionOn(text), plan));
      assert.deepEqual(tasks.map(({ title, story, after }) => [title, story, after]), [["a: One", "Tasks", []], [
        "b: Two",
        "Tasks",
        [],
      ]]);
    }),
    2000,
  );
});

Deno.test("a page's heading reads back as the topic, and holds no markup", () => {
  const noEvents = { all: () => [] };
  holds(fc.property(markup.filter((text) => !text.includes("\r")), (topic) => {
    const [, heading] = /<h1>([^<>"']*)<\/h1><main>/.exec(pageOf(noEvents, discussionOn(topic), { refreshes: false }));
    assert.equal(heading.replace(/&(?:#(\d+);)?/g, (_, code) => String.fromCharCode(code)), topic);
  }));
});
