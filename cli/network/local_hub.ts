// A state folder has one hub. Whoever runs it holds its lock, and writes down where it listens.
import { readText, replaceFile } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { isLocked, tryLock } from "../platform/locks.ts";
import type { StateFolder } from "../platform/state_folder.ts";

interface HubAddress {
  url: string;
  port: number;
  /** It runs inside a process of agents, which any other such process may take it over from. */
  isEmbedded: boolean;
}

const fileOf = (state: StateFolder): string => `${state.network}/hub/address.json`;

export function lastHubAddress(state: StateFolder): HubAddress | undefined {
  return parseObject<HubAddress>(readText(fileOf(state)));
}

export function saveHubAddress(state: StateFolder, address: HubAddress): void {
  replaceFile(fileOf(state), `${JSON.stringify(address)}\n`);
}

/** Undefined unless the hub is running: otherwise another program may have its port. */
export function localHubUrl(state: StateFolder): string | undefined {
  const url = lastHubAddress(state)?.url;
  state.create();
  return url !== undefined && isLocked(state.lockFile("hub")) ? url : undefined;
}

/** Undefined if another process runs the hub. */
export function lockHub(state: StateFolder): Disposable | undefined {
  state.create();
  // Someone who only asks whether it is locked holds the lock for an instant.
  while (true) {
    const lock = tryLock(state.lockFile("hub"));
    if (lock || isLocked(state.lockFile("hub"))) return lock;
  }
}
