// What a message can carry besides its words.
import * as z from "zod/mini";
import { AgentgridError } from "../platform/errors.ts";

const MAX_ITEMS = 500;

export const ARTIFACT_FORMS = '{"type":"feature_list", "features":[{title, description?, priority?}]}, ' +
  '{"type":"task_breakdown", "tasks":[{id, title, description?, depends_on?}]} or ' +
  '{"type":"decision_record", title, decision, rationale?, alternatives?}';

/** The message for a value of the wrong type. */
function mustBe(kind: string): { error(issue: { input?: unknown }): string } {
  return { error: ({ input }) => input === undefined ? "is missing" : `must be ${kind}` };
}

/** Corrects a value before the schema sees it. */
function after<Schema extends z.ZodMiniType>(
  correct: (value: unknown) => unknown,
  schema: Schema,
): z.ZodMiniType<z.output<Schema>> {
  return z.pipe(z.transform(correct), schema) as z.ZodMiniType<z.output<Schema>>;
}

function listOf<Item>(item: z.ZodMiniType<Item>, least: 0 | 1): z.ZodMiniType<Item[]> {
  const error = `must have ${least} to ${MAX_ITEMS} entries`;
  const sized = z.array(z.unknown(), mustBe("a list")).check(z.minLength(least, error), z.maxLength(MAX_ITEMS, error));
  return after((value) => least === 0 && typeof value === "string" ? [value] : value, z.pipe(sized, z.array(item)));
}

/** Models write null or "" for a field that they leave out. An unknown key is refused, or a misspelt one would be lost. */
function objectOf<Shape extends Record<string, z.ZodMiniType>>(
  shape: Shape,
): z.ZodMiniType<z.output<z.ZodMiniObject<Shape>>> {
  const isLeftOut = ([key, value]: [string, unknown]): boolean =>
    (value ?? "") === "" && shape[key] instanceof z.ZodMiniOptional;
  const strict = z.strictObject(shape, {
    error: ({ code }) =>
      code === "unrecognized_keys" ? `is not a field; there are ${Object.keys(shape).join(", ")}` : "must be an object",
  });
  return after(
    (value) =>
      typeof value === "object" && value !== null && !Array.isArray(value)
        ? Object.fromEntries(Object.entries(value).filter((entry) => !isLeftOut(entry)))
        : value,
    strict,
  );
}

const TEXT = z.string(mustBe("text")).check(z.trim(), z.minLength(1, "is empty"));
const NAME = after((value) => typeof value === "number" ? String(value) : value, TEXT);

const FEATURE = objectOf({
  title: TEXT,
  description: z.optional(TEXT),
  priority: z.optional(z.union([z.number(), TEXT], mustBe("text"))),
});
const TASK = objectOf({
  id: NAME,
  title: TEXT,
  description: z.optional(TEXT),
  depends_on: z.optional(listOf(NAME, 0)),
});

const SCHEMAS = {
  feature_list: objectOf({ type: z.literal("feature_list"), features: listOf(FEATURE, 1) }),
  task_breakdown: objectOf({ type: z.literal("task_breakdown"), tasks: listOf(TASK, 1) }),
  decision_record: objectOf({
    type: z.literal("decision_record"),
    title: TEXT,
    decision: TEXT,
    rationale: z.optional(TEXT),
    alternatives: z.optional(listOf(TEXT, 0)),
  }),
};

export type Feature = z.output<typeof FEATURE>;
export type Task = z.output<typeof TASK>;
export type Decision = z.output<typeof SCHEMAS.decision_record>;
export type Artifact = z.output<(typeof SCHEMAS)[keyof typeof SCHEMAS]>;

function artifactError(field: string, cause: string): AgentgridError {
  return new AgentgridError("bad_artifact", `${field} ${cause}`, {
    hint: `Nothing was posted. An artifact is ${ARTIFACT_FORMS}.`,
  });
}

export function isArtifactType(type: unknown): type is keyof typeof SCHEMAS {
  return typeof type === "string" && Object.hasOwn(SCHEMAS, type);
}

/** A command line gives each as JSON text, and so do some models. */
function decoded(value: unknown, at: number): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    throw artifactError(`artifacts[${at}]`, "is not JSON");
  }
}

function readArtifact(value: unknown, at: number): Artifact {
  const field = `artifacts[${at}]`;
  const type = (value as { type?: unknown } | null)?.type;
  if (!isArtifactType(type)) throw artifactError(`${field}.type`, `must be one of: ${Object.keys(SCHEMAS).join(", ")}`);
  const parsed = z.safeParse<z.ZodMiniType<Artifact>>(SCHEMAS[type], value);
  if (!parsed.success) {
    const [issue] = parsed.error.issues as [z.core.$ZodIssue];
    const keys = issue.code === "unrecognized_keys" ? [...issue.path, issue.keys[0]?.slice(0, 50)] : issue.path;
    const path = keys.map((key) => typeof key === "number" ? `[${key}]` : `.${String(key)}`).join("");
    throw artifactError(field + path, issue.message);
  }
  const ids = parsed.data.type === "task_breakdown" ? parsed.data.tasks.map(({ id }) => id) : [];
  const duplicate = ids.findIndex((id, at) => ids.indexOf(id) < at);
  if (duplicate >= 0) throw artifactError(`${field}.tasks[${duplicate}].id`, "is that of an earlier task");
  return parsed.data;
}

export function readArtifacts(values: readonly unknown[]): Artifact[] {
  const artifacts = values.flatMap(decoded);
  if (artifacts.length > MAX_ITEMS) throw artifactError("artifacts", `must have 0 to ${MAX_ITEMS} entries`);
  return artifacts.map(readArtifact);
}
