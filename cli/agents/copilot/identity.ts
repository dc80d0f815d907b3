import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "copilot",
  settingsVariables: ["COPILOT_HOME"],
  parentMarkers: /^COPILOT_(CLI|AGENT_SESSION_ID|LOADER_PID|CLI_(BINARY_VERSION|RESOLVED_DIST_DIR))$/,
  toolOverrides: /^GIT_(ASKPASS|OPTIONAL_LOCKS|TERMINAL_PROMPT|CONFIG_(COUNT|(KEY|VALUE)_\d+))$/,
};
