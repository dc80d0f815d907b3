import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "cline",
  settingsVariables: [
    "CLINE_DIR",
    "CLINE_DATA_DIR",
    "CLINE_SESSION_DATA_DIR",
    "CLINE_SANDBOX",
    "CLINE_SANDBOX_DATA_DIR",
  ],
  parentMarkers: /^CLINE_(CONNECTOR_CLI_LAUNCH|HOOK_AGENT_RESUME|WRAPPER_PATH)$/,
  toolOverrides: /^CLINE_(SANDBOX|(SANDBOX|DB|SESSION|TEAM)_DATA_DIR|PROVIDER_SETTINGS_PATH|HOOKS_LOG_PATH)$/,
};
