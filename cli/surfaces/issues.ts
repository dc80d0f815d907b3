import type * as z from "zod/mini";

/** Describes a zod validation error in plain words. */
export function describeIssue(issue: z.core.$ZodIssue | undefined, input: Record<string, unknown>): string {
  const key = String(issue?.path[0] ?? "the input");
  const name = key.replaceAll("_", "-");
  const isPlural = issue?.code === "invalid_type" && issue.expected === "array" && name.endsWith("s");
  if (input[key] === undefined) return `The ${name} ${isPlural ? "are" : "is"} missing`;
  switch (issue?.code) {
    case "invalid_value":
      return `"${input[key]}" is not a valid ${name}. Use one of: ${issue.values.join(", ")}`;
    case "too_small":
      return issue.origin === "string" ? `The ${name} is empty` : `The value for ${name} must be more than 0`;
    case "too_big":
      return `The value for ${name} is past the limit of ${issue.maximum}`;
    case "invalid_type":
      return `The value for ${name} must be a ${issue.expected === "int" ? "whole number" : issue.expected}`;
    default:
      return `The value for ${name} is not valid`;
  }
}
