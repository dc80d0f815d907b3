import wakeScript from "../../../plugin/scripts/wake.sh" with { type: "text" };
import type { Launch, LaunchRequest, Terminal, TerminalAdapter } from "../adapter.ts";
import { startsFromHistory } from "../arguments.ts";
import { DISCUSSION_SERVER } from "../clients.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { IDENTITY } from "./identity.ts";
import { readPresence } from "./presence.ts";
import { readBox, readMode, SCREEN_RULES } from "./screen.ts";
import { copilotFolder, readTurns, workspaceValue } from "./transcript.ts";

/** Its title changes only at a conversation's first prompt, so a plugin wakes the watcher. */
function plugin(): Record<string, string> {
  // With a hook for errors, the transcript also gets the service's whole answer, which says when a limit ends.
  const events = ["userPromptSubmitted", "notification", "errorOccurred", "agentStop"];
  const hooks = Object.fromEntries(events.map((event) => [event, [{ type: "command", bash: wakeScript }]]));
  return {
    "plugin.json": JSON.stringify({ name: "agentgrid-status", version: "1.0.0", hooks: "hooks.json" }),
    "hooks.json": JSON.stringify({ version: 1, hooks }),
  };
}

/** `--session-id` makes a conversation or resumes it, and unlike `--resume` stays in the folder that it is given. */
async function launch({ args, resume, fork, place, server, assetFolder }: LaunchRequest): Promise<Launch> {
  const copy = fork && (await import("./fork.ts")).copyConversation(fork.conversation, fork.from, place);
  const conversation = resume ?? copy ?? (startsFromHistory(args, GRAMMAR) ? undefined : crypto.randomUUID());
  const config = server &&
    { mcpServers: { [DISCUSSION_SERVER]: { command: server.command, args: server.args, tools: ["*"] } } };
  const tools = config
    ? [`--additional-mcp-config=${JSON.stringify(config)}`, `--allow-tool=${DISCUSSION_SERVER}`]
    : [];
  return {
    args: [...tools, `--plugin-dir=${assetFolder}`, ...(conversation ? [`--session-id=${conversation}`] : []), ...args],
    conversation,
  };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: `app completion config help init instruction login lsp mcp memories plugin sandbox sessions skill update
      version workflow`.split(/\s+/),
    flags: ["-p", "--prompt", "--acp", "--server", "--headless", "--environment-host", "-v"],
  },
  assets: plugin,
  grammar: GRAMMAR,
  modes: {
    ways: { plan: { args: ["--mode", "plan"] }, manual: { args: ["--mode", "interactive"] } },
    flags: ["--mode", "--plan", "--autopilot", "--allow-all", "--yolo"],
    read: readMode,
  },
  effortArgs: (effort) => ["--reasoning-effort", effort],
  launch,
  takesServer: true,

  folderOf(probe) {
    const { conversation } = readPresence(probe);
    return conversation && probe.box ? workspaceValue(probe, conversation, "cwd") : undefined;
  },
  read: readPresence,
  evidenceFolders: (place) => [copilotFolder(place)],
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[(Paste #\d+|Saved pasted content to workspace|\u{1f4f7})[^\]]*\]/gu,
    pasteSettleMs: 0,
    bangRunsShell: true,
    trimsPrompts: true,
    quitWords: ["exit", "quit", "exit print"],
    unknownCommand: (name) => `Unknown command: ${name}`,
    interruptKeys: ["Escape", "Escape"],
  },
  readTurns,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
};

export const copilot: TerminalAdapter = {
  ...IDENTITY,
  title: "GitHub Copilot CLI",
  installCommand: "npm install -g @github/copilot",
  loginVariables: /^COPILOT_(PROVIDER_\w+|GITHUB_TOKEN|GH_HOST)$/,
  loginAt: (place) => [copilotFolder(place)],
  sandboxedAt: (base) => ({ folder: `${base}/copilot`, settings: { COPILOT_HOME: `${base}/copilot` } }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
};
