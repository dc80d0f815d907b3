import fc from "fast-check";
import assert from "node:assert/strict";
import { BEADS, KIRO, OPENSPEC, pathOf, PLANS, RALPH, SPEC_KIT, TASK_MASTER } from "../../../tests/support/plans.ts";
import { holds, scratchFolder } from "../../../tests/support/properties.ts";
import { put } from "../../../tests/support/repository.ts";
import { createContext } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { changeItem } from "../changes.ts";
import operation from "../import_operation.ts";
import { boardOf, findItem, itemsOf } from "../items.ts";

function openProject() {
  const folder = scratchFolder();
  const cwd = `${Deno.realPathSync(folder.path)}/project`;
  Deno.mkdirSync(cwd);
  const env = { HOME: folder.path, AGENTGRID_HOME: `${folder.path}/state` };
  const context = createContext({ env, cwd, signal: new AbortController().signal, progress() {} });
  const board = boardOf(context);
  let count = 0;
  return {
    board,
    /** `outline` has `title < the places of the tasks that it depends on`, with `x` before one that is done. */
    async take(files, input = {}) {
      if (typeof files === "string") files = { [`plan-${count++}.md`]: files };
      put(cwd, files);
      const result = await operation.run(context, { source: pathOf(files), ...input });
      const tasks = result.tasks.toSorted((a, b) => a.id.slice(1) - b.id.slice(1));
      const outline = tasks.map(({ title, state, depends_on }) => {
        const places = depends_on.map((id) => tasks.findIndex((task) => task.id === id) + 1).sort();
        return `${state === "done" ? "x " : ""}${title} < ${places.join(" ")}`.replace(/ < $/, "");
      });
      return { ...result, tasks, outline };
    },
    change: (id, change) => changeItem(board, findItem(board, id), { ...change }),
    [Symbol.dispose]() {
      context[Symbol.dispose]();
      folder[Symbol.dispose]();
    },
  };
}

const edited = (files, edit) => ({ ...files, [pathOf(files)]: edit(files[pathOf(files)]) });

const OUTLINES = {
  "spec-kit": [
    "x Phase 1: Setup (T001–T002)",
    "Phase 2: Foundational (T003–T005) < 1",
    "Phase 3: User Story 1 - Borrow (Priority: P1) (T006–T007) < 2",
    "Phase 4: User Story 2 - Search (Priority: P2) (T008–T009) < 2",
    "Phase 5: User Story 3 - Return (Priority: P3) (T010) < 2 3",
    "Phase 6: Polish (T011) < 3 4 5",
  ],
  "kiro": ["x 1. Set up the project", "2. Count down < 1", "5. Ring < 2"],
  "openspec": ["1. Writer", "x 2. Flag < 1", "3. Docs < 1 2"],
  "task-master": ["x Task 1: Schema", "Task 2: Cart < 1 3", "Task 3: Prices"],
  "beads": ["sh-1: Keys", "sh-2.1: Form < 1", "sh-2.2: Session < 1", "sh-3: Profile < 1 2 3", "x sh-4: Old bug"],
  "ralph": ["US-001: Scale", "x US-002: Round < 1", "US-003: Print < 1 2"],
};

for (const [format, files] of Object.entries(PLANS)) {
  Deno.test(`${format}: its ids, order and ticks are kept, found from its project's folder, and only once`, async () => {
    using project = openProject();
    const first = await project.take(files, { source: "." });
    assert.equal(first.format, format);
    assert.deepEqual(first.outline, OUTLINES[format]);
    assert.deepEqual((await project.take(files)).outline, OUTLINES[format]);
  });

  Deno.test(`${format}: it is told by its content, however it was saved`, async () => {
    using project = openProject();
    const text = files[pathOf(files)];
    const ways = [
      `\ufeff${text.replaceAll("\n", "\r\n")}`,
      `\n\n${text.replace(/^( *)- /gm, "$1* ").replace(/^( {2})+/gm, (indent) => indent + indent)}`,
      text.replace(/^( *)- /gm, "$1+ ").replace(/^( {2})+/gm, (indent) => "\t".repeat(indent.length / 2)),
      text.replace(/^ *- /gm, "• ").replaceAll("[x]", "[X]").replace(/$/gm, "  "),
    ];
    for (const saved of ways) assert.deepEqual((await project.take(saved)).outline, OUTLINES[format], saved);
  });
}

