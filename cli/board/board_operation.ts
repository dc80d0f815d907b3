import * as z from "zod/mini";
import { defineOperation } from "../platform/operation.ts";
import { presentPulls } from "../platform/pull_summary.ts";
import type { Cell, View } from "../platform/view.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { currentBoard } from "./claims.ts";
import { describeTask, itemsOf, STATES, type Task, TONES } from "./items.ts";

const CARDS_SHOWN = 8;

interface Lane {
  /** Null for the tasks that are nobody's. */
  assignee: string | null;
  tasks: Task[];
}

function rowsOf({ assignee, tasks }: Lane): Cell[][] {
  const columns = STATES.map((state) => {
    const cards = tasks.filter((task) => task.state === state).map(({ id, title, ready }): Cell => (
      { text: `${id} ${title}`, tone: state === "todo" && !ready ? "quiet" : TONES[state] }
    ));
    const more = cards.length - CARDS_SHOWN + 1;
    return more > 1
      ? [...cards.slice(0, CARDS_SHOWN - 1), { text: `and ${more} more`, tone: "quiet" as const }]
      : cards;
  });
  const height = Math.max(...columns.map(({ length }) => length));
  return Array.from({ length: height }, (_, at) => [
    at === 0 ? assignee ?? "(nobody)" : "",
    ...columns.map((cards) => cards[at] ?? (at === 0 ? { text: "·", tone: "quiet" as const } : "")),
  ]);
}

/** A card has no room for them. */
function pullsOf(lanes: readonly Lane[]): View {
  const tasks = lanes.flatMap(({ tasks }) => tasks).filter(({ state }) => state !== "done");
  return presentPulls(tasks.map(({ id, pull_request }) => ({ name: id, pull: pull_request })));
}

export default defineOperation({
  effect: "read",
  details: "A task that waits for another is dim.",
  input: z.object({}),
  tool: { details: "", showsView: true },

  async run(context): Promise<{ lanes: Lane[] }> {
    const board = await currentBoard(context);
    const tasks = itemsOf(board, "task").sort((a, b) => a.priority - b.priority).map((item) =>
      describeTask(board, item)
    );
    const lanes = [...Map.groupBy(tasks, ({ assignee }) => normalizeName(assignee ?? ""))].sort(([a], [b]) =>
      a.localeCompare(b)
    );
    return { lanes: lanes.map(([, tasks]) => ({ assignee: tasks[0]?.assignee ?? null, tasks })) };
  },
  present: ({ lanes }) =>
    lanes.length === 0 ? ['The board is empty. Try: agentgrid task add "TITLE"'] : [{
      columns: ["Agent", ...STATES],
      rows: lanes.flatMap((lane, at) => [...(at > 0 ? [[]] : []), ...rowsOf(lane)]),
    }, ...pullsOf(lanes)],
});
