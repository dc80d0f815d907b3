import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "claude",
  settingsVariables: ["CLAUDE_CONFIG_DIR"],
  parentMarkers:
    /^(CLAUDECODE|CLAUDE_(PID|PROJECT_DIR|PLUGIN_(ROOT|DATA)|ENV_FILE)|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|(SESSION|CHILD|MESSAGING|STARTER|PERSONS)_\w+))$/,
  toolOverrides: /^(AI_AGENT|CLAUDE_EFFORT|GIT_EDITOR|COREPACK_ENABLE_AUTO_PIN|NoDefaultCurrentDirectoryInExePath)$/,
};
