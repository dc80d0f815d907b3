// Gemini takes settings for one run only from a file that root owns. So a turn runs in a home of its own, with the
// login linked in. Its chats are apart too, where no other start of Gemini deletes them.
import { stringify } from "smol-toml";
import { makeFolder, readText, statOf } from "../../platform/files.ts";
import { ancestry } from "../../platform/paths.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import { TOOL_LIMIT_MS, type TurnRequest } from "../headless.ts";
import {
  type HeadlessCli,
  hookFolderOf,
  type Invocation,
  mapValues,
  maxTurnsError,
  pickKeys,
  type Progress,
  type Scratch,
  unknownToolNames,
} from "../headless_cli.ts";
import type { Place } from "../probe.ts";
import { HOOK_NAME, hookVariables, REFUSAL_HOOK } from "../refusals.ts";
import { geminiFolder } from "./home.ts";
import { isTrusted } from "./trust.ts";

interface Event {
  type: string;
  session_id?: string;
  role?: string;
  content?: string;
  tool_id?: string;
  tool_name?: string;
  parameters?: unknown;
  status?: string;
  message?: string;
  error?: { type?: string; message?: string };
}

const READING = ["read_file", "read_many_files", "list_directory", "glob", "grep_search"];
const EDITING = ["write_file", "replace"];
const LOGIN_FILES = [
  "oauth_creds.json",
  "google_accounts.json",
  "gemini-credentials.json",
  "installation_id",
  ".env",
  "../.env",
];
const TOOLS = [...READING, ...EDITING, "run_shell_command", "web_fetch", "google_web_search", "write_todos"];
/** A tool's name, or the shell's with the start of a command. */
const RULE = new RegExp(String.raw`^(?:(${TOOLS.join("|")}|mcp_[\w.-]+(?:_\*)?)|(run_shell_command)\((.+)\))$`);
/** Editing these would be a way to run commands. */
const PROTECTED = String.raw`(?i)\x00"file_path":"([^\x00]*/)?\.(git|gemini|env)[/"]`;
const ESCAPES =
  "A backslash has been put before each at sign here and in the user's messages, and before a slash or question mark that starts a message. Read them without it.";

function policyFor({ isTextOnly, permissionMode, servers, allowedTools, disallowedTools }: TurnRequest): string {
  const rules = (tools: readonly string[], decision: string, priority: number): object[] =>
    tools.map((tool) => {
      const [, , shell, commandPrefix] = RULE.exec(tool) ?? [];
      return { toolName: shell ?? tool, commandPrefix, decision, priority };
    });
  const own = isTextOnly ? [] : [...READING, ...(permissionMode === "acceptEdits" ? EDITING : [])];
  return stringify({
    rule: [
      ...rules(["*"], permissionMode === "bypassPermissions" ? "allow" : "deny", 997),
      ...rules([...own, ...allowedTools], "allow", 998),
      ...Object.keys(servers).map((mcpName) => ({ toolName: "*", mcpName, decision: "allow", priority: 998 })),
      ...(permissionMode === "bypassPermissions"
        ? []
        : [{ toolName: EDITING, argsPattern: PROTECTED, decision: "deny", priority: 999 }]),
      ...rules([...disallowedTools, "ask_user", "enter_plan_mode"], "deny", 999),
    ],
  });
}

/** Gemini fills in variables as it loads its settings, and again as it sends a header. */
function literal(header: string): string {
  return header.replaceAll("$", () => "\\${AGENTGRID_UNSET:-$}");
}

function settingsFor(request: TurnRequest, place: Place, scratch: Scratch): object {
  const path = `${geminiFolder(place)}/settings.json`;
  const own = parseSettings(readText(path) ?? "", path) as { security?: { auth?: object }; model?: { name?: string } };
  return {
    ...pickKeys(own, /^(privacy|telemetry|modelConfigs|billing)$/),
    security: { auth: own.security?.auth },
    model: { name: own.model?.name, maxSessionTurns: request.maxTurns },
    general: { enableAutoUpdate: false, sessionRetention: { enabled: false } },
    advanced: { ignoreLocalEnv: !isTrusted(place) },
    hooksConfig: { enabled: false },
    skills: { enabled: false },
    experimental: { enableAgents: false },
    mcpServers: mapValues(request.servers, (server, name) => ({
      ...("url" in server
        ? { httpUrl: server.url, headers: mapValues(server.headers, literal) }
        : scratch.launcher(name, server)),
      timeout: TOOL_LIMIT_MS,
    })),
  };
}

