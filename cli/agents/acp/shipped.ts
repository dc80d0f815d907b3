/** Agents that speak the Agent Client Protocol. Each is known by its name here with `-acp` after it. */
export const SHIPPED: readonly (readonly [name: string, title: string, command: string, install?: string])[] = [
  ["antigravity", "Antigravity", `agy_acp_server.par${Deno.build.os === "linux" ? " --uid=" : ""}`],
  ["auggie", "Auggie", "auggie --acp"],
  ["claude", "Claude Code", "claude-agent-acp", "npm install -g @agentclientprotocol/claude-agent-acp"],
  // In its own default mode a model approves what leaves its sandbox, and nobody is asked.
  ["codex", "Codex", "INITIAL_AGENT_MODE=workspace-write codex-acp", "npm install -g @agentclientprotocol/codex-acp"],
  ["copilot", "GitHub Copilot CLI", "copilot --acp --stdio", "npm install -g @github/copilot"],
  ["cursor", "Cursor CLI", "cursor-agent acp", "curl https://cursor.com/install -fsS | bash"],
  ["devin", "Devin", "devin acp"],
  ["droid", "Droid", "droid exec --output-format acp"],
  ["gemini", "Gemini CLI", "gemini --acp", "npm install -g @google/gemini-cli"],
  [
    "goose",
    "Goose",
    "goose acp",
    "curl -fsSL https://github.com/aaif-goose/goose/releases/download/stable/download_cli.sh | bash",
  ],
  ["kilo", "Kilo", "kilo acp"],
  ["kimi", "Kimi", "kimi acp"],
  ["kiro", "Kiro", "kiro-cli-chat acp"],
  ["opencode", "OpenCode", "opencode acp", "npm install -g opencode-ai"],
  ["pi", "Pi", "pi-acp", "npm install -g pi-acp"],
  ["qwen", "Qwen Code", "qwen --acp", "npm install -g @qwen-code/qwen-code"],
  ["vibe", "Mistral Vibe", "vibe-acp"],
];

export const ACP_SUFFIX = "-acp";

/** Set for the agent, so that a command which it runs is known to come from one. */
export const ACP_MARKER = "AGENTGRID_ACP";

/** The name of the adapter of an agent that is declared with `acp`. Records keep it, and need no config to be read. */
export function acpNameOf(declared: string): string {
  return declared.endsWith(ACP_SUFFIX) ? declared : `${declared}${ACP_SUFFIX}`;
}
