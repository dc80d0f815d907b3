// What a message can carry besides its words.
import { AgentgridError } from "../platform/errors.ts";

const MAX_ITEMS = 500;

export interface Feature {
  title: string;
  description?: string;
  priority?: string | number;
}

export interface Task {
  id: string;
  title: string;
  description?: string;
  depends_on?: string[];
}

export interface Decision {
  type: "decision_record";
  title: string;
  decision: string;
  rationale?: string;
  alternatives?: string[];
}

export type Artifact =
  | { type: "feature_list"; features: Feature[] }
  | { type: "task_breakdown"; tasks: Task[] }
  | Decision;

export const ARTIFACT_FORMS = '{"type":"feature_list", "features":[{title, description?, priority?}]}, ' +
  '{"type":"task_breakdown", "tasks":[{id, title, description?, depends_on?}]} or ' +
  '{"type":"decision_record", title, decision, rationale?, alternatives?}';

type Reader<T> = (value: unknown, field: string) => T;

function artifactError(field: string, cause: string): AgentgridError {
  return new AgentgridError("bad_artifact", `${field} ${cause}`, {
    hint: `Nothing was posted. An artifact is ${ARTIFACT_FORMS}.`,
  });
}

const text: Reader<string> = (value, field) => {
  if (typeof value === "string" && value.trim()) return value.trim();
  throw artifactError(
    field,
    value === undefined ? "is missing" : typeof value === "string" ? "is empty" : "must be text",
  );
};
const name: Reader<string> = (value, field) => typeof value === "number" ? String(value) : text(value, field);

function optional<T>(read: Reader<T>): Reader<T | undefined> {
  return (value, field) => value === undefined || value === null || value === "" ? undefined : read(value, field);
}

function listOf<T>(read: Reader<T>, least: 0 | 1): Reader<T[]> {
  return (value, field) => {
    const items = least === 0 && typeof value === "string" ? [value] : value;
    if (!Array.isArray(items)) throw artifactError(field, value === undefined ? "is missing" : "must be a list");
    if (items.length < least || items.length > MAX_ITEMS) {
      throw artifactError(field, `must have ${least} to ${MAX_ITEMS} entries`);
    }
    return items.map((item, at) => read(item, `${field}[${at}]`));
  };
}

/** A key that is not known is refused, since a misspelt `depends_on` would be lost without a word. */
function objectOf<T>(readers: { [Key in keyof T]-?: Reader<T[Key]> }): Reader<T> {
  return (value, field) => {
    if (typeof value !== "object" || value === null || Array.isArray(value)) {
      throw artifactError(field, "must be an object");
    }
    const entries = Object.entries<Reader<unknown>>(readers).map((
      [key, read],
    ) => [key, read(Reflect.get(value, key), `${field}.${key}`)]);
    const unknownKey = Object.keys(value).find((key) => !Object.hasOwn(readers, key));
    if (unknownKey !== undefined) {
      throw artifactError(
        `${field}.${unknownKey.slice(0, 50)}`,
        `is not a field; there are ${Object.keys(readers).join(", ")}`,
      );
    }
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined)) as T;
  };
}

const feature = objectOf<Feature>({
  title: text,
  description: optional(text),
  priority: optional((value, field) => typeof value === "number" ? value : text(value, field)),
});
const task = objectOf<Task>({
  id: name,
  title: text,
  description: optional(text),
  depends_on: optional(listOf(name, 0)),
});

const tasks: Reader<Task[]> = (value, field) => {
  const all = listOf(task, 1)(value, field);
  const duplicate = all.findIndex(({ id }, at) => all.findIndex((other) => other.id === id) < at);
  if (duplicate < 0) return all;
  throw artifactError(`${field}[${duplicate}].id`, "is that of an earlier task");
};

const READERS = new Map<unknown, Reader<object>>([
  ["feature_list", objectOf({ type: text, features: listOf(feature, 1) })],
  ["task_breakdown", objectOf({ type: text, tasks })],
  [
    "decision_record",
    objectOf({
      type: text,
      title: text,
      decision: text,
      rationale: optional(text),
      alternatives: optional(listOf(text, 0)),
    }),
  ],
]);

export function isArtifactType(type: unknown): boolean {
  return READERS.has(type);
}

/** A command line gives each as JSON text, and so do some models. */
function decoded(value: unknown, at: number): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    throw artifactError(`artifacts[${at}]`, "is not JSON");
  }
}

export function readArtifacts(values: readonly unknown[]): Artifact[] {
  return listOf((value, field) => {
    const read = READERS.get((value as { type?: unknown } | null)?.type);
    if (read) return read(value, field) as Artifact;
    throw artifactError(`${field}.type`, `must be one of: ${[...READERS.keys()].join(", ")}`);
  }, 0)(values.flatMap(decoded), "artifacts");
}
