import type { Launch, LaunchRequest, Terminal, TerminalAdapter } from "../adapter.ts";
import { valueOf } from "../arguments.ts";
import { DISCUSSION_SERVER } from "../clients.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { IDENTITY } from "./identity.ts";
import { readBox, readMode, SCREEN_RULES } from "./screen.ts";
import { configFolder, readSessionFile, sessionFileOf, sessionsFolder } from "./session_file.ts";
import { subAgentEndedAt } from "./sub_agents.ts";
import { hasTimers, readTurns, transcriptFolder } from "./transcript.ts";

/** With `=`, a flag cannot swallow a prompt that follows it. */
function launch({ args, resume, fork, assetFolder, server, isSandboxed }: LaunchRequest): Launch {
  const config = server && { mcpServers: { [DISCUSSION_SERVER]: { command: server.command, args: server.args } } };
  const tools = config ? [`--mcp-config=${JSON.stringify(config)}`, `--allowedTools=mcp__${DISCUSSION_SERVER}`] : [];
  const plugin = isSandboxed ? [] : [`--plugin-dir=${assetFolder}`];
  const conversation = fork ? crypto.randomUUID() : resume;
  const choice = !conversation
    ? []
    : fork
    ? ["--resume", fork.conversation, "--fork-session", "--session-id", conversation]
    : ["--resume", conversation];
  return { args: [...tools, ...plugin, ...choice, ...args], conversation };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: ["auth", "doctor", "gateway", "install", "logs", "mcp", "plugin", "plugins", "setup-token", "update"],
    flags: ["-p", "--print", "--bg", "-v"],
  },
  assets: async () => (await import("./plugin.ts")).PLUGIN,
  grammar: GRAMMAR,
  modes: {
    ways: {
      "plan": { args: ["--permission-mode", "plan"] },
      "manual": { args: ["--permission-mode", "default"] },
      "accept-edits": { args: ["--permission-mode", "acceptEdits"] },
    },
    flags: ["--permission-mode", "--dangerously-skip-permissions"],
    read: readMode,
  },
  effortArgs: (effort) => ["--effort", effort],
  launch,
  takesServer: true,

  folderOf: (probe) => sessionFileOf(probe)?.file.cwd,
  read: readSessionFile,
  evidenceFolders: (place) => [sessionsFolder(place), transcriptFolder(place)],
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[(Pasted text|Image|\.\.\.Truncated text) #\d+[^\]]*\]/g,
    pasteSettleMs: 0,
    bangRunsShell: true,
    quitWords: ["exit", "quit", ":q", ":q!", ":wq", ":wq!"],
    unknownCommand: (name) => `Unknown command: ${name}`,
    interruptKeys: ["Escape"],
    subAgentKeys: { stop: ["C-x", "C-k"] },
  },
  interruptsSilently: true,
  readTurns,
  subAgentEndedAt,
  hasTimers,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
};

export const claude: TerminalAdapter = {
  ...IDENTITY,
  title: "Claude Code",
  installCommand: "npm install -g @anthropic-ai/claude-code",
  loginVariables: /^(ANTHROPIC_\w+|CLAUDE_CODE_(OAUTH_\w+|USE_\w+|CLIENT_(CERT|KEY\w*)))$/,
  loginAt: (place, args) => [configFolder(place), valueOf(args, ["--settings"], GRAMMAR)],
  sandboxedAt: (base) => ({ folder: `${base}/claude`, settings: { CLAUDE_CONFIG_DIR: `${base}/claude` } }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
  headless: async () => (await import("./headless.ts")).cli,
};
