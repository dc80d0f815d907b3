import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { isWithin } from "../platform/paths.ts";
import { pullCell } from "../platform/pull_summary.ts";
import { ageOf } from "../platform/time.ts";
import { type View, warningOf } from "../platform/view.ts";
import { worktreeById } from "../platform/worktree_records.ts";
import { checkName, normalizeName } from "../terminal/panes/labels.ts";
import { pushBlocked } from "./alert.ts";
import { attemptAt } from "./attempts.ts";
import {
  addItem,
  addNote,
  type Change,
  changeItem,
  checkText,
  checkTitle,
  priorityOf,
  refuseCycles,
  removeItem,
  setNeeds,
} from "./changes.ts";
import { agentLabelled, claimantOf, claimTask, currentBoard } from "./claims.ts";
import {
  type Board,
  boardOf,
  dependantsOf,
  describeTask,
  type Item,
  itemsOf,
  needsOf,
  type Note,
  notesOf,
  requireItem,
  STATES,
  type Task,
  TONES,
} from "./items.ts";

const ID = described(z.string(), "A task's id, such as T3");
const DETAILS = {
  description: optionalText("What is to be done"),
  after: described(z.optional(z.array(z.string())), "The ids of the tasks that must be done first"),
  story: optionalText("The id of its story"),
  priority: optionalText("urgent, high, medium or low"),
  assignee: optionalText("Who is to do it"),
  research: toggle("Its agent's reply is its result, and nothing is merged"),
};

type Details = z.output<z.ZodMiniObject<typeof DETAILS>>;

function isSameName(a: string | null, b: string | null): boolean {
  return normalizeName(a ?? "") === normalizeName(b ?? "");
}

/** An empty value clears that field. */
function applyDetails(
  board: Board,
  item: Item,
  { description, after, story, priority, assignee, research }: Details,
  more: Change = {},
): Item {
  if (after) {
    const ids = after.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean).map((id) =>
      requireItem(board, "task", id).id
    );
    setNeeds(board, item.id, ids);
    if (dependantsOf(board, item.id).length > 0 || ids.includes(item.id)) refuseCycles(board, [item.id]);
  }
  return changeItem(board, item, {
    ...(description !== undefined && { description: checkText(description) }),
    ...(story !== undefined && { parent: story ? requireItem(board, "story", story).id : null }),
    ...(priority !== undefined && { priority: priorityOf(priority) }),
    ...(assignee !== undefined && { assignee: assignee ? checkName(assignee, "name") : null }),
    ...(assignee !== undefined && !isSameName(assignee, item.assignee) && { holder: null }),
    ...(research !== undefined && { is_research: Number(research) }),
    ...more,
  });
}

function presentTasks(tasks: readonly Task[]): View {
  const rows = tasks.map(({ id, title, state, assignee, priority, depends_on, reason, pull_request }) => [
    id,
    { text: state, tone: TONES[state] },
    title,
    assignee ?? "",
    priority === "medium" ? "" : priority,
    depends_on.join(","),
    pullCell(pull_request),
    reason ?? "",
  ]);
  return [{ columns: ["Id", "State", "Title", "Assignee", "Priority", "After", "Pull request", "Reason"], rows }];
}

type Changed = { task: Task; warning?: string };

const SHOW_TASK = {
  present: ({ task, warning }: Changed): View => [
    ...presentTasks([task]),
    ...warningOf(warning),
  ],
};

export const addOperation = defineOperation({
  effect: "write",
  input: z.object({ title: z.string(), ...DETAILS }),
  commandLine: { text: "title", examples: ['task add "Write the parser" --after T1,T2 --story S1'] },
  tool: { omits: ["story", "research"] },
  run(context, { title, ...details }): { task: Task } {
    const board = boardOf(context);
    return {
      task: describeTask(
        board,
        board.store.transaction(() => applyDetails(board, addItem(board, { kind: "task", title }), details)),
      ),
    };
  },
  ...SHOW_TASK,
});

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({
    state: z.optional(z.enum(STATES)),
    assignee: z.optional(z.string()),
    story: DETAILS.story,
    ready: toggle("Only those that can be claimed"),
  }),
  tool: { omits: ["story", "ready"] },
  async run(context, { state, assignee, story, ready }): Promise<{ tasks: Task[] }> {
    const board = await currentBoard(context);
    const parent = story && requireItem(board, "story", story).id;
    const tasks = itemsOf(board, "task")
      .filter((item) => (!state || item.state === state) && (!parent || item.parent === parent))
      .filter((item) => assignee === undefined || isSameName(item.assignee, assignee))
      .map((item) => describeTask(board, item));
    return { tasks: ready ? tasks.filter((task) => task.ready) : tasks };
  },
  present: ({ tasks }) => tasks.length > 0 ? presentTasks(tasks) : ['No task. Add one: agentgrid task add "TITLE"'],
});

