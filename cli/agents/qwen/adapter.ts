import { readText, unlessUnreadable } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Launch, LaunchRequest, Reading, Signal, Terminal, TerminalAdapter } from "../adapter.ts";
import { valueOf } from "../arguments.ts";
import { DISCUSSION_SERVER } from "../clients.ts";
import { type Fault, faultOfTurn, LONG_WAIT_MS } from "../faults.ts";
import type { Probe } from "../probe.ts";
import { HOOK_NAME, hookVariables, readRefusal, REFUSAL_HOOK } from "../refusals.ts";
import { matchRule } from "../screen.ts";
import type { Turn } from "../turns.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { readTurns } from "./chats.ts";
import { projectFolder, qwenFolder } from "./home.ts";
import { IDENTITY } from "./identity.ts";
import { leftFor } from "./input_log.ts";
import { isInitializing, readBox, readMode, SCREEN_RULES } from "./screen.ts";
import { countWorkingSubAgents, subAgentEndedAt } from "./sub_agents.ts";

interface SessionFile {
  sessionId?: string;
  cwd?: string;
  kind?: string;
  startedAt?: number;
}

/** How long its title may be at rest in a turn. */
const TITLE_LAG_MS = 4000;

async function launch(request: LaunchRequest): Promise<Launch> {
  const { args, fork, place, checkout, server, env, folder, assetFolder, isSandboxed } = request;
  const conversation = fork ? (await import("./fork.ts")).copyChat(fork, place) : request.resume;
  const trust = checkout && !isSandboxed && (await import("./trust.ts")).inheritedTrust(place, checkout, folder);
  const mcpServers = server && { [DISCUSSION_SERVER]: { command: server.command, args: server.args, trust: true } };
  return {
    args: [
      ...(mcpServers ? [`--mcp-config=${JSON.stringify({ mcpServers })}`] : []),
      ...(conversation ? ["--resume", conversation] : []),
      ...args,
    ],
    env: { ...hookVariables(env, `${assetFolder}/${HOOK_NAME}`, folder), ...trust },
    conversation,
  };
}

/** Each interactive Qwen Code keeps a file current that is named after its process. Two launchers come before that. */
function sessionFileOf(probe: Probe): SessionFile | undefined {
  return probe.ownPids.values()
    .map((pid) => parseObject<SessionFile>(readText(`${qwenFolder(probe)}/sessions/${pid}.json`)))
    // A file outlives `kill -9`, so an old one may bear a reused pid.
    .find((file) => file?.kind === "tui" && (file.startedAt ?? 0) >= probe.startedAt - 2000);
}

/** Its title is still at rest as a turn begins, and is so again between a tool's end and the next call of the model. */
function isTitleBehind(
  { marks: { titleAt = 0 }, now, startedAt, box, folder }: Probe,
  turn: Turn | undefined,
): boolean {
  if (!turn || turn.updatedAt < startedAt) return false;
  const isBeginning = titleAt < turn.startedAt && now - turn.startedAt < TITLE_LAG_MS;
  // A reply is recorded after the title has changed. The hook forgets a refusal once a later try has succeeded.
  const isOpen = turn.outcome === "open" || (turn.outcome === "failed" && !readRefusal(folder));
  // An interrupt puts the prompt back in the box.
  return isBeginning || (isOpen && now - titleAt < TITLE_LAG_MS && !box?.text);
}

function signalOf(probe: Probe, turn: Turn | undefined): Signal | undefined {
  const { title, screen, box } = probe;
  const rule = matchRule(SCREEN_RULES, screen, box);
  const source = `its title is "${title.trim()}"`;
  if (title.startsWith("✳") && !box) {
    return { activity: "blocked", reason: rule?.id === "question" ? "question" : "permission prompt", source };
  }
  if (/^[◐✳]/.test(title)) return { activity: "working", source };
  if (isTitleBehind(probe, turn)) {
    return { activity: "working", source: "its transcript shows a turn that its title may lag" };
  }
  // A setting keeps its status out of the title.
  return rule?.activity === "working" ? undefined : { activity: "ready", source };
}

/** It sleeps through a `retry-after` of any length, with no sign on its screen, and does not record the length. */
function limitOf(probe: Probe, turn: Turn | undefined): Fault | undefined {
  const fault = faultOfTurn(turn);
  if (!turn || fault?.cause !== "limit") return undefined;
  const refusal = readRefusal(probe.folder);
  const retryAt = refusal?.retryAt ?? null;
  // The hook forgets a refusal as soon as a call succeeds.
  return refusal && retryAt !== null && retryAt - refusal.at > LONG_WAIT_MS ? { ...fault, retryAt } : undefined;
}

function read(probe: Probe): Reading {
  const conversation = sessionFileOf(probe)?.sessionId;
  if (!probe.box && isInitializing(probe.screen)) {
    return { conversation, signal: { activity: "starting", source: "it says that it is initializing" } };
  }
  if (!conversation) return {};
  const turn = unlessUnreadable(() => readTurns(probe, conversation, Infinity).at(-1));
  return { conversation, signal: signalOf(probe, turn), limit: limitOf(probe, turn) };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: [
      "auth",
      "board",
      "channel",
      "extensions",
      "hooks",
      "mcp",
      "review",
      "sandbox",
      "serve",
      "sessions",
      "update",
    ],
    flags: ["-p", "--prompt", "--acp", "--experimental-acp", "--input-format", "-l", "--list-extensions", "-v"],
    wordUnless: ["-i", "--prompt-interactive"],
  },
  assets: () => ({ [HOOK_NAME]: REFUSAL_HOOK }),
  grammar: GRAMMAR,
  modes: {
    ways: {
      "plan": { args: ["--approval-mode", "plan"] },
      "manual": { args: ["--approval-mode", "default"] },
      "accept-edits": { args: ["--approval-mode", "auto-edit"] },
    },
    flags: ["--approval-mode", "-y", "--yolo"],
    read: readMode,
  },
  launch,
  takesServer: true,

  folderOf: (probe) => sessionFileOf(probe)?.cwd,
  read,
  evidenceFolders: (place) => [`${qwenFolder(place)}/sessions`, `${projectFolder(place)}/chats`],
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[Pasted Content \d+ chars\]( #\d+)?/g,
    pasteSettleMs: 150,
    bangRunsShell: false,
    quitWords: ["exit", "quit", ":q", ":q!", ":wq", ":wq!"],
    unknownCommand: (name) => `Unknown command: ${name}`,
    interruptKeys: ["Escape"],
  },
  interruptsSilently: true,
  readTurns,
  leftFor,
  countWorkingSubAgents,
  subAgentEndedAt,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
};

export const qwen: TerminalAdapter = {
  ...IDENTITY,
  title: "Qwen Code",
  installCommand: "npm install -g @qwen-code/qwen-code",
  loginVariables: /^((OPENAI|ANTHROPIC|GEMINI|DASHSCOPE|BAILIAN_\w+)_(API_KEY|BASE_URL)|QWEN_API_KEY)$/,
  loginAt: (
    place,
    args,
  ) => [qwenFolder(place), ...["--auth-type", "--openai-base-url"].map((flag) => valueOf(args, [flag], GRAMMAR))],
  sandboxedAt: (base) => ({
    folder: `${base}/qwen`,
    settings: {
      QWEN_HOME: `${base}/qwen`,
      QWEN_RUNTIME_DIR: `${base}/qwen`,
      QWEN_CODE_TRUSTED_FOLDERS_PATH: undefined,
    },
  }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
};
