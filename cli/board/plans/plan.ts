// A plan of another tool's, whatever its format: groups of steps, each of which is worth an agent and a check.
import { normalizeName } from "../../terminal/panes/labels.ts";

export const FORMAT_NAMES = {
  "spec-kit": "Spec Kit",
  "kiro": "Kiro",
  "openspec": "OpenSpec",
  "task-master": "Task Master",
  "beads": "Beads",
  "ralph": "Ralph",
} as const;

export type PlanFormat = keyof typeof FORMAT_NAMES;
export type Format = PlanFormat | "checklist";

export const FORMATS = [...Object.keys(FORMAT_NAMES), "checklist"] as Format[];

export interface Step {
  /** As its plan writes it, or empty. */
  id: string;
  title: string;
  details: string;
  isDone: boolean;
  /** Why it is not to be run, such as "optional". */
  leftOut?: string | undefined;
  /** It asks only for the tests to pass, which the check sees to. */
  isCheckpoint?: boolean;
  /** The heading that it has within its group. */
  section?: string | undefined;
}

export interface Group extends Pick<Step, "id" | "title" | "details" | "isDone" | "leftOut"> {
  /** What comes before its title on the board, such as `Task 3: `. */
  prefix: string;
  /** With none, the group is one piece of work. */
  steps: Step[];
  after: Set<Group>;
  /** With more open steps than this, it becomes several tasks. */
  size?: number | undefined;
  story?: string | undefined;
  priority?: number | undefined;
}

export interface Plan {
  format: PlanFormat;
  title?: string | undefined;
  /** Which of the plans that its file holds, or has held, it is. */
  part?: string | undefined;
  groups: Group[];
}

export function isOpen({ isDone, leftOut }: Pick<Step, "isDone" | "leftOut">): boolean {
  return !isDone && !leftOut;
}

/** What stays of a title when its marks and emphasis are changed. */
export function nameOf(title: string): string {
  return normalizeName(title.replace(/\[(P|US\d+)\]|[*`_✅]/g, "")).replace(/\s+/g, " ").trim();
}

/** As in "Checkpoint - Ensure all tests pass", but not "Checkpoint saving for the trainer". */
export function isCheckpoint(title: string): boolean {
  return /^(?:final )?checkpoint(?: [\d.]+| [A-Z]\b)? *(?:$|[-–—:.(]|ensure|verify)/i.test(title.replaceAll("*", ""));
}

/** Whether it seems only to run or verify something. */
export function isOnlyCheck(title: string): boolean {
  return isCheckpoint(title) ||
    /^(?:\[\w+\] *)*(?:run|verify|validate|confirm|ensure|check|manual(?:ly)?)\b/i.test(title);
}

/** Each group waits for all of the layer before its own. What is left out holds nothing up. */
export function chain(layers: readonly (readonly Group[])[]): void {
  let before: readonly Group[] = [];
  for (const layer of layers) {
    for (const group of layer) for (const other of before) group.after.add(other);
    const wanted = layer.filter(({ leftOut }) => !leftOut);
    if (wanted.length > 0) before = wanted;
  }
}

/** False, and nothing is linked, if `first` itself waits for `group`. */
export function link(group: Group, first: Group): boolean {
  if (group === first || group.after.has(first)) return true;
  const earlier = new Set([first]);
  for (const one of earlier) for (const next of one.after) earlier.add(next);
  return !earlier.has(group) && Boolean(group.after.add(first));
}
