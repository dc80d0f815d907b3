// Which hub a command speaks to, and as whom.
import type { Context } from "../platform/context.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { readText, replaceFile } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import type { StateFolder } from "../platform/state_folder.ts";
import { HubClient } from "./client.ts";
import { identityIn } from "./identity.ts";
import { localHubUrl } from "./local_hub.ts";

/** Long enough for a hub to be restarted. */
const RETRY_MS = 10_000;

/** What a network agent's tools and commands are run with, so that they act as the agent and not as its owner. */
export interface ActingAs {
  /** The folder of its key. */
  GRID_IDENTITY: string;
  GRID_TASK: string;
  /** The outside addresses that it may send to, separated by spaces. */
  GRID_OUTSIDE_URLS: string;
}

export function hubUrlFrom(typed: string): string {
  const url = URL.parse(typed.trim());
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin;
  throw usageError(
    `"${typed.slice(0, 200)}" is not a hub's address`,
    "It has no path, as in https://hub.example.net:7430",
  );
}

const joinedFile = (state: StateFolder): string => `${state.network}/joined.json`;

export function noteJoined(state: StateFolder, url: string): void {
  replaceFile(joinedFile(state), `${JSON.stringify({ url })}\n`);
}

function joinedUrl(state: StateFolder): string | undefined {
  const text = readText(joinedFile(state));
  const url = parseObject<{ url: string }>(text)?.url;
  if (text === undefined || url) return url;
  throw new AgentgridError("bad_file", `${joinedFile(state)} no longer says which hub you joined`, {
    hint: "Remove it, and name the hub with GRID_URL or `agentgrid net join`.",
  });
}

/** The hub that GRID_URL names, or else the one that runs here, or else the one that was joined last. */
export async function connect({ state, env, signal, progress }: Context, typedUrl = env.GRID_URL): Promise<HubClient> {
  const named = typedUrl ? hubUrlFrom(typedUrl) : undefined;
  const url = named ?? (env.GRID_IDENTITY || localHubUrl(state) ? undefined : joinedUrl(state));
  const locate = (): string | undefined => url ?? localHubUrl(state);
  const identity = await identityIn(env.GRID_IDENTITY || state.network);
  const retryMs = locate() === undefined && !env.GRID_IDENTITY ? 0 : RETRY_MS;
  return new HubClient({ identity, locate, parent: env.GRID_TASK }, {
    signal,
    retryMs,
    onRetry: ({ message }) => progress(message),
  });
}
