// The lists of llms.txt. What stands above its first section is written by hand.
import { parse } from "yaml";
import { SKILLS } from "../cli/agents/skills.ts";
import { DEFAULT_TOOLSETS, TOOLSETS } from "../cli/catalogue.ts";
import { COMMANDS } from "../cli/surfaces/command/commands.ts";

/** The rows of the README's table of pages. */
function pages(readme: string): string[] {
  return [...readme.matchAll(/^\| (\[.*?\]\(docs\/.*?\)) *\| (.*?) *\|\r?$/gm)].map(([, link, subject]) =>
    `${link}: ${subject}`
  );
}

function skills(): string[] {
  return Object.entries(SKILLS).filter(([path]) => path.endsWith("/SKILL.md")).map(([path, text]) => {
    const { name, description } = parse(text.split(/^---$/m)[1] ?? "");
    return `[${name}](skills/${path}): ${description}`;
  });
}

function commands(): string[] {
  return COMMANDS.filter(({ group }) => group).map(({ names: [name], summary }) =>
    `[\`${name}\`](docs/commands.md#${name.replaceAll(" ", "-")}): ${summary}`
  );
}

function toolsets(): string[] {
  return Object.entries(TOOLSETS).map(([name, tools]) => {
    const use = DEFAULT_TOOLSETS.includes(name) ? "on by default" : "opt-in";
    return `[Toolset ${name}, ${use}](docs/mcp.md): ${tools.map((tool) => `\`${tool}\``).join(", ")}`;
  });
}

export function llmsText(current: string, readme: string): string {
  const lists = { "Manual": pages(readme), "Skills": skills(), "Commands": commands(), "MCP tools": toolsets() };
  const sections = Object.entries(lists).map(([title, items]) => `## ${title}\n\n- ${items.join("\n- ")}`);
  return `${[current.replace(/^## [^]*/m, "").trim(), ...sections].join("\n\n")}\n`;
}
