import * as z from "zod/mini";
import type { Operation } from "../../platform/operation.ts";

/** One input of an operation, as the command line takes it. */
export interface Parameter {
  key: string;
  /** As a flag, without its dashes. */
  flag: string;
  short: string | undefined;
  place: "argument" | "text" | "passthrough" | "program" | "flag";
  type: "string" | "number" | "boolean";
  choices: readonly string[] | undefined;
  isRequired: boolean;
  /** A flag that may be given many times. */
  isList?: boolean;
  /** A flag whose value, a folder, may be left out. */
  isOptionalFolder?: boolean;
  description: string;
}

const FLAG = { place: "flag", short: undefined, choices: undefined, isRequired: false } as const;

export const COMMON_PARAMETERS: readonly Parameter[] = [
  { ...FLAG, key: "json", flag: "json", type: "boolean", description: "Print one JSON object" },
  {
    ...FLAG,
    key: "timeout",
    flag: "timeout",
    type: "number",
    description: "Give up after this many seconds, with exit code 124",
  },
  { ...FLAG, key: "host", flag: "host", type: "string", description: "Run it on that host; NAME:DIR gives the folder" },
];

/** Arguments first, in their order. */
export function parametersOf({ input, commandLine = {} }: Operation): Parameter[] {
  const placed = [...commandLine.arguments ?? [], commandLine.text];
  const keys = [...new Set([...placed, ...Object.keys(input.shape)])].filter((key) => key !== undefined)
    .filter((key) => !commandLine.omits?.includes(key));
  return keys.map((key) => {
    const schema = input.shape[key] as z.core.$ZodType;
    const { innerType = schema } = schema._zod.def as { innerType?: z.core.$ZodType };
    const { type, entries } = innerType._zod.def as { type: string; entries?: Record<string, string> };
    return {
      key,
      flag: key.replaceAll("_", "-"),
      short: Object.entries(commandLine.shortFlags ?? {}).find(([, target]) => target === key)?.[0],
      place: key === commandLine.text
        ? "text"
        : key === commandLine.passthrough
        ? "passthrough"
        : key === commandLine.program
        ? "program"
        : placed.includes(key)
        ? "argument"
        : "flag",
      type: type === "boolean" || type === "number" ? type : "string",
      choices: entries && Object.values(entries),
      isRequired: innerType === schema,
      isList: type === "array",
      isOptionalFolder: key === commandLine.optionalFolder,
      description: z.globalRegistry.get(schema)?.description ?? "",
    };
  });
}

/** An operation's own parameters, and then the common ones, which it may define anew. */
export function allParametersOf(operation: Operation): Parameter[] {
  const own = parametersOf(operation);
  const common = COMMON_PARAMETERS.map((parameter) => own.find(({ key }) => key === parameter.key) ?? parameter);
  return [...own.filter((parameter) => !common.includes(parameter)), ...common];
}
