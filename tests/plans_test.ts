// Checklists as people write them, and as they edit them between imports.
import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { put } from "./support/repository.ts";
import { World } from "./support/world.ts";

let files = 0;

/** Each task of the file as `title < the titles that it depends on`, in the order of their ids. */
async function imported(world, text, file = `plan-${files++}.md`) {
  put(world.project, { [file]: text });
  const result = await world.json(["board", "import", file]);
  const tasks = result.tasks.sort((a, b) => a.id.slice(1) - b.id.slice(1));
  const titleOf = (id) => tasks.find((task) => task.id === id).title;
  const outline = tasks.map(({ title, depends_on }) =>
    `${title} < ${depends_on.toSorted().map(titleOf).join(", ")}`.replace(/ < $/, "")
  );
  return { ...result, outline, states: tasks.map(({ id, state }) => `${id} ${state}`) };
}

const ORDERS = {
  "1. [ ] A\n2. [ ] B (depends on 1)\n3. [ ] C (needs #1, #2)": ["A", "B < A", "C < A, B"],
  "- [ ] A\n- [ ] B (depends on 1)\n- [ ] C (needs #1 and #2).": ["A", "B < A", "C < A, B"],
  "1. [ ] A\n1. [ ] B\n1. [ ] C [blocked by 2]": ["A", "B", "C < B"],
  "- [ ] A\n  Depends on: 2, 3\n- [ ] B\nDepends on: none\n- [ ] C\n  - **Needs:** B": ["A < B, C", "B", "C < B"],
  "- [ ] A\n- [ ] B\n\nDepends on: 1\n": ["A", "B < A"],
  "- [ ] db: A\n- [ ] B (after db) with care\n- [ ] C\n  soon (after db is done)": [
    "db: A",
    "B with care < db: A",
    "C < db: A",
  ],
  "- [ ] T001 A\n- [ ] T002 B\n- [ ] T003 C (depends on T001-T002)": ["T001 A", "T002 B", "T003 C < T001 A, T002 B"],
  "- [ ] 1.1 A\n- [ ] 1.10 B\n- [ ] 2 C, depends on 1.10": ["1.1 A", "1.10 B", "2 C, depends on 1.10 < 1.10 B"],
  '- [ ] Read and write\n- [ ] B (after "Read and write")\n- [ ] C (blocks B)': [
    "Read and write",
    "B < Read and write, C",
    "C",
  ],
  "## X\n1. [ ] A\n2. [ ] B\n## Y\n1. [ ] C\n2. [ ] D (after 1)": ["A", "B", "C", "D < C"],
  "## Phase 1: Base\n- [ ] A\n- [ ] B\n## Phase 2\nDepends on: Phase 1\n- [ ] C": ["A", "B", "C < A, B"],
  "- [ ] A\n  It depends on the weather.\n- [ ] B\n  _Requirements: 1_": ["A", "B"],
  "- [ ] A\n- [ ] Retry after 1\n  It needs 2 servers. After 1 minute, stop.": ["A", "Retry after 1"],
  "- [ ] A\n- [ ] B *(needs 1)*\n- [ ] C (**After:** 1)\n- [ ] D (depends_on: 1)": ["A", "B < A", "C < A", "D < A"],
  "- [ ] A\n- [ ] B — needs 1\n- [ ] C after #2\n- [ ] D (2h; once 1 and 2 are done)": [
    "A",
    "B — needs 1 < A",
    "C after #2 < B — needs 1",
    "D (2h; once 1 and 2 are done) < A, B — needs 1",
  ],
  "- [ ] A\n- [ ] B\n  Needs #1\n- [ ] C\n  Size: M | Deps: A, B | Owner: bo\n- [ ] D\n  - After 2.": [
    "A",
    "B < A",
    "C < A, B",
    "D < B",
  ],
  "- [ ] A\n- [ ] B (depends\n  on 1)\n- [ ] C\n  Depends on: 1,\n  2": ["A", "B (depends < A", "C < A, B (depends"],
  "- [ ] A\n- [ ] B\n  Depends on:\n  - 1\n- [ ] C\n  - Needs:\n    - A\n    - #2\n  - Keep it small": [
    "A",
    "B < A",
    "C < A, B",
  ],
  // The parts of an item wait with it, but not for what waits for them.
  "1. [ ] A\n2. [ ] B (after 1)\n   - [ ] C\n     - [ ] D": ["A", "B < A, C", "C < A, D", "D < A"],
  "- [ ] A (blocks B)\n- [ ] B\n  - [ ] C": ["A", "B < A, C", "C < A"],
  "- [ ] A (after C)\n- [ ] B (after A)\n  - [ ] C\n  - [ ] D": ["A < C", "B < A, C, D", "C", "D < A"],
};

Deno.test("dependencies are read in the ways that people write them", async () => {
  await using world = new World();
  for (const [text, expected] of Object.entries(ORDERS)) {
    const { outline, warning } = await imported(world, text);
    assert.deepEqual({ outline, warning }, { outline: expected, warning: undefined }, text);
  }
});

