// Puts our server into a client's settings, or takes it out, and changes no other byte that need not change.
import { applyEdits, modify } from "jsonc-parser";
import { isDeepStrictEqual } from "node:util";
import { parse as parseToml, stringify as toToml, TomlError } from "smol-toml";
import { brokenFile } from "../../platform/fields.ts";
import { parseSettings } from "../../platform/settings_json.ts";

const NAME = "agentgrid";

type Table = Record<string, unknown>;

export interface EntryChange {
  path: string;
  serversKey: string;
  /** The keys to set, or undefined to remove the server. Other keys of ours that the user has added stay. */
  entry: Table | undefined;
}

function isTable(value: unknown): value is Table {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function parse(text: string, path: string): unknown {
  try {
    return structuredClone(
      path.endsWith(".toml") ? parseToml(text, { integersAsBigInt: "asNeeded" }) : parseSettings(text, path),
    );
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw brokenFile(`${path} is not valid TOML: ${/: (.*)/.exec(error.message)?.[1]} on line ${error.line}`);
  }
}

function editJson(text: string, { serversKey, entry }: EntryChange): string {
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const edits = entry
    ? Object.entries(entry).map(([key, value]) => [[key], value] as const)
    : [[[], undefined] as const];
  const start = /^\s*(\/\/.*\s*)*$/.test(text) ? `${text}{}\n` : text;
  return edits.reduce(
    (text, [keys, value]) => applyEdits(text, modify(text, [serversKey, NAME, ...keys], value, { formattingOptions })),
    start,
  );
}

function editToml(text: string, { serversKey, entry }: EntryChange): string {
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const header = new RegExp(`^\\s*\\[\\s*${serversKey}\\s*\\.\\s*["']?${NAME}["']?\\s*([\\].])`);
  const tables = text.split(/^(?=[ \t]*\[[^\n]*\][ \t]*(?:#.*)?\r?$)/m);
  // Comments at the end of a table are about the next one.
  const commentsAfter = (table: string): string => /\n((?:[ \t]*#.*\s*)+)$/.exec(table)?.[1] ?? "";
  if (!entry) {
    const rest = tables.map((table) => header.test(table) ? commentsAfter(table) : table).join("");
    return header.test(tables.at(-1) ?? "") ? rest.replace(/(?<=\n)\r?\n$/, "") : rest;
  }
  const lineFor = (key: string): string => toToml({ [key]: entry[key] }).trim() + newline;
  const at = tables.findIndex((table) => header.exec(table)?.[1] === "]");
  if (at < 0) {
    const gap = text === "" ? "" : text.endsWith("\n") ? newline : newline + newline;
    return `${text}${gap}[${serversKey}.${NAME}]${newline}${Object.keys(entry).map(lineFor).join("")}`;
  }
  const own = Object.keys(entry).reduce((table, key) => {
    const line = new RegExp(`^[ \\t]*${key}[ \\t]*=[ \\t]*(\\[[^\\]]*\\])?.*\\r?\\n?`, "m");
    return line.test(table)
      ? table.replace(line, () => lineFor(key))
      : table.replace(/\n|$/, (end) => (end || newline) + lineFor(key));
  }, tables[at] ?? "");
  return tables.with(at, own).join("");
}

/** The settings with our server's entry set apart. */
function split(settings: unknown, { path, serversKey }: EntryChange): { ours: unknown; others: Table } {
  if (!isTable(settings)) throw brokenFile(`${path} does not hold an object`);
  const { [serversKey]: servers = {}, ...rest } = settings;
  if (!isTable(servers)) throw brokenFile(`${path}: "${serversKey}" is not an object`);
  const { [NAME]: ours, ...otherServers } = servers;
  if (ours !== undefined && !isTable(ours)) throw brokenFile(`${path}: "${serversKey}.${NAME}" is not an object`);
  return { ours, others: { ...rest, [serversKey]: otherServers } };
}

/** The file's new text. It is parsed again, and refused unless exactly the one entry has changed. */
export function withServer(original: string, change: EntryChange): string {
  const { path, entry } = change;
  const [, bom = "", text = ""] = /^(\ufeff?)(.*)$/s.exec(original) ?? [];
  const before = split(parse(text, path), change);
  const wanted = { ...before, ours: entry && { ...before.ours as Table, ...entry } };
  if (isDeepStrictEqual(before, wanted)) return original;
  const edited = (path.endsWith(".toml") ? editToml : editJson)(text, change);
  try {
    if (isDeepStrictEqual(split(parse(edited, path), change), wanted)) return bom + edited;
  } catch {
    // Fall through to the error below: the parse error is in our edit, not in the user's file.
  }
  throw brokenFile(`${path} lists its servers in a form that cannot be edited safely`);
}
