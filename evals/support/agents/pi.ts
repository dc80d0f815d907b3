function home({ url, trusted, key }) {
  const scripted = {
    baseUrl: `${url}/v1`,
    api: "openai-completions",
    apiKey: key,
    models: [{ id: "scripted" }],
  };
  return {
    files: {
      ".pi/agent/models.json": { providers: { scripted } },
      ".pi/agent/settings.json": {
        defaultProvider: "scripted",
        defaultModel: "scripted",
        lastChangelogVersion: "1.11.0",
      },
      ".pi/agent/trust.json": { [trusted]: true },
    },
    env: { PI_OFFLINE: "1" },
  };
}

export const pi = {
  home,
  trust: [],
  headless: "pi -p nested </dev/null",
  clear: "/new",
  node: 22,
};
