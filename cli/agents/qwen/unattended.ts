import { pickVariables } from "../../platform/programs.ts";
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
  variablesIn,
} from "../unattended.ts";
import { GRAMMAR, modeIn, permissionsIn } from "./arguments.ts";
import { qwenFolder } from "./home.ts";
import { trustOf } from "./trust.ts";

interface Settings {
  security: { auth?: { selectedType?: string; apiKey?: string }; folderTrust?: { enabled?: boolean } };
  model: { name?: string };
  modelProviders: Record<string, { id?: string; envKey?: string }[]>;
  env: Environment;
  tools: { approvalMode?: string; allowed?: string[] };
  permissions: { allow?: string[]; deny?: string[] };
}

/** How the variables of each way to sign in begin. */
const PREFIXES: Readonly<Record<string, string>> = {
  "openai": "OPENAI",
  "openai-responses": "OPENAI",
  "anthropic": "ANTHROPIC",
  "gemini": "GEMINI",
  "vertex-ai": "GOOGLE",
};

function folderOf({ env, cwd }: Setup): string {
  return qwenFolder({ settings: env, cwd });
}

function usersSettings(setup: Setup): Partial<Settings> {
  return settingsIn<Settings>(`${folderOf(setup)}/settings.json`);
}

/** A `.env` in a worktree is never read here: it is the agent's to write, and as a link it could lead anywhere. */
function variablesOf(setup: Setup): Environment {
  const files = [`${setup.env.HOME}/.env`, `${folderOf(setup)}/.env`].map(variablesIn);
  return Object.assign({}, usersSettings(setup).env, ...files, setup.env);
}

/** The way in which it would sign in, the model's entry in its settings, and the variable that holds the key. */
function loginOf(setup: Setup, settings: Partial<Settings>): { type?: string; models: object[]; variable: string } {
  const env = variablesOf(setup);
  const type = valueOf(setup.args, ["--auth-type"], GRAMMAR) ?? settings.security?.auth?.selectedType ??
    Object.entries(PREFIXES).find(([, prefix]) => env[`${prefix}_API_KEY`] && env[`${prefix}_MODEL`])?.[0];
  const name = valueOf(setup.args, ["-m", "--model"], GRAMMAR) ?? settings.model?.name;
  const listed = Object.values(settings.modelProviders ?? {}).flat();
  const own = listed.find(({ id }) => id === name) ?? settings.modelProviders?.[type ?? ""]?.[0];
  const models = listed.filter(({ envKey }) => own && envKey === own.envKey);
  return { ...(type && { type }), models, variable: own?.envKey ?? `${PREFIXES[type ?? ""]}_API_KEY` };
}

function ownState(setup: Setup): OwnState {
  const [own, env] = [usersSettings(setup), variablesOf(setup)];
  const { type = "", models, variable } = loginOf(setup, own);
  const { apiKey, ...auth } = own.security?.auth ?? {};
  const settings = {
    ...pickKeys(own, /^(\$version|privacy|model|fastModel|providerProtocol|context|memory)$/),
    modelProviders: Object.fromEntries(
      Object.entries(own.modelProviders ?? {}).map(([name, all]) => [name, all.filter((one) => models.includes(one))]),
    ),
    security: { auth: { ...auth, selectedType: type } },
    permissions: { deny: own.permissions?.deny },
    tools: pickKeys(own.tools ?? {}, /^(exclude|disabled|useRipgrep|useBuiltinRipgrep)$/),
    general: { enableAutoUpdate: false },
    ui: { enableFollowupSuggestions: false, enableUserFeedback: false, enableWelcomeBack: false },
  };
  const isOwn = (name: string): boolean =>
    new RegExp(`^(${PREFIXES[type]}_(BASE_URL|MODEL|CLOUD_\\w+)|QWEN_MODEL)$`).test(name);
  return {
    files: { "settings.json": JSON.stringify(settings) },
    logins: {},
    links: pathsIn(folderOf(setup), ["QWEN.md", "skills", "commands", "agents", "rules"]),
    env: { ...pickVariables(env, isOwn), [variable]: env[variable] ?? apiKey, QWEN_SANDBOX: "false" },
  };
}

function loginObstacle(setup: Setup, settings: Partial<Settings>, { root, allow }: Conditions): Obstacle | undefined {
  const { type, variable } = loginOf(setup, settings);
  const hint = "Run `qwen` once, and connect a provider with /auth.";
  const hasKey = variablesOf(setup)[variable] || settings.env?.[variable] || settings.security?.auth?.apiKey ||
    hasFlag(setup.args, ["--openai-api-key"]);
  if (type && hasKey) return undefined;
  const inProject = { ...variablesIn(`${root}/.env`), ...variablesIn(`${root}/.qwen/.env`) };
  if (
    allow !== "all" && Object.keys(inProject).some((name) => name === variable || (!type && /_API_KEY$/.test(name)))
  ) {
    const message = "has its key in the project's .env, which a worktree has only if it is copied there";
    return possible("logged_out", message, "Export the key, or list the file under `copy` in .agentgrid.json.");
  }
  if (!type) return certain("logged_out", "is not logged in", hint);
  // These two can do without a key.
  return type === "vertex-ai" || type === "qwen-oauth"
    ? possible("logged_out", `signs in by ${type}, which cannot be checked`, hint)
    : certain("logged_out", `has no key in ${variable}`, hint);
}

function editObstacle(setup: Setup, settings: Partial<Settings>, conditions: Conditions): Obstacle | undefined {
  const { root, worktrees, allow } = conditions;
  const [ofRoot, ofWorktrees] = [root, worktrees].map((cwd) => trustOf({ settings: setup.env, cwd }));
  if (usersSettings(setup).security?.folderTrust?.enabled && !(ofWorktrees ?? ofRoot)) {
    const hint = `Run it once in ${root} and trust that, or pass --allow all.`;
    return ofWorktrees === undefined
      ? certain("trust_dialog", "would ask whether to trust each worktree", hint)
      : certain("cannot_edit", "does not edit unasked where it has no trust", hint);
  }
  const mode = modeIn(setup.args) ?? settings.tools?.approvalMode ?? "auto";
  if (allow || (mode !== "plan" && mode !== "default")) return undefined;
  const rules = [settings.permissions?.allow, settings.tools?.allowed, permissionsIn(setup.args).allowedTools].flat();
  const message = `would not edit unasked in its ${mode} mode`;
  return mode !== "plan" && rules.some((rule) => /^(edit|write_?file|bash|shell|run_shell)/i.test(rule ?? ""))
    ? possible("cannot_edit", `${message}, unless its rules cover the edit`, ALLOW_HINT)
    : certain("cannot_edit", message, ALLOW_HINT);
}

function obstacles(setup: Setup, conditions: Conditions): Obstacle[] {
  const isSandboxed = conditions.allow === "all";
  const ofProject = isSandboxed ? {} : settingsIn<Settings>(`${conditions.root}/.qwen/settings.json`);
  const settings = merged<Settings>(usersSettings(setup), ofProject);
  return [loginObstacle(setup, settings, conditions), !isSandboxed && editObstacle(setup, settings, conditions)]
    .flatMap((obstacle) => obstacle || []);
}

export const unattended: Unattended = {
  // Its auto-edit mode would also let it write outside the worktree, and fetch from the web.
  allowing: { edits: ["--allowed-tools=Edit(./**)", "--approval-mode=default"], all: ["--approval-mode=yolo"] },
  ownState,
  obstacles,
};
