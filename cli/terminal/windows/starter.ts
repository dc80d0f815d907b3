import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { makeFolder, unlessMissing } from "../../platform/files.ts";
import { selfCommand } from "../../platform/self.ts";
import { exportLines } from "../../platform/shell.ts";
import { abortable } from "../../platform/time.ts";
import { type Command, literal, setPaneOption } from "../../platform/tmux/syntax.ts";
import { insideFolderOf } from "../../sandbox/own_state.ts";
import { OPTION } from "../panes/options.ts";
import { type GridRecord, insertAgents, markRemoved, markStarted } from "../panes/records.ts";
import type { Status } from "../status/statuses.ts";
import {
  isWatcherPresent,
  rearmWatcherStart,
  startModerator,
  startWatcher,
  wakeHook,
  watcherStartLine,
} from "../status/watcher_start.ts";
import { LOG_PIPE_SCRIPT, logPipe, logPipePath } from "./log_pipe.ts";
import type { Program } from "./program.ts";
import { planSlot, prepareFiles, type Slot, writeAsset } from "./slots.ts";
import { wrapperScript } from "./wrapper.ts";

const HAND_OVER_MS = 30_000;

/** The variables that tmux sets in each pane. */
const TMUX_OWN = /^(TMUX|TMUX_PANE|TERM|TERM_PROGRAM(_VERSION)?)$/;

function hasStatusEvidence({ adapter, record }: Program): boolean {
  return adapter !== undefined || Boolean(record.traits.declared?.rules.length);
}

function firstStatus(program: Program): Status {
  return hasStatusEvidence(program) ? "starting" : program.record.kind === "shell" ? "idle" : "running";
}

/** Agents whose start is delayed. Each starts when its FIFO closes, so all of them start if this process dies. */
export class HeldStarts implements Disposable {
  readonly #context: Context;
  readonly #fifos = new Map<string, Deno.FsFile>();

  constructor(context: Context) {
    this.#context = context;
  }

  has(id: string): boolean {
    return this.#fifos.has(id);
  }

  hold(id: string, fifo: Deno.FsFile): void {
    this.#fifos.set(id, fifo);
  }

