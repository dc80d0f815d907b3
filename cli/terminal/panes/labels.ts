import { refusal, usageError } from "../../platform/errors.ts";
import { foldCase } from "../../platform/paths.ts";

const MAX_LENGTH = 100;

export function normalizeName(name: string): string {
  return foldCase(name.trim());
}

export function checkName(text: string, what: string): string {
  const name = text.trim();
  if (name === "" || name.length > MAX_LENGTH || /\p{Cc}/u.test(name)) {
    throw usageError(`A ${what} is one line of 1 to ${MAX_LENGTH} characters`, `Choose another ${what}.`);
  }
  return name;
}

/** A label names its pane, so it must not read as any other kind of target. */
export function checkLabel(text: string): string {
  const label = checkName(text, "label");
  if (/^\d+$|^%|,/.test(label) || normalizeName(label) === "all") {
    throw usageError(
      `"${label}" cannot be a label`,
      "A label is not a number or `all`, has no comma and does not start with `%`.",
    );
  }
  return label;
}

/** With two panes of one label in a grid, that label would address neither. */
export function checkFreeLabel(text: string, taken: readonly string[]): string {
  const label = checkLabel(text);
  if (!taken.some((other) => normalizeName(other) === normalizeName(label))) return label;
  throw refusal("label_taken", `Another pane of this grid is called ${label}`, "Choose another label.");
}

/** The nearest thing to a file's label that works as a target. `position` counts from 0. */
export function usableLabel(text: string | undefined, position: number): string {
  const label = (text ?? "").replace(/[\p{Cc},]+ */gu, " ").trim().slice(0, MAX_LENGTH - 5).toWellFormed();
  if (label === "") return `Agent ${position + 1}`;
  return /^\d+$|^%/.test(label) || normalizeName(label) === "all" ? `Pane ${label}` : label;
}

/** The first of `nameFor(from)`, `nameFor(from + 1)`, … that is not taken. */
export function firstFree(taken: readonly string[], nameFor: (count: number) => string, from = 1): string {
  const normalized = new Set(taken.map(normalizeName));
  let count = from;
  while (normalized.has(normalizeName(nameFor(count)))) count++;
  return nameFor(count);
}