Deno.test("items are read with any bullet or none, and a second line need not be indented", async () => {
  await using world = new World();
  const starts = [
    "-[ ] ",
    "[ ] ",
    "• [ ] ",
    "•\t[]",
    "– [ ] ",
    "1.[ ] ",
    "a) [ ] ",
    "☐ ",
    "- \\[ \\] ",
    "[x] ",
    "- [✓] ",
    "☑ ",
  ];
  const text = starts.map((start, at) => `${start}Item ${at}\nline ${at}`).join("\n");
  const { tasks, warning } = await imported(world, `${text}\n\n[1] A source\n[x]: https://example.com`);
  assert.deepEqual(
    tasks.map(({ title, description, state }) => [title, description, state]),
    starts.map((_, at) => [`Item ${at}`, `line ${at}`, at < 9 ? "todo" : "done"]),
  );
  assert.equal(warning, undefined);
});

Deno.test("what is not read is named by its line", async () => {
  await using world = new World();
  const { warning, outline } = await imported(
    world,
    `---\ntitle: Plan\n---\n<!--\ntwo lines\n-->
- [ ] A (depends on 9)
- [ ] B (after lunch)
- C
- [ ]

| [ ] | D |
### [ ] E
- [ ] F (needs 1)

Note that F depends on B.
\`\`\`
- [ ] G`,
  );
  assert.deepEqual(warning.match(/(?<=^Line )\d+/gm).map(Number), [7, 8, 9, 10, 12, 13, 14, 16, 17]);
  assert.deepEqual(outline, ["A (depends on 9)", "B (after lunch)", "F < A (depends on 9)"]);

  const spaced = await imported(world, "## X\n- [ ] A\n\n- B\n- C\n\n- [ ] D\n\nDepends on: A\n\n- A note");
  assert.deepEqual(spaced.warning.match(/(?<=^Line )\d+/gm).map(Number), [4, 5, 9]);

  const apart = await imported(world, "- [ ] A\n- [ ] B\n## Dependencies\nA -> B");
  assert.match(apart.warning, /^Line 4: This line is in no item/);

  put(world.project, { "table.md": "| [ ] | D |" });
  assert.match((await world.attempt(["board", "import", "table.md"])).error.message, /Line 1: /);
});

const EXPORT = "## Export\n- [x] Write tests\n";
const LOGIN = "## Login\n- [ ] Write tests\n";

/** An earlier text, a later one, and the tasks that the later one then has. */
const EDITS = [
  [EXPORT, LOGIN + EXPORT, ["done", "todo"]],
  [EXPORT, LOGIN, ["todo"]],
  ["**Export**\n- [x] Write tests", "**Login**\n- [ ] Write tests", ["todo"]],
  ["- Export\n  - [x] Write tests", "- Login\n  - [ ] Write tests", ["todo"]],
  ["## A\n### Tests\n- [x] Run", "## B\n### Tests\n- [ ] Run\n## A\n### Tests\n- [x] Run", ["done", "todo"]],
  ["- [x] A\n  - [x] Test", "- [ ] B\n  - [ ] Test\n- [x] A\n  - [x] Test", ["done", "done", "todo", "todo"]],
  ["- [x] Deploy", "- [ ] Deploy\n- [x] Deploy", ["done", "todo"]],
  [`${EXPORT}- [x] Ship`, `${LOGIN}- [ ] Ship`, ["todo", "todo"]],
];

Deno.test("a new item is not taken for a done one of the same title", async () => {
  await using world = new World();
  for (const [at, [before, after, states]] of EDITS.entries()) {
    await imported(world, before, `${at}.md`);
    assert.deepEqual((await imported(world, after, `${at}.md`)).tasks.map(({ state }) => state), states, after);
    assert.equal((await imported(world, after, `${at}.md`)).added, 0, after);
  }
});

Deno.test("an item that is moved, or whose heading is renamed, stays its task", async () => {
  await using world = new World();
  await imported(world, "# Plan\n## A\n- [ ] One\n- [x] Two\n- [ ] Three", "plan.md");
  await world.json(["task", "claim", "--as", "worker"]);
  await world.json(["task", "done", "T1"]);
  const renamed = await imported(
    world,
    "# Plan v2\n## A\n- [ ] One\n- [x] Two\n## B\n- [ ] Three (needs One)",
    "plan.md",
  );
  assert.deepEqual(renamed.states, ["T1 done", "T2 done", "T3 todo"]);
  assert.match(renamed.warning, /^Line 3: "One" is taken for T1/);
});

Deno.test("a board that the first release imported is matched with its file, and gets the dependencies that it missed", async () => {
  await using world = new World();
  await imported(world, `${EXPORT}- [ ] Pack\n- [ ] Ship`, "plan.md");
  {
    using store = new DatabaseSync(`${world.state}/state.db`);
    const scope = `file ${world.project}/plan.md\n`;
    const rewrite = store.prepare("UPDATE board_items SET source = ?, title = ? WHERE id = ?");
    rewrite.run(`${scope}task write tests 1`, "Write tests", "T1");
    rewrite.run(`${scope}task pack 1`, "Pack", "T2");
    rewrite.run(`${scope}task ship (depends on pack) 1`, "Ship (depends on Pack)", "T3");
  }
  const { states, outline } = await imported(
    world,
    `${LOGIN}${EXPORT}- [ ] Pack\n- [ ] Ship (depends on Pack)`,
    "plan.md",
  );
  assert.deepEqual(states, ["T1 done", "T2 todo", "T3 todo", "T4 todo"]);
  assert.equal(outline[2], "Ship < Pack");
});
