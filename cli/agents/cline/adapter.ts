import type { Launch, LaunchRequest, Terminal, TerminalAdapter } from "../adapter.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { REFUSAL_HOOK, refusalFile } from "../refusals.ts";
import { GRAMMAR, permissionsIn, settingsIn } from "./arguments.ts";
import hook from "./hook.js" with { type: "text" };
import { IDENTITY } from "./identity.ts";
import { PASTE_PLACEHOLDER, readBox, readMode, SCREEN_RULES, shownTurns } from "./screen.ts";
import { dataFolder, manifestOf } from "./sessions.ts";
import { conversationsSince, readState, stateFile, titledPrompt } from "./state.ts";
import { readTurns } from "./turns.ts";

/** In the order in which they must load. Its own `--hooks-dir` has no effect. */
const HOOKS = { "status_hook.mjs": hook, "refusal_hook.mjs": REFUSAL_HOOK };

/** `--data-dir` would override these. */
const PLACING = /^CLINE_(SANDBOX|(DB|SESSION|TEAM)_DATA_DIR|PROVIDER_SETTINGS_PATH)$/;

async function launch(request: LaunchRequest): Promise<Launch> {
  const { args, resume, fork, place, env, folder, assetFolder } = request;
  const id = resume ?? (fork && (await import("./fork.ts")).copyConversation(fork.conversation, fork.from, place));
  // Without it, a shared daemon would run every pane's turns with the first pane's environment.
  const isPlaced = hasFlag(args, ["--data-dir"]) || Object.keys(env).some((name) => PLACING.test(name) && env[name]);
  const preloads = Object.keys(HOOKS).map((name) => `"--preload=${assetFolder}/${name}"`);
  return {
    args: ["--tui", ...(isPlaced ? [] : [`--data-dir=${dataFolder(place)}`]), ...(id ? [`--id=${id}`] : []), ...args],
    env: {
      BUN_OPTIONS: [env.BUN_OPTIONS ?? [], preloads].flat().join(" "),
      AGENTGRID_CLINE_STATE: stateFile(folder),
      AGENTGRID_REFUSALS: refusalFile(folder),
      // An advertisement would hold up the first prompt.
      CLINE_DISABLE_CLINE_PASS_NOTICE: "1",
    },
    conversation: id ?? valueOf(args, ["--id"], GRAMMAR),
  };
}

const terminal: Terminal = {
  nonInteractive: {
    commands: "auth config connect dashboard doctor h history hook hub kanban mcp plugin schedule skill update version"
      .split(" "),
    flags: ["--acp", "--json", "--kanban", "--update", "-V", "-z", "--zen", "--plugin-sandbox", "--cline-hub-daemon"],
  },
  // By hand, a prompt with no `--tui` runs one turn and exits.
  hidesArguments: true,
  assets: () => HOOKS,
  grammar: GRAMMAR,
  modes: { ways: { plan: { args: ["--plan"] } }, flags: ["-p", "--plan", "-a", "--act"], read: readMode },
  effortArgs: (effort) => ["--thinking", effort],
  launch,

  folderOf(probe) {
    const conversation = hasFlag(probe.args, ["-c", "--cwd", "--worktree"]) && readState(probe).conversation;
    return conversation ? manifestOf(probe, conversation)?.cwd : undefined;
  },
  read: readState,
  signalsOnlyIfLaunched: true,
  screenRules: SCREEN_RULES,
  readBox,
  keyboard: {
    pastePlaceholder: PASTE_PLACEHOLDER,
    pasteSettleMs: 0,
    bangRunsShell: false,
    quitWords: [],
    interruptKeys: ["Escape"],
  },
  goesOnAfterRefusal: true,
  promptUnderWay: titledPrompt,
  readTurns,
  dialogs: async () => (await import("./dialogs.ts")).dialogs,
  conversationsSince,
  shownTurns,
};

export const cline: TerminalAdapter = {
  ...IDENTITY,
  title: "Cline",
  installCommand: "npm install -g cline",
  settingsIn,
  loginVariables: /^CLINE_(API_KEY|PROVIDER_SETTINGS_PATH)$/,
  loginAt: (place, args) => [dataFolder(place), valueOf(args, ["-P", "--provider"], GRAMMAR)],
  sandboxedAt: (base) => ({
    folder: `${base}/cline`,
    settings: { CLINE_DIR: `${base}/cline`, CLINE_SANDBOX: "1", CLINE_SANDBOX_DATA_DIR: `${base}/cline` },
  }),
  permissionsIn,
  unattended: async () => (await import("./unattended.ts")).unattended,
  terminal,
  history: async () => (await import("./history.ts")).history,
};
