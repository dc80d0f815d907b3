/** Pi asks for no permission by itself, so the tasks that need a dialog get one from an extension, as its users do. */
const GATE = `export default function (pi) {
  pi.on("tool_call", async ({ input: { command = "" } }, context) => {
    if (!command.startsWith("touch ") || await context.ui.confirm("Allow this command?", command)) return;
    context.abort();
    return { block: true, reason: "The user said no." };
  });
}
`;

function home({ url, trusted, key }) {
  const scripted = { baseUrl: `${url}/v1`, api: "openai-completions", apiKey: key, models: [{ id: "scripted" }] };
  return {
    files: {
      ".pi/agent/models.json": { providers: { scripted } },
      ".pi/agent/settings.json": {
        defaultProvider: "scripted",
        defaultModel: "scripted",
        lastChangelogVersion: "1.11.0",
        retry: { baseDelayMs: 100 },
      },
      ".pi/agent/trust.json": { [trusted]: true },
      ".pi/agent/extensions/gate.js": GATE,
    },
    env: { PI_OFFLINE: "1" },
  };
}

export const pi = {
  home,
  // It asks only about a folder that has settings for it.
  trust: [],
  headless: "pi -p nested </dev/null",
  clear: "/new",
  quit: "/quit",
  dialog: /Allow this command\?/,
  asSent: (prompt) => prompt.replace(/^\u200b!/, "!"),
  node: 22,
};
