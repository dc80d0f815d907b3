function home({ url, trusted, key }) {
  const model = {
    id: "scripted",
    name: "Scripted",
    baseUrl: `${url}/v1`,
    envKey: "SCRIPTED_API_KEY",
  };
  return {
    files: {
      ".qwen/settings.json": {
        // It writes the file again unless that has its present version.
        $version: 4,
        modelProviders: {
          openai: [{ ...model, generationConfig: { maxRetries: 0 } }],
        },
        model: { name: "scripted" },
        security: {
          auth: { selectedType: "openai" },
          folderTrust: { enabled: true },
        },
        // By default a model judges each call.
        tools: { approvalMode: "default", useRipgrep: false },
        general: { enableAutoUpdate: false },
        privacy: { usageStatisticsEnabled: false },
        // Each of these sends the model requests that look like turns.
        memory: {
          enableManagedAutoMemory: false,
          enableManagedAutoDream: false,
          enableAutoSkill: false,
        },
        ui: { enableFollowupSuggestions: false },
      },
      ".qwen/trustedFolders.json": { [trusted]: "TRUST_FOLDER" },
    },
    env: { SCRIPTED_API_KEY: key },
  };
}

export const qwen = {
  home,
  trust: ["Enter"],
  headless: "qwen -p nested </dev/null",
  clear: "/clear",
  dialog: /Yes, allow once/,
  unasked: { shell: "ls" },
  putsPromptBack: true,
  node: 22,
};
