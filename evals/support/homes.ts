// The settings with which each agent CLI starts at its prompt and talks to the scripted model.
import { dirname } from "node:path";

const KEY = "dummy-key-for-the-scripted-model";

function claude({ url, trusted }) {
  return {
    files: {
      ".claude.json": {
        hasCompletedOnboarding: true,
        hasSeenAutoDefaultNudge: true,
        theme: "dark",
        customApiKeyResponses: { approved: [KEY.slice(-20)], rejected: [] },
        projects: { [trusted]: { hasTrustDialogAccepted: true } },
      },
      ".claude/settings.json": { permissions: { defaultMode: "default" } },
    },
    env: {
      ANTHROPIC_API_KEY: KEY,
      ANTHROPIC_BASE_URL: url,
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_TELEMETRY: "1",
      DISABLE_ERROR_REPORTING: "1",
    },
  };
}

function codex({ url, trusted }) {
  const config = `model = "scripted"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
features.daemon_updates = false
analytics.enabled = false
feedback.enabled = false

[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_API_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0

[projects."${trusted}"]
trust_level = "trusted"
`;
  return { files: { ".codex/config.toml": config }, env: { SCRIPTED_API_KEY: KEY } };
}

function gemini({ url, trusted }) {
  return {
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        ide: { hasSeenNudge: true },
      },
      ".gemini/trustedFolders.json": { [trusted]: "TRUST_FOLDER" },
    },
    env: { GEMINI_API_KEY: KEY, GOOGLE_GEMINI_BASE_URL: url },
  };
}

function opencode({ url }) {
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    name: "Scripted",
    options: { baseURL: `${url}/v1`, apiKey: KEY },
    models: { scripted: { name: "Scripted" } },
  };
  return {
    files: {
      ".config/opencode/opencode.json": {
        $schema: "https://opencode.ai/config.json",
        model: "scripted/scripted",
        enabled_providers: ["scripted"],
        autoupdate: false,
        share: "disabled",
        permission: { bash: { "*": "allow", "touch *": "ask" } },
        provider: { scripted: provider },
      },
    },
    env: {
      OPENCODE_DISABLE_AUTOUPDATE: "1",
      OPENCODE_DISABLE_MODELS_FETCH: "1",
      OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
      OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
      // With any plugin, OpenCode otherwise waits over a minute for a registry that it cannot reach.
      npm_config_offline: "true",
    },
  };
}

/** Writes all four agents' settings into a scratch home. Returns the files written, and the variables to run with. */
export function prepareHome(home, options) {
  const setUps = [claude, codex, gemini, opencode].map((agent) => agent(options));
  const files = setUps.flatMap(({ files }) => Object.entries(files))
    .map((
      [path, content],
    ) => [`${home}/${path}`, typeof content === "string" ? content : JSON.stringify(content, null, 2)]);
  for (const [path, text] of files) {
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, text);
  }
  return { files: Object.fromEntries(files), env: Object.assign({}, ...setUps.map(({ env }) => env)) };
}
