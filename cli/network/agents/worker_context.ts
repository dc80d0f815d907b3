// Everything that a running network agent uses.
import type { AgentEvent } from "../../../sdk/index.d.ts";
import type { Headless, McpServer } from "../../agents/headless.ts";
import type { Context } from "../../platform/context.ts";
import { makeFolder } from "../../platform/files.ts";
import type { Environment } from "../../platform/state_folder.ts";
import type { HubClient } from "../client.ts";
import type { NetworkAgent } from "./config.ts";
import type { ServedTool } from "./custom_tools.ts";
import type { Journal } from "./journal.ts";

type Without<Event, Key extends PropertyKey> = Event extends unknown ? Omit<Event, Key> : never;

/** Serves one turn's tools to the agent CLI, until it is disposed of. `env` is what our own operations run with. */
export type OfferTools = (
  tools: { own: readonly ServedTool[]; custom: readonly ServedTool[] },
  env: Environment,
) => Promise<{ servers: Record<string, McpServer> } & AsyncDisposable>;

export interface WorkerContext {
  context: Context;
  agent: NetworkAgent;
  /** Holds the agent's key, journal, memory and conversations. */
  folder: string;
  /** The names of the agents that run in this process, on the same hub. */
  teammates: readonly string[];
  hub: HubClient;
  journal: Journal;
  headless: Headless;
  customTools: readonly ServedTool[];
  offerTools: OfferTools;
  emit(event: Without<AgentEvent, "agent">): void;
}

/** Unless its owner names one, each audience has its own, so that none reads what was written for another. */
export function workFolder({ agent, folder }: WorkerContext, audience: string | null): string {
  if (agent.cwd) return agent.cwd;
  const path = audience === null ? `${folder}/work` : `${folder}/work-for/${audience}`;
  makeFolder(path);
  return path;
}
