function home({ url, trusted, key }) {
  return {
    files: {
      ".gemini/settings.json": {
        security: { auth: { selectedType: "gemini-api-key" } },
        general: {
          enableAutoUpdate: false,
          enableAutoUpdateNotification: false,
        },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        ide: { hasSeenNudge: true },
      },
      ".gemini/trustedFolders.json": { [trusted]: "TRUST_FOLDER" },
    },
    env: { GEMINI_API_KEY: key, GOOGLE_GEMINI_BASE_URL: url },
  };
}

export const gemini = {
  home,
  trust: ["Enter"],
  headless: "gemini -p nested </dev/null",
  clear: "/clear",
  quit: "/quit",
};
