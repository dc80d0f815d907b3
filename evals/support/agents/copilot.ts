function home({ url, trusted, key }) {
  return {
    // It keeps notes of its own in this file.
    files: {
      ".copilot/config.json": { trustedFolders: [trusted], appTipShown: true },
    },
    env: {
      COPILOT_OFFLINE: "true",
      COPILOT_AUTO_UPDATE: "false",
      COPILOT_MODEL: "scripted",
      COPILOT_PROVIDER_BASE_URL: `${url}/v1`,
      COPILOT_PROVIDER_API_KEY: key,
    },
  };
}

export const copilot = {
  home,
  trust: ["Enter"],
  headless: "copilot -p nested </dev/null",
  clear: "/clear",
};
