import type { Entry } from "../../catalogue.ts";
import { AgentgridError, EXIT, usageError } from "../../platform/errors.ts";
import { VERSION } from "../../platform/version.ts";
import { completions, completionScript } from "./completion.ts";
import { commandHelp, overview } from "./help.ts";
import { findCommand } from "./lookup.ts";
import { closest } from "./suggest.ts";
import { COMMANDS } from "./commands.ts";

/** Help, version and completion: the words that run no operation. */
export async function answerAboutItself(words: readonly string[], entry: Entry | undefined): Promise<string> {
  if (entry) return commandHelp(entry, await entry.load());
  const [first = "help", ...rest] = words;
  if (["--version", "-V", "-v", "version"].includes(first)) {
    if (rest.some((word) => /^--host(=|$)/.test(word))) {
      throw usageError("That gives only this machine's version", "For a host's: agentgrid hosts check NAME");
    }
    return rest.includes("--json") ? `${JSON.stringify({ version: VERSION })}\n` : `agentgrid ${VERSION}\n`;
  }
  if (first === "completion") return rest.includes("--help") ? overview() : completionScript(rest[0]);
  if (first === "_complete") return (await completions(rest.slice(1))).map((word) => `${word}\n`).join("");
  if (!["help", "--help", "-h"].includes(first)) throw unknownCommand(first);
  const [topic] = rest;
  if (topic === undefined || topic.startsWith("-") || topic === "completion") return overview();
  const command = findCommand(rest);
  if (!command) throw unknownCommand(topic);
  return commandHelp(command.entry, await command.entry.load());
}

function unknownCommand(word: string): AgentgridError {
  const names = [...COMMANDS.filter(({ group }) => group).flatMap(({ names }) => names), "help", "completion"];
  const meant = closest(word, names);
  const suggestion = /^\d/.test(word) ? "A size is ROWSxCOLS, such as 2x3. " : meant ? `Did you mean "${meant}"? ` : "";
  return new AgentgridError("unknown_command", `Unknown command "${word}"`, {
    hint: `${suggestion}See: agentgrid --help`,
    exitCode: EXIT.usage,
  });
}
