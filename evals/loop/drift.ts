// Where the words that people and agents read have parted from the program.
import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { readText, statOf } from "../../cli/platform/files.ts";
import type { Live } from "./live.ts";

const FILES = ["README.md", "AGENTS.md", "CONTRIBUTING.md", "SECURITY.md", "llms.txt"];
const FOLDERS = ["docs", "skills", "plugin/commands", "plugin/agents", "extension"];
const REFERENCE = "docs/commands.md";
/** One tells of an earlier tool's commands, and the other is generated. */
const UNREAD = ["docs/switching.md", REFERENCE];
const REGENERATE = "run `npm run docs`";
const ABOUT_ITSELF = ["help", "version", "completion"];

/** The code of a Markdown text, a line at a time: its fenced blocks and its spans. */
function codeIn(text: string): string[] {
  return [...text.matchAll(/^\s*```.*\n([^]*?)^\s*```|`([^`]+)`/gm)].flatMap(([, block, span = ""]) =>
    block?.replaceAll("\\\n", " ").split("\n") ?? [span.replace(/\s+/g, " ")]
  );
}

/** The words after each `agentgrid` that starts a command. Quoted text is one word. */
function invocationsIn(line: string): string[][] {
  return line.replace(/"\$\(|\$\(/g, ";").replace(/'[^']*'|"[^"]*"/g, "TEXT").replace(/(^|\s)#.*/, "")
    .split(/&&|[;()]|\s\|+\s/)
    .map((command) => command.trim().replace(/^(\$ |\w+=\S* )+/, "").split(/\s+/))
    .flatMap(([program, ...words]) =>
      program === "agentgrid" ? [words] : program === "agentgrid-mcp" ? [["mcp-serve", ...words]] : []
    );
}

function faultOf(words: readonly string[], { commands }: Live): string | undefined {
  const named = words[0] === "--json" ? words.slice(1) : words;
  const [first = "", second] = /^\d+x\d+$/.test(named[0] ?? "") ? ["grid"] : named;
  // Anything else is a flag of the program itself, a place-holder or a version.
  if (!/^[a-z][a-z-]*$/.test(first) || ABOUT_ITSELF.includes(first)) return undefined;
  const find = (name: string) => commands.find(({ names }) => names.includes(name));
  const command = find(`${first} ${second}`) ?? find(first);
  if (!command) return `there is no command \`${first}\``;
  const isFamily = commands.some(({ names }) => names.some((name) => name.startsWith(`${first} `)));
  if (isFamily && /^[a-z]+$/.test(second ?? "") && !find(`${first} ${second}`)) {
    return `there is no command \`${first} ${second}\``;
  }
  const end = named.findIndex((word, at) => word === "--" || (command.takesProgram && at > 0 && !word.startsWith("-")));
  const flags = named.slice(0, end < 0 ? undefined : end).flatMap((word) =>
    /^\[?--([a-z][\w-]*)/.exec(word)?.[1] ?? []
  );
  const unknown = flags.find((flag) => flag !== "help" && !command.flags.includes(flag));
  return unknown && `\`${command.names[0]}\` has no flag \`--${unknown}\``;
}

/** Words that begin like a tool's name, and are no tool, key or error code. */
function strayToolsIn(line: string, { tools, sourceWords }: Live): string[] {
  const known = new Set([...tools.flatMap(({ name, keys }) => [name, ...keys]), ...sourceWords]);
  const families = new Set(tools.map(({ name }) => name.split("_")[0]));
  const [, word = "", family] = /^(?:mcp__\w+?__)?(([a-z]+)_[a-z_]+)(?=$|[ (])/.exec(line.trim()) ?? [];
  return families.has(family) && !known.has(word) ? [word] : [];
}

/** What one text names that does not exist. */
export function staleMentions(text: string, live: Live): string[] {
  const faults = codeIn(text).flatMap((line) => [
    ...invocationsIn(line).flatMap((words) => faultOf(words, live) ?? []),
    ...strayToolsIn(line, live).map((name) => `there is no MCP tool \`${name}\``),
  ]);
  return [...new Set(faults)];
}

/** The anchor of each heading, as GitHub makes it. A heading that comes again gets `-1`, then `-2`. */
function anchorsIn(text: string): string[] {
  const slugs = [...text.replace(/^\s*```[^]*?^\s*```/gm, "").matchAll(/^\ufeff?#+ +(.*)/gm)].map(([, title = ""]) =>
    title.trim().toLowerCase().replace(/\]\(.*?\)|[^\p{L}\p{N}_ -]/gu, "").replaceAll(" ", "-")
  );
  return [...Map.groupBy(slugs, (slug) => slug).values()]
    .flatMap((same) => same.map((slug, at) => at > 0 ? `${slug}-${at}` : slug));
}

function brokenLinks(path: string, text: string): string[] {
  return [...text.matchAll(/\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]+))?/g)].flatMap(([, target = "", anchor]) => {
    const file = target ? join(dirname(path), target) : path;
    if (!statOf(file)) return [`the link to \`${target}\` leads nowhere`];
    const isFound = !anchor || !file.endsWith(".md") || anchorsIn(readText(file) ?? "").includes(anchor);
    return isFound ? [] : [`the link to \`${target}#${anchor}\` names no heading`];
  });
}

function textsOf(root: string): Map<string, string> {
  const inFolders = FOLDERS.filter((folder) => statOf(`${root}/${folder}`)).flatMap((folder) =>
    readdirSync(`${root}/${folder}`, { recursive: true, encoding: "utf8" })
      .filter((name) => /\.(md|toml)$/.test(name)).sort().map((name) => `${folder}/${name}`)
  );
  const clean = (text = "") => text.replace(/^\ufeff|\r(?=\n)/g, "");
  return new Map([...FILES, ...inFolders].map((path) => [path, clean(readText(`${root}/${path}`))]));
}

/** A line for each difference, starting with the file to mend. */
export function driftIn(root: string, live: Live): string[] {
  const texts = textsOf(root);
  const leftOut = (path: string, kind: string, names: readonly string[]): string[] => {
    const code = codeIn(texts.get(path) ?? "");
    return names.filter((name) => !code.includes(name))
      .map((name) => `${path}: the ${kind} \`${name}\` is left out${path === "llms.txt" ? `; ${REGENERATE}` : ""}`);
  };
  const tools = live.tools.map(({ name }) => name);
  const unlinked = [...texts.keys()].filter((path) =>
    /^docs\/|\/SKILL\.md$/.test(path) && !texts.get("llms.txt")?.includes(`(${path})`)
  );
  return [
    ...texts.get(REFERENCE) === live.reference ? [] : [`${REFERENCE}: it is out of date; ${REGENERATE}`],
    ...leftOut("llms.txt", "command", live.commands.flatMap(({ names }) => names.slice(0, 1))),
    ...leftOut("llms.txt", "MCP tool", tools),
    ...leftOut("docs/mcp.md", "MCP tool", tools),
    ...unlinked.map((path) => `llms.txt: it has no link to \`${path}\`; list it in the README, and ${REGENERATE}`),
    ...[...texts].flatMap(([path, text]) =>
      [...UNREAD.includes(path) ? [] : staleMentions(text, live), ...brokenLinks(`${root}/${path}`, text)]
        .map((fault) => `${path}: ${fault}`)
    ),
  ];
}