export const showOperation = defineOperation({
  effect: "read",
  input: z.object({ id: ID }),
  commandLine: { arguments: ["id"] },
  async run(context, { id }): Promise<{ task: Task & { notes: Note[]; agent_id: string | null } }> {
    const board = await currentBoard(context);
    const item = requireItem(board, "task", id);
    const agent_id = item.holder ?? attemptAt(board, item.id)?.worktree ?? null;
    return { task: { ...describeTask(board, item), notes: notesOf(board, item.id), agent_id } };
  },
  present: ({ task }) => [
    ...presentTasks([{ ...task, reason: null }]),
    ...[
      task.description,
      task.reason && `Reason: ${task.reason}`,
      task.result && `Result: ${task.result}`,
      task.pull_request?.url && `Pull request: ${task.pull_request.url}`,
      task.agent_id && `Agent: ${task.agent_id}`,
    ]
      .flatMap((text) => text ? ["", text] : []),
    ...task.notes.flatMap((
      { author, at, text },
    ) => ["", { text: `${author}, ${ageOf(at)} ago`, tone: "quiet" as const }, text]),
  ],
});

const UPDATE = z.object({
  id: ID,
  state: z.optional(z.enum(STATES)),
  note: optionalText("A note to add; for `done` its result, and for `blocked` its reason"),
  title: z.optional(z.string()),
  ...DETAILS,
});

async function update(
  context: Context,
  { id, state: wanted, note, title, ...details }: z.output<typeof UPDATE>,
): Promise<Changed> {
  const board = boardOf(context);
  const caller = await claimantOf(context, undefined);
  const name = details.assignee ?? (wanted === "doing" ? requireItem(board, "task", id).assignee : null);
  const taker = !name || isSameName(name, caller.name)
    ? caller
    : wanted === "doing" && details.assignee
    ? await claimantOf(context, name)
    : { name, holder: await agentLabelled(context, name) };
  const { before, ...result } = board.store.transaction(() => {
    const item = requireItem(board, "task", id);
    const attempt = attemptAt(board, item.id);
    const worktree = worktreeById(context.store, attempt?.worktree ?? "");
    // A dispatched agent may not mark its own task done, since that would skip its check and its merge.
    const isEarly = worktree && item.state === "doing" && item.holder === null &&
      (wanted === "done" || wanted === "review") &&
      (caller.holder === worktree.id || isWithin(context.cwd, worktree.path));
    const state = isEarly ? undefined : wanted;
    const warning = isEarly
      ? "The dispatcher moves this task on once it has checked the work. End your turn."
      : worktree && state === "done" && item.state !== "done" &&
        `This merges nothing. If the tasks that follow need its work, run: agentgrid merge ${worktree.id}`;
    const assignee = details.assignee ?? item.assignee ?? caller.name;
    // A task that a dispatcher has is held by no pane.
    const isHandedOver = (state ?? item.state) === "doing" && details.assignee !== undefined &&
      !isSameName(assignee, item.assignee) && (attempt?.phase ?? "closed") === "closed";
    const isTaken = (state === "doing" && item.state !== "doing") || isHandedOver;
    if (note) addNote(board, item.id, caller.name, note);
    const changed = applyDetails(board, item, details, {
      ...(title !== undefined && { title: checkTitle(title) }),
      ...(state && { state }),
      ...(isTaken && { assignee: assignee || null, holder: isSameName(assignee, taker.name) ? taker.holder : null }),
      ...(note && state === "done" && { result: checkText(note) }),
      ...(note && state === "blocked" && { reason: checkText(note) }),
    });
    return { before: item.state, task: describeTask(board, changed), ...(warning && { warning }) };
  });
  if (result.task.state === "blocked" && before !== "blocked") pushBlocked(context, result.task, caller.name);
  return result;
}

export const updateOperation = defineOperation({
  effect: "write",
  details: "`--after` replaces its dependencies, and an empty value takes a detail away.",
  input: UPDATE,
  commandLine: { arguments: ["id"], examples: ['task update T3 --state blocked --note "needs a key"'] },
  tool: { details: "", omits: ["story", "title", "description", "priority", "research"] },
  run: update,
  ...SHOW_TASK,
});

export const doneOperation = defineOperation({
  effect: "write",
  input: z.object({ id: ID, note: optionalText("Its result, for the tasks that follow") }),
  commandLine: { arguments: ["id"] },
  run: (context, input) => update(context, { ...input, state: "done" }),
  ...SHOW_TASK,
});

export const claimOperation = defineOperation({
  effect: "write",
  details:
    "Of the ready tasks that are yours or nobody's, it takes the one of the highest priority. With none, `task` is null.",
  input: z.object({ as: optionalText("Your name (default: your pane's label)") }),
  tool: { details: "" },
  async run(context, input): Promise<{ task: Task | null }> {
    const [board, claimant] = await Promise.all([currentBoard(context), claimantOf(context, input.as)]);
    const item = board.store.transaction(() => claimTask(board, claimant));
    return { task: item ? describeTask(board, item) : null };
  },
  present: ({ task }) =>
    task ? [...presentTasks([task]), ...(task.description ? ["", task.description] : [])] : ["No task is ready."],
});

export const removeOperation = defineOperation({
  effect: "destructive",
  input: z.object({ id: ID, unlink: toggle("Remove it anyway, and let the tasks that follow do without it") }),
  commandLine: { arguments: ["id"] },
  tool: { omits: ["unlink"] },
  run(context, { id, unlink }): { task: Task } {
    const board = boardOf(context);
    return board.store.transaction(() => {
      const item = requireItem(board, "task", id);
      const task = describeTask(board, item);
      for (const other of unlink ? dependantsOf(board, item.id) : []) {
        setNeeds(board, other, needsOf(board, other).filter((need) => need !== item.id));
      }
      removeItem(board, item);
      return { task };
    });
  },
  present: ({ task }) => [`Removed ${task.id}: ${task.title}`],
});
