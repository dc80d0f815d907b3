// Agents that are known as data, with no adapter. Users declare their own in config.json in the same terms.
import { MASK } from "../platform/secrets.ts";
import { acpNameOf, SHIPPED } from "./acp/shipped.ts";
import { AGENT_NAMES } from "./identities.ts";

export const RULE_STATUSES = ["idle", "running", "needs-input", "done", "failed"] as const;

export interface DeclaredRule {
  status: typeof RULE_STATUSES[number];
  /** A regular expression, tried on the last lines of the screen. */
  pattern: string;
  lastLines: number;
  reason?: string | undefined;
}

/** For an agent with no rules. A prompt that is pasted into a dialog is lost, and its Enter says yes. */
export const DIALOG_RULE: DeclaredRule = {
  status: "needs-input",
  pattern: String.raw`\b(?:[Ee]nter (?:to )?(?:select|confirm)|[Pp]ress (?:[Ee]nter|any key) to (?:open|continue))\b|` +
    String.raw`(?:[(\[][Yy](?:es)?/[Nn]o?[)\]]|\(Y\)es/\(N\)o.{0,80}\]):?\s*(?![^])`,
  lastLines: 5,
  reason: "dialog",
};

/**
 * In arguments and paths, `{id}` is the conversation and `{folder}` one of ours. `{prompt_file}` holds the first prompt.
 * `{prompt}` is its text, which every user of the machine can then read in the process list, so none of ours has it.
 */
export interface Declaration {
  name: string;
  title: string;
  /** The command line that starts it. */
  command: string;
  install?: string | undefined;
  /** `command` speaks the Agent Client Protocol, so none of the keys below is needed. */
  isAcp?: boolean | undefined;
  /** Starts it with no prompt. With `{id}` in these, we choose the conversation's id and so can resume it. */
  startArgs?: readonly string[] | undefined;
  /** Starts it with a first prompt, in place of `startArgs`. Without these a first prompt is pasted. */
  promptArgs?: readonly string[] | undefined;
  resumeArgs?: readonly string[] | undefined;
  /** Flags by which a user may give it a first prompt, besides the one in `promptArgs`. */
  promptFlags?: readonly string[];
  /** Flags whose value is a secret, though their name does not say so. */
  secretFlags?: readonly string[];
  /** A word by itself is a first prompt. */
  takesPromptWord?: boolean;
  /** A word by itself is a file, and never a subcommand. */
  takesFiles?: boolean;
  /** Where a conversation may be written. `~` is the home folder, `$NAME` a setting, and `*` any one folder. */
  transcript?: readonly string[] | undefined;
  /** Text that a transcript holds once it has a message from the user. */
  messageMark?: string | undefined;
  /** Variables that say where its files are. */
  settingsVariables?: readonly string[] | undefined;
  rules?: readonly DeclaredRule[] | undefined;
  /** The user's entry says how it is started or resumed, or where its transcript is. */
  isSpelledOut?: boolean;
}

