import type { Entry } from "../../catalogue.ts";
import type { Operation } from "../../platform/operation.ts";
import { wrapped } from "../../platform/text_width.ts";
import { COMMANDS } from "./commands.ts";
import { allParametersOf, type Parameter, parametersOf } from "./parameters.ts";

const WIDTH = 80;
const VALUE_NAMES: Readonly<Record<string, string>> = {
  size: "ROWSxCOLS",
  message: "TEXT",
  prompt: "TEXT",
  reason: "TEXT",
  cwd: "DIR",
  target: "PANE",
  until: "STATUS",
  request_id: "ID",
  host: "NAME",
  program: "PATH",
  env: "NAME[=VALUE]",
  session_id: "ID",
  agent_id: "NAME",
  content: "TEXT",
  out: "FILE",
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
  on: "POOLS",
  check_on: "POOL",
  reviewer: "AGENT",
  allow: "WHAT",
  turn_limit: "TIME",
  stall_limit: "TIME",
  check_limit: "TIME",
  max_cost: "USD",
  download: "PATH",
  download_to: "DIR",
  allow_host: "NAME",
  next_speaker: "NAME",
  assignee: "NAME",
  tls_cert: "FILE",
  tls_key: "FILE",
  at: "TIME",
  expires: "TIME",
};
const IN_SECONDS = ["timeout", "connect_timeout", "turn_timeout", "turn_timeout_s", "time_limit", "interval"];

/**
 * Help text for inputs that have no description, since their names tell a model enough and tool schemas must stay
 * small.
 */
const PLAIN_MEANINGS: Readonly<Record<string, string>> = {
  session_id: "The discussion's id",
  agent_id: "Your name in it, if you take part",
  topic: "What is to be settled",
  max_rounds: "How many turns each gets",
  content: "What you have to say",
  text: "What you have to say",
  question: "What the human is to decide",
  resolution: "What the human decided",
  reason: "Why",
  id: "Its id",
  title: "Its title",
  state: "Its state",
  assignee: "Who has it",
};

function shownName({ id, names }: Entry): string {
  return id === "grid_create" ? "ROWSxCOLS" : names[0];
}

/** How a parameter is written, such as `PANE` or `-n, --lines N`. */
export function spelling({ key, flag, short, place, type, isOptionalFolder, isList }: Parameter): string {
  const number = IN_SECONDS.includes(key) ? "SECONDS" : "N";
  const value = isOptionalFolder ? "[DIR]" : type === "number" ? number : VALUE_NAMES[key] ?? key.toUpperCase();
  if (place === "passthrough") return `-- ${value}`;
  if (place === "program") return `[--] ${value}...`;
  if (place !== "flag") return isList ? `${value}...` : value;
  return `${short ? `-${short}, ` : ""}--${flag}${type === "boolean" ? "" : ` ${value}`}`;
}

export function meaning({ key, description, choices }: Parameter): string {
  const words = description || (PLAIN_MEANINGS[key] ?? "");
  return choices ? `${words} (${choices.join(", ")})` : words;
}

export function usage(entry: Entry, operation: Operation): string {
  const parameters = parametersOf(operation);
  const written = (...places: Parameter["place"][]): string[] =>
    parameters.filter(({ place }) => places.includes(place))
      .map((parameter) => parameter.isRequired ? spelling(parameter) : `[${spelling(parameter)}]`);
  const name = entry.id === "grid_create" ? [] : [entry.names[0]];
  const needed = parameters.filter(({ place, isRequired }) => place === "flag" && isRequired)
    .map((parameter) => spelling({ ...parameter, short: undefined }));
  const words = [...name, ...written("argument", "text"), ...needed, "[OPTIONS]", ...written("passthrough", "program")];
  return `agentgrid ${words.join(" ")}`;
}

function wrap(text: string, width: number): string[] {
  return wrapped(text.replaceAll("`", ""), width);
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
  ["demo", "See an overnight run in a minute, with no agent or key"],
  ["dispatch", "Hand agents a goal or a plan; come back to merged code"],
  ["2x2 claude", "Open a grid of agents; also codex, gemini, opencode"],
  ["status", "Show who is working, waiting or done"],
  ["send, broadcast", "Prompt one agent, or all; --wait prints the reply"],
  ["new, merge NAME", "Start an agent in a git worktree, and merge its work"],
  ["dash, web", "Watch and steer, in the terminal or a browser"],
] as const;

function rowsOf(entries: readonly Entry[]): (readonly [string, string])[] {
  return entries.map((entry) => [shownName(entry), entry.summary]);
}

function rowsIn(group: string, entries: readonly Entry[]): (readonly [string, string])[] {
  return [...rowsOf(entries), ...group === "Upkeep" ? [COMPLETION] : []];
}

/** The top-level help. It must fit a terminal of 80 by 24, with the prompt. */
export function overview(): string {
  const shown = DAILY.flatMap(([words]) => words.split(/,? /));
  const others = [...GROUPS].map(([group, entries]) => {
    const words = new Set(rowsIn(group, entries).map(([name]) => name.split(" ")[0] ?? ""));
    return [group, [...words].filter((word) => word !== "ROWSxCOLS" && !shown.includes(word)).join(" ")] as const;
  });
  return [
    "agentgrid runs many coding agents at once, also while you are away.",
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
