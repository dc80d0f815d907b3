import { readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Launch, LaunchRequest, Reading, Signal, Terminal, TerminalAdapter } from "../adapter.ts";
import { valueOf } from "../arguments.ts";
import { DISCUSSION_SERVER } from "../clients.ts";
import { type Fault, faultOfTurn, LONG_WAIT_MS } from "../faults.ts";
import type { Probe } from "../probe.ts";
import { HOOK_NAME, hookVariables, readRefusal, REFUSAL_HOOK } from "../refusals.ts";
import { matchRule } from "../screen.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { readTurns } from "./chats.ts";
import { projectFolder, qwenFolder } from "./home.ts";
import { leftFor } from "./input_log.ts";
import { isInitializing, readBox, readMode, SCREEN_RULES } from "./screen.ts";
import { countWorkingSubAgents, subAgentEndedAt } from "./sub_agents.ts";

interface SessionFile {
  sessionId?: string;
  cwd?: string;
  kind?: string;
  startedAt?: number;
}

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

function signalOf({ title, screen, box }: Probe, hasSession: boolean): Signal | undefined {
  if (!box && isInitializing(screen)) return { activity: "starting", source: "it says that it is initializing" };
  if (!hasSession) return undefined;
  const source = `its title is "${title.trim()}"`;
  if (/^[◐✳]/.test(title)) return { activity: title.startsWith("◐") ? "working" : "blocked", source };
  // A setting keeps its status out of the title.
  return matchRule(SCREEN_RULES, screen, box)?.activity === "working" ? undefined : { activity: "ready", source };
}

/** It sleeps through a `retry-after` of any length, with no sign on its screen, and does not record the length. */
function limitOf(probe: Probe, conversation: string): Fault | undefined {
  const turn = readTurns(probe, conversation, Infinity).at(-1);
  const fault = faultOfTurn(turn);
  if (!turn || fault?.cause !== "limit") return undefined;
  const refusal = readRefusal(probe.folder);
  const retryAt = refusal && refusal.at >= turn.startedAt ? refusal.retryAt : null;
  return (retryAt ?? probe.now) - turn.updatedAt > LONG_WAIT_MS ? { ...fault, retryAt } : undefined;
}

function read(probe: Probe): Reading {
  const conversation = sessionFileOf(probe)?.sessionId;
  const signal = signalOf(probe, conversation !== undefined);
  return {
    conversation,
    signal,
    limit: conversation && signal?.activity !== "ready" ? limitOf(probe, conversation) : undefined,
  };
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
  name: "qwen",
  title: "Qwen Code",
  installCommand: "npm install -g @qwen-code/qwen-code",
  settingsVariables: ["QWEN_HOME", "QWEN_RUNTIME_DIR", "QWEN_CODE_TRUSTED_FOLDERS_PATH"],
  parentMarkers:
    /^QWEN_CODE(_(CLI|NO_RELAUNCH|LAUNCHER_PID|STARTUP_VERSION|(SESSION|AGENT|PROMPT)_ID|PROJECT_DIR|MODEL(_IDENTITY)?|(MANAGED_NPM|MESSAGING)_\w+))?$/,
  toolOverrides: /^(PAGER|GIT_PAGER)$/,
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
