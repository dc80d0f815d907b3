// Reading the records of a plan in JSON.
import { type AgentgridError, refusal } from "../../platform/errors.ts";

export type JsonRecord = Readonly<Record<string, unknown>>;

export function isRecord(value: unknown): value is JsonRecord {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function badPlan(message: string): AgentgridError {
  return refusal("invalid_plan", message, "Mend the file, and try again. Nothing was imported.");
}

/** Empty for whatever is neither a text nor a number. */
export function textOf(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}

/** A missing list is empty, and one value is a list of one. */
export function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : value === undefined || value === null ? [] : [value];
}

/** `what` names one of them in an error, as in "Task". */
export function identified(values: unknown, what: string): (JsonRecord & { id: string; title: string })[] {
  const seen = new Set<string>();
  return listOf(values).map((value, at) => {
    const record = isRecord(value) ? value : {};
    const [id, title] = [textOf(record.id), textOf(record.title)];
    if (!id) throw badPlan(`${what} number ${at + 1} in the file has no id`);
    if (!title) throw badPlan(`${what} ${id.slice(0, 50)} has no title`);
    if (seen.has(id)) throw badPlan(`${what} ${id.slice(0, 50)} is there twice`);
    seen.add(id);
    return { ...record, id, title };
  });
}

/** Paragraphs, each under its label if it has one. A list becomes bullets. */
export function paragraphs(fields: readonly (readonly [label: string, value: unknown])[]): string {
  return fields.flatMap(([label, value]) => {
    const text = Array.isArray(value)
      ? value.map((one) => `- ${textOf(one) || JSON.stringify(one)}`).join("\n")
      : textOf(value);
    return text ? `${label && `${label}:\n`}${text}` : [];
  }).join("\n\n");
}
