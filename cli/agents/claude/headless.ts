import { readText } from "../../platform/files.ts";
import { parseSettings } from "../../platform/settings_json.ts";
import { shellLine } from "../../platform/shell.ts";
import { TOOL_LIMIT_MS, type TurnRequest } from "../headless.ts";
import {
  type HeadlessCli,
  type Invocation,
  mapValues,
  maxTurnsError,
  pickKeys,
  type Progress,
  type Scratch,
  SERVER_START_LIMIT_MS,
  unknownToolNames,
} from "../headless_cli.ts";
import { configFolder } from "./session_file.ts";

interface Event {
  type: string;
  subtype?: string;
  session_id?: string;
  /** Set on a sub-agent's messages. */
  parent_tool_use_id?: string | null;
  /** Set on a message that only reports a failure. */
  error?: string;
  message?: { content: { type: string; text?: string; id?: string; name?: string; input?: unknown }[] };
  is_error?: boolean;
  result?: string;
  errors?: string[];
}

const READING = ["Read", "Glob", "Grep"];
const EDITING = ["Edit", "Write", "NotebookEdit"];
const RULE = /^([A-Z]\w*(\(.+\))?|mcp__[\w*-]+)$/;
/** The user's settings that say how to reach a model. */
const LOGIN = /^(apiKeyHelper|env|model|modelOverrides|aws\w+|gcp\w+|forceLogin\w+|proxyAuthHelper)$/;

const ENV = {
  MCP_TIMEOUT: String(SERVER_START_LIMIT_MS),
  MCP_TOOL_TIMEOUT: String(TOOL_LIMIT_MS),
  CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT: String(TOOL_LIMIT_MS),
  // Or a slow tool call moves to the background, and the turn ends without its result.
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
};

/** No settings file is loaded, since its rules and hooks would widen the turn's. The login and bans are carried over. */
function settingsFor({ env, cwd, servers, allowedTools, disallowedTools }: TurnRequest): object {
  const path = `${configFolder({ settings: env, cwd })}/settings.json`;
  const own = parseSettings(readText(path) ?? "", path) as {
    env?: object;
    cleanupPeriodDays?: number;
    permissions?: { deny?: string[] };
  };
  return {
    ...pickKeys(own, LOGIN),
    env: { ...own.env, ...ENV },
    // Without it, a start would delete the user's transcripts at the default age.
    cleanupPeriodDays: own.cleanupPeriodDays,
    permissions: {
      allow: [...Object.keys(servers).map((name) => `mcp__${name}`), ...allowedTools],
      deny: [...own.permissions?.deny ?? [], ...disallowedTools],
    },
  };
}

function toolsFor({ isTextOnly, permissionMode, allowedTools }: TurnRequest): string[] {
  if (isTextOnly) return [];
  if (permissionMode === "bypassPermissions") return ["default"];
  const allowed = allowedTools.map((rule) => rule.replace(/\(.*/s, "")).filter((name) => !name.startsWith("mcp__"));
  return [...READING, ...(permissionMode === "acceptEdits" ? EDITING : []), ...allowed];
}

function prepare(request: TurnRequest, scratch: Scratch): Invocation {
  const { permissionMode, model, maxTurns, resume } = request;
  // It would fill in any ${NAME} in a header that it was given directly.
  const mcpServers = mapValues(
    request.servers,
    (server, name) =>
      "url" in server
        ? {
          type: "http",
          url: server.url,
          headersHelper: shellLine(["cat", scratch.write(`${name}.headers`, server.headers)]),
        }
        : scratch.launcher(name, server),
  );
  const args = [
    "--print",
    "--verbose",
    "--input-format=stream-json",
    "--output-format=stream-json",
    "--setting-sources=",
    `--settings=${scratch.write("settings.json", settingsFor(request))}`,
    "--strict-mcp-config",
    `--mcp-config=${scratch.write("mcp.json", { mcpServers })}`,
    `--append-system-prompt-file=${scratch.write("system.md", request.systemPrompt)}`,
    "--system-prompt-snapshot=off",
    "--disable-slash-commands",
    `--tools=${toolsFor(request).join(",")}`,
    `--permission-mode=${permissionMode === "default" || permissionMode === "plan" ? "dontAsk" : permissionMode}`,
    "--permission-prompts=none",
    ...(model ? [`--model=${model}`] : []),
    ...(maxTurns ? [`--max-turns=${maxTurns}`] : []),
    ...(resume ? [`--resume=${resume}`] : []),
  ];
  // `client_composed` has it take the text as it is, with no slash command run and no @file read.
  const message = { type: "user", message: { role: "user", content: request.prompt }, client_composed: true };
  return { args, env: ENV, input: `${JSON.stringify(message)}\n` };
}

function reader(progress: Progress, request: TurnRequest): (event: Event) => void {
  return (event) => {
    if (event.type === "system" && event.subtype === "init") progress.setConversation(event.session_id);
    if (event.type === "assistant" && !event.error) {
      for (const { type, text, id, name, input } of event.message?.content ?? []) {
        if (type === "tool_use") progress.addCall(id, name, input);
        if (type === "text" && !event.parent_tool_use_id) progress.addText(text);
      }
    }
    if (event.type !== "result") return;
    progress.isFinished = true;
    if (event.subtype === "error_max_turns") progress.error = maxTurnsError(request);
    else if (event.is_error) progress.error = event.result || event.errors?.join("\n") || "Claude Code failed";
  };
}

export const cli: HeadlessCli<Event> = {
  smallModel: "haiku",
  mcpNames: { form: "mcp__SERVER__TOOL", shape: /^mcp_/ },
  unenforceable: (settings) =>
    unknownToolNames(settings, RULE, "Claude Code takes names such as Bash, Bash(git *) and mcp__SERVER__TOOL"),
  prepare,
  reader,
  missingConversation: /No conversation found|--resume requires a valid session/,
};
