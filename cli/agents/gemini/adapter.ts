import type { Launch, LaunchRequest, Signal, Terminal, TerminalAdapter } from "../adapter.ts";
import { hasFlag, parseArguments, valueOf } from "../arguments.ts";
import type { Probe } from "../probe.ts";
import { HOOK_NAME, hookVariables, REFUSAL_HOOK } from "../refusals.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { chatOf, conversationsSince, isResumable, readTurns } from "./chats.ts";
import { geminiFolder } from "./home.ts";
import { IDENTITY } from "./identity.ts";
import { leftFor } from "./input_log.ts";
import { limitOf } from "./limits.ts";
import { safeguard } from "./safeguard.ts";
import { readBox, readMode, SCREEN_RULES, shownTurns, showsRest, TURN_LINE } from "./screen.ts";
import { isTrusted, willAskForTrust } from "./trust.ts";

/** Start-up dialogs open a moment after the input box is drawn, and a paste in between can answer them. */
const DIALOG_GAP_MS = 700;
/** How long we wait for a trust dialog that we expect. An IDE can settle trust in a way that we cannot see. */
const TRUST_DIALOG_MS = 15_000;

/** How long we wait for a resumed conversation to show. It may have been cleared since. */
const HISTORY_MS = 15_000;

const RESUME = ["-r", "--resume"];
const PROMPT = ["-i", "--prompt-interactive"];

function conversationArgs({ args, resume, fork }: LaunchRequest): Launch {
  // It imports the file under a new id.
  if (fork) return { args: ["--session-file", chatOf(fork.from, fork.conversation) ?? "", ...args] };
  if (resume) return { args: ["--resume", resume, ...args], conversation: resume };
  if (hasFlag(args, [...RESUME, "--session-id", "--session-file"])) {
    // It also takes `latest`, and a place in its list.
    const named = valueOf(args, [...RESUME, "--session-id"], GRAMMAR);
    return { args: [...args], conversation: /^[\da-f-]{36}$/.exec(named ?? "")?.[0] };
  }
  // Trusting a folder restarts Gemini with the same arguments, which fails on an id that already has a prompt.
  if (hasFlag(args, PROMPT)) return { args: [...args] };
  const conversation = crypto.randomUUID();
  return { args: ["--session-id", conversation, ...args], conversation };
}

function launch(request: LaunchRequest): Launch {
  const { env, assetFolder, folder } = request;
  return { ...conversationArgs(request), env: hookVariables(env, `${assetFolder}/${HOOK_NAME}`, folder) };
}

/** Given with `--resume`, a prompt goes out without the history, and the next start deletes the conversation. */
function liftPrompt(args: readonly string[]): { args: string[]; prompt: string } | undefined {
  const parsed = hasFlag(args, RESUME) ? parseArguments(args, GRAMMAR) : [];
  const prompts = parsed.filter(({ flag }) => flag === undefined || PROMPT.includes(flag));
  const prompt = prompts.flatMap(({ values }) => values).join(" ");
  const rest = parsed.filter((argument) => !prompts.includes(argument)).flatMap(({ words }) => words);
  return prompt.trim() ? { args: rest, prompt } : undefined;
}

/** It draws an input box first, and throws that away with its text when it comes to load the history. */
function isResuming({ args, screen, box }: Probe, readingFor: number): boolean {
  if (screen.lines.slice(-12).some((line) => /^\s*[\u2800-\u28ff] Resuming session/.test(line))) return true;
  const awaitsHistory = readingFor < HISTORY_MS && hasFlag(args, [...RESUME, "--session-file"]);
  return awaitsHistory && box !== undefined && !screen.lines.slice(0, box.line).some((line) => TURN_LINE.test(line));
}

function signalOf(probe: Probe): Signal | undefined {
  const { title, marks, now } = probe;
  const source = `its title is "${title.trim()}"`;
  const activity = title.startsWith("✋") ? "blocked" : /^[✦⏲]/.test(title) && "working";
  // A resize as a turn ends can leave either title in place for good.
  if (activity) return { activity, source, isDoubtful: showsRest(probe.screen, probe.box) };

  const readingFor = marks.pasteMode ? now - (marks.pasteModeAt ?? 0) : 0;
  if (readingFor < DIALOG_GAP_MS) return { activity: "starting", source: "it has not settled at its input box" };
  if (readingFor < TRUST_DIALOG_MS && willAskForTrust(probe)) {
    return { activity: "starting", source: "it is about to ask whether the folder is trusted" };
  }
  if (isResuming(probe, readingFor)) return { activity: "starting", source: "it is resuming a conversation" };
  return title.startsWith("◇") ? { activity: "ready", source } : undefined;
}

const terminal: Terminal = {
  nonInteractive: {
    commands: ["mcp", "extensions", "skills", "hooks", "gemma", "models"],
    flags: ["-p", "--prompt", "--acp", "--list-sessions", "--list-extensions", "-l", "-v"],
  },
  assets: () => ({ [HOOK_NAME]: REFUSAL_HOOK }),
  grammar: GRAMMAR,
  modes: {
    ways: {
      "plan": { args: ["--approval-mode", "plan"] },
      "manual": { args: ["--approval-mode", "default"] },
      "accept-edits": { args: ["--approval-mode", "auto_edit"] },
    },
    flags: ["--approval-mode", "-y", "--yolo"],
    read: readMode,
  },
  launch,
  liftPrompt,
  inheritedTrustArgs: (checkout, args) =>
    isTrusted(checkout) && !hasFlag(args, ["--skip-trust"]) ? ["--skip-trust"] : [],
  startsAlone: true,

  folderOf: ({ args, pids: [pid = 0], processes }) =>
    hasFlag(args, ["-w", "--worktree"]) ? processes.folder(pid) : undefined,
  read: (probe) => ({ signal: signalOf(probe), limit: limitOf(probe) }),
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[(Pasted Text:|Image) [^\]]*\]/g,
    pasteSettleMs: 150,
    bangRunsShell: false,
    searchesForMentions: true,
    quitWords: ["exit", "quit"],
    interruptKeys: ["Escape"],
  },
  readTurns,
  isResumable,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
  conversationsSince,
  shownTurns,
  leftFor,
  safeguard,
};

export const gemini: TerminalAdapter = {
  ...IDENTITY,
  title: "Gemini CLI",
  installCommand: "npm install -g @google/gemini-cli",
  loginVariables:
    /^(GEMINI_(API_KEY\w*|DEFAULT_AUTH_TYPE)|GOOGLE_(API_KEY|APPLICATION_CREDENTIALS|(CLOUD|GENAI)_\w+|\w+_BASE_URL))$/,
  loginAt: (place) => [geminiFolder(place)],
  sandboxedAt: (base) => ({
    folder: `${base}/.gemini`,
    settings: { GEMINI_CLI_HOME: base, GEMINI_CLI_TRUST_WORKSPACE: "true", GEMINI_CLI_TRUSTED_FOLDERS_PATH: undefined },
  }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
  headless: async () => (await import("./headless.ts")).cli,
};