  release(id: string): void {
    markStarted(this.#context.store, id);
    this.#fifos.get(id)?.close();
    this.#fifos.delete(id);
  }

  [Symbol.dispose](): void {
    for (const id of this.#fifos.keys()) this.release(id);
  }
}

/**
 * Starts programs in new panes. Each pane first runs a shell that waits for its script on a FIFO. So nothing runs
 * until the pane's options and log pipe are in place, and the environment touches neither disk nor a command line.
 */
export class Starter implements Disposable {
  readonly held: HeldStarts;
  readonly #context: Context;
  readonly #slots: Slot[];
  readonly #holdsAgents: boolean;
  #isStarted = false;

  private constructor(context: Context, slots: Slot[], holdsAgents: boolean) {
    this.held = new HeldStarts(context);
    this.#context = context;
    this.#slots = slots;
    this.#holdsAgents = holdsAgents;
  }

  static async prepare(
    context: Context,
    programs: readonly Program[],
    { holdsAgents = false }: { holdsAgents?: boolean } = {},
  ): Promise<Starter> {
    const slots = await Promise.all(programs.map((program) => planSlot(context, program)));
    const starter = new Starter(context, slots, holdsAgents);
    const { state } = context;
    try {
      writeAsset(logPipePath(context), LOG_PIPE_SCRIPT);
      for (const program of new Set(programs)) await prepareFiles(context, program, { isAlone: slots.length === 1 });
      for (const { id, program: { declared, record } } of slots) {
        makeFolder(record.traits.allow === "all" ? insideFolderOf(state.agentFolder(id)) : state.agentFolder(id));
        if (declared?.prompt !== undefined) writeAsset(state.promptFile(id), `${declared.prompt}\n`);
      }
      const args = ["-m", "600", ...slots.map((slot) => starter.#fifoOf(slot))];
      const { success, stderr } = await new Deno.Command("mkfifo", { args }).output();
      if (!success) throw new Error(new TextDecoder().decode(stderr).trim());
    } catch (error) {
      starter[Symbol.dispose]();
      throw state.unusable(error);
    }
    return starter;
  }

  /** The last words of the tmux command that makes the pane at a position. */
  paneOptions(position: number): string[] {
    const slot = this.#slots[position] as Slot;
    return ["-c", literal(slot.program.record.cwd), "/bin/sh", this.#fifoOf(slot)];
  }

  /** Records the panes as a grid's agents, and starts their programs. Returns the agents' ids. */
  async startInGrid(
    { grid, depth }: { grid: GridRecord; depth: number },
    panes: readonly { id: string; label: string }[],
    first: readonly Command[] = [],
  ): Promise<string[]> {
    const context = this.#context;
    const agents = this.#slots.map(({ id, conversation, program }, position) => {
      const spoken_in = program.declared?.prompt === undefined ? null : conversation;
      const label = panes[position]?.label ?? "";
      return {
        id,
        label,
        grid,
        depth,
        program: program.record,
        createdAt: Date.now(),
        conversation,
        spoken_in,
      };
    });
    insertAgents(context.store, { grid, socket: context.tmux.socket, agents });

    const setUp = panes.flatMap(({ id: pane, label }, position) => {
      const { id, program } = this.#slots[position] as Slot;
      return [
        setPaneOption(pane, OPTION.label, label),
        setPaneOption(pane, OPTION.agent, program.record.name),
        setPaneOption(pane, OPTION.status, firstStatus(program)),
        ["pipe-pane", "-t", pane, logPipe(context, id)],
        ...(hasStatusEvidence(program) ? [wakeHook(context, pane), setPaneOption(pane, OPTION.awake, "1")] : []),
        ...(program.adapter ? [setPaneOption(pane, OPTION.sleep, "able")] : []),
        setPaneOption(pane, OPTION.id, id),
      ];
    });
    const watch = this.#slots.some(({ program }) => hasStatusEvidence(program)) ? [startWatcher(context)] : [];
    const discussions = new Set(this.#slots.flatMap(({ program }) => program.record.traits.seat?.discussion ?? []));
    watch.push(...[...discussions].map((id) => startModerator(context, id)));
    const ids = agents.map(({ id }) => id);
    await this.start(panes.map(({ id }) => id), [...first, ...setUp, ...watch]).catch((error) => {
      markRemoved(context.store, ids);
      throw error;
    });
    return ids;
  }

  /** Runs the `setUp` commands, then lets the programs start. */
  async start(panes: readonly string[], setUp: readonly Command[]): Promise<void> {
    const context = this.#context;
    const { tmux, state, signal } = context;
    const listings = [["show-environment", "-g"], ["show-environment", "-t", panes[0] ?? ""]];
    // A pane inherits the server's variables, which are those of whoever started the server.
    const inherited = (await tmux.run([...setUp, ...listings])).match(/^[A-Za-z_]\w*(?==)/gm) ?? [];
    // A watcher that runs does this as it leaves. Until then, an exit need not start another.
    if (!isWatcherPresent(context)) rearmWatcherStart(context);
    const watcherStart = watcherStartLine(context);
    const exportsOf = new Map([...new Set(this.#slots.map(({ program }) => program.env))].map((env) => {
      const stale = inherited.filter((name) => !(name in env) && !TMUX_OWN.test(name));
      return [env, `command unset ${stale.join(" ")} 2>/dev/null\n${exportLines(env)}`];
    }));
    const handOvers = this.#slots.map((slot, position) => {
      const { id, program } = slot;
      const script = wrapperScript({
        pane: panes[position] ?? "",
        exports: `${exportsOf.get(program.env)}\n${exportLines({ AGENTGRID_AGENT_ID: id })}`,
        cwd: program.record.cwd,
        // A shell's prompt often runs git, which must not enter what a worker in the sandbox has left.
        shellCwd: program.record.traits.allow === "all" ? program.checkout ?? "/" : undefined,
        notice: program.notice,
        argv: slot.argv,
        programEnv: slot.env,
        sleep: program.adapter &&
          { file: state.sleepFile(id), home: state.root, command: [...selfCommand(), "_wake", id], argv: program.argv },
        tmux: tmux.program,
        exitFile: state.exitFile(id),
        changeFile: state.changeFile,
        watcherStart,
      });
      return this.#handOver(slot, script);
    });
    await abortable(Promise.all(handOvers), AbortSignal.any([signal, AbortSignal.timeout(HAND_OVER_MS)])).catch(
      (error) => {
        signal.throwIfAborted();
        throw new AgentgridError("pane_failed", `A new pane did not start: ${error.message}`, {
          hint: "The system may be out of processes or terminals. Try a smaller grid.",
        });
      },
    );
    this.#isStarted = true;
  }

  /** A shell runs a last line that has no line feed only once the FIFO is closed. */
  async #handOver(slot: Slot, script: string): Promise<void> {
    const path = this.#fifoOf(slot);
    const isHeld = this.#holdsAgents && (slot.program.adapter ?? slot.program.declared) !== undefined;
    const fifo = await Deno.open(path, { write: true });
    using unheld = new DisposableStack();
    if (isHeld) this.held.hold(slot.id, fifo);
    else unheld.use(fifo);
    // It is removed before the write, so a FIFO that still exists always means that its program never started.
    Deno.removeSync(path);
    for (let rest = new TextEncoder().encode(script); rest.length > 0;) rest = rest.subarray(await fifo.write(rest));
  }

  #fifoOf({ id }: Slot): string {
    return this.#context.state.startFifo(id);
  }

  [Symbol.dispose](): void {
    if (this.#isStarted) return;
    this.held[Symbol.dispose]();
    for (const { id } of this.#slots) {
      unlessMissing(() => Deno.removeSync(this.#context.state.agentFolder(id), { recursive: true }));
    }
  }
}
