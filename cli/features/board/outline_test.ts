import assert from "node:assert/strict";
import fc from "fast-check";
import { holds } from "../../../tests/support/properties.ts";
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
    ["Index", false, []],
    ["Lunch (after noon)", false, []],
    ["Index", false, []],
  ]);
  assert.deepEqual([tasks[1].description.trim(), tasks[1].epic, tasks[1].story], ["Keep it small.", "Shop", "Cart"]);
});

Deno.test("any lines give the same tasks with a BOM and CRLF, each with a key of its own", () => {
  holds(fc.property(fc.array(fc.constantFrom(...LIST.split("\n"), "\t- [ ] Tabbed"), { maxLength: 30 }), (lines) => {
    const tasks = parseChecklist(lines.join("\n"));
    assert.deepEqual(parseChecklist(`\ufeff${lines.join("\r\n")}`), tasks);
    assert.equal(new Set(tasks.map(({ key }) => key)).size, tasks.length);
  }));
});
