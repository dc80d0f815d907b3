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

/** A `!` comes after a zero-width space, a paste of more than 20 KB as a file, and a mention with a list of files. */
function asSent(prompt) {
  const file = /^<pasted_content file="(.*?)".*\/>$/.exec(prompt)?.[1];
  return file ? Deno.readTextFileSync(file) : prompt.replace(/^\u200b!/, "!").replace(/\s+<tagged_files>.*/s, "");
}

export const copilot = {
  home,
  trust: ["Enter"],
  headless: "copilot -p nested </dev/null",
  clear: "/clear",
  dialog: /Do you want to run this command/,
  interrupt: /again to interrupt/,
  asSent,
};