Deno.test("a task says which steps are to be done, which are done, and which are not wanted", async () => {
  using project = openProject();
  assert.equal(
    (await project.take(KIRO)).tasks[1].description,
    `Do these steps, in this order:
- 2.2 Tick each second
  - Use a monotonic clock
  - _Requirements: 1.2, 4_
- 3 Checkpoint - all tests pass
  - Ask the user if questions arise

These are done already:
- 2.1 Keep the time left

These are not wanted, so leave them out:
- 2.3 Write property tests for ticks

This comes from the plan in timer/tasks.md. Leave that file as it is.`,
  );
  const { description } = (await project.take(SPEC_KIT)).tasks[1];
  assert.match(
    description,
    /both tables exist[^]*- T004 \[P\] Add the table of books\n {2}- It has an ISBN\n- T005 \[P\] Add/,
  );
  assert.match(
    (await project.take(TASK_MASTER)).tasks[1].description,
    /Hold items[^]*In a cookie[^]*Add two[^]*- 2\.2 Remove/,
  );
  assert.match((await project.take(RALPH)).tasks[0].description, /Acceptance criteria:\n- Tests pass/);
  assert.match((await project.take(BEADS)).tasks[1].description, /sh-2, says:\nBy mail/);
});

Deno.test("what is left out is named", async () => {
  using project = openProject();
  const warningsOf = async (files) => (await project.take(files)).warning.split("\n");
  assert.deepEqual(await warningsOf(SPEC_KIT), [
    "Left out as deferred: T009.",
    "Line 63: This box has no id, and no step stands beside it. It is not imported.",
  ]);
  assert.deepEqual(await warningsOf(KIRO), ["Left out as optional: 2.3, 4, 5.1."]);
  assert.deepEqual(await warningsOf(OPENSPEC), ["Left out as struck out: 3.2."]);
  assert.deepEqual(await warningsOf(TASK_MASTER), [
    "Only the tag master is read. `board import --tag` reads another: later.",
    "Left out as cancelled: 2.3, 6.",
    "Left out as deferred: 4.",
    "Left out as waiting for what is left out: 5.",
  ]);
  assert.deepEqual(await warningsOf(BEADS), [
    "Left out as deferred: sh-6.",
    "Left out as wanted only if another fails: sh-7.",
    "Left out as no piece of work: sh-8.",
    "Left out as waiting for what is left out: sh-9.",
    "Left out as pinned: sh-10.",
  ]);
});

Deno.test("priorities are kept, and Task Master's tag is the current one unless another is named", async () => {
  using project = openProject();
  const prioritiesOf = async (files) => (await project.take(files)).tasks.map(({ priority }) => priority).join();
  assert.equal(await prioritiesOf(BEADS), "urgent,medium,low,medium,medium");
  assert.equal(await prioritiesOf(TASK_MASTER), "medium,high,low");
  const switched = { ".taskmaster/state.json": { currentTag: "later" }, ...TASK_MASTER };
  assert.deepEqual((await project.take(switched)).outline, ["Task 1: Gift cards"]);
  assert.equal((await project.take(switched, { tag: "master" })).existing, 3);
  assert.deepEqual((await project.take('{"tasks": [{"id": 7, "title": "Old"},]} // no tags')).outline, ["Task 7: Old"]);
});

const item = (id, title) => `- [ ] ${id} ${title}\n  - How\n`;
const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at + 1)).join("\n");

const STORIES = lines(
  3,
  (n) => `## Phase ${n}: US${n}\n- [ ] T00${n} Step\n\n**Checkpoint**: after this, US3 can begin`,
);

