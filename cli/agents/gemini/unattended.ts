import { namesIn, statOf } from "../../platform/files.ts";
import { pickVariables } from "../../platform/programs.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { hasFlag } from "../arguments.ts";
import { pickKeys } from "../headless_cli.ts";
import {
  ALLOW_HINT,
  certain,
  type Conditions,
  hasKeyring,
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
import { modeIn, permissionsIn } from "./arguments.ts";
import { geminiFolder } from "./home.ts";
import { isTrusted, willAskForTrust } from "./trust.ts";

interface Settings {
  security: { auth?: { selectedType?: string }; folderTrust?: { enabled?: boolean }; disableYoloMode?: boolean };
  general: { defaultApprovalMode?: string };
  tools: { allowed?: string[]; exclude?: string[] };
  hooks: { BeforeTool?: unknown };
}

const OWN_VARIABLE = /^(GEMINI_(?!CLI_IDE_)|GOOGLE_(API_KEY$|CLOUD_|GENAI_|\w+_BASE_URL$))/;
const LOGINS = ["oauth_creds.json", "google_accounts.json", "gemini-credentials.json"];

function folderOf({ env, cwd }: Setup): string {
  return geminiFolder({ settings: env, cwd });
}

function usersSettings(setup: Setup): Partial<Settings> {
  return settingsIn<Settings>(`${folderOf(setup)}/settings.json`);
}

/**
 * It also takes variables from the nearest `.env`, or else from one in the home folder. One in a worktree is never read
 * here: it is the agent's to write, and as a link it could lead anywhere.
 */
function variablesOf(setup: Setup, nearer: readonly string[] = []): Environment {
  const file = [...nearer, `${folderOf(setup)}/..`].flatMap((folder) => [`${folder}/.gemini/.env`, `${folder}/.env`])
    .find((path) => statOf(path)?.isFile);
  return { ...(file && variablesIn(file)), ...setup.env };
}

/** The way to sign in that variables choose, where settings choose none. */
function methodIn(env: Environment): string | undefined {
  if (env.GOOGLE_GENAI_USE_GCA === "true") return "oauth-personal";
  if (env.GOOGLE_GENAI_USE_VERTEXAI === "true") return "vertex-ai";
  return env.GEMINI_API_KEY ? "gemini-api-key" : undefined;
}

function ownState(setup: Setup): OwnState {
  const [folder, own, env] = [folderOf(setup), usersSettings(setup), variablesOf(setup)];
  const selectedType = own.security?.auth?.selectedType ?? methodIn(env);
  const settings = {
    ...pickKeys(own, /^(privacy|model|modelConfigs|billing|context)$/),
    security: { auth: { ...own.security?.auth, selectedType } },
    tools: { exclude: own.tools?.exclude },
    general: { enableAutoUpdate: false, enableAutoUpdateNotification: false, sessionRetention: { enabled: false } },
    ide: { hasSeenNudge: true },
  };
  const isOwn = (name: string): boolean =>
    OWN_VARIABLE.test(name) || (name === "GOOGLE_APPLICATION_CREDENTIALS" && selectedType === "vertex-ai");
  return {
    files: { "settings.json": JSON.stringify(settings) },
    logins: pathsIn(folder, LOGINS),
    links: pathsIn(folder, ["GEMINI.md", "skills", "commands"]),
    env: { ...pickVariables(env, isOwn), GEMINI_SANDBOX: "false" },
  };
}

function loginObstacle(setup: Setup, { root, allow, isHeadless }: Conditions): Obstacle | undefined {
  const [folder, env] = [folderOf(setup), variablesOf(setup)];
  const hint = "Run `gemini` once and sign in, or set GEMINI_API_KEY.";
  if (allow !== "all" && !env.GEMINI_API_KEY && variablesOf(setup, [root]).GEMINI_API_KEY) {
    const message = "has its key in the project's .env, which a worktree has only if it is copied there";
    return possible("logged_out", message, "Set GEMINI_API_KEY, or list the file under `copy` in .agentgrid.json.");
  }
  const chosen = usersSettings(setup).security?.auth?.selectedType;
  const method = chosen ?? methodIn(env);
  if (!method) return certain("logged_out", "is not logged in", hint);
  if (!chosen && !isHeadless && allow !== "all") {
    return certain("start_dialog", "would ask how to sign in", "Run `gemini` once and answer.");
  }
  const isFound = method === "gemini-api-key"
    ? env.GEMINI_API_KEY
    : method !== "oauth-personal" || statOf(`${folder}/oauth_creds.json`);
  if (isFound) return undefined;
  const mayBeStored = statOf(`${folder}/gemini-credentials.json`) || (hasKeyring(env) && allow !== "all");
  return mayBeStored
    ? possible("logged_out", "has no login but, perhaps, one that it keeps encrypted", hint)
    : certain("logged_out", "is not logged in", hint);
}

function paneObstacle(setup: Setup, { root, worktrees, allow }: Conditions): Obstacle | undefined {
  const { env: settings, args } = setup;
  const own = usersSettings(setup);
  // A worktree is started with the trust that its checkout has.
  const hasTrust = isTrusted({ settings, cwd: root }) || isTrusted({ settings, cwd: worktrees }) ||
    hasFlag(args, ["--skip-trust"]) || settings.GEMINI_CLI_TRUST_WORKSPACE === "true" ||
    own.security?.folderTrust?.enabled === false;
  if (!hasTrust) {
    const asks = willAskForTrust({ settings, args, cwd: worktrees });
    const message = asks ? "would ask whether to trust each worktree" : "does not edit unasked where it has no trust";
    const hint = `Run it once in ${root} and trust that, or pass --allow all or --headless.`;
    return certain(asks ? "trust_dialog" : "cannot_edit", message, hint);
  }
  const { general, tools, hooks } = merged(own, settingsIn<Settings>(`${root}/.gemini/settings.json`));
  const mode = modeIn(args) ?? general?.defaultApprovalMode ?? "default";
  const rules = [...tools?.allowed ?? [], ...permissionsIn(args).allowedTools ?? []];
  const isAllowed = mode !== "plan" && ["write_file", "replace"].every((tool) => rules.includes(tool));
  if (allow || mode === "auto_edit" || mode === "yolo" || isAllowed) return undefined;
  const message = `would not edit unasked in its ${mode} mode`;
  const mayPass = rules.some((rule) => /^(write_file|replace|run_shell_command)$/.test(rule)) || hooks?.BeforeTool ||
    hasFlag(args, ["--policy"]) || namesIn(`${folderOf(setup)}/policies`).length > 0;
  return mayPass
    ? possible("cannot_edit", `${message}, unless its policies cover the edit`, ALLOW_HINT)
    : certain("cannot_edit", message, ALLOW_HINT);
}

export const unattended: Unattended = {
  allowing: { edits: ["--approval-mode=auto_edit"], all: ["--approval-mode=yolo"] },
  ownState,
  obstacles: (setup, conditions) =>
    [
      loginObstacle(setup, conditions),
      !conditions.isHeadless && conditions.allow !== "all" && paneObstacle(setup, conditions),
    ].flatMap((obstacle) => obstacle || []),
};
