// The title and the description of a task that is made of some of a group's steps.
import { type Group, isOpen, type PlanFormat, type Step } from "./plan.ts";

/** Below the board's limit for a description. */
const MAX_LENGTH = 90_000;

export interface Whence {
  format: PlanFormat;
  /** The plan's path. */
  name: string;
}

function rangeOf(steps: readonly Step[]): string {
  const ids = steps.map(({ id }) => id).filter(Boolean);
  return ids.length > 1 ? `${ids[0]}–${ids.at(-1)}` : ids[0] ?? "";
}

export function titleFor(group: Group, steps: readonly Step[], { format }: Whence): string {
  const [first] = steps;
  const range = first === group ? "" : rangeOf(steps);
  if (!group.title && !group.prefix) {
    return `${first?.id && `${first.id}. `}${first?.title}${steps.length > 1 ? `, and ${steps.length - 1} more` : ""}`;
  }
  const showsRange = range && (format === "spec-kit" || steps.length < group.steps.length);
  return `${group.prefix}${group.title}${showsRange ? ` (${range})` : ""}`;
}

function lineOf({ id, title }: Step): string {
  return `- ${id} ${title}`.replace("-  ", "- ");
}

export function descriptionFor(group: Group, steps: readonly Step[], { name }: Whence): string {
  const own = steps.filter((step) => step !== group);
  const open = group.isDone ? [] : own.filter(isOpen);
  const list = (label: string, lines: readonly string[]): string =>
    lines.length > 0 ? [label, ...lines].join("\n") : "";
  const text = [
    group.details.trim(),
    list(
      open.length > 1 ? "Do these steps, in this order:" : "Do this step:",
      open.flatMap((step, at) => [
        ...(step.section && step.section !== open[at - 1]?.section ? [`${step.section}:`] : []),
        `${lineOf(step)}\n${step.details.replace(/^(?=.)/gm, "  ")}`.trimEnd(),
      ]),
    ),
    list("These are done already:", own.filter(({ isDone }) => isDone || group.isDone).map(lineOf)),
    list(
      "These are not wanted, so leave them out:",
      own.filter(({ isDone, leftOut }) => leftOut && !isDone && !group.isDone).map(lineOf),
    ),
  ].filter(Boolean).join("\n\n");
  const cut = text.length > MAX_LENGTH ? `${text.slice(0, MAX_LENGTH).toWellFormed()}\n[The plan has the rest.]` : text;
  // Agents that tick their steps side by side would conflict in that file.
  return `${cut}\n\nThis comes from the plan in ${name}. Leave that file as it is.`;
}
