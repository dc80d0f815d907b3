import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "codex",
  settingsVariables: ["CODEX_HOME"],
  parentMarkers: /^CODEX_(THREAD_ID|SESSION_ID|TOOL_CALL_ID|CI|VERSION|(SANDBOX|MANAGED|APPLY_PATCH)\w*)$/,
  toolOverrides: /^(NO_COLOR|PAGER|GIT_PAGER|GH_PAGER)$/,
};
