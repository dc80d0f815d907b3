import type { Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";
import { allParametersOf, type Parameter, parametersOf } from "./parameters.ts";
import { COMMANDS } from "./commands.ts";

const WIDTH = 80;
const VALUE_NAMES: Readonly<Record<string, string>> = {
  size: "ROWSxCOLS",
  message: "TEXT",
  prompt: "TEXT",
  reason: "TEXT",
  cwd: "DIR",
  pane: "TARGET",
  until: "STATUS",
  timeout: "SECONDS",
  request_id: "ID",
  host: "NAME",
  program: "PATH",
  connect_timeout: "SECONDS",
  env: "NAME[=VALUE]",
  session_id: "ID",
  agent_id: "NAME",
  content: "TEXT",
  out: "FILE",
  turn_timeout: "SECONDS",
  as: "NAME",
  after: "ID,ID",
  story: "ID",
  epic: "ID",
  note: "TEXT",
  description: "TEXT",
  base: "REF",
  into: "BRANCH",
  in: "WHERE",
  check: "CMD",
  time_limit: "SECONDS",
  interval: "SECONDS",
  download: "PATH",
  download_to: "DIR",
};

function shownName({ id, names }: Entry): string {
  return id === "grid_create" ? "ROWSxCOLS" : names[0];
}

/** How a parameter is written, such as `TARGET` or `-n, --lines N`. */
export function spelling({ key, flag, short, place, type, isOptionalFolder }: Parameter): string {
  const value = isOptionalFolder ? "[DIR]" : VALUE_NAMES[key] ?? (type === "number" ? "N" : key.toUpperCase());
  if (place === "passthrough") return `-- ${value}`;
  if (place === "program") return `[--] ${value}...`;
  if (place !== "flag") return value;
  return `${short ? `-${short}, ` : ""}--${flag}${type === "boolean" ? "" : ` ${value}`}`;
}

export function meaning({ description, choices }: Parameter): string {
  return choices ? `${description} (${choices.join(", ")})` : description;
}

export function usage(entry: Entry, operation: Operation): string {
  const parameters = parametersOf(operation);
  const written = (...places: Parameter["place"][]): string[] =>
    parameters.filter(({ place }) => places.includes(place))
      .map((parameter) => parameter.isRequired ? spelling(parameter) : `[${spelling(parameter)}]`);
  const name = entry.id === "grid_create" ? [] : [entry.names[0]];
  return ["agentgrid", ...name, ...written("argument", "text"), "[OPTIONS]", ...written("passthrough", "program")].join(
    " ",
  );
}

function wrap(text: string, width: number): string[] {
  return text.replaceAll("`", "").match(new RegExp(`\\S.{0,${width - 1}}(?=\\s|$)|\\S+`, "g")) ?? [""];
}

function twoColumns(
  rows: readonly (readonly [string, string])[],
  indent = Math.max(...rows.map(([left]) => left.length)) + 4,
): string[] {
  return rows.flatMap(([left, right]) =>
    wrap(right, WIDTH - indent).map((line, index) => (index === 0 ? `  ${left}` : "").padEnd(indent) + line)
  );
}

const LISTED = COMMANDS.filter(({ group }) => group);
const GROUPS = Map.groupBy(LISTED, ({ group = "" }) => group);
const COMPLETION = ["completion", "Print a completion script for bash, zsh or fish"] as const;

const DAILY = [
  ["2x2 claude", "Open a grid of agents; also codex, gemini, opencode"],
  ["status", "Show who is working, waiting or done"],
  ["send 2 TEXT", "Prompt one agent; --wait prints its reply"],
  ["broadcast TEXT", "Prompt them all"],
  ["new, merge NAME", "Start an agent in a git worktree, and merge its work"],
  ["dash, web", "Watch and steer, in the terminal or a browser"],
  ["restore --last", "Bring a grid back, with its conversations"],
] as const;

function rowsOf(entries: readonly Entry[]): (readonly [string, string])[] {
  return entries.map((entry) => [shownName(entry), entry.summary]);
}

function rowsIn(group: string, entries: readonly Entry[]): (readonly [string, string])[] {
  return [...rowsOf(entries), ...group === "Upkeep" ? [COMPLETION] : []];
}

/** It fits a terminal of 80 by 24, with the prompt. */
export function overview(): string {
  const shown = DAILY.flatMap(([words]) => words.split(/,? /));
  const others = [...GROUPS].map(([group, entries]) => {
    const words = new Set(rowsIn(group, entries).map(([name]) => name.split(" ")[0] ?? ""));
    return [group, [...words].filter((word) => word !== "ROWSxCOLS" && !shown.includes(word)).join(" ")] as const;
  });
  return [
    "agentgrid runs many coding agents in a tmux grid.",
    "",
    ...twoColumns(DAILY),
    "",
    ...twoColumns(others),
    "More: agentgrid help COMMAND, a group's name, or all. --json is for scripts.",
    "",
  ].join("\n");
}

/** The commands of a group, of a family such as `net room`, or `all`. Undefined if the words name none of these. */
export function listing(words: readonly string[]): string | undefined {
  const topic = words.join(" ").toLowerCase();
  const sections = [...GROUPS].flatMap(([group, entries]) => {
    const isWhole = ["all", group.toLowerCase(), group.toLowerCase().replace("-", "")].includes(topic);
    const rows = isWhole
      ? rowsIn(group, entries)
      : rowsOf(entries.filter(({ names }) => names[0].startsWith(`${topic} `)));
    return rows.length > 0 ? [`${group}:`, ...twoColumns(rows), ""] : [];
  });
  return sections.length > 0 ? [...sections, "More: agentgrid COMMAND --help", ""].join("\n") : undefined;
}

export function commandHelp(entry: Entry, operation: Operation): string {
  const parameters = allParametersOf(operation);
  const examples = operation.commandLine?.examples?.map((example) => `  agentgrid ${example}`);
  return [
    `Usage: ${usage(entry, operation)}`,
    "",
    ...wrap(`${entry.summary}. ${operation.details ?? ""}`.trim(), WIDTH),
    "",
    ...twoColumns(parameters.map((parameter) => [spelling(parameter), meaning(parameter)])),
    ...(examples ? ["", "Examples:", ...examples] : []),
    "",
  ].join("\n");
}
