import { statOf } from "../../platform/files.ts";
import { absolute } from "../../platform/paths.ts";
import { pickVariables } from "../../platform/programs.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { pickKeys } from "../headless_cli.ts";
import {
  ALLOW_HINT,
  certain,
  type Conditions,
  merged,
  type Obstacle,
  type OwnState,
  pathsIn,
  possible,
  settingsIn,
  type Setup,
  type Unattended,
} from "../unattended.ts";
import { GRAMMAR, modeIn, permissionsIn } from "./arguments.ts";
import { configFolder } from "./session_file.ts";

interface Settings {
  env: Environment;
  apiKeyHelper: string;
  permissions: { defaultMode?: string; allow?: string[]; deny?: string[] };
  hooks: { PermissionRequest?: unknown; PreToolUse?: unknown };
  skipDangerousModePermissionPrompt: boolean;
  enableAllProjectMcpServers: boolean;
  enabledMcpjsonServers: string[];
  disabledMcpjsonServers: string[];
}

/** Its `.claude.json`. */
interface State {
  hasCompletedOnboarding: boolean;
  hasSeenAutoDefaultNudge: boolean;
  bypassPermissionsModeAccepted: boolean;
  primaryApiKey: string;
  oauthAccount: object;
  customApiKeyResponses: { approved?: string[]; rejected?: string[] };
  projects: Record<string, Partial<Settings> & { hasTrustDialogAccepted?: boolean }>;
}

/** It remembers an API key by this many of its last characters. */
const KEY_END = 20;
const KEPT_SETTINGS =
  /^(apiKeyHelper|model|modelOverrides|forceLogin\w+|effortLevel|alwaysThinkingEnabled|language|outputStyle|theme)$/;
const OWN_VARIABLE = /^(ANTHROPIC_|CLAUDE_|DISABLE_|(API|BASH_\w+)_TIMEOUT_MS$|MAX_THINKING_TOKENS$)/;
const CLOUD = /^CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|ANTHROPIC_AWS)$/;

function folderOf({ env, cwd }: Setup): string {
  return configFolder({ settings: env, cwd });
}

function stateOf(setup: Setup): Partial<State> {
  return settingsIn<State>(`${setup.env.CLAUDE_CONFIG_DIR ? folderOf(setup) : setup.env.HOME}/.claude.json`);
}

