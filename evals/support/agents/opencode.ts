function home({ url, key }) {
  const provider = {
    npm: "@ai-sdk/openai-compatible",
    name: "Scripted",
    options: { baseURL: `${url}/v1`, apiKey: key },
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
      // It installs this at its first start. With no registry it would try at each, behind a lock that lasts a minute.
      ".config/opencode/package-lock.json": { packages: { "": { dependencies: { "@opencode-ai/plugin": "*" } } } },
      ".config/opencode/node_modules/.keep": "",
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

export const opencode = {
  home,
  trust: [],
  headless: "opencode run nested </dev/null",
  clear: "/new",
  interrupt: /again to interrupt/,
};
