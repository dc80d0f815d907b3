import { type Environment, StateFolder } from "./state_folder.ts";
import { Store } from "./store/store.ts";
import { Tmux } from "./tmux/client.ts";
import type { View } from "./view.ts";

/** Takes a piece of a program's output, and resolves when it is ready for more. */
export type Output = (stream: "stdout" | "stderr", bytes: Uint8Array) => void | Promise<void>;

export interface Caller {
  env: Environment;
  cwd: string;
  /** Aborts when the caller's time is up, or the caller has gone. */
  signal: AbortSignal;
  /** A person is at a terminal, so an operation may ask, attach or switch windows. */
  isInteractive: boolean;
  /** A model is calling, through MCP. */
  isTool?: boolean;
  /** An agent is calling from another machine, so its variables cannot be inspected. */
  isRemoteLead?: boolean;
  /** The variables of the agent that started us, where it passed on only some of them. */
  hostEnv?: Environment | undefined;
  /** Says what long work is waiting for. */
  progress(message: string): void;
  /** Shows a message at once. Not every caller supports this, so the result must hold the same fact. */
  notice?(message: string): void;
  /** agentgrid itself started this process, and its notices go to a log of errors. */
  isBackground?: boolean;
  /** Set by a caller that wants a program's output as it comes. */
  output?: Output;
  /** Set by a caller that shows a person parts of the result as they come. */
  show?: ((view: View) => Promise<void>) | undefined;
}

/** Everything that an operation may touch. */
export interface Context extends Caller {
  readonly state: StateFolder;
  readonly tmux: Tmux;
  /** Opened on first use. */
  readonly store: Store;
}

/** Disposing closes the store, which matters only in a process that creates many contexts. */
export function createContext(caller: Caller): Context & Disposable {
  const state = new StateFolder(caller.env, caller.cwd);
  let store: Store | undefined;
  return {
    ...caller,
    state,
    tmux: new Tmux(caller.env, caller.signal),
    get store(): Store {
      return store ??= new Store(state);
    },
    [Symbol.dispose]: () => store?.close(),
  };
}

/** The same context under another deadline, in another folder or on another tmux server. It shares the store. */
export function derive(
  context: Context,
  { env = context.env, cwd = context.cwd, signal = context.signal }: Partial<Caller>,
): Context {
  return Object.create(context, {
    env: { value: env },
    cwd: { value: cwd },
    signal: { value: signal },
    tmux: { value: new Tmux(env, signal) },
  });
}

/** For rolling back a failure after the caller may have timed out. It has no deadline but `limitMs`. */
export function forCleanUp(context: Context, limitMs?: number): Context {
  return derive(context, { signal: limitMs ? AbortSignal.timeout(limitMs) : new AbortController().signal });
}

export function onServer(context: Context, socket: string): Context {
  return derive(context, { env: { ...context.env, TMUX: `${socket},0,0`, TMUX_PANE: "" } });
}

const shownWarnings = new Set<string>();

/** Shows warnings about a user's file, each once however often the file is read. */
export function warnOfFile({ notice, isBackground }: Caller, warnings: readonly string[]): void {
  if (!notice || isBackground) return;
  for (const warning of warnings.filter((warning) => !shownWarnings.has(warning))) {
    shownWarnings.add(warning);
    notice(warning);
  }
}
