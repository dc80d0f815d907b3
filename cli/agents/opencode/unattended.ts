import { pickVariables } from "../../platform/programs.ts";
import { parseSettings } from "../../platform/settings_json.ts";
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
import { GRAMMAR } from "./arguments.ts";
import { configFiles, configFolder } from "./config.ts";
import { folderPlugin } from "./folder_plugins.ts";

/** An action, or actions by pattern. The last that matches counts. */
type Rule = string | Record<string, string>;
type Permission = string | Record<string, Rule>;

interface Config {
  model: string;
  provider: Record<string, { env?: string[] }>;
  permission: Permission;
  default_agent: string;
  agent: Record<string, { permission?: Permission }>;
}

const KEPT_SETTINGS = /^((small_)?model|(en|dis)abled_providers|permission|compaction|agent|default_agent|command)$/;
/** Those of its variables that hold or name the user's settings, which are replaced. */
const REPLACED = /^OPENCODE_(CONFIG|AUTH_CONTENT|PERMISSION|SERVER_|TUI_CONFIG)/;

function configOf({ env }: Setup, project?: string): Partial<Config> {
  const folders = project ? [project, `${project}/.opencode`] : [];
  const own = folders.flatMap((folder) => [`${folder}/opencode.json`, `${folder}/opencode.jsonc`]);
  const given = parseSettings(env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT") as Config;
  return merged(...[...configFiles(env), ...own].map(settingsIn<Config>), given);
}

/** The model that it would start with: the one that is set, or else the last that was picked. */
function modelOf({ args, env }: Setup, config: Partial<Config>): string | undefined {
  const path = `${env.XDG_STATE_HOME || `${env.HOME}/.local/state`}/opencode/model.json`;
  const [last] = settingsIn<{ recent: { providerID: string; modelID: string }[] }>(path).recent ?? [];
  return valueOf(args, ["-m", "--model"], GRAMMAR) ?? config.model ?? (last && `${last.providerID}/${last.modelID}`);
}

function loginsOf({ env }: Setup): Record<string, unknown> {
  if (env.OPENCODE_AUTH_CONTENT) return parseSettings(env.OPENCODE_AUTH_CONTENT, "OPENCODE_AUTH_CONTENT") as never;
  return settingsIn(`${env.XDG_DATA_HOME || `${env.HOME}/.local/share`}/opencode/auth.json`);
}

/** Whether a variable is one that a provider reads. */
function isVariableOf(provider: string, { provider: all }: Partial<Config>, name: string): boolean {
  const prefixes: Record<string, RegExp> = {
    "google": /^(GOOGLE_(GENERATIVE_AI_)?|GEMINI_)API_KEY$/,
    "google-vertex": /^GOOGLE_(APPLICATION|CLOUD|VERTEX)_/,
    "amazon-bedrock": /^AWS_/,
  };
  const prefix = provider.toUpperCase().replace(/-?AI$/, "").replace(/\W/g, "_");
  const own = all?.[provider];
  return (prefixes[provider] ?? new RegExp(`^${prefix}(_?AI)?_(API_KEY|BASE_URL|RESOURCE_NAME)$`)).test(name) ||
    Boolean(own?.env?.includes(name)) || JSON.stringify(own ?? {}).includes(`{env:${name}}`);
}

/** Its login is not shared: an entry in that file can have the next OpenCode load settings from any address. */
function ownState(setup: Setup): OwnState {
  const config = configOf(setup);
  const model = modelOf(setup, config);
  const logins = loginsOf(setup);
  const providers = model ? model.split("/", 1) : Object.keys({ ...config.provider, ...logins });
  const ofProviders = (table: object): object =>
    Object.fromEntries(Object.entries(table).filter(([name]) => providers.includes(name)));
  const isOwn = (name: string): boolean =>
    (name.startsWith("OPENCODE_") && !REPLACED.test(name)) ||
    providers.some((provider) => isVariableOf(provider, config, name));
  const content = {
    ...pickKeys(config, KEPT_SETTINGS),
    model,
    provider: ofProviders(config.provider ?? {}),
    autoupdate: false,
    share: "disabled",
    snapshot: false,
  };
  return {
    files: {},
    logins: {},
    links: pathsIn(configFolder(setup.env), ["AGENTS.md", "agent", "agents", "command", "commands", "skills"]),
    env: {
      ...pickVariables(setup.env, isOwn),
      XDG_CONFIG_HOME: setup.env.XDG_CONFIG_HOME,
      OPENCODE_CONFIG_CONTENT: JSON.stringify(content),
      OPENCODE_AUTH_CONTENT: JSON.stringify(ofProviders(logins)),
    },
  };
}

/** It has models that need no login, and providers that need none, so a missing one is never certain. */
function loginObstacle(setup: Setup, config: Partial<Config>): Obstacle | undefined {
  const [provider = "opencode"] = modelOf(setup, config)?.split("/") ?? [];
  const isKnown = provider === "opencode" || config.provider?.[provider] || loginsOf(setup)[provider] ||
    Object.keys(setup.env).some((name) => isVariableOf(provider, config, name));
  if (isKnown) return undefined;
  return possible("logged_out", `has no login for ${provider} that can be found`, "Run `opencode auth login`.");
}

function tableOf(permission: Permission | undefined): Record<string, Rule> {
  return typeof permission === "string" ? { "*": permission } : permission ?? {};
}

function givenPermission({ env }: Setup): Record<string, Rule> {
  return tableOf(parseSettings(env.OPENCODE_PERMISSION ?? "", "OPENCODE_PERMISSION") as Permission);
}

/** Each is a pattern of files and an action. */
function editRulesIn(...permissions: (Permission | undefined)[]): [string, string][] {
  return permissions.flatMap((permission) => Object.entries(tableOf(permission)))
    .flatMap(([tool, rule]) => tool === "edit" || tool === "*" ? Object.entries(tableOf(rule)) : []) as [
      string,
      string,
    ][];
}

/** A new key comes after all of the user's, and so counts. The files that they have closed to it stay closed. */
function editingVariables(setup: Setup): Record<string, string> {
  const given = givenPermission(setup);
  const closed = editRulesIn(configOf(setup, setup.cwd).permission, given)
    .filter(([pattern, action]) => pattern !== "*" && action === "deny");
  return {
    OPENCODE_PERMISSION: JSON.stringify({ ...given, "edit*": { "*": "allow", ...Object.fromEntries(closed) } }),
  };
}

function editObstacle(setup: Setup, config: Partial<Config>, { allow }: Conditions): Obstacle | undefined {
  const { args } = setup;
  const name = valueOf(args, ["--agent"], GRAMMAR) ?? config.default_agent ?? "build";
  const usual = allow ? [] : [name === "plan" ? { edit: "deny" } : {}, config.permission, givenPermission(setup)];
  const rules = editRulesIn(...usual, config.agent?.[name]?.permission);
  const hint = allow ? `Allow edit in the permission of its agent "${name}", or pass --allow all.` : ALLOW_HINT;
  const passes = (action = "allow"): boolean => action === "allow" || (action === "ask" && hasFlag(args, ["--auto"]));
  const general = rules.findLastIndex(([pattern]) => pattern === "*");
  if (passes(rules[general]?.[1])) return undefined;
  return rules.slice(general + 1).some(([, action]) => passes(action))
    ? possible("cannot_edit", "edits unasked only the files that its rules name", hint)
    : certain("cannot_edit", "would not edit unasked with its permissions", hint);
}

function obstacles(setup: Setup, conditions: Conditions): Obstacle[] {
  const { root, allow, isHeadless } = conditions;
  const config = configOf(setup, isHeadless ? undefined : root);
  const isLimited = isHeadless && allow !== "all" && !hasFlag(setup.args, ["--auto"]);
  const plugin = isLimited && folderPlugin({ settings: setup.env, cwd: root });
  return [
    loginObstacle(setup, config),
    allow !== "all" && !isHeadless && editObstacle(setup, config, conditions),
    plugin &&
    certain("cannot_start", `would run ${plugin} whatever its permissions`, "Pass --allow all, or use panes."),
  ]
    .flatMap((obstacle) => obstacle || []);
}

export const unattended: Unattended = {
  allowing: { edits: [], all: ["--auto"] },
  // `--agent` also picks a prompt and a model.
  dropped: [],
  editingVariables,
  ownState,
  obstacles,
};
