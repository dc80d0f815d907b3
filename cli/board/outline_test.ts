import fc from "fast-check";
import assert from "node:assert/strict";
import { holds } from "../../tests/support/properties.ts";
import { parseChecklist } from "./outline.ts";

const LIST = `# Shop
Some words.
## Cart ##
- [X] db: Schema
* [ ] Store (after DB)
  Keep it small.
  1. [ ] Index
- [ ] Lunch (after noon)
- not a task
<!--
- [ ] Commented out
-->
~~~
- [ ] In code
~~~
+ [ ] Index
`;

Deno.test("a checklist gives tasks with their groups, descriptions and dependencies", () => {
  const tasks = parseChecklist(LIST);
  assert.deepEqual(tasks.map(({ title, isDone, after }) => [title, isDone, after]), [
    ["db: Schema", true, []],
    ["Store", false, ["index 1", "db: schema 1"]],
    ["Index", false, ["db: schema 1"]],
    ["Lunch (after noon)", false, []],
    ["Index", false, []],
  ]);
  assert.equal(tasks[1].description.trim(), "Keep it small.");
  assert.equal(tasks[1].epic, "Shop");
  assert.equal(tasks[1].story, "Cart");
});

Deno.test("any lines give the same tasks with a BOM and CRLF, each with a key of its own", () => {
  holds(
    fc.property(
      fc.array(fc.constantFrom(...LIST.split("\n"), "\t- [ ] Tabbed", "•[ ] Dot (needs 1-2)", "Depends on: 2"), {
        maxLength: 30,
      }),
      (lines) => {
        const tasks = parseChecklist(lines.join("\n"));
        assert.deepEqual(parseChecklist(`\ufeff${lines.join("\r\n")}`), tasks);
        assert.equal(new Set(tasks.map(({ key }) => key)).size, tasks.length);
      },
    ),
  );
});

Deno.test("items are read as people type them, and what is not understood is named", () => {
  const warnings = [];
  const tasks = parseChecklist(
    `- [ ] **db:** Schema <!-- soon -->
- [ ]db: Index
- [x ] \`été\`: Dates
- [x](https://example.com)
- [-] Dropped
- [ ] Store (after db and Été).
- [ ] Ship (after db, typo)`,
    (line, text) => warnings.push(`${line}: ${text}`),
  );
  assert.deepEqual(tasks.map(({ title, isDone, after }) => [title, isDone, after.length]), [
    ["**db:** Schema", false, 0],
    ["db: Index", false, 0],
    ["`été`: Dates", true, 0],
    ["Store", false, 3],
    ["Ship (after db, typo)", false, 2],
  ]);
  assert.match(
    warnings.join("\n"),
    /^4: .* has no box.*\n5: "Dropped" is left out.*\n7: .* no other item is called "typo".*$/,
  );
});

Deno.test("underlined headings and quoted items count, and front matter and rules do not", () => {
  const text = "---\ntitle: x\n---\n- [ ] a\n---\nShop\n====\n\nCart\n---\n> - [ ] b\n>   more\n\n---\n- [ ] c";
  assert.deepEqual(
    parseChecklist(text).map(({ title, epic, story, description }) => [title, epic, story, description.trim()]),
    [["a", undefined, undefined, ""], ["b", "Shop", "Cart", "more"], ["c", "Shop", "Cart", ""]],
  );
});

Deno.test("no-break spaces are spaces", () => {
  const text = "- [ ] a: One\n- [ ] Two (after a)\n  - [x] Three";
  assert.deepEqual(parseChecklist(text.replaceAll(" ", "\u00a0")), parseChecklist(text));
});

Deno.test("a list with no boxes is a plan, and what stands below an item is its description", () => {
  const read = (text) =>
    parseChecklist(text).map(({ title, description, after }) => [title, description.trim(), after]);
  const expected = [["One", "- small", []], ["Two", "", ["one 1"]]];
  for (
    const text of [
      "Tonight:\n\n1. One\n   - small\n2. Two (after 1)",
      "1) One\n- small\n2) Two (after 1)",
      " 9. One\n    - small\n10. Two (after 9)",
      "# Plan\n* One\n  - small\n\n* Two (after 1)\n## Dependencies\n- As above",
    ]
  ) assert.deepEqual(read(text).map(([title, about, after]) => [title, about.trim(), after]), expected, text);
});

Deno.test("a dependency that cannot be followed is told from words that only look like one", () => {
  function faultOf(second) {
    let found;
    const warn = (_, text, kind) => kind?.isOfOrder && (found = text);
    parseChecklist(`- [ ] db: One\n- ${second}`, warn, undefined, (id) => id === "T1" ? "Older work" : undefined);
    return found;
  }
  assert.match(faultOf("[ ] Two (after 7)"), /no other item has the number 7/);
  assert.match(faultOf("[ ] Two (afer 1)"), /Did you mean "\(after 1\)"/);
  assert.match(faultOf("[ ] Two (depnds on db)"), /Did you mean "\(depends on db\)"/);
  assert.match(faultOf("[ ] Two (after T1)"), /the board has another T1/);
  for (
    const fine of ["[ ] Two (after 1)", "[ ] Two (alter table)", "[x] Two (after 7)", "[ ] It depends on the weather"]
  ) {
    assert.equal(faultOf(fine), undefined, fine);
  }
});
