// JSON files that people edit: read as they save them, and changed without losing what they wrote.
import { applyEdits, findNodeAtLocation, modify, parseTree, stripComments } from "jsonc-parser";
import { brokenFile, Fields, type KeyPath, MAX_NESTING } from "./fields.ts";
import { rewriteFile, statOf } from "./files.ts";
import { parseObject } from "./json_lines.ts";
import { lineAt, parseSettings } from "./settings_json.ts";

/** A file's text, less any BOM; undefined if there is no such file. */
export function readSmallFile(path: string, megabytes = 5): string | undefined {
  const info = statOf(path);
  if (!info) return undefined;
  if (!info.isFile) throw brokenFile(`${path} is not a file`);
  if (info.size > megabytes * 1024 * 1024) throw brokenFile(`${path} is larger than ${megabytes} MB`);
  const bytes = Deno.readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw brokenFile(`${path} is not UTF-8 text`);
  }
}

/**
 * Parses a text that is formatted exactly as we write it, and so needs no slow, lenient parser. Otherwise undefined.
 */
function valuesIfUntouched(text: string): object | undefined {
  if (text.includes("  ".repeat(MAX_NESTING))) return undefined;
  try {
    const values = parseObject(text);
    return values && `${JSON.stringify(values, null, 2)}\n` === text ? values : undefined;
  } catch {
    // It is nested too deep to write out.
    return undefined;
  }
}

export function fieldsIn(text: string, name: string): Fields {
  const lineOf = (path: KeyPath): number | undefined => {
    const tree = parseTree(text, [], { allowTrailingComma: true });
    const node = tree && findNodeAtLocation(tree, [...path]);
    return node && lineAt(text, node.offset);
  };
  return new Fields(valuesIfUntouched(text) ?? parseSettings(text, name), { name, lineOf });
}

export function readSettings(path: string): Fields | undefined {
  const text = readSmallFile(path);
  return text === undefined ? undefined : fieldsIn(text, path);
}

/** The path with each key spelled as the file has it. */
function spelledIn(fields: Fields | undefined, [key, ...rest]: readonly string[]): string[] {
  if (key === undefined) return [];
  return [fields?.spelling(key) ?? key, ...spelledIn(rest.length > 0 ? fields?.object(key) : undefined, rest)];
}

export type Edit = readonly [keys: readonly string[], value: unknown];

/** Sets values, or removes them for undefined. `check` sees the result first, and throws to leave the file as it is. */
export function editSettings(path: string, edits: readonly Edit[], check?: (fields: Fields) => unknown): void {
  let text = readSmallFile(path) ?? "";
  if (stripComments(text).trim() === "") text = `${text.trim()}\n{}\n`.trimStart();
  for (const [keys, value] of edits) {
    const fields = fieldsIn(text, path);
    const spelled = spelledIn(fields, keys);
    const parent = keys.slice(0, -1).reduce<Fields | undefined>((object, key) => object?.object(key), fields);
    if (value === undefined && !parent) continue;
    // The library cannot reach below a null.
    const [head = "", ...rest] = spelled;
    const [where, what] = rest.length > 0 && fields.values[head] === null
      ? [[head], rest.reduceRight((inner, key) => ({ [key]: inner }), value)]
      : [spelled, value];
    text = applyEdits(text, modify(text, where, what, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  }
  check?.(fieldsIn(text, path));
  rewriteFile(path, text);
}