/** Gemini runs headless only with --skip-trust, and then takes variables from the nearest such file. */
function refuseUntrustedVariables(place: Place): void {
  if (isTrusted(place)) return;
  for (const folder of ancestry(place.cwd)) {
    if (`${folder}/.gemini` === geminiFolder(place) || !statOf(`${folder}/.gemini/.env`)) continue;
    throw new Error(
      `Gemini CLI would load ${folder}/.gemini/.env. Run gemini in ${place.cwd} and trust it, or remove the file.`,
    );
  }
}

/** It reads any file that follows an @, and has no switch against that. */
function withoutReferences(text: string): string {
  return text.replaceAll("@", "\\@");
}

function prepare(request: TurnRequest, scratch: Scratch): Invocation {
  const { model, resume, prompt, systemPrompt } = request;
  const place = { settings: request.env, cwd: Deno.realPathSync(request.cwd) };
  if (!request.confine) refuseUntrustedVariables(place);
  scratch.write(".gemini/settings.json", settingsFor(request, place, scratch));
  scratch.write(".gemini/GEMINI.md", `${withoutReferences(systemPrompt)}\n\n${ESCAPES}`);
  makeFolder(`${request.folder}/gemini`);
  Deno.symlinkSync(`${request.folder}/gemini`, `${scratch.path}/.gemini/tmp`);
  for (const name of LOGIN_FILES.filter((name) => statOf(`${geminiFolder(place)}/${name}`))) {
    Deno.symlinkSync(`${geminiFolder(place)}/${name}`, `${scratch.path}/.gemini/${name}`);
  }
  return {
    args: [
      "--output-format=stream-json",
      "--skip-trust",
      `--approval-mode=${request.permissionMode === "bypassPermissions" ? "yolo" : "default"}`,
      `--policy=${scratch.write("policy.toml", policyFor(request))}`,
      `--allowed-mcp-server-names=${Object.keys(request.servers).join(",") || "none"}`,
      ...(model ? [`--model=${model}`] : []),
      ...(resume ? [`--resume=${resume}`] : []),
    ],
    // It reads settings before --skip-trust, so the folder's stay unread unless it starts itself again.
    env: {
      ...hookVariables(request.env, scratch.write(HOOK_NAME, REFUSAL_HOOK), hookFolderOf(request)),
      GEMINI_CLI_HOME: scratch.path,
      GEMINI_CLI_NO_RELAUNCH: "true",
      GEMINI_CLI_TRUST_WORKSPACE: undefined,
      GEMINI_CLI_TRUSTED_FOLDERS_PATH: undefined,
      GEMINI_CLI_IDE_SERVER_PORT: undefined,
      GEMINI_CLI_IDE_WORKSPACE_PATH: undefined,
      GEMINI_SANDBOX: "false",
    },
    // It takes these for commands or for its own context, and drops them from a resumed conversation.
    input: withoutReferences(prompt).replace(/^(?=\s*([/?]|<(session|hook)_context>))/, "\\"),
  };
}

function reader(progress: Progress, request: TurnRequest): (event: Event) => void {
  let [pieces, warning] = ["", ""];
  return (event) => {
    if (event.type === "init") progress.setConversation(event.session_id);
    if (event.type === "message" && event.role === "assistant") pieces += event.content ?? "";
    if (event.type === "error") warning = event.message ?? "";
    if (event.type !== "tool_use" && event.type !== "result") return;
    progress.addText(pieces);
    pieces = "";
    if (event.type === "tool_use") return progress.addCall(event.tool_id, event.tool_name, event.parameters);
    progress.isFinished = true;
    if (event.error?.type === "FatalTurnLimitedError") progress.error = maxTurnsError(request);
    else if (event.status !== "success") progress.error = event.error?.message || warning || "Gemini CLI failed";
  };
}

export const cli: HeadlessCli<Event> = {
  smallModel: "flash-lite",
  mcpNames: { form: "mcp_SERVER_TOOL", shape: /^mcp_/ },
  unenforceable: (settings) =>
    unknownToolNames(
      settings,
      RULE,
      `Gemini CLI takes ${TOOLS.join(", ")}, run_shell_command(PREFIX) and mcp_SERVER_TOOL`,
    ),
  prepare,
  reader,
  missingConversation: /Invalid session identifier|No previous sessions found/,
  missingLogin: /exited with code 41\b/,
};
