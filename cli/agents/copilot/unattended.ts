import { realPathOf, statOf } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import { pickVariables } from "../../platform/programs.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { pickKeys } from "../headless_cli.ts";
import {
  ALLOW_HINT,
  certain,
  type Conditions,
  hasKeyring,
  type Obstacle,
  type OwnState,
  pathsIn,
  possible,
  settingsIn,
  type Setup,
  type Unattended,
} from "../unattended.ts";
import { allowedToolsIn, GRAMMAR, permissionsIn } from "./arguments.ts";
import { copilotFolder } from "./transcript.ts";

interface Config {
  trustedFolders: string[];
  /** Logins are kept here only where there is no keyring. */
  copilotTokens: Record<string, string>;
  loggedInUsers: object[];
  defaultMode: string;
  defaultPermissionMode: string;
}

const OWN_VARIABLE = /^COPILOT_(PROVIDER_\w+|GITHUB_TOKEN|GH_HOST|MODEL|OFFLINE|AUTO_TIER)$/;

function folderOf({ env, cwd }: Setup): string {
  return copilotFolder({ settings: env, cwd });
}

/** Its own notes are in config.json, which once held the user's settings too. */
function configOf(setup: Setup): Partial<Config> {
  return { ...settingsIn(`${folderOf(setup)}/config.json`), ...settingsIn(`${folderOf(setup)}/settings.json`) };
}

function ownState(setup: Setup): OwnState {
  const config = configOf(setup);
  const settings = pickKeys(config, /^(model|effortLevel|contextTier|autoTier|includeCoAuthoredBy|subagents)$/);
  const logins = pickKeys(config, /^(copilotTokens|loggedInUsers|lastLoggedInUser)$/);
  return {
    files: {
      "config.json": JSON.stringify({ ...logins, appTipShown: true }),
      "settings.json": JSON.stringify({ ...settings, ide: { autoConnect: false } }),
    },
    logins: {},
    links: pathsIn(folderOf(setup), ["copilot-instructions.md", "instructions", "agents", "skills"]),
    env: {
      ...pickVariables(setup.env, (name) => OWN_VARIABLE.test(name)),
      // This value also trusts the folder.
      COPILOT_ALLOW_ALL: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_SETUP_TERMINAL: "false",
    },
  };
}

/** It also takes GH_TOKEN, GITHUB_TOKEN and the login of `gh`, but dispatched work is given no forge's token. */
function loginObstacle(setup: Setup, { allow }: Conditions): Obstacle | undefined {
  const { env, args } = setup;
  if (env.COPILOT_PROVIDER_BASE_URL) {
    const hasModel = env.COPILOT_MODEL || env.COPILOT_PROVIDER_MODEL_ID || hasFlag(args, ["--model"]);
    return hasModel ? undefined : possible("cannot_start", "has a provider, but no model", "Set COPILOT_MODEL.");
  }
  const { copilotTokens = {}, loggedInUsers = [] } = configOf(setup);
  if (env.COPILOT_GITHUB_TOKEN || Object.keys(copilotTokens).length > 0) return undefined;
  if (allow === "all") {
    return certain("logged_out", "has no login that the sandbox can use", "Set COPILOT_GITHUB_TOKEN.");
  }
  if (loggedInUsers.length > 0 && hasKeyring(env)) return undefined;
  const hint = "Run `copilot login`, or set COPILOT_GITHUB_TOKEN.";
  const gh = env.GH_CONFIG_DIR || `${env.XDG_CONFIG_HOME || `${env.HOME}/.config`}/gh`;
  return loggedInUsers.length > 0 || statOf(`${gh}/hosts.yml`)
    ? possible("logged_out", "has no login of its own that can be found", hint)
    : certain("logged_out", "is not logged in", hint);
}

/** A worktree has the trust of the work tree that it was added to. */
function trustObstacle(setup: Setup, { mainRoot, worktrees }: Conditions): Obstacle | undefined {
  const trusted = (configOf(setup).trustedFolders ?? []).flatMap((folder) => realPathOf(folder) ?? []);
  const hasTrust = setup.env.COPILOT_ALLOW_ALL === "true" ||
    trusted.some((folder) => isWithin(mainRoot, folder) || isWithin(worktrees, folder));
  const hint = `Run it once in ${mainRoot} and have it remember that folder, or pass --allow all.`;
  return hasTrust ? undefined : certain("trust_dialog", "would ask whether to trust each worktree", hint);
}

function editObstacle(setup: Setup): Obstacle | undefined {
  const { args, env } = setup;
  const { defaultMode, defaultPermissionMode } = configOf(setup);
  if (hasFlag(args, ["--plan"]) || (valueOf(args, ["--mode"], GRAMMAR) ?? defaultMode) === "plan") {
    return certain("cannot_edit", "would not edit in its plan mode", ALLOW_HINT);
  }
  const isAllowed = permissionsIn(args).permissionMode || defaultPermissionMode === "allow-all" ||
    /^\s*(true|1|yes|on|y)\s*$/i.test(env.COPILOT_ALLOW_ALL ?? "");
  if (isAllowed) return undefined;
  const mayPass = allowedToolsIn(args).some((rule) => rule.startsWith("write(")) ||
    defaultPermissionMode === "assisted" || statOf(`${folderOf(setup)}/permissions-config.json`);
  return mayPass
    ? possible("cannot_edit", "edits unasked only what its rules cover", ALLOW_HINT)
    : certain("cannot_edit", "would ask before each edit", ALLOW_HINT);
}

export const unattended: Unattended = {
  allowing: { edits: ["--mode=interactive", "--allow-tool=write"], all: ["--mode=interactive", "--allow-all"] },
  ownState,
  obstacles: (setup, conditions) =>
    [
      loginObstacle(setup, conditions),
      conditions.allow !== "all" && trustObstacle(setup, conditions),
      !conditions.allow && editObstacle(setup),
    ].flatMap((obstacle) => obstacle || []),
};
