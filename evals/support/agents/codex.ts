function home({ url, trusted, key }) {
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
  return {
    files: { ".codex/config.toml": config },
    env: { SCRIPTED_API_KEY: key },
  };
}

export const codex = {
  home,
  trust: ["Enter"],
  headless: "codex exec --skip-git-repo-check nested </dev/null",
  clear: "/clear",
  // Plain `codex` starts a daemon that outlives its pane.
  byHand: "codex --no-daemon",
  quit: "/quit",
};
