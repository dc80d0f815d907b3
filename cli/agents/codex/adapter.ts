import type { Launch, LaunchRequest, Signal, Terminal, TerminalAdapter } from "../adapter.ts";
import { hasFlag, parseArguments } from "../arguments.ts";
import { DISCUSSION_SERVER, type ServerLaunch } from "../clients.ts";
import { blockedReason } from "../marks.ts";
import type { Probe } from "../probe.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { IDENTITY } from "./identity.ts";
import { codexFolder, readTurns } from "./rollouts.ts";
import { readBox, readMode, SCREEN_RULES } from "./screen.ts";
import { conversationsSince, countWorkingSubAgents, folderOfThread, openThreads, subAgentEndedAt } from "./threads.ts";

/** The time from its first report to the spinner in its title. */
const SPINNER_GAP_MS = 400;

const ACTIVITIES: Readonly<Record<string, Signal["activity"]>> = {
  idle: "ready",
  done: "ready",
  error: "ready",
  working: "working",
  blocked: "blocked",
};

function serverArgs({ command, args, variables }: ServerLaunch): string[] {
  const settings = { command, args, env_vars: variables, default_tools_approval_mode: "approve" };
  return Object.entries(settings).flatMap((
    [key, value],
  ) => ["-c", `mcp_servers.${DISCUSSION_SERVER}.${key}=${JSON.stringify(value)}`]);
}

function launch({ args: given, resume, fork, place, server }: LaunchRequest): Launch {
  const args = [...(server ? serverArgs(server) : []), ...given];
  // The shared daemon would run every pane's turns with the first pane's environment, and outlive the pane.
  const own = hasFlag(args, ["--no-daemon", "--remote"]) ? [...args] : ["--no-daemon", ...args];
  // With no folder named, it asks whether to go back to the parent's.
  if (fork) return { args: ["fork", fork.conversation, "--cd", place.cwd, ...own] };
  return { args: resume ? ["resume", resume, ...own] : own, conversation: resume };
}

function providerArgs(args: readonly string[]): string[] {
  return parseArguments(args, GRAMMAR).flatMap(({ flag = "", values }) =>
    /^(-p|--profile|--oss|--local-provider)$/.test(flag) || /^model_provider/.test(values[0] ?? "")
      ? values[0] ?? flag
      : []
  );
}

function signalOf({ marks: { report, title, hasWorked }, now }: Probe): Signal | undefined {
  const activity = report && ACTIVITIES[report.state];
  if (!report || !activity) return undefined;
  const source = `its OSC 7501 report says ${report.state}`;
  // It says `idle` while it starts its MCP servers, and refuses `/plan` and other commands until they are up.
  if (report.state === "idle" && !hasWorked && (title?.startsWith("* ") || now - report.at < SPINNER_GAP_MS)) {
    return { activity: "starting", source: `${source}, but it is still starting its MCP servers` };
  }
  return activity === "blocked" ? { activity, source, reason: blockedReason(report) } : { activity, source };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: ["exec", "e", "review", "login", "logout", "mcp", "plugin", "app-server", "update", "doctor", "sandbox"],
    flags: ["-V"],
  },
  grammar: GRAMMAR,
  modes: { ways: { plan: { command: "/plan" } }, flags: [], read: readMode },
  effortArgs: (effort) => ["-c", `model_reasoning_effort=${effort}`],
  launch,
  takesServer: true,

  folderOf: (probe) => hasFlag(probe.args, ["--worktree"]) ? folderOfThread(probe, openThreads(probe).own) : undefined,
  read: (probe) => ({ signal: signalOf(probe), conversation: openThreads(probe).own }),
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[(Pasted Content \d+ chars|Image #\d+)\]( #\d+)?/g,
    pasteSettleMs: 0,
    bangRunsShell: true,
    quitWords: [],
    unknownCommand: (name) => `Unrecognized command '${name}'`,
    interruptKeys: ["Escape"],
    // Escape in its long form (CSI 27 u), which cannot run together with the next key.
    subAgentKeys: { stop: ["Escape", "[27u"], threads: { next: "M-Right", previous: "M-Left" } },
  },
  readTurns,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
  conversationsSince,
  countWorkingSubAgents,
  subAgentEndedAt,
};

export const codex: TerminalAdapter = {
  ...IDENTITY,
  title: "Codex",
  installCommand: "npm install -g @openai/codex",
  loginVariables: /^(OPENAI_\w+|CODEX_(API_KEY|ACCESS_TOKEN))$/,
  loginAt: (place, args) => [codexFolder(place), ...providerArgs(args)],
  sandboxedAt: (base) => ({ folder: `${base}/codex`, settings: { CODEX_HOME: `${base}/codex` } }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
  headless: async () => (await import("./headless.ts")).cli,
};
