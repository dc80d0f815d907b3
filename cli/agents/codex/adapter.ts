import type { Adapter, Probe, Signal } from "../adapter.ts";
import { hasFlag } from "../arguments.ts";
import { blockedReason } from "../marks.ts";
import { conversationsSince, heldConversation, readTurns } from "./rollouts.ts";
import { readBox, SCREEN_RULES } from "./screen.ts";

const ACTIVITIES: Readonly<Record<string, Signal["activity"]>> = {
  idle: "ready",
  done: "ready",
  error: "ready",
  working: "working",
  blocked: "blocked",
};

function signalOf({ marks: { report } }: Probe): Signal | undefined {
  const activity = report && ACTIVITIES[report.state];
  if (!report || !activity) return undefined;
  const source = `its OSC 7501 report says ${report.state}`;
  return activity === "blocked" ? { activity, source, reason: blockedReason(report) } : { activity, source };
}

export const codex: Adapter = {
  name: "codex",
  title: "Codex",
  installCommand: "npm install -g @openai/codex",
  headless: {
    commands: ["exec", "e", "review", "login", "logout", "mcp", "plugin", "app-server", "update", "doctor", "sandbox"],
    flags: ["-V"],
  },
  settingsVariables: ["CODEX_HOME"],
  parentMarkers: /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|CI|VERSION|(SANDBOX|MANAGED|APPLY_PATCH)\w*)$/,
  toolOverrides: /^(NO_COLOR|PAGER|GIT_PAGER|GH_PAGER)$/,
  // The shared daemon would run every pane's turns with the first pane's environment, and outlive the pane.
  launch: ({ args }) => ({ args: hasFlag(args, ["--no-daemon", "--remote"]) ? [...args] : ["--no-daemon", ...args] }),

  read: (probe) => ({ signal: signalOf(probe), conversation: heldConversation(probe) }),
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[(Pasted Content \d+ chars|Image #\d+)\]( #\d+)?/g,
    pasteSettleMs: 0,
    bangRunsShell: true,
    quitWords: [],
    unknownCommand: (name) => `Unrecognized command '${name}'`,
    interruptKeys: ["Escape"],
  },
  readTurns,
  history: async () => (await import("./history.ts")).history,
  conversationsSince,
};
