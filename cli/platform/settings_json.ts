import { getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode, visit } from "jsonc-parser";
import { brokenFile, MAX_NESTING, pasteHint } from "./fields.ts";

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** The parser would overflow the stack on deep nesting, and silently take the last of a repeated key. */
function checkShape(text: string, fail: (cause: string, offset: number) => never): void {
  const open: Set<string>[] = [];
  const enter = (offset: number): void => {
    if (open.push(new Set()) > MAX_NESTING) fail(`more than ${MAX_NESTING} levels of nesting`, offset);
  };
  const leave = (): void => void open.pop();
  visit(text, {
    onObjectBegin: enter,
    onArrayBegin: enter,
    onObjectEnd: leave,
    onArrayEnd: leave,
    onObjectProperty(key, offset): void {
      if (open.at(-1)?.has(key)) fail(`the key "${key}" is given twice`, offset);
      open.at(-1)?.add(key);
    },
  });
}

/** Parses JSON as people save it: comments and trailing commas are fine. Undefined if it holds no value. */
export function parseSettingsTree(text: string, origin: string): Node | undefined {
  const fail = (cause: string, offset: number): never => {
    const line = lineAt(text, offset);
    throw brokenFile(`${origin} is not valid JSON: ${cause} on line ${line}${pasteHint(text, line)}`);
  };
  checkShape(text, fail);
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) fail(printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&").toLowerCase(), first.offset);
  return tree;
}

export function parseSettings(text: string, origin: string): unknown {
  const tree = parseSettingsTree(text.replace(/^\ufeff/, ""), origin);
  return tree ? getNodeValue(tree) : {};
}
