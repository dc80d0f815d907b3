// A turn runs as an OpenCode agent of our own, whose rules come after the user's. The last rule that matches counts.
import { makeFolder, namesIn, statOf } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import { outputOf } from "../../platform/programs.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { TOOL_LIMIT_MS, type TurnRequest, type TurnSettings } from "../headless.ts";
import {
  type HeadlessCli,
  hookFolderOf,
  type Invocation,
  mapValues,
  maxTurnsError,
  type Progress,
  type Scratch,
  unknownToolNames,
} from "../headless_cli.ts";
import { REFUSAL_HOOK, refusalFile } from "../refusals.ts";
import { settingsIn } from "../unattended.ts";
import { configFiles, configFolder } from "./config.ts";
import { firstRunArgs } from "./database.ts";
import { folderPlugin } from "./folder_plugins.ts";

interface Event {
  type: string;
  sessionID?: string;
  part?: { id?: string; text?: string; tool?: string; state?: { input?: unknown }; reason?: string };
  error?: { name?: string; data?: { message?: string } };
}

interface Config {
  mcp?: Record<string, unknown>;
}

const AGENT = "agentgrid-headless";
const FIRST_RUN_MS = 60_000;
const READING = ["read", "glob", "grep", "list"];
/** Editing these would be a way to run commands. */
const PROTECTED = { "*.git": "deny", "*.git/*": "deny", "*.opencode/*": "deny", "*opencode.json*": "deny" };
/** `edit` covers write and apply_patch too. */
const TOOLS = [...READING, "edit", "bash", "webfetch", "websearch", "todowrite", "skill", "task"];
/** A permission's name, a server's tool, or the shell with a pattern of commands. */
const RULE = new RegExp(String.raw`^(?:(${TOOLS.join("|")}|(?!apply_patch$)[\w-]+_[\w*-]+)|(bash)\((.+)\))$`);

function isLimited({ permissionMode, disallowedTools }: TurnSettings): boolean {
  return permissionMode !== "bypassPermissions" || disallowedTools.length > 0;
}

function unenforceable(settings: TurnSettings): string[] {
  const escapes = isLimited(settings) && settings.allowedTools.includes("task");
  return [
    ...unknownToolNames(settings, RULE, `OpenCode takes ${TOOLS.join(", ")}, bash(PATTERN) and SERVER_TOOL`),
    ...(escapes ? ["allowed_tools: OpenCode's task runs a sub-agent under other rules."] : []),
  ];
}

function permissionsFor(request: TurnRequest): object {
  const { isTextOnly, permissionMode, servers, allowedTools, disallowedTools } = request;
  const isBypassing = permissionMode === "bypassPermissions";
  const permissions = new Map<string, Record<string, string>>();
  function decide(rules: readonly string[], action: string): void {
    for (const rule of rules) {
      const [, , name = rule, pattern] = RULE.exec(rule) ?? [];
      const { [pattern ?? "*"]: _, ...earlier } = (pattern && permissions.get(name)) || {};
      permissions.delete(name);
      permissions.set(name, { ...earlier, [pattern ?? "*"]: action });
    }
  }
  decide(["*"], isBypassing ? "allow" : "deny");
  decide(Object.keys(servers).map((name) => `${name}_*`), "allow");
  // The pattern of a server named `external` would cover it.
  if (!isBypassing) decide(["external_directory"], "deny");
  if (!isTextOnly) {
    decide([...READING, ...(permissionMode === "acceptEdits" ? ["edit"] : []), ...allowedTools], "allow");
  }
  if (!isBypassing && permissions.has("edit")) permissions.set("edit", { "*": "allow", ...PROTECTED });
  // An agent that repeats a call, as to wait longer, would have to ask.
  decide(["doom_loop"], "allow");
  decide(["question", "plan_enter", "plan_exit", ...disallowedTools], "deny");
  if (isLimited(request)) decide(["task"], "deny");
  // Some permissions take no patterns.
  return mapValues(Object.fromEntries(permissions), (rules) => Object.keys(rules).join() === "*" ? rules["*"] : rules);
}

/** It has no switch for all of the user's servers, so each is turned off by name. */
function usersServers({ env }: TurnRequest): string[] {
  return configFiles(env).flatMap((path) => Object.keys(settingsIn<Config>(path).mcp ?? {}));
}

