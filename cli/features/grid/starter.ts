import type { Context } from "../../platform/context.ts";
import { AgentgridError } from "../../platform/errors.ts";
import { makeFolder, readText, replaceFile, unlessMissing } from "../../platform/files.ts";
import { newId } from "../../platform/ids.ts";
import { abortable } from "../../platform/time.ts";
import { type Command, setPaneOption } from "../../platform/tmux/syntax.ts";
import { OPTION } from "../panes/options.ts";
import { type AgentRecord, type GridRecord, insertAgents } from "../panes/records.ts";
import type { Status } from "../status/statuses.ts";
import { startWatcher, wakeHook } from "../status/wake.ts";
import type { Program } from "./program.ts";
import { exportLines, logPipe, wrapperScript } from "./wrapper.ts";

const HAND_OVER_MS = 30_000;
const FIRST_STATUS: Readonly<Record<Program["record"]["kind"], Status>> = {
  agent: "starting",
  shell: "idle",
  command: "running",
};

/** What tmux gives each pane for itself. */
const TMUX_OWN = /^(TMUX|TMUX_PANE|TERM|TERM_PROGRAM(_VERSION)?)$/;

interface Slot {
  id: string;
  fifo: string;
  argv: string[];
  env: Record<string, string>;
  conversation: string | null;
}

/**
 * Starts a program in new panes. Each pane first runs a shell that waits for its script on a FIFO. So nothing runs
 * until the pane's options and log pipe are in place, and the environment touches neither disk nor a command line.
 */
export class Starter implements Disposable {
  readonly #context: Context;
  readonly #program: Program;
  readonly #slots: Slot[];
  #isStarted = false;

  private constructor(context: Context, program: Program, slots: Slot[]) {
    this.#context = context;
    this.#program = program;
    this.#slots = slots;
  }

  static async prepare(context: Context, program: Program, count: number): Promise<Starter> {
    const slots = await Promise.all(Array.from({ length: count }, () => planSlot(context, program)));
    const starter = new Starter(context, program, slots);
    const { state } = context;
    try {
      if (program.adapter) writeAssets(state.assetFolder(program.adapter.name), program.adapter.assets ?? {});
      for (const { id } of starter.#slots) makeFolder(state.agentFolder(id));
      const args = ["-m", "600", ...starter.#slots.map(({ fifo }) => fifo)];
      const { success, stderr } = await new Deno.Command("mkfifo", { args }).output();
      if (!success) throw new Error(new TextDecoder().decode(stderr).trim());
    } catch (error) {
      starter[Symbol.dispose]();
      throw state.unusable(error);
    }
    return starter;
  }

  /** The command with which tmux is to make the pane at a position. */
  paneCommand(position: number): string[] {
    return ["/bin/sh", this.#slots[position]?.fifo ?? ""];
  }

  /** Records the panes as a grid's agents, and starts their programs. Returns the agents' ids. */
  async startInGrid(
    grid: GridRecord,
    panes: readonly { id: string; label: string }[],
    first: readonly Command[] = [],
  ): Promise<string[]> {
    const context = this.#context;
    const { record: program, adapter } = this.#program;
    const agents = this.#slots.map(({ id, conversation }): AgentRecord => (
      {
        id,
        grid,
        program,
        conversation,
        createdAt: Date.now(),
        spoken_in: null,
        guest: null,
        marks: null,
        report: null,
      }
    ));
    insertAgents(context.store, { grid, socket: context.tmux.socket, program, agents });

    const setUp = panes.flatMap(({ id: pane, label }, position) => {
      const id = agents[position]?.id ?? "";
      return [
        setPaneOption(pane, OPTION.label, label),
        setPaneOption(pane, OPTION.agent, program.name),
        setPaneOption(pane, OPTION.status, FIRST_STATUS[program.kind]),
        ["pipe-pane", "-t", pane, logPipe(context.state.outputLog(id))],
        ...(adapter ? [wakeHook(context, pane), setPaneOption(pane, OPTION.awake, "1")] : []),
        setPaneOption(pane, OPTION.id, id),
      ];
    });
    await this.start(panes.map(({ id }) => id), [...first, ...setUp, ...(adapter ? [startWatcher(context)] : [])]);
    return agents.map(({ id }) => id);
  }

  /** Runs the `setUp` commands, then lets the programs start. */
  async start(panes: readonly string[], setUp: readonly Command[]): Promise<void> {
    const { tmux, state, signal } = this.#context;
    const { env } = this.#program;
    const listings = [["show-environment", "-g"], ["show-environment", "-t", panes[0] ?? ""]];
    // A pane starts with the server's variables, which may be a long-gone caller's.
    const stale = (await tmux.run([...setUp, ...listings])).match(/^[A-Za-z_]\w*(?==)/gm)
      ?.filter((name) => !(name in env) && !TMUX_OWN.test(name));
    const shared = `command unset ${stale?.join(" ") ?? ""} 2>/dev/null\n${exportLines(env)}`;
    const handOvers = this.#slots.map(async (slot, position) => {
      const pane = panes[position] ?? "";
      const script = wrapperScript({
        pane,
        exports: `${shared}\n${exportLines({ AGENTGRID_AGENT_ID: slot.id })}`,
        cwd: this.#program.record.cwd,
        argv: slot.argv,
        programEnv: slot.env,
        isAgent: this.#program.adapter !== undefined,
        tmux: tmux.program,
        bell: state.bell,
      });
      await Deno.writeTextFile(slot.fifo, script, { create: false });
      Deno.removeSync(slot.fifo);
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

  [Symbol.dispose](): void {
    if (this.#isStarted) return;
    for (const { id } of this.#slots) {
      unlessMissing(() => Deno.removeSync(this.#context.state.agentFolder(id), { recursive: true }));
    }
  }
}

async function planSlot({ state }: Context, { adapter, argv, env, ownEnv }: Program): Promise<Slot> {
  const id = newId(6);
  const folder = state.agentFolder(id);
  const launch = await adapter?.launch({
    args: argv.slice(1),
    env,
    folder,
    assetFolder: state.assetFolder(adapter.name),
  });
  return {
    id,
    fifo: `${folder}/start`,
    argv: launch ? [...argv.slice(0, 1), ...launch.args] : argv,
    env: { ...ownEnv, ...launch?.env },
    conversation: launch?.conversation ?? null,
  };
}

/** Only what differs is written: agents that are running may be watching these files. */
function writeAssets(folder: string, assets: Readonly<Record<string, string>>): void {
  for (const [path, text] of Object.entries(assets)) {
    if (readText(`${folder}/${path}`) !== text) replaceFile(`${folder}/${path}`, text);
  }
}