Deno.test("what Spec Kit's prose says of the order of stories is kept, and nothing else is made of it", async () => {
  using project = openProject();
  const orders = {
    "- **US2 (P2)**: Can start after US1. No dependency on US3": ["", "T1", ""],
    "- **US1**: a prerequisite for US2 and US3": ["", "T1", "T1"],
    "- US1: stands alone; US3 depends on US2, but can be tested without US1": ["", "", "T2"],
    "- User Story 3: independent of US1 - may integrate with US2 after it": ["", "", ""],
    "- US2 and US3 can go in parallel after US-1": ["", "T1", "T1"],
    "- US3 needs US1 — it can be in parallel with US2": ["", "", "T1"],
    "```\nUS1 (MVP)\n  │\n  ↓\nUS2\nUS3\n```": ["", "T1", ""],
    "- T003 blocks T001": ["T3", "", ""],
  };
  for (const [line, expected] of Object.entries(orders)) {
    const { tasks } = await project.take(`${STORIES}\n## Dependencies\n${line}`, { dry_run: true });
    assert.deepEqual(tasks.map(({ depends_on }) => depends_on.join()), expected, line);
  }
});

const SHAPES = {
  // Tests that must fail would pass no check by themselves.
  "## Phase 3.1: Tests First (TDD)\n- [ ] T001 Test\n## Phase 3.2: Core\n- [ ] T002 Code\n## Phase 3.3: Docs\n- [ ] T003 Write":
    ["Phase 3.1: Tests First (TDD), and Phase 3.2: Core (T001–T002)", "Phase 3.3: Docs (T003) < 1"],
  "## Phase 1: A\n### T001 [P] - One ✅\n- [ ] a criterion\n## Phase 2: B\n### T002: Two\n**File**: x": [
    "x Phase 1: A (T001)",
    "Phase 2: B (T002) < 1",
  ],
  "## Phase 1: US1\n- [ ] T001 A (depends on T002)\n## Phase 2: US2\n- [ ] T002 B\n## Phase 3: US3\n- [ ] T003 C\n## Dependencies\nUS1 → US3":
    ["Phase 1: US1 (T001) < 2", "Phase 2: US2 (T002)", "Phase 3: US3 (T003) < 1"],
  [`# Tasks: Flat\n${lines(10, (n) => `- [ ] T${100 + n} [P] Step ${n}`)}`]: [
    "Flat (T101–T105)",
    "Flat (T106–T110) < 1",
  ],
  [`# Implementation Plan\n${lines(9, (n) => `- [ ] ${n}. Step ${n}`)}`]: [
    "1. Step 1, and 4 more",
    "6. Step 6, and 3 more < 1",
  ],
  [
    `${
      lines(5, (n) => item(`${n}.`, `N${n}`))
    }\n\`\`\`json\n{"waves": [{"tasks": ["1"]}, {"tasks": ["3", "4"]}, {"tasks": ["2"]}]}\n\`\`\``
  ]: ["1. N1", "3. N3 < 1", "4. N4 < 1", "2. N2 < 2 3", "5. N5 < 4"],
  [
    `- [ ] 1. A\n${item(1.1, "a")}${item(1.2, "b")}${
      item("2.", "B")
    }\`\`\`\n{"waves": [{"tasks": ["1.1", "2"]}, {"tasks": ["1.2"]}]}\n\`\`\``
  ]: ["1. A", "2. B < 1"],
  "- [ ] 1. A\n- [x] 1.1 a\n- [ ] 2. Checkpoint saving\n  - Write it": ["x 1. A", "2. Checkpoint saving < 1"],
  "## Phase 1: A\n- [ ] 1.1 a\n## Phase 2: B\n- [ ] 2.1 b": ["Phase 1: A", "Phase 2: B < 1"],
  "## Phase 1\n### T001 a\n- **Status**: ✅ Complete\n### T002 b [DONE]\n## Phase 2\n### T003 c\n**Status**: Not done":
    [
      "x Phase 1 (T001–T002)",
      "Phase 2 (T003) < 1",
    ],
  "- [ ] 1. A\n- [x] 1.1 a\n- [ ] 2. Checkpoint - tests pass\n- [ ] 3. B\n- [ ] 3.1 b": ["x 1. A", "3. B < 1"],
  "## 1. A\n- [ ] 1.1 a\n## 2. Future work\n- [ ] 2.1 b\n## 3. C\n- [-] 3.1 c\n## 4. D\n- [ ] 4.1 d": [
    "1. A",
    "4. D < 1",
  ],
};

