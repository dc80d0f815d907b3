import { AgentgridError } from "../../platform/errors.ts";
import type { Launch, LaunchRequest, Reading, Signal, Terminal, TerminalAdapter } from "../adapter.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { DISCUSSION_SERVER } from "../clients.ts";
import { SIGN_IN } from "../faults.ts";
import { blockedReason } from "../marks.ts";
import type { Place, Probe } from "../probe.ts";
import { GRAMMAR, settingsIn } from "./arguments.ts";
import extension from "./extension.js" with { type: "text" };
import { piFolder, readJson, trustOf } from "./home.ts";
import { IDENTITY } from "./identity.ts";
import { readBox, SCREEN_RULES, shownTurns, TRUST } from "./screen.ts";
import { conversationsSince, idOf, readTurns, safeguard, sessionOf, sessionsFolder } from "./sessions.ts";

/** What extension.js writes. A session has no file under `--no-session`. */
interface ExtensionState {
  session?: string;
  cwd?: string;
}

/** How long we wait for our extension to name a session. One that was started by hand may report, and has none. */
const SESSION_MS = 20_000;

const TRUST_FLAGS = ["-a", "--approve", "-na", "--no-approve"];

/** Given an id, Pi would take any session that begins with it, and ask about one of another folder. */
function pathOf(place: Place, conversation: string): string {
  const path = sessionOf(place, conversation);
  if (path) return path;
  throw new AgentgridError("cannot_resume", `Pi has no session ${conversation}`, { hint: "See `pi --resume`." });
}

function conversationArgs({ resume, fork, place }: LaunchRequest): Launch {
  if (resume) return { args: ["--session", pathOf(place, resume)], conversation: resume };
  if (!fork) return { args: [] };
  const conversation = crypto.randomUUID();
  return { args: ["--fork", pathOf(fork.from, fork.conversation), "--session-id", conversation], conversation };
}

function launch(request: LaunchRequest): Launch {
  const { folder, assetFolder, server, allow } = request;
  const { args, conversation } = conversationArgs(request);
  const servers = server && { [DISCUSSION_SERVER]: { command: server.command, args: server.args } };
  return {
    args: ["--extension", `${assetFolder}/agentgrid.js`, ...args, ...request.args],
    // It reports its status only to a terminal that says that it takes reports, which tmux does not.
    env: { PI_PROGRAM_STATUS: "1", AGENTGRID_PI: JSON.stringify({ folder, servers, allow }) },
    conversation,
  };
}

function stateOf({ ownPids, folder }: Probe): ExtensionState | undefined {
  return ownPids.slice(0, 3).map((pid) => readJson<ExtensionState>(`${folder}/pi-${pid}.json`)).find(({ cwd }) => cwd);
}

function signalOf({ marks: { report, pasteModeAt = 0 }, screen, now }: Probe, hasState: boolean): Signal | undefined {
  if (!report) return undefined;
  const hasSession = hasState || now - pasteModeAt > SESSION_MS;
  const source = `it reported "${report.state}"`;
  if (report.state === "working") return { activity: "working", source };
  if (report.state !== "blocked") {
    return hasSession
      ? { activity: "ready", source }
      : { activity: "starting", source: "it has opened no session yet" };
  }
  // It reports its question about trust as one for permission.
  const isTrust = report.kind === "permission" && (!hasSession || TRUST.test(screen.lines.slice(screen.top).join(" ")));
  const reason = isTrust ? "folder trust" : report.kind === "auth" ? SIGN_IN : blockedReason(report);
  return { activity: "blocked", reason, source };
}

function read(probe: Probe): Reading {
  const state = stateOf(probe);
  return { signal: signalOf(probe, state !== undefined), conversation: idOf(state?.session) };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: ["install", "remove", "uninstall", "update", "list", "config", "auth", "mcp"],
    flags: ["-p", "--print", "--mode", "--export", "--list-models", "-v"],
  },
  hidesArguments: true,
  assets: () => ({ "agentgrid.js": extension }),
  grammar: GRAMMAR,
  effortArgs: (effort) => ["--thinking", effort],
  modes: { ways: {}, flags: [], read: () => undefined },
  launch,
  takesServer: true,
  inheritedTrustArgs: (checkout, args) => trustOf(checkout) && !hasFlag(args, TRUST_FLAGS) ? ["--approve"] : [],

  folderOf: (probe) => stateOf(probe)?.cwd,
  read,
  signalsOnlyIfLaunched: true,
  evidenceFolders: (place) => [sessionsFolder(place)],
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[paste #\d+[^\]]*\]/g,
    pasteSettleMs: 0,
    bangRunsShell: true,
    trimsPrompts: true,
    quitWords: [],
    interruptKeys: ["Escape"],
  },
  readTurns,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
  conversationsSince,
  shownTurns,
  safeguard,
};

export const pi: TerminalAdapter = {
  ...IDENTITY,
  title: "Pi",
  installCommand: "npm install -g @earendil-works/pi-coding-agent",
  settingsIn,
  loginVariables: /_(API_KEY|OAUTH_TOKEN)$/,
  loginAt: (place, args) => [
    piFolder(place),
    valueOf(args, ["--provider"], GRAMMAR) ?? /^([^/]+)\//.exec(valueOf(args, ["--model"], GRAMMAR) ?? "")?.[1],
  ],
  sandboxedAt: (base) => ({
    folder: `${base}/pi`,
    settings: { PI_CODING_AGENT_DIR: `${base}/pi`, PI_CODING_AGENT_SESSION_DIR: `${base}/pi/sessions` },
  }),
  permissionsIn: () => ({}),
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
};
