import type { Environment } from "../platform/state_folder.ts";
import { ACP_MARKER } from "./acp/shipped.ts";
import type { Adapter } from "./adapter.ts";
import { ADAPTERS } from "./registry.ts";

/** The variables that say where agents keep their files. None is a secret. */
export function settingsFrom(env: Environment, more: readonly string[] = []): Environment {
  // The transcripts of ACP agents are in our own folder.
  const names = ["HOME", "AGENTGRID_HOME", ...more, ...ADAPTERS.flatMap((adapter) => adapter.settingsVariables)];
  return Object.fromEntries(names.flatMap((name) => env[name] ? [[name, env[name]]] : []));
}

type Parent = Pick<Adapter, "parentMarkers" | "toolOverrides">;

const PARENTS: readonly Parent[] = [...ADAPTERS, { parentMarkers: new RegExp(`^${ACP_MARKER}$`) }];

function parentsIn(env: Environment): Parent[] {
  return PARENTS.filter((adapter) => Object.keys(env).some((name) => adapter.parentMarkers.test(name)));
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