Deno.test("steps are grouped and ordered in the shapes that plans really have", async () => {
  using project = openProject();
  for (const [text, expected] of Object.entries(SHAPES)) {
    assert.deepEqual((await project.take(text)).outline, expected, text);
  }
});

Deno.test("a plan with no ids is told by the files beside it, and --format overrules both", async () => {
  using project = openProject();
  const files = { "a/proposal.md": "Why", "a/tasks.md": "## One\n- [ ] a\n- [ ] b\n## Two\n1. [ ] c" };
  assert.deepEqual((await project.take(files)).outline, ["One", "Two < 1"]);
  assert.equal((await project.take(OPENSPEC, { format: "checklist" })).added, 6);
});

Deno.test("a checklist that only has numbers, or says itself what waits, stays a checklist", async () => {
  using project = openProject();
  for (
    const text of [
      "- [ ] T001 A\n- [ ] T002 B",
      "- [ ] 1. A\n- [ ] 2. B",
      "1. [ ] A\n   Requirements: 2 GB\n2. [ ] B",
      "## 1. A\n- [ ] 1.1 a\n- [ ] 1.2 b\n- [ ] 1.3 c (after 1.1)",
    ]
  ) assert.equal((await project.take(text)).format, "checklist", text);
});

Deno.test("a plan that is on the board as a checklist is not added again, and is put in order", async () => {
  using project = openProject();
  const files = { "tasks.md": "## 1. A\n- [ ] 1.1 a\n- [x] 1.2 b\n- [ ] 1.3 c" };
  await project.take(files, { format: "checklist" });
  assert.deepEqual((await project.take(files)).outline, ["1.1 a", "x 1.2 b", "1.3 c < 1"]);
});

Deno.test("a new step joins a task that is not begun, and follows one that is done, though the ids have moved", async () => {
  using project = openProject();
  const plan = (...groups) => ({
    "tasks.md": groups.map((steps, at) =>
      `## ${at + 1}. ${steps[0]}\n${lines(steps.length, (n) => `- [ ] ${at + 1}.${n} ${steps[n - 1]}`)}`
    )
      .join("\n"),
  });
  await project.take(plan(["A", "a"], ["B"], ["C"]));
  project.change("T1", { state: "done" });
  const longer = plan(["New"], ["A", "inserted", "a"], ["B", "b"], ["C"]);
  const { outline, tasks } = await project.take(longer);
  assert.deepEqual(outline, ["x 1. A", "3. B < 5", "4. C < 2", "1. New", "2. A (2.2) < 1 4"]);
  assert.match(tasks[1].description, /- 3\.1 B\n- 3\.2 b/);
  assert.match(tasks[4].description, /^Do this step:\n- 2\.2 inserted\n\nThis/);
  assert.equal((await project.take(longer)).added, 0);
});

Deno.test("ticks that change are followed, and work that an agent has done is not asked for again", async () => {
  using project = openProject();
  await project.take(OPENSPEC);
  project.change("T3", { state: "done" });
  const half = await project.take(edited(OPENSPEC, (text) => text.replace("[ ] 1.1", "[x] 1.1")));
  assert.match(half.tasks[0].description, /^Do this step:\n- 1\.2 [^]*done already:\n- 1\.1/);
  const whole = await project.take(edited(OPENSPEC, (text) => text.replaceAll("[ ] 1.", "[x] 1.")));
  assert.deepEqual(whole.tasks.map(({ state }) => state), ["done", "done", "done"]);
  const unticked = await project.take(edited(OPENSPEC, (text) => text.replace("[ ] 1.1", "[x] 1.1")));
  assert.deepEqual(unticked.outline.slice(3), ["1. Writer (1.2) < 1"]);
});