const BUILT_IN: readonly Declaration[] = [
  {
    name: "aider",
    title: "Aider",
    command: "aider",
    install: "python -m pip install aider-install && aider-install",
    startArgs: ["--chat-history-file", "{folder}/{id}.md"],
    resumeArgs: ["--chat-history-file", "{folder}/{id}.md", "--restore-chat-history"],
    takesFiles: true,
    transcript: ["{folder}/{id}.md"],
    messageMark: "\n#### ",
  },
  {
    name: "amp",
    title: "Amp",
    command: "amp",
    install: "curl -fsSL https://ampcode.com/install.sh | bash",
    resumeArgs: ["threads", "continue", "{id}"],
  },
  {
    name: "cline",
    title: "Cline",
    command: "cline",
    install: "npm install -g cline",
    startArgs: ["--tui"],
    takesPromptWord: true,
    resumeArgs: ["--id", "{id}"],
    secretFlags: ["-k"],
  },
  {
    name: "copilot",
    title: "GitHub Copilot CLI",
    command: "copilot",
    install: "npm install -g @github/copilot",
    startArgs: ["--session-id", "{id}"],
    resumeArgs: ["--session-id", "{id}"],
    promptFlags: ["-i", "--interactive"],
    transcript: ["$COPILOT_HOME", "~/.copilot"].map((home) => `${home}/session-state/{id}/events.jsonl`),
    messageMark: '"type":"user.message"',
    settingsVariables: ["COPILOT_HOME"],
  },
  {
    name: "cursor",
    title: "Cursor CLI",
    // `cursor` itself is the editor.
    command: "cursor-agent",
    install: "curl https://cursor.com/install -fsS | bash",
    takesPromptWord: true,
    resumeArgs: ["--resume", "{id}"],
  },
  {
    name: "goose",
    title: "Goose",
    command: "goose",
    install: "curl -fsSL https://github.com/aaif-goose/goose/releases/download/stable/download_cli.sh | bash",
    startArgs: ["session", "-n", "{id}"],
    promptArgs: ["run", "-s", "-n", "{id}", "-i", "{prompt_file}"],
    promptFlags: ["-t", "--text"],
    resumeArgs: ["session", "--resume", "-n", "{id}"],
  },
  {
    name: "hermes",
    title: "Hermes",
    command: "hermes",
    install: "curl -fsSL https://hermes-agent.nousresearch.com/install.sh | bash",
    promptArgs: ["chat", "--query-file", "{prompt_file}"],
    promptFlags: ["-q", "--query"],
    resumeArgs: ["--resume", "{id}"],
    settingsVariables: ["HERMES_HOME"],
  },
  {
    name: "pi",
    title: "Pi",
    command: "pi",
    install: "npm install -g @earendil-works/pi-coding-agent",
    startArgs: ["--session", "{folder}/{id}.jsonl"],
    takesPromptWord: true,
    resumeArgs: ["--session", "{folder}/{id}.jsonl"],
    transcript: ["{folder}/{id}.jsonl"],
    messageMark: '"role":"user"',
    settingsVariables: ["PI_CODING_AGENT_DIR"],
  },
  {
    name: "qwen",
    title: "Qwen Code",
    command: "qwen",
    install: "npm install -g @qwen-code/qwen-code",
    startArgs: ["--session-id", "{id}"],
    resumeArgs: ["--resume", "{id}"],
    promptFlags: ["-i", "--prompt-interactive"],
    transcript: ["$QWEN_RUNTIME_DIR", "$QWEN_HOME", "~/.qwen"].map((home) => `${home}/projects/*/chats/{id}.jsonl`),
    settingsVariables: ["QWEN_HOME", "QWEN_RUNTIME_DIR"],
    messageMark: '"type":"user"',
  },
  ...SHIPPED.map(([name, title, command, install]) => (
    { name: acpNameOf(name), title: `${title} (ACP)`, command, install, isAcp: true }
  )),
];

/** The agents that are known only as data. */
export const DECLARED = BUILT_IN.filter(({ name }) => !AGENT_NAMES.includes(name));

/**
 * An agent with an adapter may have one too. It serves where the adapter cannot: for an entry in config.json that starts
 * the agent through another program, or with arguments of its own for a conversation.
 */
export function builtInDeclaration(name: string): Declaration | undefined {
  return BUILT_IN.find((declaration) => declaration.name === name);
}

/** Arguments as they may be stored, for an agent that takes a secret by a flag whose name does not say so. */
export function withoutSecretValues(name: string, args: readonly string[]): string[] {
  const { secretFlags = [] } = builtInDeclaration(name) ?? {};
  return args.map((word, at) => {
    if (secretFlags.includes(args[at - 1] ?? "")) return MASK;
    const joined = secretFlags.find((flag) => word !== flag && word.startsWith(flag));
    return joined ? `${joined}=${MASK}` : word;
  });
}

/** Whether a declaration whose command is an adapter's program is followed in place of that adapter. */
export function overridesAdapter(declaration: Declaration | undefined, adapter: string): boolean {
  return Boolean(declaration?.isSpelledOut && builtInDeclaration(adapter));
}

/** The name of the adapter that drives a declared agent over ACP, if it speaks that. */
export function acpAdapterNameOf({ name, isAcp }: Declaration): string | undefined {
  return isAcp ? acpNameOf(name) : undefined;
}

/** By its own name or, as records have it, by its adapter's. */
export function declarationNamed(declarations: readonly Declaration[], name: string): Declaration | undefined {
  return declarations.find((one) => one.name === name) ?? declarations.find((one) => acpAdapterNameOf(one) === name);
}
