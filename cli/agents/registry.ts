import { basename } from "../platform/paths.ts";
import { commandsIn } from "../platform/shell.ts";
import { acpAdapter } from "./acp/adapter.ts";
import { ACP_SUFFIX } from "./acp/shipped.ts";
import type { Adapter, TerminalAdapter } from "./adapter.ts";
import { hasFlag, parseArguments } from "./arguments.ts";
import { claude } from "./claude/adapter.ts";
import { cline } from "./cline/adapter.ts";
import { codex } from "./codex/adapter.ts";
import { copilot } from "./copilot/adapter.ts";
import { gemini } from "./gemini/adapter.ts";
import { mentionsAgent } from "./identities.ts";
import { opencode } from "./opencode/adapter.ts";
import { pi } from "./pi/adapter.ts";
import { qwen } from "./qwen/adapter.ts";

export const ADAPTERS: readonly Adapter[] = [claude, codex, gemini, opencode, copilot, cline, qwen, pi];

const acpAdapters = new Map<string, TerminalAdapter>();

/** An agent that speaks ACP has an adapter by its own name, which ends in `-acp`. */
function acpAdapterNamed(name: string): TerminalAdapter | undefined {
  if (!name.endsWith(ACP_SUFFIX)) return undefined;
  const vendor = ADAPTERS.find((adapter) => `${adapter.name}${ACP_SUFFIX}` === name);
  return acpAdapters.getOrInsertComputed(name, () => acpAdapter(name, vendor));
}

export function adapterNamed(name: string): Adapter | undefined {
  return ADAPTERS.find((adapter) => adapter.name === name) ?? acpAdapterNamed(name);
}

export const TERMINAL_ADAPTERS = ADAPTERS.filter((adapter): adapter is TerminalAdapter =>
  adapter.terminal !== undefined
);

export function terminalAdapterNamed(name: string): TerminalAdapter | undefined {
  return TERMINAL_ADAPTERS.find((adapter) => adapter.name === name) ?? acpAdapterNamed(name);
}

function agentIn(argv: readonly string[]): { adapter: TerminalAdapter; args: string[] } | undefined {
  const isScript = /^(node|nodejs|bun)$/.test(basename(argv[0] ?? ""));
  const at = isScript ? argv.findIndex((word, index) => index > 0 && !word.startsWith("-")) : 0;
  const adapter = terminalAdapterNamed(basename(argv[at] ?? "").replace(/^\.|\.(exe|m?js)$/g, ""));
  return adapter && !adapter.isDeclared ? { adapter, args: argv.slice(at + 1) } : undefined;
}

export function isAgentProcess(argv: readonly string[]): boolean {
  return agentIn(argv) !== undefined;
}

/** The agent that a command line starts interactively, directly or through Node, and the arguments that it gets. */
export function recognise(argv: readonly string[]): { adapter: TerminalAdapter; args: string[] } | undefined {
  const found = agentIn(argv);
  return found && isInteractive(found.adapter, found.args) ? found : undefined;
}

function isInteractive({ terminal: { nonInteractive, grammar } }: TerminalAdapter, args: readonly string[]): boolean {
  const { wordUnless } = nonInteractive;
  if (wordUnless && !hasFlag(args, wordUnless) && parseArguments(args, grammar).some(({ flag }) => !flag)) return false;
  // A word after a flag may be that flag's value, so only the first word, or one that follows another, counts.
  const command = args.find((word, index) => !word.startsWith("-") && !args[index - 1]?.startsWith("-"));
  return !nonInteractive.commands.includes(command ?? "") &&
    !hasFlag(args, [...nonInteractive.flags, "--help", "-h", "--version"]);
}

/** Words that can stand before the program in a command. */
const LEAD_IN = /^(\w+=.*|exec|env|command|nice|nohup|time|then|else|do)$/;

/** The agent that a longer command line is going to start, as `npm ci && claude` does. */
export function agentStartedBy(line: string): TerminalAdapter | undefined {
  if (!mentionsAgent(line)) return undefined;
  return commandsIn(line).map((words) => recognise(words.slice(words.findIndex((word) => !LEAD_IN.test(word)))))
    .find(Boolean)?.adapter;
}

/** What the built-in presets use, and a lead agent gets if it names none. */
export const DEFAULT_ADAPTER = claude;

export const MIXED_AGENTS: readonly { name: string; agent: string }[] = [
  { name: "Claude 1", agent: claude.name },
  { name: "Claude 2", agent: claude.name },
  { name: "Codex 1", agent: codex.name },
  { name: "Codex 2", agent: codex.name },
  { name: "Gemini", agent: gemini.name },
];
