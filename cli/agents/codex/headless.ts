// A turn runs in a Codex home of the conversation's own, so that none of the user's rules, servers, hooks, plugins or
// trusted folders reach it. The login is linked in.
import { stringify } from "smol-toml";
import { makeFolder, statOf, unlessMissing } from "../../platform/files.ts";
import { TOOL_LIMIT_MS, type TurnRequest, type TurnSettings } from "../headless.ts";
import {
  type HeadlessCli,
  type Invocation,
  mapValues,
  pickKeys,
  type Progress,
  type Scratch,
  SERVER_START_LIMIT_MS,
} from "../headless_cli.ts";
import { configIn, LOGIN_KEYS, usesKeyring } from "./config.ts";
import { codexFolder } from "./rollouts.ts";
import { skillFiles } from "./skill_files.ts";

interface Event {
  type: string;
  thread_id?: string;
  error?: { message?: string };
  item?: {
    id?: string;
    type: string;
    text?: string;
    server?: string;
    tool?: string;
    arguments?: unknown;
    command?: string;
    changes?: unknown;
    query?: string;
  };
}

const SANDBOXES = {
  default: "read-only",
  plan: "read-only",
  acceptEdits: "workspace-write",
  bypassPermissions: "danger-full-access",
};
/** The tools that have a switch. */
const SWITCHED = ["exec_command", "web_search", "view_image"];
const FEATURES_OFF =
  `apps browser_use computer_use goals hooks image_generation memories multi_agent plugins shell_snapshot
  skill_mcp_dependency_install sleep_tool tool_suggest unbounded_connection_retries`.split(/\s+/);

function unenforceable({ maxTurns, permissionMode, allowedTools, disallowedTools }: TurnSettings): string[] {
  const isSwitched = (tool: string): boolean => SWITCHED.includes(tool) || /^mcp__[\w-]+$/.test(tool);
  const canEdit = SANDBOXES[permissionMode] !== "read-only";
  const refusals = (key: string, tools: readonly string[], isEditingRight: boolean): string[] =>
    tools.filter((tool) => !isSwitched(tool) && !(tool === "apply_patch" && isEditingRight)).map((tool) =>
      tool === "apply_patch"
        ? `${key}: in Codex, only permission_mode decides whether apply_patch may edit.`
        : `${key}: Codex has no switch for ${tool}, only for ${SWITCHED.join(", ")} and mcp__SERVER__TOOL.`
    );
  return [
    ...(maxTurns === undefined ? [] : ["max_turns: Codex neither limits nor reports its calls of the model."]),
    ...refusals("allowed_tools", allowedTools, canEdit),
    ...refusals("disallowed_tools", disallowedTools, !canEdit),
  ];
}

function serversFor({ servers, disallowedTools }: TurnRequest, scratch: Scratch): object {
  return mapValues(servers, (server, name) => {
    // The model sees a - in a server's name as _.
    const prefixes = [name, name.replaceAll("-", "_")].map((name) => `mcp__${name}`);
    return {
      ...("url" in server ? { url: server.url, http_headers: server.headers } : scratch.launcher(name, server)),
      enabled: !prefixes.some((prefix) => disallowedTools.includes(prefix)),
      // Or the turn would begin without waiting for it.
      required: true,
      default_tools_approval_mode: "approve",
      startup_timeout_sec: SERVER_START_LIMIT_MS / 1000,
      tool_timeout_sec: TOOL_LIMIT_MS / 1000,
      disabled_tools: disallowedTools.flatMap((tool) =>
        prefixes.flatMap((prefix) => tool.startsWith(`${prefix}__`) ? tool.slice(prefix.length + 2) : [])
      ),
    };
  });
}

function configFor(request: TurnRequest, scratch: Scratch): object {
  const { permissionMode, allowedTools, disallowedTools } = request;
  const has = (tool: string): boolean =>
    (permissionMode === "bypassPermissions" || allowedTools.includes(tool)) && !disallowedTools.includes(tool);
  return {
    developer_instructions: request.systemPrompt,
    approval_policy: "never",
    sandbox_mode: SANDBOXES[permissionMode],
    sandbox_workspace_write: { exclude_slash_tmp: true, exclude_tmpdir_env_var: true },
    web_search: has("web_search") ? "live" : "disabled",
    features: {
      ...Object.fromEntries(FEATURES_OFF.map((name) => [name, false])),
      shell_tool: has("exec_command") || request.mustReadFiles === true,
      view_image: has("view_image"),
    },
    agents: { enabled: false },
    tools: { experimental_request_user_input: { enabled: false } },
    skills: {
      include_instructions: false,
      bundled: { enabled: false },
      // Or a $NAME in a prompt would pull in the skill of that name.
      config: skillFiles({ settings: request.env, cwd: request.cwd }).map((path) => ({ path, enabled: false })),
    },
    mcp_servers: serversFor(request, scratch),
  };
}

function link(target: string, path: string): void {
  unlessMissing(() => Deno.removeSync(path));
  if (statOf(target)) Deno.symlinkSync(target, path);
}

function prepare(request: TurnRequest, scratch: Scratch): Invocation {
  const { model, resume } = request;
  const place = { settings: request.env, cwd: request.cwd };
  const [usersHome, home] = [codexFolder(place), codexFolder({ ...place, headlessFolder: request.folder })];
  const own = configIn(`${usersHome}/config.toml`);
  if (usesKeyring(own) && !request.env.CODEX_API_KEY && !statOf(`${usersHome}/auth.json`)) {
    throw new Error(
      'A login in the keyring serves one Codex home only. Set CODEX_API_KEY, or log in with cli_auth_credentials_store = "file".',
    );
  }
  makeFolder(home);
  const config = stringify({ ...pickKeys(own, LOGIN_KEYS), ...configFor(request, scratch) });
  link(scratch.write("config.toml", config), `${home}/config.toml`);
  // A conversation keeps its first developer instructions, but takes up a change to this file.
  link(scratch.write("AGENTS.md", resume ? request.systemPrompt : ""), `${home}/AGENTS.md`);
  for (const name of ["auth.json", ".env"]) link(`${usersHome}/${name}`, `${home}/${name}`);
  const args = ["exec", "--json", "--skip-git-repo-check", "--ignore-rules", ...(model ? [`--model=${model}`] : [])];
  return {
    args: [...args, ...(resume ? ["resume", "--", resume] : []), "-"],
    env: { CODEX_HOME: home, CODEX_SQLITE_HOME: undefined },
    input: request.prompt,
  };
}

function reader(progress: Progress): (event: Event) => void {
  return ({ type, thread_id, item, error }) => {
    if (type === "thread.started") progress.setConversation(thread_id);
    if (type === "turn.completed") progress.isFinished = true;
    if (type === "turn.failed") progress.error = error?.message || "Codex failed";
    if (type === "item.started") {
      if (item?.type === "mcp_tool_call") {
        progress.addCall(item.id, `mcp__${item.server}__${item.tool}`, item.arguments);
      }
      if (item?.type === "command_execution") progress.addCall(item.id, "exec_command", { cmd: item.command });
    }
    if (type === "item.completed") {
      if (item?.type === "agent_message") progress.addText(item.text);
      if (item?.type === "file_change") progress.addCall(item.id, "apply_patch", { changes: item.changes });
      if (item?.type === "web_search") progress.addCall(item.id, "web_search", { query: item.query });
    }
  };
}

export const cli: HeadlessCli<Event> = {
  mcpNames: { form: "mcp__SERVER__TOOL", shape: /^mcp_/ },
  unenforceable,
  prepare,
  reader,
  missingConversation: /no rollout found/,
};
