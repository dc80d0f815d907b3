import { printParseErrorCode, visit } from "jsonc-parser";
import { brokenFile, MAX_NESTING, pasteHint } from "./fields.ts";

type Container = unknown[] | Record<string, unknown>;

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/**
 * Parses JSON as people save it: comments and trailing commas are fine, and a text with no value is an empty object.
 * The library's own `parse` would overflow the stack on deep nesting, and silently take the last of a repeated key.
 */
export function parseSettings(saved: string, origin: string): unknown {
  const text = saved.replace(/^\ufeff/, "");
  function fail(cause: string, offset: number): never {
    const line = lineAt(text, offset);
    throw brokenFile(`${origin} is not valid JSON: ${cause} on line ${line}${pasteHint(text, line)}`);
  }
  const top: unknown[] = [];
  const outer: Container[] = [];
  let inner: Container = top;
  let key = "";
  function add(value: unknown): void {
    if (Array.isArray(inner)) inner.push(value);
    else inner[key] = value;
  }
  function enter(container: Container, offset: number): void {
    if (outer.push(inner) > MAX_NESTING) fail(`more than ${MAX_NESTING} levels of nesting`, offset);
    add(container);
    inner = container;
  }
  const leave = (): void => void (inner = outer.pop() ?? top);
  visit(text, {
    onObjectBegin: (offset) => enter(Object.create(null), offset),
    onArrayBegin: (offset) => enter([], offset),
    onObjectEnd: leave,
    onArrayEnd: leave,
    onObjectProperty(name, offset): void {
      if (name in inner) fail(`the key "${name}" is given twice`, offset);
      key = name;
    },
    onLiteralValue: add,
    onError: (error, offset) => fail(printParseErrorCode(error).replace(/\B[A-Z]/g, " $&").toLowerCase(), offset),
  }, { allowTrailingComma: true, allowEmptyContent: true });
  return top.length > 0 ? top[0] : {};
}
