// Turns operations into MCP tools, and a call's arguments into an operation's input.
import type { Tool } from "@modelcontextprotocol/sdk/types";
import * as z from "zod/mini";
import { CATALOGUE, DEFAULT_TOOLSETS, type Entry, TOOLSETS } from "../../catalogue.ts";
import { usageError } from "../../platform/errors.ts";
import type { Operation } from "../../platform/operation.ts";
import { GRID, OPTIONAL_TARGET, TARGET } from "../../terminal/panes/inputs.ts";

/** The shortest time-out of any host is 60 s. */
const BLOCK_SECONDS = 50;
const LONGEST_BLOCK_SECONDS = 86_400;

type Schema = { type?: string; [keyword: string]: unknown };

export interface OfferedTool {
  entry: Entry;
  operation: Operation;
  definition: Tool;
  /** For each argument, the input that it gives. */
  inputs: ReadonlyMap<string, string>;
  /** The argument that says how long to block. */
  timeoutArgument: string | undefined;
}

function schemaOf(input: z.core.$ZodType): Schema {
  const { $schema: _version, ...schema } = z.toJSONSchema(input, { io: "input" }) as Schema;
  // Some hosts reject these keywords, and every call is checked anyway.
  for (const keyword of ["exclusiveMinimum", "minimum", "maximum", "minLength", "maxLength", "default"]) {
    delete schema[keyword];
  }
  // The server's instructions explain these once, and every word here is in each of a lead's requests.
  if (input === GRID || input === TARGET || input === OPTIONAL_TARGET) delete schema.description;
  return schema;
}

function offer(entry: Entry, operation: Operation): OfferedTool {
  const { input: { shape }, tool = {}, effect } = operation;
  const nameOf = (key: string): string => tool.renames?.[key] ?? (key === "target" ? "pane" : key);
  const keys = Object.keys(shape).filter((key) => !tool.omits?.includes(key));
  const timeoutArgument = tool.blocks ? "timeout" in shape ? "block_seconds" : "timeout" : undefined;
  const properties = Object.fromEntries([
    ...keys.map((key) => [nameOf(key), schemaOf(shape[key] as z.core.$ZodType)]),
    ...Object.entries(tool.ignores ?? {}).map(([name, input]) => [name, schemaOf(input)]),
    ...timeoutArgument
      ? [[timeoutArgument, {
        type: "number",
        description: `Seconds to block (default ${BLOCK_SECONDS})`,
      }]]
      : [],
  ]);
  const required = keys.filter((key) => tool.requires?.includes(key) || !shape[key]?._zod.optin).map(
    nameOf,
  );
  const definition: Tool = {
    name: entry.id,
    description: `${entry.summary}. ${tool.details ?? operation.details ?? ""}`.trim(),
    inputSchema: { type: "object", properties, ...(required.length > 0 && { required }) },
    annotations: effect === "read" ? { readOnlyHint: true } : { destructiveHint: effect === "destructive" },
  };
  return { entry, operation, definition, timeoutArgument, inputs: new Map(keys.map((key) => [nameOf(key), key])) };
}

/** The tools of some toolsets. Each name may be a comma list, `default` or `all`. */
export async function toolsOf(requested: readonly string[] | undefined): Promise<OfferedTool[]> {
  const names = (requested ?? ["default"]).flatMap((list) => list.split(",")).map((name) => name.trim().toLowerCase())
    .flatMap((name) => name === "all" ? Object.keys(TOOLSETS) : name === "default" ? DEFAULT_TOOLSETS : name || []);
  const unknown = names.length === 0 ? "" : names.find((name) => !Object.hasOwn(TOOLSETS, name));
  if (unknown !== undefined) {
    throw usageError(
      `There is no toolset "${unknown}"`,
      `Toolsets: ${Object.keys(TOOLSETS).join(", ")}; or default, or all.`,
    );
  }
  const ids = [...new Set(names.flatMap((name) => TOOLSETS[name] ?? []))];
  const entries = ids.flatMap((id) => CATALOGUE.find((entry) => entry.id === id) ?? []);
  return await Promise.all(entries.map(async (entry) => offer(entry, await entry.load())));
}

/** Models give a position as a number, and one word where a list is wanted. Neither is ambiguous. */
function asType(value: unknown, type: string | undefined): unknown {
  if (type === "string" && typeof value === "number") return String(value);
  return type === "array" && typeof value === "string" ? [value] : value;
}

export function readArguments(
  { definition: { name: tool, inputSchema }, inputs, timeoutArgument, operation }: OfferedTool,
  args: Readonly<Record<string, unknown>>,
): { input: Record<string, unknown>; blockMs: number } {
  const properties = inputSchema.properties as Record<string, Schema>;
  const hint = `${tool} takes: ${Object.keys(properties).join(", ") || "nothing"}.`;
  const given = Object.entries(args).filter(([, value]) => value !== null).sort(([a], [b]) => a < b ? -1 : 1);
  const [unknownName] = given.find(([name]) => !Object.hasOwn(properties, name)) ?? [];
  const missing = inputSchema.required?.find((name) => !given.some(([other]) => other === name));
  if (unknownName !== undefined) throw usageError(`There is no argument "${unknownName}"`, hint);
  if (missing) throw usageError(`The argument "${missing}" is missing`, hint);

  const seconds = (timeoutArgument ? args[timeoutArgument] : undefined) ??
    (operation.tool?.keepsOwnTime ? Infinity : BLOCK_SECONDS);
  if (typeof seconds !== "number" || seconds <= 0) {
    throw usageError(`${timeoutArgument} is a number of seconds above 0`, hint);
  }
  const input = given.flatMap(([name, value]) =>
    inputs.has(name) ? [[inputs.get(name), asType(value, properties[name]?.type)]] : []
  );
  return { input: Object.fromEntries(input), blockMs: Math.min(seconds, LONGEST_BLOCK_SECONDS) * 1000 };
}
