import { AgentgridError, EXIT, usageError } from "../../platform/errors.ts";
import { closest } from "../../platform/suggest.ts";
import { VERSION } from "../../platform/version.ts";
import { COMMANDS } from "./commands.ts";
import { completions, completionScript } from "./completion.ts";
import { commandHelp, listing, overview } from "./help.ts";
import { findCommand } from "./lookup.ts";
import { siblingMeant } from "./suggest.ts";

/** Handles help, version and completion, which run no operation. */
export async function runBuiltIn(words: readonly string[]): Promise<string> {
  const [first = "help", ...rest] = words;
  if (["--version", "-V", "-v", "version"].includes(first)) {
    if (rest.some((word) => /^--host(=|$)/.test(word))) {
      throw usageError("That gives only this machine's version", "For a host's: agentgrid hosts check NAME");
    }
    return rest.includes("--json") ? `${JSON.stringify({ version: VERSION })}\n` : `agentgrid ${VERSION}\n`;
  }
  if (first === "completion") return rest.includes("--help") ? overview() : completionScript(rest[0]);
  if (first === "_complete") return (await completions(rest.slice(1))).map((word) => `${word}\n`).join("");
  const named = ["help", "--help", "-h"].includes(first) ? rest : words;
  if (named.includes("--all")) return listing(["all"]) ?? "";
  const topic = named.slice(0, [...named, "-"].findIndex((word) => word.startsWith("-")));
  if (named === rest && (topic.length === 0 || topic[0] === "completion")) return overview();
  const [command, family] = [findCommand(topic), listing(topic)];
  // `task` alone runs `task list`, but whoever asks about it wants to know of `task add` too.
  const own = command && (!family || command.entry.names[0] === topic.join(" ")) &&
    commandHelp(command.entry, await command.entry.load());
  const isAsked = named === rest || command !== undefined ||
    COMMANDS.some(({ names }) => names[0].startsWith(`${topic.join(" ")} `));
  if (!isAsked || !(own || family)) throw unknownCommand(topic.length > 0 ? topic : [first]);
  return [own, family].filter(Boolean).join("\n");
}

function unknownCommand([first = "", second]: readonly string[]): AgentgridError {
  const names = [...COMMANDS.filter(({ group }) => group).flatMap(({ names }) => names), "help", "completion"];
  const isFamily = second !== undefined && names.some((name) => name.startsWith(`${first} `));
  const word = isFamily ? `${first} ${second}` : first;
  const meant = isFamily ? siblingMeant(first, second) : closest(word, names);
  const suggestion = /^\d/.test(word) ? "A size is ROWSxCOLS, such as 2x3. " : meant ? `Did you mean "${meant}"? ` : "";
  return new AgentgridError("unknown_command", `Unknown command "${word}"`, {
    hint: `${suggestion}See: agentgrid ${isFamily ? `${first} ` : ""}--help`,
    exitCode: EXIT.usage,
  });
}