Deno.test("a renamed heading keeps its task, and a step that is no longer optional is added", async () => {
  using project = openProject();
  await project.take(KIRO);
  project.change("T2", { state: "done" });
  const { outline } = await project.take(
    edited(KIRO, (text) => text.replace("Count down", "Countdown").replace("* 2.3", " 2.3")),
  );
  assert.deepEqual(outline.slice(1), ["x 2. Count down < 1", "5. Ring < 4", "2. Countdown (2.3) < 1 2"]);
});

Deno.test("a task that its plan no longer asks for is not run", async () => {
  using project = openProject();
  await project.take(TASK_MASTER);
  project.change("T2", { assignee: "ann", updated_at: 1 });
  project.board.store.run("UPDATE board_items SET created_at = 0 WHERE id = 'T2'");
  await project.take(RALPH);
  await project.take(edited(TASK_MASTER, (text) => text.replace('"in-progress"', '"cancelled"')));
  await project.take(edited(RALPH, (text) => text.replace(/\{\s*"id": "US-003"[^}]*\},/, "")));
  assert.deepEqual(
    itemsOf(project.board, "task").map(({ id, state }) => `${id} ${state}`),
    ["T1 done", "T2 blocked", "T3 todo", "T4 todo", "T5 done"],
  );
});

Deno.test("a finished story whose title alone is changed is not done again", async () => {
  using project = openProject();
  const prd = (title) => ({
    "prd.json": JSON.stringify({ userStories: [{ id: "US-1", title, description: "Weigh" }] }),
  });
  await project.take(prd("Scael"));
  project.change("T1", { state: "done" });
  assert.equal((await project.take(prd("Scale"))).added, 0);
});

Deno.test("a story of Ralph's with a status in place of passes keeps its done mark", async () => {
  using project = openProject();
  const text = JSON.stringify({ userStories: [{ id: "US-1", title: "Scale", status: "completed" }] });
  assert.deepEqual((await project.take({ "prd.json": text })).outline, ["x US-1: Scale"]);
});

Deno.test("a change of OpenSpec's with no numbers and no proposal is in order", async () => {
  using project = openProject();
  const { outline } = await project.take({ "openspec/changes/a/tasks.md": "## Code\n- [ ] a\n## Docs\n- [ ] b" });
  assert.deepEqual(outline, ["Code", "Docs < 1"]);
});

Deno.test("other work under an old id is new, but an issue of Beads' that is reworded is not", async () => {
  using project = openProject();
  for (const files of [RALPH, TASK_MASTER, BEADS]) {
    for (const { id } of (await project.take(files)).tasks) project.change(id, { state: "done" });
  }
  const addedBy = async (files, before, after) =>
    (await project.take(edited(files, (text) => text.replace(before, after)))).added;
  assert.equal(await addedBy(RALPH, "ralph/scaling", "ralph/sharing"), 3);
  assert.equal(await addedBy(TASK_MASTER, /"Prices"([^]*?)"Round"/, '"Taxes"$1"Add VAT"'), 1);
  assert.equal(await addedBy(BEADS, '"Keys"', '"Signing keys"'), 0);
});

Deno.test("a dry run gives what the import would, and changes nothing", async () => {
  using project = openProject();
  const { outline } = await project.take(SPEC_KIT, { dry_run: true });
  assert.deepEqual(outline, OUTLINES["spec-kit"]);
  assert.deepEqual(["story", "task"].flatMap((kind) => itemsOf(project.board, kind)), []);
  assert.equal((await project.take(SPEC_KIT)).tasks[0].id, "T1");
});

const tasks = (...all) => ({ "tasks.json": { tasks: all } });

