import { parse, type ParseError, printParseErrorCode } from "jsonc-parser";
import { AgentgridError } from "./errors.ts";

/** Parses JSON as people save it: a BOM, comments and trailing commas are fine. `origin` names it in an error. */
export function parseSettings(text: string, origin: string): unknown {
  const clean = text.replace(/^\ufeff/, "");
  const errors: ParseError[] = [];
  const value: unknown = parse(clean, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return value;
  const line = clean.slice(0, first.offset).split("\n").length;
  const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase();
  throw new AgentgridError("bad_json", `${origin} is not valid JSON: ${cause} on line ${line}`, {
    hint: "Mend it and try again. It was not changed.",
  });
}
