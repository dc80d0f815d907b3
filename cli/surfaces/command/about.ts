import { CATALOGUE, type Entry } from "../../catalogue.ts";
import { AgentgridError, EXIT } from "../../platform/errors.ts";
import { VERSION } from "../../platform/version.ts";
import { completions, completionScript } from "./completion.ts";
import { commandHelp, overview } from "./help.ts";
import { findCommand } from "./lookup.ts";

/** Help, version and completion: the words that run no operation. */
export async function answerAboutItself(words: readonly string[], entry: Entry | undefined): Promise<string> {
  if (entry) return commandHelp(entry, await entry.load());
  const [first = "help", ...rest] = words;
  if (["--version", "-V", "-v", "version"].includes(first)) {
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
  const names = [...CATALOGUE.filter(({ group }) => group).flatMap(({ names }) => names), "help", "completion"];
  const typed = word.toLowerCase().slice(0, 40);
  const [closest] = names.map((name) => ({
    name,
    distance: typed.length > 2 && name.startsWith(typed) ? 1 : editDistance(typed, name),
  }))
    .filter(({ distance }) => distance <= Math.max(1, Math.floor(typed.length / 3))).sort((a, b) =>
      a.distance - b.distance
    );
  const suggestion = /^\d/.test(word)
    ? "A size is ROWSxCOLS, such as 2x3. "
    : closest
    ? `Did you mean "${closest.name}"? `
    : "";
  return new AgentgridError("unknown_command", `Unknown command "${word}"`, {
    hint: `${suggestion}See: agentgrid --help`,
    exitCode: EXIT.usage,
  });
}

/** Insertions, deletions, changes and swaps of neighbours. */
function editDistance(from: string, to: string): number {
  const rows: number[][] = [];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Infinity;
  for (let i = 0; i <= from.length; i++) {
    const row: number[] = rows[i] = [];
    for (let j = 0; j <= to.length; j++) {
      const change = at(i - 1, j - 1) + Number(from[i - 1] !== to[j - 1]);
      const swap = from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row[j] = i === 0 || j === 0 ? i + j : Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, change, swap);
    }
  }
  return at(from.length, to.length);
}