function configFor(request: TurnRequest, scratch: Scratch): object {
  const servers = mapValues(request.servers, (server, name) => {
    const common = { enabled: true, timeout: TOOL_LIMIT_MS };
    if (!("url" in server)) {
      const { command, args } = scratch.launcher(name, server);
      return { ...common, type: "local", command: [command, ...args] };
    }
    // Commands inherit the variable that holds these settings, so it only names the files with the secrets.
    const filed = (text: string): string => `{file:${scratch.write(crypto.randomUUID(), text)}}`;
    return {
      ...common,
      type: "remote",
      url: filed(server.url),
      headers: mapValues(server.headers, filed),
      oauth: false,
    };
  });
  return {
    ...parseSettings(request.env.OPENCODE_CONFIG_CONTENT ?? "", "OPENCODE_CONFIG_CONTENT") as Config,
    mcp: { ...Object.fromEntries(usersServers(request).map((name) => [name, { enabled: false }])), ...servers },
    agent: { [AGENT]: { mode: "primary", permission: permissionsFor(request) } },
    instructions: [scratch.write("system.md", request.systemPrompt)],
    share: "disabled",
    snapshot: false,
    // Reading or editing a file would run these programs, which the folder can supply.
    lsp: false,
    formatter: false,
  };
}

function linkEntries(from: string, to: string, isWanted: (name: string) => boolean): void {
  for (const name of namesIn(from).filter((name) => isWanted(name) && !statOf(`${to}/${name}`))) {
    Deno.symlinkSync(`${from}/${name}`, `${to}/${name}`);
  }
}

/**
 * With --pure it loads no plugin, but it still imports the tools in its folder of settings. So the hook goes in as one,
 * in a folder that otherwise links to the user's. With any tool it waits until its package for plugins is installed,
 * and in the user's own folder that can take a minute: offline, or after an OpenCode was killed with the lock held.
 */
function hookVariables(request: TurnRequest, scratch: Scratch): Environment {
  const [own, home] = [configFolder(request.env), `${scratch.path}/config`];
  const tools = statOf(`${own}/tool`) ? "tools" : "tool";
  scratch.write(`config/opencode/${tools}/refusal_hook.js`, REFUSAL_HOOK);
  // These make that package count as installed.
  const dependencies = { "@opencode-ai/plugin": "*" };
  scratch.write("config/opencode/package.json", { type: "module", dependencies });
  scratch.write("config/opencode/package-lock.json", { packages: { "": { dependencies } } });
  makeFolder(`${home}/opencode/node_modules`);
  // In the sandbox its settings come in a variable, and a link to a file of them would lead nowhere.
  linkEntries(own, `${home}/opencode`, (name) => !request.confine || !/^\.|\.jsonc?$/.test(name));
  // The commands that it runs inherit the variable.
  linkEntries(dirname(own), home, () => !request.confine);
  return {
    XDG_CONFIG_HOME: home,
    AGENTGRID_REFUSALS: refusalFile(hookFolderOf(request)),
    // It still installs that package in ~/.opencode, if there is such a folder.
    npm_config_fetch_retries: "0",
  };
}

let firstRuns: Promise<unknown> = Promise.resolve();

async function prepare(request: TurnRequest, scratch: Scratch): Promise<Invocation> {
  const { model, resume, env, cwd } = request;
  const plugin = isLimited(request) && folderPlugin({ settings: env, cwd });
  if (plugin) {
    throw new Error(
      `OpenCode would run the plugin in ${plugin}, whatever the permissions. Move it, or choose another cwd.`,
    );
  }
  await (firstRuns = firstRuns.catch(() => {}).then(() => {
    // In the sandbox it has a database to itself.
    const args = request.confine ? undefined : firstRunArgs({ settings: env, cwd });
    return args && outputOf(["opencode", ...args], { env, limitMs: FIRST_RUN_MS });
  }));
  return {
    args: [
      "run",
      "--format=json",
      "--pure",
      `--agent=${AGENT}`,
      ...(model ? [`--model=${model}`] : []),
      // With a title, it spends no call of the model on one.
      resume ? `--session=${resume}` : "--title=agentgrid task",
    ],
    env: {
      ...hookVariables(request, scratch),
      OPENCODE_CONFIG_CONTENT: JSON.stringify(configFor(request, scratch)),
      OPENCODE_DISABLE_PROJECT_CONFIG: "1",
      OPENCODE_AUTO_SHARE: undefined,
    },
    input: request.prompt,
  };
}

function reader(progress: Progress, request: TurnRequest): (event: Event) => void {
  let calls = 0;
  return ({ type, sessionID, part, error }) => {
    progress.setConversation(sessionID);
    if (type === "text") progress.addText(part?.text);
    if (type === "tool_use") progress.addCall(part?.id, part?.tool, part?.state?.input);
    if (type === "error") progress.error = error?.data?.message || error?.name || "OpenCode failed";
    if (type === "step_start" && calls === request.maxTurns) progress.stop(maxTurnsError(request));
    if (type !== "step_finish") return;
    progress.isFinished = part?.reason !== "tool-calls";
    // Its own limit, `steps`, only asks the model to stop.
    if (++calls === request.maxTurns && !progress.isFinished) progress.stop(maxTurnsError(request));
  };
}

export const cli: HeadlessCli<Event> = {
  mcpNames: { form: "SERVER_TOOL", shape: /^(?!external_directory$)[\w-]+_/ },
  unenforceable,
  prepare,
  reader,
  missingConversation: /Session not found/,
  sleepsAtLimits: true,
};
