import type { Identity } from "../adapter.ts";

export const IDENTITY: Identity = {
  name: "pi",
  settingsVariables: ["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
  parentMarkers: /^(PI_(CODING_AGENT|SESSION_(ID|FILE))|AGENTGRID_PI)$/,
  toolOverrides: /^(AI_AGENT|PI_(PROVIDER|MODEL|REASONING_LEVEL|PROGRAM_STATUS))$/,
};
