// Where each MCP client keeps its servers and skills.
import { readText, statOf } from "../platform/files.ts";
import type { Environment } from "../platform/state_folder.ts";

export interface ServerLaunch {
  command: string;
  args: readonly string[];
  /** Variables that the server needs, for a host that passes on only those that are named. */
  variables: readonly string[];
}

/** Differs from the name of any server that the user has registered. */
export const DISCUSSION_SERVER = "agentgrid_discuss";

export interface Client {
  name: string;
  title: string;
  programs: readonly string[];
  /** The folder of its settings. */
  folder(env: Environment): string;
  /** JSON or TOML, by its ending. The first that exists counts, or else the last. */
  files(folder: string, env: Environment): string[];
  /** The key under which its servers are. */
  serversKey: string;
  entry(launch: ServerLaunch): Record<string, unknown>;
  skillsFolder?(env: Environment): string;
  /** Our plugin brings the same server and skills. */
  hasPlugin?(folder: string): boolean;
}

const configHome = (env: Environment): string => env.XDG_CONFIG_HOME || `${env.HOME}/.config`;
const plainEntry = ({ command, args }: ServerLaunch): Record<string, unknown> => ({ command, args });

export const CLIENTS: readonly Client[] = [
  {
    name: "claude",
    title: "Claude Code",
    programs: ["claude"],
    folder: (env) => env.CLAUDE_CONFIG_DIR || `${env.HOME}/.claude`,
    files: (_, env) => [`${env.CLAUDE_CONFIG_DIR || env.HOME}/.claude.json`],
    serversKey: "mcpServers",
    entry: (launch) => ({ type: "stdio", ...plainEntry(launch) }),
    hasPlugin: (folder) => /"agentgrid@[^"]+"\s*:\s*true/.test(readText(`${folder}/settings.json`) ?? ""),
  },
  {
    name: "codex",
    title: "Codex",
    programs: ["codex"],
    folder: (env) => env.CODEX_HOME || `${env.HOME}/.codex`,
    files: (folder) => [`${folder}/config.toml`],
    serversKey: "mcp_servers",
    entry: (launch) => ({ ...plainEntry(launch), env_vars: launch.variables }),
    hasPlugin: (folder) =>
      /^\[plugins\."agentgrid@[^"]+"\]\s+enabled = true/m.test(readText(`${folder}/config.toml`) ?? ""),
  },
  {
    name: "gemini",
    title: "Gemini CLI",
    programs: ["gemini"],
    folder: (env) => `${env.GEMINI_CLI_HOME || env.HOME}/.gemini`,
    files: (folder) => [`${folder}/settings.json`],
    serversKey: "mcpServers",
    entry: plainEntry,
    hasPlugin: (folder) => statOf(`${folder}/extensions/agentgrid`) !== undefined,
  },
  {
    name: "opencode",
    title: "OpenCode",
    programs: ["opencode"],
    folder: (env) => `${configHome(env)}/opencode`,
    files: (folder) => [`${folder}/opencode.jsonc`, `${folder}/opencode.json`],
    serversKey: "mcp",
    entry: ({ command, args }) => ({ type: "local", command: [command, ...args] }),
  },
  {
    name: "amp",
    title: "Amp",
    programs: ["amp"],
    folder: (env) => `${configHome(env)}/amp`,
    files: (folder) => [`${folder}/settings.jsonc`, `${folder}/settings.json`],
    serversKey: "amp.mcpServers",
    entry: plainEntry,
    skillsFolder: (env) => `${configHome(env)}/agents/skills`,
  },
  {
    name: "cursor",
    title: "Cursor",
    programs: ["cursor-agent", "cursor"],
    folder: (env) => `${env.HOME}/.cursor`,
    files: (folder) => [`${folder}/mcp.json`],
    serversKey: "mcpServers",
    entry: plainEntry,
  },
];