const REFUSALS = [
  [{ "prd.json": '{"userStories": [\n{"id": 1 "title": "A"}]}' }, /not valid JSON: comma expected on line 2/],
  [{ "prd.json": { userStories: [{ id: "A", title: "A", priority: "high" }] } }, /priority of A is not a number/],
  [{ "package.json": { name: "x" } }, /neither Task Master's `tasks` nor Ralph's `userStories`/],
  [{ "deep.json": `{"tasks": ${"[".repeat(100_000)}` }, /levels of nesting/],
  [tasks({ title: "A" }), /Task number 1 in the file has no id/],
  [tasks({ id: 1, title: "A" }, { id: "1", title: "B" }), /Task 1 is there twice/],
  [
    tasks({ id: 1, title: "A", dependencies: [2] }, { id: 2, title: "B", dependencies: [1] }),
    /cycle.*Task 1: A → Task 2: B/,
  ],
  [tasks(), /has no tasks/],
  [tasks({ id: 1, title: "A" }), /has no tag "x"/, { tag: "x" }],
  [{ "issues.jsonl": '{"id": "a", "title": "A"}\n<<<<<<< HEAD\n' }, /Line 2 .* conflict/],
  [{ "long.md": `## 1. A\n${lines(5001, (n) => `- [ ] 1.${n} a`)}` }, /5001 steps, and may have 5000/],
  [{ "two/a/tasks.md": "", "two/b/prd.json": "" }, /two holds 2 plans: two\/a\/tasks.md, two\/b\/prd.json/, {
    source: "two",
  }],
  [{ "none/notes.md": "" }, /none holds no tasks.md/, { source: "none" }],
];

Deno.test("a plan that cannot be read is refused with the cause, and nothing is imported", async () => {
  using project = openProject();
  for (const [files, message, input] of REFUSALS) {
    await assert.rejects(project.take(files, input), { message }, String(message));
  }
  assert.deepEqual(itemsOf(project.board, "task"), []);
});

Deno.test("however a list in order is edited and worked on, one task at most is ready, and no step is lost", async () => {
  using project = openProject();
  const step = fc.tuple(fc.constantFrom(" ", " ", "x", "-"), fc.constantFrom(..."abcdefgh"));
  const version = fc.subarray([..."ABCDE"], { minLength: 1 })
    .chain((names) =>
      fc.tuple(...names.map((name) => fc.tuple(fc.constant(name), fc.array(step, { minLength: 1, maxLength: 4 }))))
    );
  let count = 0;
  await holds(
    fc.asyncProperty(fc.array(fc.tuple(version, fc.boolean()), { minLength: 1, maxLength: 4 }), async (versions) => {
      const path = `edited-${count++}.md`;
      for (const [groups, works] of versions) {
        const text = groups.map(([name, steps], at) =>
          `## ${at + 1}. ${name}\n${
            steps.map(([box, word], n) => `- [${box}] ${at + 1}.${n + 1} ${name}${word}`).join("\n")
          }`
        ).join("\n");
        const { tasks } = await project.take({ [path]: text });
        const ready = tasks.filter(({ ready }) => ready);
        assert(ready.length <= 1, text);
        const asked = tasks.map(({ description }) => description.split(/^These /m)[0]).join();
        for (const [, word] of text.matchAll(/\[ \] \S+ (\w+)/g)) assert.match(asked, new RegExp(` ${word}\\b`));
        assert.equal((await project.take({ [path]: text })).added, 0);
        if (works && ready[0]) project.change(ready[0].id, { state: "done" });
      }
    }),
    100,
  );
});

Deno.test("any mix of the lines of plans is imported or refused, and a BOM and CRLF change nothing", async () => {
  using project = openProject();
  const all = [SPEC_KIT, KIRO, OPENSPEC].map((files) => files[pathOf(files)]).concat(Object.keys(SHAPES)).join("\n")
    .split("\n");
  const outcomeOf = (text, format) =>
    project.take(text, { format, dry_run: true }).then(({ outline }) => outline, (error) => {
      assert(error instanceof AgentgridError, error);
      assert.equal(error.code, "nothing_to_import", error.message);
    });
  await holds(
    fc.asyncProperty(
      fc.array(fc.constantFrom(...all), { maxLength: 40, size: "max" }),
      fc.constantFrom("spec-kit", "kiro", "openspec"),
      async (lines, format) =>
        assert.deepEqual(
          await outcomeOf(`\ufeff${lines.join("\r\n")}`, format),
          await outcomeOf(lines.join("\n"), format),
        ),
    ),
  );
});
