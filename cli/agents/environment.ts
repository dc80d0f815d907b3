import type { Environment } from "../platform/state_folder.ts";
import { ACP_MARKER } from "./acp/shipped.ts";
import type { Identity } from "./adapter.ts";
import { IDENTITIES } from "./identities.ts";

/** The variables that say where agents keep their files. None is a secret. */
export function settingsFrom(env: Environment, more: readonly string[] = []): Environment {
  // The transcripts of ACP agents are in our own folder.
  const names = ["HOME", "AGENTGRID_HOME", ...more, ...IDENTITIES.flatMap((agent) => agent.settingsVariables)];
  return Object.fromEntries(names.flatMap((name) => env[name] ? [[name, env[name]]] : []));
}

type Parent = Pick<Identity, "parentMarkers" | "toolOverrides">;

const PARENTS: readonly Parent[] = [...IDENTITIES, { parentMarkers: new RegExp(`^${ACP_MARKER}$`) }];

function parentsIn(env: Environment): Parent[] {
  const names = Object.keys(env);
  return PARENTS.filter((parent) => names.some((name) => parent.parentMarkers.test(name)));
}

export function hasParentAgent(env: Environment): boolean {
  return parentsIn(env).length > 0;
}

/** An environment as it would be had no agent started the caller. An agent that sees the markers acts as a child. */
export function withoutParentAgent(env: Environment): Environment {
  const parents = parentsIn(env);
  const isInherited = (name: string): boolean =>
    !parents.some((parent) => parent.parentMarkers.test(name) || parent.toolOverrides?.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => isInherited(name)));
}
