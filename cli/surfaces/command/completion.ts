import { DECLARED } from "../../agents/declared.ts";
import { TERMINAL_ADAPTERS } from "../../agents/registry.ts";
import type { Entry } from "../../catalogue.ts";
import { readHosts } from "../../hosts/hosts.ts";
import { type Context, createContext } from "../../platform/context.ts";
import { usageError } from "../../platform/errors.ts";
import { splitWords } from "../../platform/shell.ts";
import { presetNames } from "../../presets/library.ts";
import { sessionFiles } from "../../restore/session_file.ts";
import { listPanes, type Pane } from "../../terminal/panes/listing.ts";
import { COMMANDS } from "./commands.ts";
import { findCommand } from "./lookup.ts";
import { COMMON_PARAMETERS, type Parameter, parametersOf } from "./parameters.ts";

// Each script passes the words so far to `_complete`, so none has to change when the commands do.
const SCRIPTS = new Map([
  [
    "bash",
    `_agentgrid() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    COMPREPLY+=("$(printf %q "$word")")
  done < <(agentgrid _complete -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _agentgrid agentgrid
`,
  ],
  [
    "zsh",
    `_agentgrid() {
  local -a found
  found=(\${(f)"$(agentgrid _complete -- "\${(@Q)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
compdef _agentgrid agentgrid
`,
  ],
  [
    "fish",
    `complete -c agentgrid -f -a '(agentgrid _complete -- (commandline -opc)[2..] (commandline -ct | string collect -a) 2>/dev/null)'
complete -c agentgrid -l file -l cwd -r -F
`,
  ],
]);

export function completionScript(shell: string | undefined): string {
  const script = SCRIPTS.get(shell ?? "");
  if (script) return script;
  throw usageError("Name a shell: bash, zsh or fish", 'For example, in ~/.bashrc: eval "$(agentgrid completion bash)"');
}

function ownContext(): Context {
  const caller = { env: Deno.env.toObject(), cwd: Deno.cwd(), isInteractive: false, progress: () => {} };
  return createContext({ ...caller, signal: AbortSignal.timeout(1000) });
}

function livePanes(): Promise<Pane[]> {
  return listPanes(ownContext());
}

async function valuesOf(parameter: Parameter | undefined, { id }: Entry): Promise<readonly string[]> {
  if (parameter?.choices) return parameter.choices;
  if (parameter?.place === "argument" && id.startsWith("preset_")) return presetNames(ownContext());
  if (parameter?.key === "name" && id.startsWith("session_")) {
    return sessionFiles(ownContext()).all().map(({ name }) => name);
  }
  if (parameter?.key === "host" || (parameter?.key === "name" && id.startsWith("hosts_"))) {
    return readHosts(ownContext()).map(({ name }) => name);
  }
  const agents = [...TERMINAL_ADAPTERS, ...DECLARED].map(({ name }) => name);
  switch (parameter?.key) {
    case "agent":
      return agents;
    case "direction":
      return ["right", "down", ...agents];
    case "grid":
      return (await livePanes()).map(({ record }) => record.grid.name);
    case "target":
    case "pane":
      return ["all", ...(await livePanes()).flatMap(({ index, label }) => [String(index), label])];
    default:
      return [];
  }
}

async function candidates(before: readonly string[], current: string): Promise<readonly string[]> {
  if (before.join() === "completion") return [...SCRIPTS.keys()];
  const names = COMMANDS.filter(({ group }) => group).map(({ names }) => names[0].split(" "));
  const nextWords = names.flatMap((words) =>
    words.slice(0, before.length).join() === before.join() ? words[before.length] ?? [] : []
  );
  if (before.length === 0) return [...nextWords, "completion", "help"];
  const command = findCommand(before);
  if (!command || (nextWords.length > 0 && !current.startsWith("-"))) return nextWords;

  const parameters = [...parametersOf(await command.entry.load()), ...COMMON_PARAMETERS];
  const flags = parameters.filter(({ place }) => place === "flag");
  const takingValue = (word: string | undefined): Parameter | undefined =>
    flags.find(({ flag, short, type }) => type !== "boolean" && (word === `--${flag}` || word === `-${short}`));
  if (current.startsWith("-")) return [...flags.map(({ flag }) => `--${flag}`), "--help"];
  const given = command.rest.filter((word, index) => !word.startsWith("-") && !takingValue(command.rest[index - 1]));
  return await valuesOf(
    takingValue(before.at(-1)) ?? parameters.filter(({ place }) => place === "argument")[given.length],
    command.entry,
  );
}

/** bash and fish pass the word as it was typed, such as `Front\ E`. */
function unquoted(typed: string): string {
  const words = splitWords(typed);
  return words?.length === 1 ? words.join("") : typed;
}

/** What the last of some words could become. */
export async function completions(words: readonly string[]): Promise<string[]> {
  const current = unquoted(words.at(-1) ?? "");
  return [...new Set(await candidates(words.slice(0, -1), current))].filter((word) => word.startsWith(current));
}
