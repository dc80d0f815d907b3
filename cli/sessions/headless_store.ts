// What is stored of a headless session: a folder with its record, and a few small files for each turn.
// It holds no prompt, variable, MCP server or tool output. The conversation itself is in the agent's own transcript.
import type { Allowance } from "../agents/allowance.ts";
import type { TurnRequest } from "../agents/headless.ts";
import type { Place } from "../agents/probe.ts";
import { digestOf } from "../platform/digest.ts";
import { makeFolder, namesIn, readText, replaceFile, statOf, unlessMissing } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { isLocked, lock } from "../platform/locks.ts";
import type { StateFolder } from "../platform/state_folder.ts";
import type { FinalOutcome } from "./session.ts";

export interface HeadlessRecord {
  agent: string;
  place: Place & { headlessFolder: string };
  /** In the sandbox, where those of `place` lead to its own state: the settings that lead to the user's. */
  usersSettings?: Place["settings"];
  conversation: string | undefined;
  /** Null if turns also need MCP servers or variables. Those can be secret, so only the opener has them. */
  settings:
    | Omit<TurnRequest, "prompt" | "resume" | "servers" | "cwd" | "env" | "folder"> & { allow?: Allowance | undefined }
    | null;
}

export function fileNameFor(text: string): string {
  return digestOf(text).slice(0, 24);
}

/** The process that runs a turn holds its lock. A turn with no outcome and no holder is lost. */
export class StoredTurn {
  readonly #path: string;

  constructor(path: string) {
    this.#path = path;
  }

  get exists(): boolean {
    return statOf(`${this.#path}.json`) !== undefined;
  }

  /** The turn is this process's until the result is disposed of. */
  async begin(): Promise<Disposable> {
    using stack = new DisposableStack();
    stack.use(await lock(`${this.#path}.lock`));
    replaceFile(`${this.#path}.json`, "{}");
    stack.defer(() => {
      for (const kind of ["lock", "cancel"]) unlessMissing(() => Deno.removeSync(`${this.#path}.${kind}`));
    });
    return stack.move();
  }

  finish(outcome: FinalOutcome): void {
    replaceFile(`${this.#path}.json`, JSON.stringify({ outcome }));
  }

  /** Undefined while it runs, or waits for an earlier turn. */
  outcome(): FinalOutcome | undefined {
    // The outcome is written before the lock is given up, so the lock is looked at first.
    if (statOf(`${this.#path}.lock`) && isLocked(`${this.#path}.lock`)) return undefined;
    return parseObject<{ outcome?: FinalOutcome }>(readText(`${this.#path}.json`))?.outcome ?? { kind: "lost" };
  }

  requestCancel(isClosed: boolean): void {
    replaceFile(`${this.#path}.cancel`, JSON.stringify({ kind: "cancelled", isClosed }));
  }

  /** The outcome that a `requestCancel` by any process asks for. */
  cancellation(): FinalOutcome | undefined {
    return parseObject<FinalOutcome>(readText(`${this.#path}.cancel`));
  }
}

export class HeadlessStore {
  readonly folder: string;

  constructor(state: StateFolder, id: string) {
    this.folder = `${state.headlessSessions}/${id}`;
  }

  read(): HeadlessRecord | undefined {
    return parseObject<HeadlessRecord>(readText(`${this.folder}/session.json`));
  }

  write(record: HeadlessRecord): void {
    makeFolder(`${this.folder}/turns`);
    replaceFile(`${this.folder}/session.json`, JSON.stringify(record));
  }

  /** Held while a turn is added, so that two processes with one request id make one turn. */
  lock(signal: AbortSignal): Promise<Disposable> {
    return lock(`${this.folder}/lock`, signal);
  }

  turn(requestId: string): StoredTurn {
    return new StoredTurn(`${this.folder}/turns/${fileNameFor(requestId)}`);
  }

  unfinishedTurns(): StoredTurn[] {
    return namesIn(`${this.folder}/turns`).filter((name) => name.endsWith(".lock"))
      .map((name) => new StoredTurn(`${this.folder}/turns/${name.slice(0, -".lock".length)}`))
      .filter((turn) => !turn.outcome());
  }

  remove(): void {
    unlessMissing(() => Deno.removeSync(this.folder, { recursive: true }));
  }
}

/** That of an agent in the registry. */
export function backgroundStore({ state }: { state: StateFolder }, agentId: string): HeadlessStore {
  return new HeadlessStore(state, `headless-${agentId}`);
}
