function home({ url, key }) {
  const settings = { provider: "openai-compatible", apiKey: key, model: "scripted", baseUrl: `${url}/v1` };
  return {
    files: {
      ".cline/data/settings/providers.json": {
        version: 1,
        lastUsedProvider: settings.provider,
        providers: { [settings.provider]: { settings, updatedAt: new Date().toISOString(), tokenSource: "manual" } },
      },
      ".cline/data/settings/global-settings.json": { telemetryOptOut: true, autoUpdateEnabled: false },
    },
    env: { CLINE_NO_AUTO_UPDATE: "1", CLINE_DISABLE_CLINE_PASS_NOTICE: "1" },
  };
}

/** Without this it starts a daemon that outlives its pane. */
const ALONE = "--data-dir ~/.cline/data";

export const cline = {
  home,
  trust: [],
  headless: `cline ${ALONE} --act 'nested run' </dev/null`,
  clear: "/clear",
  quit: "/quit",
  byHand: `cline ${ALONE}`,
  // It asks before every command or before none.
  asking: "cline --auto-approve false",
  unasked: { tool: "search_codebase", input: { queries: ["nothing"] } },
  dialog: /Approve tool call/,
  afterRefusal: "done",
  // It adds the text of a file that the prompt mentions.
  asSent: (prompt) => prompt.replace(/<file_content path=.*<\/file_content>$/s, ""),
};