/** The user's settings, those of a project, and those of `--settings`. The last counts most. */
function layersOf(setup: Setup, project: string | undefined): Partial<Settings>[] {
  const files = project ? ["settings.json", "settings.local.json"].map((name) => `${project}/.claude/${name}`) : [];
  const given = valueOf(setup.args, ["--settings"], GRAMMAR) ?? "{}";
  return [
    ...[`${folderOf(setup)}/settings.json`, ...files].map(settingsIn<Settings>),
    /^\s*\{/.test(given) ? parseSettings(given, "--settings") as Settings : settingsIn(absolute(given, setup.cwd)),
  ];
}

function ownState(setup: Setup, repository: string): OwnState {
  const [folder, state, own] = [folderOf(setup), stateOf(setup), merged(...layersOf(setup, undefined))];
  const all: Environment = { ANTHROPIC_API_KEY: state.primaryApiKey, ...setup.env, ...own.env };
  const isOwn = (name: string): boolean =>
    OWN_VARIABLE.test(name) || Boolean(all.CLAUDE_CODE_USE_BEDROCK && name.startsWith("AWS_")) ||
    Boolean(all.CLAUDE_CODE_USE_VERTEX && /^(CLOUD_ML_|VERTEX_|GOOGLE_(APPLICATION|CLOUD)_)/.test(name));
  const keyEnd = all.ANTHROPIC_API_KEY?.slice(-KEY_END) ?? "";
  const isKeyRejected = state.customApiKeyResponses?.rejected?.includes(keyEnd);
  const trusted = { hasTrustDialogAccepted: true, hasClaudeMdExternalIncludesWarningShown: true };
  return {
    files: {
      ".claude.json": JSON.stringify({
        ...pickKeys(state, /^(oauthAccount|userID|theme|has\w+|last\w+(Version|Seen)|\w+(Dismissed|Complete))$/),
        hasCompletedOnboarding: true,
        hasSeenAutoDefaultNudge: true,
        customApiKeyResponses: { approved: keyEnd && !isKeyRejected ? [keyEnd] : [], rejected: [] },
        projects: { [repository]: trusted, [setup.cwd]: trusted },
      }),
      "settings.json": JSON.stringify({
        ...pickKeys(own, KEPT_SETTINGS),
        permissions: { deny: own.permissions?.deny },
        skipDangerousModePermissionPrompt: true,
      }),
    },
    logins: pathsIn(folder, [".credentials.json"]),
    links: pathsIn(folder, ["CLAUDE.md", "rules", "skills", "agents", "commands", "output-styles"]),
    env: {
      ...pickVariables(all, isOwn),
      ...(isKeyRejected && { ANTHROPIC_API_KEY: undefined }),
      // Without it, root may not skip permissions.
      IS_SANDBOX: "1",
      DISABLE_AUTOUPDATER: "1",
    },
  };
}

function loginObstacle(setup: Setup, own: Partial<Settings>, { allow }: Conditions): Obstacle | undefined {
  const [env, state] = [{ ...setup.env, ...own.env }, stateOf(setup)];
  const tokenHint = "Run `claude setup-token`, and set CLAUDE_CODE_OAUTH_TOKEN.";
  if (env.ANTHROPIC_API_KEY || env.ANTHROPIC_AUTH_TOKEN || env.CLAUDE_CODE_OAUTH_TOKEN || state.primaryApiKey) return;
  if (own.apiKeyHelper || Object.keys(env).some((name) => CLOUD.test(name) && env[name])) {
    const message = "gets its key from a helper or a cloud's login, which may need files that the sandbox hides";
    return allow === "all" ? possible("logged_out", message, "Give the key in a variable.") : undefined;
  }
  if (settingsIn<{ claudeAiOauth: object }>(`${folderOf(setup)}/.credentials.json`).claudeAiOauth) {
    const message = "loses its login in the sandbox if a Claude Code outside it renews that during the run";
    return allow === "all" ? possible("logged_out", message, tokenHint) : undefined;
  }
  const hint = "Run `claude auth login`, or set ANTHROPIC_API_KEY.";
  if (Deno.build.os === "darwin" && state.oauthAccount) {
    const message = "has its login in the keychain, which the sandbox hides";
    return allow === "all" ? certain("logged_out", message, tokenHint) : undefined;
  }
  const hasProfile = env.ANTHROPIC_PROFILE || statOf(`${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/anthropic`);
  if (hasProfile) return possible("logged_out", "has no login but, perhaps, a Console profile", hint);
  return certain("logged_out", "is not logged in", hint);
}

function dialogObstacle(setup: Setup, own: Partial<Settings>, { root, mainRoot }: Conditions): Obstacle | undefined {
  const state = stateOf(setup);
  const hint = `Run it once in ${mainRoot} and answer, or pass --allow all or --headless.`;
  if (!state.hasCompletedOnboarding) return certain("start_dialog", "would stop at its first-run questions", hint);
  const project = state.projects?.[mainRoot];
  if (!project?.hasTrustDialogAccepted) return certain("trust_dialog", `would ask whether to trust ${mainRoot}`, hint);
  const { approved = [], rejected = [] } = state.customApiKeyResponses ?? {};
  const keyEnd = setup.env.ANTHROPIC_API_KEY?.slice(-KEY_END);
  if (keyEnd && ![...approved, ...rejected].includes(keyEnd)) {
    return certain("start_dialog", "would ask whether to use ANTHROPIC_API_KEY", hint);
  }
  const isBypassing = (modeIn(setup.args) ?? own.permissions?.defaultMode) === "bypassPermissions";
  if (isBypassing && !own.skipDangerousModePermissionPrompt && !state.bypassPermissionsModeAccepted) {
    return certain("start_dialog", "would warn of bypassing permissions", hint);
  }
  const usersMode = layersOf(setup, undefined)[0]?.permissions?.defaultMode ?? "auto";
  if (usersMode !== "auto" && !state.hasSeenAutoDefaultNudge) {
    return possible("start_dialog", "may offer to make auto mode its default", hint);
  }
  const decided = [own, project].flatMap((one) => [one.enabledMcpjsonServers, one.disabledMcpjsonServers].flat());
  const servers = Object.keys(settingsIn<{ mcpServers: object }>(`${root}/.mcp.json`).mcpServers ?? {});
  const mayAsk = !own.enableAllProjectMcpServers && !hasFlag(setup.args, ["--strict-mcp-config"]) &&
    servers.some((name) => !decided.includes(name));
  return mayAsk ? possible("start_dialog", "may ask whether to use the servers in .mcp.json", hint) : undefined;
}

function editObstacle({ args }: Setup, layers: readonly Partial<Settings>[]): Obstacle | undefined {
  const own = merged(...layers);
  // With none, it starts in auto mode.
  const mode = modeIn(args) ?? own.permissions?.defaultMode ?? "auto";
  if (/^(acceptEdits|auto|bypassPermissions)$/.test(mode)) return undefined;
  const rules = [permissionsIn(args).allowedTools, ...layers.map((layer) => layer.permissions?.allow)].flat();
  const message = `would not edit unasked in its ${mode} mode`;
  if (mode === "plan") return certain("cannot_edit", message, ALLOW_HINT);
  if (rules.includes("Edit") && rules.includes("Write")) return undefined;
  const mayPass = rules.some((rule) => /^(Edit|Write|Bash(\(\*\))?$)/.test(rule ?? "")) ||
    own.hooks?.PermissionRequest || own.hooks?.PreToolUse;
  if (!mayPass) return certain("cannot_edit", message, ALLOW_HINT);
  return possible("cannot_edit", `${message}, unless its rules or hooks cover the edit`, ALLOW_HINT);
}

function obstacles(setup: Setup, conditions: Conditions): Obstacle[] {
  const { allow, isHeadless, root } = conditions;
  const layers = layersOf(setup, isHeadless ? undefined : root);
  const own = merged(...layers);
  const isInPane = !isHeadless && allow !== "all";
  const mode = modeIn(setup.args) ?? (isInPane && !allow ? own.permissions?.defaultMode : undefined);
  const isRefused = allow !== "all" && mode === "bypassPermissions" && Deno.uid() === 0 &&
    { ...setup.env, ...own.env }.IS_SANDBOX !== "1";
  return [
    loginObstacle(setup, own, conditions),
    isRefused && certain("cannot_start", "does not let root skip its permissions", "Pass --allow all instead."),
    isInPane && dialogObstacle(setup, own, conditions),
    isInPane && !allow && editObstacle(setup, layers),
  ].flatMap((obstacle) => obstacle || []);
}

export const unattended: Unattended = {
  allowing: {
    edits: ["--permission-mode=acceptEdits"],
    // A project's MCP servers would have to be approved, and their keys are not there.
    all: ["--permission-mode=bypassPermissions", "--strict-mcp-config"],
  },
  ownState,
  obstacles,
};
