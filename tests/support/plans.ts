// A small plan in each format, by the paths of its files.
const json = (value) => JSON.stringify(value, null, 2);

export const SPEC_KIT = {
  "specs/004-loans/spec.md": "A loan lasts word-three-weeks.\n",
  "specs/004-loans/plan.md": "Use word-sqlite.\n",
  "specs/004-loans/contracts/loans.yaml": "paths: {}\n",
  "specs/004-loans/tasks.md": `---
description: "Tasks for lending books"
---

# Tasks: Lending books

**Prerequisites**: plan.md (required), spec.md

## Format: \`[ID] [P?] [Story] Description\`

- **[P]**: may go beside its neighbours

## Phase 1: Setup

- [x] T001 Make the folders
- [X] T002 [P] Add a linter

---

## Phase 2: Foundational

**Purpose**: What every story stands on

- [x] T003 Open the database
- [ ] T004 [P] Add the table of books
  - It has an ISBN
- [ ] **T005** [P] Add the table of members

**Checkpoint**: both tables exist

## Phase 3: User Story 1 - Borrow (Priority: P1)

### Tests for User Story 1 (OPTIONAL - only if tests requested)

- [ ] T006 [P] [US1] Test borrowing

### Implementation for User Story 1

- [ ] T007 [US1] Add a name (optional) to a loan (depends on T004, T005)

## Phase 4: User Story 2 - Search (Priority: P2)

- [ ] T008 [US2] Index titles
- [ ] T009 [US2] Index covers (deferred)

## Phase 5: User Story 3 - Return (Priority: P3)

- [ ] T010 [US3] Close a loan

## Phase 6: Polish

- [ ] T011 Write the manual

## Dependencies & Execution Order

### User Story Dependencies

- **User Story 2 (P2)**: Can start after Foundational (Phase 2) - May integrate with US1
- **User Story 3 (P3)**: Depends on US1, whose loans it closes

## Review

- [ ] Every story has a test
`,
};

export const KIRO = {
  ".kiro/specs/timer/requirements.md": "The timer rings word-twice.\n",
  ".kiro/specs/timer/design.md": "One class.\n",
  ".kiro/specs/timer/tasks.md": `# Implementation Plan

- [x] 1. Set up the project
  - Add a manifest
  - _Requirements: 3.1_

- [-] 2. Count down
  - [x] 2.1. Keep the time left
    - _Requirements: 1.1_
  - [ ] 2.2. Tick each second
    - Use a monotonic clock
    - _Requirements: 1.2, 4_
  - [ ]* 2.3 Write property tests for ticks

- [ ] 3. Checkpoint - all tests pass
  - Ask the user if questions arise

- [ ]* 4. Add themes
- [ ] 4.1 Add a dark one

- [ ] 5. Ring
  - Play a sound at zero
  - _Requirements: 2.1_
- [ ]* 5.1 Write tests for ringing
`,
};

export const OPENSPEC = {
  "openspec/changes/add-export/proposal.md": "Users want word-csv.\n",
  "openspec/changes/add-export/specs/export/spec.md": "## ADDED Requirements\n",
  "openspec/changes/archive/2025-01-01-old/tasks.md": "## 1. Old\n- [ ] 1.1 Forgotten\n",
  "openspec/changes/add-export/tasks.md": `## 1. Writer
- [ ] 1.1 Quote fields
- [ ] 1.2 Join rows
  with line feeds

## 2. Flag
- [x] 2.1 Parse --csv

## 3. Docs
- [ ] 3.1 Describe --csv
- [ ] 3.2 ~~Record a video~~

## 4. Verification
- [ ] 4.1 Run the tests
`,
};

const subtask = (id, title, more) => ({ id, title, status: "pending", dependencies: [], ...more });

export const TASK_MASTER = {
  ".taskmaster/docs/prd.txt": "A shop for word-teapots.\n",
  ".taskmaster/tasks/tasks.json": json({
    master: {
      tasks: [
        { id: 1, title: "Schema", status: "done", dependencies: [], subtasks: [subtask(1, "Left pending")] },
        {
          id: "2",
          title: "Cart",
          description: "Hold items",
          details: "In a cookie",
          testStrategy: "Add two",
          status: "in-progress",
          priority: "high",
          dependencies: [1],
          subtasks: [
            subtask(1, "Add", { status: "done" }),
            subtask(2, "Remove", { dependencies: [1, "3.1"] }),
            subtask(3, "Share", { status: "cancelled" }),
          ],
        },
        { id: 3, title: "Prices", status: "pending", priority: "low", subtasks: [subtask(1, "Round")] },
        { id: 4, title: "Coupons", status: "deferred", dependencies: ["2"] },
        { id: 5, title: "Coupon page", status: "pending", dependencies: [4] },
        { id: 6, title: "Fax", status: "cancelled" },
      ],
      metadata: {},
    },
    later: { tasks: [{ id: 1, title: "Gift cards", status: "pending" }] },
  }),
};

const issue = (id, title, links = {}, more = {}) =>
  JSON.stringify({
    id,
    title,
    status: "open",
    priority: 2,
    issue_type: "task",
    dependencies: Object.entries(links).map(([depends_on_id, type]) => ({ issue_id: id, depends_on_id, type })),
    ...more,
  });

export const BEADS = {
  ".beads/issues.jsonl": [
    issue("sh-1", "Keys", {}, { priority: 0, acceptance_criteria: "They rotate" }),
    issue("sh-2", "Login", { "sh-1": "blocks", "sh-2.1": "blocks" }, { issue_type: "epic", description: "By mail" }),
    issue("sh-2.1", "Form", { "sh-2": "parent-child" }),
    issue("sh-2.2", "Session", { "sh-2": "parent-child", "sh-2.1": "related" }, { priority: 4 }),
    issue("sh-3", "Profile", { "sh-2": "blocks", "sh-1": "discovered-from", "sh-10": "blocks" }),
    issue("sh-4", "Old bug", {}, { status: "closed", issue_type: "bug" }),
    issue("sh-5", "Deleted", {}, { status: "tombstone" }),
    issue("sh-6", "Some day", {}, { status: "deferred" }),
    issue("sh-7", "Roll back", { "sh-1": "conditional-blocks" }),
    issue("sh-8", "Approval", {}, { issue_type: "gate" }),
    issue("sh-9", "Release", { "sh-8": "blocks" }),
    issue("sh-10", "House rules", {}, { status: "pinned" }),
    "",
  ].join("\n"),
};

const story = (id, title, priority, passes = false) => (
  {
    id,
    title,
    description: `As a cook I want ${title}`,
    acceptanceCriteria: ["Tests pass"],
    priority,
    passes,
    notes: "",
  }
);

export const RALPH = {
  "prd.json": json({
    project: "Recipes",
    branchName: "ralph/scaling",
    userStories: [story("US-003", "Print", 10), story("US-001", "Scale", 1), story("US-002", "Round", 2, true)],
  }),
};

export const PLANS = {
  "spec-kit": SPEC_KIT,
  "kiro": KIRO,
  "openspec": OPENSPEC,
  "task-master": TASK_MASTER,
  "beads": BEADS,
  "ralph": RALPH,
};

/** The path of the plan itself, which comes last. */
export const pathOf = (files) => Object.keys(files).at(-1);
