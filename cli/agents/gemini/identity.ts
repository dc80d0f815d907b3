import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "gemini",
  settingsVariables: ["GEMINI_CLI_HOME", "GEMINI_CLI_TRUST_WORKSPACE", "GEMINI_CLI_TRUSTED_FOLDERS_PATH"],
  parentMarkers: /^GEMINI_(CLI(_IN_SHELL|_NO_RELAUNCH)?|SESSION_ID|PROJECT_DIR)$/,
  toolOverrides:
    /^(PAGER|GIT_(PAGER|ASKPASS|TERMINAL_PROMPT|CONFIG_(COUNT|SYSTEM|NOSYSTEM|KEY_\d+|VALUE_\d+))|SSH_ASKPASS|GH_PROMPT_DISABLED|GCM_INTERACTIVE)$/,
};
