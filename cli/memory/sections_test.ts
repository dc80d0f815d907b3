import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { markdownSections, passagesOf, plainSections } from "./sections.ts";

const outline = (text) => markdownSections(text).map(({ line, heading }) => `${line} ${heading}`);

const LINES = [
  "",
  "",
  "words",
  "  more words",
  "# One",
  "### Two ##",
  "#tag",
  "#",
  "===",
  "---",
  "+++",
  "title: T",
  "- item",
  "```",
  "```sh",
  "````",
  "~~~",
  "    # code",
  "> quote",
  "| a |",
  "<!--",
  "-->",
  "日本語",
];
const lines = fc.array(fc.constantFrom(...LINES), { maxLength: 30, size: "max" });

for (
  const [name, text, expected] of [
    ["text before the first heading is a section", "intro\n# A\nx\n## B ##\ny", ["1 ", "2 A", "4 B"]],
    ["a hash needs a space, and C# keeps its own", "# C#\n#tag\n####### seven\n    # code", ["1 C#"]],
    ["fenced code has no headings", "# A\n```sh\n# no\n```\n~~~\n# no\n```\n# no\n~~~\n# B", ["1 A", "10 B"]],
    ["a longer fence holds a shorter one", "# A\n````\n```\n# no\n```\n````\n# B", ["1 A", "7 B"]],
    ["a fence may open in a list", "# A\n- ```\n  # no\n  ```\n# B", ["1 A", "5 B"]],
    ["code within a line opens no fence", "# A\n```x``` y\n# B", ["1 A", "3 B"]],
    ["a comment has no headings", "# A\n<!--\n# no\n-->\n# B", ["1 A", "5 B"]],
    ["underlines make headings", "Big\n===\nx\n\nTwo\nlines\n---\ny", ["1 Big", "5 Two lines"]],
    ["a rule is no underline", "# A\nx\n\n---\n- item\n---\n> quote\n---", ["1 A"]],
    ["front matter gives its title", '---\ntitle: "Runbook"\n# no\ntags: [a]\n---\nx\n# A', ["1 Runbook", "7 A"]],
    ["so does TOML's", "+++\ntitle = 'Runbook'\n+++\nx", ["1 Runbook"]],
    ["a rule at the top is no front matter", "---\n# A\nx\n\n---\n# B", ["1 ", "2 A", "6 B"]],
  ]
) Deno.test(name, () => assert.deepEqual(outline(text), expected));

Deno.test("a BOM and other line endings change nothing", () => {
  holds(fc.property(lines, fc.constantFrom("\r\n", "\r"), (lines, ending) => {
    for (const parse of [markdownSections, plainSections]) {
      assert.deepEqual(parse(`\ufeff${lines.join(ending)}`), parse(lines.join("\n")));
    }
  }));
});

Deno.test("each line with words is in one section, at its own number", () => {
  const property = fc.property(lines, (lines) => {
    const unclaimed = [...lines];
    for (const { heading, line, textLine, text } of markdownSections(lines.join("\n"))) {
      for (let at = line - 1; at < textLine - 1; at++) {
        assert(heading.includes(unclaimed[at].replace(/^[#=\s-]+|[#\s]+$/g, "")));
        unclaimed[at] = "";
      }
      for (const [offset, part] of (text ? text.split("\n") : []).entries()) {
        assert.equal(part, unclaimed[textLine - 1 + offset]);
        unclaimed[textLine - 1 + offset] = "";
      }
    }
    assert.doesNotMatch(unclaimed.join(""), /\p{L}/u);
  });
  holds(property, 1000);
});

Deno.test("passages are short, whole characters, and add up to their text", () => {
  const run = fc.tuple(fc.constantFrom("word ", "line\n", "\n\n", "🙂", "x", "句。"), fc.nat(3000));
  holds(fc.property(fc.array(run), (runs) => {
    const text = runs.map(([unit, count]) => unit.repeat(count)).join("");
    const passages = passagesOf(text);
    assert.equal(passages.join(""), text);
    assert(passages.every((passage) => passage.length <= 4000 && passage.isWellFormed()));
  }));
});
