import { pickVariables } from "../../platform/programs.ts";
import { hasFlag, valueOf } from "../arguments.ts";
import { pickKeys } from "../headless_cli.ts";
import type { Place } from "../probe.ts";
import {
  ALLOW_HINT,
  certain,
  type Conditions,
  type Obstacle,
  type OwnState,
  pathsIn,
  possible,
  settingsIn,
  type Setup,
  type Unattended,
} from "../unattended.ts";
import { autoApprovalIn, GRAMMAR, settingsIn as settingsInArguments } from "./arguments.ts";
import { clineFolder, dataFolder } from "./sessions.ts";

interface Provider {
  settings?: { apiKey?: string; baseUrl?: string; auth?: { refreshToken?: string | undefined } };
}

interface Providers {
  lastUsedProvider: string;
  providers: Record<string, Provider>;
}

function placeOf({ env, args, cwd }: Setup): Place {
  return { cwd, settings: { ...env, ...settingsInArguments(args, cwd) } };
}

function globalSettings(setup: Setup): { toolAutoApprove?: boolean; planActMode?: string } {
  return settingsIn(
    setup.env.CLINE_GLOBAL_SETTINGS_PATH || `${dataFolder(placeOf(setup))}/settings/global-settings.json`,
  );
}

/** The provider that it would start with, and the variable that can hold that one's key. */
function providerOf(setup: Setup): { name: string; saved: Provider | undefined; variable: string } {
  const path = setup.env.CLINE_PROVIDER_SETTINGS_PATH || `${dataFolder(placeOf(setup))}/settings/providers.json`;
  const { lastUsedProvider = "cline", providers } = settingsIn<Providers>(path);
  const name = valueOf(setup.args, ["-P", "--provider"], GRAMMAR) ?? lastUsedProvider;
  const variable = `${name.replace(/-(native|compatible)$|^vercel-/, "").replace(/\W/g, "_").toUpperCase()}_API_KEY`;
  return { name, saved: providers?.[name], variable };
}

/**
 * The file of logins is not shared: it also says where each provider is. Nor is a refresh token, since using that would
 * make the user's own worthless.
 */
function ownState(setup: Setup): OwnState {
  const { name, saved, variable } = providerOf(setup);
  const auth = saved?.settings?.auth && { ...saved.settings.auth, refreshToken: undefined };
  const providers = saved ? { [name]: { ...saved, settings: { ...saved.settings, auth } } } : {};
  const kept = pickKeys(globalSettings(setup), /^(telemetryOptOut|compaction\w+|disabledTools)$/);
  return {
    files: {
      "settings/providers.json": JSON.stringify({ version: 1, lastUsedProvider: name, providers }),
      "settings/global-settings.json": JSON.stringify({ ...kept, autoUpdateEnabled: false }),
    },
    logins: {},
    links: pathsIn(clineFolder(placeOf(setup)), ["rules", "skills", "workflows"]),
    env: { ...pickVariables(setup.env, (other) => other === variable), CLINE_NO_AUTO_UPDATE: "1" },
  };
}

function loginObstacle(setup: Setup, { allow }: Conditions): Obstacle | undefined {
  const { name, saved, variable } = providerOf(setup);
  const { apiKey, auth } = saved?.settings ?? {};
  if (apiKey || setup.env[variable] || hasFlag(setup.args, ["-k", "--key"])) return undefined;
  if (!saved) return certain("logged_out", `has no login for ${name}`, "Run `cline auth`.");
  return auth && allow === "all"
    ? possible("logged_out", "cannot renew its login in the sandbox", "Give it an API key with `cline auth`.")
    : undefined;
}

/** It asks before every edit and command or before none, and only --allow all may choose none for the user. */
function editObstacle(setup: Setup, { allow }: Conditions): Obstacle | undefined {
  const { args } = setup;
  const { toolAutoApprove = true, planActMode } = globalSettings(setup);
  const isPlanning = hasFlag(args, ["-p", "--plan"]) || (planActMode === "plan" && !hasFlag(args, ["-a", "--act"]));
  if (isPlanning && !allow) return certain("cannot_edit", "would not edit in its plan mode", ALLOW_HINT);
  if (autoApprovalIn(args) ?? (toolAutoApprove || allow === "all")) return undefined;
  const hint = "Start it as `cline --auto-approve true`, best with --allow all, which runs it in the sandbox.";
  return certain("cannot_edit", "would ask before each edit, and cannot be allowed edits alone", hint);
}

export const unattended: Unattended = {
  allowing: { edits: ["--act"], all: ["--act", "--auto-approve=true"] },
  ownState,
  obstacles: (setup, conditions) =>
    [loginObstacle(setup, conditions), editObstacle(setup, conditions)].flatMap((obstacle) => obstacle ?? []),
};
