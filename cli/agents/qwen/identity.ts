import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "qwen",
  settingsVariables: ["QWEN_HOME", "QWEN_RUNTIME_DIR", "QWEN_CODE_TRUSTED_FOLDERS_PATH"],
  parentMarkers:
    /^QWEN_CODE(_(CLI|NO_RELAUNCH|LAUNCHER_PID|STARTUP_VERSION|(SESSION|AGENT|PROMPT)_ID|PROJECT_DIR|MODEL(_IDENTITY)?|(MANAGED_NPM|MESSAGING)_\w+))?$/,
  toolOverrides: /^(PAGER|GIT_PAGER)$/,
};
