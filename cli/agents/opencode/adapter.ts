import { readText } from "../../platform/files.ts";
import { parseObject } from "../../platform/json_lines.ts";
import type { Launch, LaunchRequest, Reading, Signal, Terminal, TerminalAdapter } from "../adapter.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { DISCUSSION_SERVER } from "../clients.ts";
import { type Fault, faultOf, LONG_WAIT_MS } from "../faults.ts";
import type { Probe } from "../probe.ts";
import { showsPrompt } from "../text_match.ts";
import { GRAMMAR, permissionsIn } from "./arguments.ts";
import { conversationsSince, databasePath, firstRunArgs, readTurns } from "./database.ts";
import plugin from "./plugin.js" with { type: "text" };
import { IDENTITY } from "./identity.ts";
import { readBox, readMode, SCREEN_RULES, shownTurns } from "./screen.ts";
import { subAgentEndedAt, titled } from "./sessions.ts";

/** What plugin.js writes. */
interface PluginState {
  conversation?: string;
  busy?: boolean;
  dialog?: string;
  /** Since `at`, it waits until `next` to call the model again. */
  retry?: { message: string; next: number; at: number };
}

/** How long we wait for it to open an earlier conversation. There may be none. */
const OPENING_MS = 20_000;

async function launch(request: LaunchRequest): Promise<Launch> {
  const { args, fork, env, folder, assetFolder, server } = request;
  const resume = fork ? await (await import("./fork.ts")).copyConversation(request, fork.conversation) : request.resume;
  // Every `status` loads the adapters, and has no use for this parser.
  const { parseSettings } = await import("../../platform/settings_json.ts");
  const config = parseSettings(env.OPENCODE_CONFIG_CONTENT || "{}", "OPENCODE_CONFIG_CONTENT") as {
    plugin?: unknown[];
    mcp?: object;
  };
  const url = `file://${`${assetFolder}/plugin.js`.split("/").map(encodeURIComponent).join("/")}`;
  // A caller inside another pane's OpenCode brings that pane's entry along.
  const others = (config.plugin ?? []).filter((entry) => !(Array.isArray(entry) && entry[0] === url));
  const mcp = server &&
    { mcp: { ...config.mcp, [DISCUSSION_SERVER]: { type: "local", command: [server.command, ...server.args] } } };
  // With --auto it answers its own requests for permission. One that it does show is seen on the screen.
  const options = { folder, ...(hasFlag(args, ["--auto"]) && { isAuto: true }) };
  const content = JSON.stringify({ ...config, ...mcp, plugin: [...others, [url, options]] });
  return {
    args: resume ? ["--session", resume, ...args] : [...args],
    env: { OPENCODE_CONFIG_CONTENT: content },
    conversation: resume ?? (hasFlag(args, ["--fork"]) ? undefined : valueOf(args, ["-s", "--session"], GRAMMAR)),
  };
}

const OPENING: Signal = { activity: "starting", source: "it is about to open an earlier conversation" };

/** It shows its home screen first. A prompt sent there starts a conversation that it then leaves. */
function isOpening({ args, marks, now, startedAt }: Probe): boolean {
  return hasFlag(args, ["--fork", "-c", "--continue"]) && now - (marks.pasteModeAt ?? startedAt) < OPENING_MS;
}

/** Its own back-off is short. Only a service's `retry-after` makes it wait long. */
function limitOf({ retry }: PluginState): Fault | undefined {
  const isLong = retry && retry.next - retry.at > LONG_WAIT_MS;
  return isLong ? faultOf("limit", retry.message, retry.at, retry.next) : undefined;
}

function read(probe: Probe): Reading {
  const state = probe.ownPids.slice(0, 2)
    .map((pid) => parseObject<PluginState>(readText(`${probe.folder}/opencode-${pid}.json`))).find(Boolean);
  const signal = state && signalOf(state, probe);
  if (state?.busy) return { conversation: state.conversation, signal, limit: limitOf(state) };
  if (probe.box && shownTurns(probe.screen, probe.box).length === 0) {
    return { signal: !state?.conversation && isOpening(probe) ? OPENING : signal };
  }

  // The plugin hears of a conversation only at a turn. One that is picked from the list shows in the title.
  const candidates = titled(probe, /^OC \| (.+)/.exec(probe.title)?.[1]);
  const own = state?.conversation;
  if (candidates.length > 1) return { signal, ...shownAmong(candidates, own, probe) };
  if (own && candidates.length === 0) return { conversation: own, signal };
  return { conversation: candidates[0], signal };
}

/** Conversations that share a title are told apart by their last turns. With none on screen, nothing has changed. */
function shownAmong(candidates: readonly string[], own: string | undefined, probe: Probe): Reading {
  const lines = probe.box ? shownTurns(probe.screen, probe.box) : [];
  const isShown = (id: string): boolean => {
    const turn = readTurns(probe, id, Infinity).at(-1);
    return showsPrompt(lines, turn?.prompt) || showsPrompt(lines, turn?.reply);
  };
  if (own && candidates.includes(own) && isShown(own)) return { conversation: own };
  const shown = candidates.filter(isShown);
  if (shown.length === 1) return { conversation: shown[0] };
  return { isInDoubt: own !== undefined && (shown.length > 1 || !candidates.includes(own)) };
}

function signalOf(state: PluginState, probe: Probe): Signal {
  if (state.dialog) return { activity: "blocked", reason: state.dialog, source: "our plugin saw a dialog open" };
  if (state.busy) return { activity: "working", source: "our plugin saw a turn begin" };
  // The plugin loads before the screen is drawn, and text sent until then is lost.
  const isDrawn = probe.screen.lines.slice(probe.screen.top).some((line) => line.includes("┃"));
  if (!state.conversation && !isDrawn) return { activity: "starting", source: "its input box is not drawn yet" };
  return { activity: "ready", source: "our plugin sees no turn" };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: [
      "run",
      "serve",
      "web",
      "acp",
      "mcp",
      "debug",
      "providers",
      "auth",
      "upgrade",
      "models",
      "stats",
      "export",
    ],
    flags: ["-v"],
  },
  assets: () => ({ "plugin.js": plugin }),
  grammar: GRAMMAR,
  modes: { ways: { plan: { args: ["--agent", "plan"] } }, flags: ["--agent"], read: readMode },
  launch,
  takesServer: true,
  firstRunArgs,

  read,
  signalsOnlyIfLaunched: true,
  recordsTurnsEarly: true,
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: /\[(Pasted ~\d+ lines?|Image \d+)\]/g,
    pasteSettleMs: 100,
    picksCommandsFromMenu: true,
    bangRunsShell: false,
    quitWords: ["exit", "quit", ":q"],
    interruptKeys: ["Escape", "Escape"],
  },
  readTurns,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
  conversationsSince,
  shownTurns,
  subAgentEndedAt,
};

export const opencode: TerminalAdapter = {
  ...IDENTITY,
  title: "OpenCode",
  installCommand: "npm install -g opencode-ai",
  loginVariables: /^OPENCODE_(API_KEY|AUTH_CONTENT|CONFIG\w*)$/,
  loginAt: (place, args) => [databasePath(place), valueOf(args, ["-m", "--model"], GRAMMAR)?.split("/", 1)[0]],
  sandboxedAt: (base) => ({ folder: `${base}/opencode`, settings: { XDG_DATA_HOME: base, OPENCODE_DB: undefined } }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
  headless: async () => (await import("./headless.ts")).cli,
};
