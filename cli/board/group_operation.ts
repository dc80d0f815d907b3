// Epics and stories. Their state is that of their tasks.
import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { defineOperation, described, optionalText } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { addItem, changeItem, checkText, checkTitle, removeItem } from "./changes.ts";
import { type Board, boardOf, type Item, itemsOf, requireItem, type TaskState, TONES } from "./items.ts";

export interface Group extends Pick<Item, "id" | "title" | "description" | "state"> {
  /** Only a story has one. */
  epic?: string | null;
  tasks: number;
  done: number;
}

function stateOf(tasks: readonly Item[]): TaskState {
  if (tasks.every(({ state }) => state === "todo")) return "todo";
  const has = (wanted: TaskState): boolean => tasks.some(({ state }) => state === wanted);
  return has("blocked") ? "blocked" : has("doing") || has("todo") ? "doing" : has("review") ? "review" : "done";
}

function groupsOf(board: Board, kind: "epic" | "story"): Group[] {
  const epicOf = new Map(itemsOf(board, "story").map(({ id, parent }) => [id, parent]));
  const members = Map.groupBy(
    itemsOf(board, "task"),
    ({ parent }) => kind === "story" ? parent : epicOf.get(parent ?? ""),
  );
  return itemsOf(board, kind).map(({ id, title, description, parent }) => {
    const tasks = members.get(id) ?? [];
    const done = tasks.filter(({ state }) => state === "done").length;
    return {
      id,
      title,
      description,
      ...(kind === "story" && { epic: parent }),
      state: stateOf(tasks),
      tasks: tasks.length,
      done,
    };
  });
}

function presentGroups(groups: readonly Group[]): View {
  const rows = groups.map((
    { id, state, title, epic, done, tasks },
  ) => [id, { text: state, tone: TONES[state] }, title, epic ?? "", `${done}/${tasks}`]);
  return groups.length > 0 ? [{ columns: ["Id", "State", "Title", "Epic", "Done"], rows }] : ["There is none yet."];
}

const DESCRIPTION = optionalText("What it is about");
const EPIC = optionalText("The id of its epic");

type Saving = { id?: string; title?: string | undefined; description?: string | undefined; epic?: string | undefined };

function save(context: Context, kind: "epic" | "story", { id, title, description, epic }: Saving): Group {
  const board = boardOf(context);
  const saved = board.store.transaction(() =>
    changeItem(board, id === undefined ? addItem(board, { kind, title: title ?? "" }) : requireItem(board, kind, id), {
      ...(title !== undefined && { title: checkTitle(title) }),
      ...(description !== undefined && { description: checkText(description) }),
      ...(epic !== undefined && { parent: epic ? requireItem(board, "epic", epic).id : null }),
    })
  );
  return groupsOf(board, kind).find((group) => group.id === saved.id) as Group;
}

function remove(context: Context, kind: "epic" | "story", id: string): Group {
  const board = boardOf(context);
  return board.store.transaction(() => {
    const item = requireItem(board, kind, id);
    const group = groupsOf(board, kind).find((group) => group.id === item.id) as Group;
    removeItem(board, item);
    return group;
  });
}

export const addEpic = defineOperation({
  effect: "write",
  input: z.object({ title: z.string(), description: DESCRIPTION }),
  commandLine: { text: "title" },
  run: (context, input) => ({ epic: save(context, "epic", input) }),
  present: ({ epic }) => presentGroups([epic]),
});

export const addStory = defineOperation({
  effect: "write",
  input: z.object({ title: z.string(), description: DESCRIPTION, epic: EPIC }),
  commandLine: { text: "title" },
  run: (context, input) => ({ story: save(context, "story", input) }),
  present: ({ story }) => presentGroups([story]),
});

export const updateEpic = defineOperation({
  effect: "write",
  input: z.object({ id: z.string(), title: z.optional(z.string()), description: DESCRIPTION }),
  commandLine: { arguments: ["id"] },
  run: (context, input) => ({ epic: save(context, "epic", input) }),
  present: ({ epic }) => presentGroups([epic]),
});

export const updateStory = defineOperation({
  effect: "write",
  input: z.object({ id: z.string(), title: z.optional(z.string()), description: DESCRIPTION, epic: EPIC }),
  commandLine: { arguments: ["id"] },
  run: (context, input) => ({ story: save(context, "story", input) }),
  present: ({ story }) => presentGroups([story]),
});

export const removeEpic = defineOperation({
  effect: "destructive",
  input: z.object({ id: described(z.string(), "An epic's id, such as E1") }),
  commandLine: { arguments: ["id"] },
  run: (context, { id }) => ({ epic: remove(context, "epic", id) }),
  present: ({ epic }) => [`Removed ${epic.id}: ${epic.title}`],
});

export const removeStory = defineOperation({
  effect: "destructive",
  input: z.object({ id: described(z.string(), "A story's id, such as S1") }),
  commandLine: { arguments: ["id"] },
  run: (context, { id }) => ({ story: remove(context, "story", id) }),
  present: ({ story }) => [`Removed ${story.id}: ${story.title}`],
});

export const listEpics = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context) => ({ epics: groupsOf(boardOf(context), "epic") }),
  present: ({ epics }) => presentGroups(epics),
});

export const listStories = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context) => ({ stories: groupsOf(boardOf(context), "story") }),
  present: ({ stories }) => presentGroups(stories),
});
