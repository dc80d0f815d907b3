import type { Entry } from "../../catalogue.ts";
import { COMMANDS } from "./commands.ts";
import { meaning, spelling, usage } from "./help.ts";
import { COMMON_PARAMETERS, type Parameter, parametersOf } from "./parameters.ts";

function table(parameters: readonly Parameter[]): string[] {
  if (parameters.length === 0) return [];
  const rows = parameters.map((parameter) => [`\`${spelling(parameter)}\``, meaning(parameter).replaceAll("|", "\\|")]);
  return [[["Input", "Meaning"], ["---", "---"], ...rows].map((row) => `| ${row.join(" | ")} |`).join("\n")];
}

async function section(entry: Entry): Promise<string[]> {
  const operation = await entry.load();
  const [name, ...aliases] = entry.names;
  const lines = [usage(entry, operation), ...operation.commandLine?.examples?.map((line) => `agentgrid ${line}`) ?? []];
  const also = aliases.length > 0 ? `Also: ${aliases.map((alias) => `\`${alias}\``).join(", ")}.` : "";
  return [
    `### ${name}`,
    [`${entry.summary}.`, operation.details, also].filter(Boolean).join(" "),
    ["```sh", ...lines, "```"].join("\n"),
    ...table(parametersOf(operation)),
  ];
}

/** The text of docs/commands.md. */
export async function reference(): Promise<string> {
  const blocks = [
    "# Commands",
    "<!-- Generated from cli/catalogue.ts by `npm run docs`. -->",
    "[Conventions](conventions.md) explains how to name panes, JSON and exit codes. Every command takes these:",
    ...table(COMMON_PARAMETERS),
  ];
  for (const [group, entries] of Map.groupBy(COMMANDS.filter(({ group }) => group), ({ group }) => group)) {
    blocks.push(`## ${group}`, ...(await Promise.all(entries.map(section))).flat());
  }
  return `${blocks.join("\n\n")}\n`;
}
