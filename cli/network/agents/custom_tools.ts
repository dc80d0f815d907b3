// Turns the owner's custom tools into MCP tools.
import type { CallToolResult, Tool as Definition } from "@modelcontextprotocol/sdk/types";
// @ts-types="@modelcontextprotocol/sdk/validation/ajv"
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import * as z from "zod/mini";
import type { Tool } from "../../../sdk/index.d.ts";
import { messageOf, usageError } from "../../platform/errors.ts";

export interface ServedTool {
  definition: Definition;
  call(
    args: Record<string, unknown>,
    listener: { signal: AbortSignal; progress(message: string): void },
  ): Promise<CallToolResult>;
}

/** Its source is also what a module in tools/ imports, so it uses nothing outside itself. */
export function tool(name: string, description: string, schema: object, handler: Tool["handler"]): Tool {
  return { name, description, schema, handler };
}

export function isTool(value: unknown): value is Tool {
  const { name, schema, handler } = (value ?? {}) as Partial<Tool>;
  return typeof name === "string" && typeof schema === "object" && typeof handler === "function";
}

export function textResult(text: string, isError = false): CallToolResult {
  return { content: [{ type: "text", text }], ...(isError && { isError }) };
}

/** Gemini CLI makes structured content of a text that is JSON, and then fails the call unless that is an object. */
function withStructure(result: CallToolResult): CallToolResult {
  const [first] = result.content;
  if (result.structuredContent || first?.type !== "text" || first.text.trimStart().startsWith("{")) return result;
  try {
    JSON.parse(first.text);
  } catch {
    return result;
  }
  const texts = result.content.flatMap((part) => part.type === "text" ? part.text : []);
  return { ...result, structuredContent: { result: texts.join("\n") } };
}

/** `check` returns the handler's input, or throws. */
function readSchema(schema: object): { json: Definition["inputSchema"]; check(input: unknown): unknown } {
  const isZod = (value: unknown): value is z.ZodMiniType =>
    typeof value === "object" && value !== null && "_zod" in value;
  const zod = isZod(schema)
    ? schema
    : Object.values(schema).every(isZod)
    ? z.object(schema as z.core.$ZodShape)
    : undefined;
  const { $schema: _version, ...json } =
    (zod ? z.toJSONSchema(zod, { io: "input" }) : schema) as Definition["inputSchema"];
  if (json.type !== "object") throw new Error('it is to be a JSON Schema with type "object", or one of zod 4');
  const validate = new AjvJsonSchemaValidator().getValidator(json as never);
  return {
    json,
    check(input): unknown {
      const { valid, errorMessage } = validate(input);
      if (!valid) throw new Error(`Wrong input: ${errorMessage}`);
      return zod ? z.parse(zod, input) : input;
    },
  };
}

export function served({ name, description, schema, handler }: Tool): ServedTool {
  const hint = "See docs/network.md.";
  if (!/^[\w-]{1,48}$/.test(name)) {
    throw usageError(`A tool's name has up to 48 letters, digits, - and _: ${name}`, hint);
  }
  let read: ReturnType<typeof readSchema>;
  try {
    read = readSchema(schema);
  } catch (error) {
    throw usageError(`The schema of the tool ${name} is wrong: ${messageOf(error)}`, hint);
  }
  return {
    definition: { name, description, inputSchema: read.json },
    async call(args, { signal }): Promise<CallToolResult> {
      try {
        const result = await handler(read.check(args) as never, { signal });
        if (Array.isArray((result as CallToolResult | undefined)?.content)) {
          return withStructure(result as CallToolResult);
        }
        return withStructure(textResult(typeof result === "string" ? result : JSON.stringify(result) ?? "Done."));
      } catch (error) {
        return textResult(messageOf(error), true);
      }
    },
  };
}
