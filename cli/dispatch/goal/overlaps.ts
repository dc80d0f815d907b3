// Puts a plan's tasks in an order in which no two that touch the same files run at once.
import { foldCase } from "../../platform/paths.ts";
import type { ProposedTask } from "./proposal.ts";

export interface OrderedTask extends ProposedTask {
  /** The earlier tasks that it does not depend on, but shares files with. */
  shares: string[];
}

/** The start of every path that it covers. A pattern covers all that begins as it does. */
function startOf(path: string): string {
  const plain = foldCase(path).split("/").filter((name) => name !== "" && name !== ".").map((name) => `${name}/`);
  return plain.join("").split(/[*?{]/, 1)[0] ?? "";
}

/** A task comes after those that it depends on, and otherwise keeps its place. There must be no cycle. */
export function inOrder(tasks: readonly ProposedTask[]): OrderedTask[] {
  const placed = new Map<string, { task: OrderedTask; starts: string[]; needs: Set<string> }>();
  function place(task: ProposedTask): void {
    if (placed.has(task.id)) return;
    for (const other of tasks.filter(({ id }) => task.depends_on.includes(id))) place(other);
    const needs = new Set(task.depends_on.flatMap((id) => [id, ...placed.get(id)?.needs ?? []]));
    const starts = task.files.map(startOf);
    const shares = [...placed].filter(([id, other]) =>
      !needs.has(id) && other.starts.some((a) => starts.some((b) => a.startsWith(b) || b.startsWith(a)))
    ).map(([id]) => id);
    placed.set(task.id, { task: { ...task, shares }, starts, needs });
  }
  tasks.forEach(place);
  return [...placed.values()].map(({ task }) => task);
}
