import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "opencode",
  settingsVariables: ["XDG_DATA_HOME", "OPENCODE_DB"],
  parentMarkers: /^OPENCODE(_PID)?$/,
  toolOverrides: /^AGENT$/,
};
