import { AgentgridError, classifyFileError, messageOf } from "./errors.ts";
import { makeFolder } from "./files.ts";
import { absolute } from "./paths.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** Where everything under `~/.agentgrid` lies. */
export class StateFolder {
  readonly root: string;
  readonly database: string;
  readonly config: string;
  readonly runLog: string;
  readonly watcherLog: string;
  /** Holds only the change notification file, so that watching this folder wakes for nothing else. */
  readonly changeFolder: string;

  constructor(env: Environment, cwd: string) {
    if (!env.AGENTGRID_HOME && !env.HOME) {
      throw new AgentgridError("no_home", "HOME is not set", { hint: "Set HOME or AGENTGRID_HOME." });
    }
    this.root = absolute(env.AGENTGRID_HOME || `${env.HOME}/.agentgrid`, cwd);
    this.database = `${this.root}/state.db`;
    this.config = `${this.root}/config.json`;
    this.runLog = absolute(env.AGENTGRID_RUN_LOG || `${this.root}/logs/runs.jsonl`, cwd);
    this.watcherLog = `${this.root}/logs/watcher.log`;
    this.changeFolder = `${this.root}/run/bell`;
  }

  get changeFile(): string {
    return `${this.changeFolder}/bell`;
  }

  get worktrees(): string {
    return `${this.root}/worktrees`;
  }

  /** Has a folder for each discussion, with its plan and its page. */
  get discussions(): string {
    return `${this.root}/discussions`;
  }

  /** Keys, the hub's database, and a folder for each network agent. */
  get network(): string {
    return `${this.root}/network`;
  }

  agentFolder(id: string): string {
    return `${this.root}/agents/${id}`;
  }

  outputLog(id: string): string {
    return `${this.agentFolder(id)}/output.log`;
  }

  /** A first prompt, for an agent that reads one from a file. */
  promptFile(id: string): string {
    return `${this.agentFolder(id)}/prompt.md`;
  }

  /** A new pane waits on this for its script. */
  startFifo(id: string): string {
    return `${this.agentFolder(id)}/start`;
  }

  /** A pane's wrapper writes its program's exit code here. */
  exitFile(id: string): string {
    return `${this.agentFolder(id)}/exit`;
  }

  /** What `sleep` leaves for a pane's wrapper. */
  sleepFile(id: string): string {
    return `${this.agentFolder(id)}/sleep`;
  }

  /** Held while an agent that has no pane is in a turn. */
  runningLock(id: string): string {
    return `${this.agentFolder(id)}/running.lock`;
  }

  /** `kill` makes this, and so does a pane's log pipe if the pane closes and tmux lives on. */
  closedFile(id: string): string {
    return `${this.agentFolder(id)}/closed`;
  }

  /** tmux writes a grid's layout here whenever it changes. */
  layoutFile(grid: string): string {
    return `${this.root}/run/${grid}.layout`;
  }

  /** Files that we hand to an agent at launch, such as a plugin. */
  assetFolder(agent: string): string {
    return `${this.root}/assets/${agent}`;
  }

  /** Copies of transcripts that an agent might delete, and those that it writes where we say. */
  keptFolder(agent: string): string {
    return `${this.root}/kept/${agent}`;
  }

  get headlessSessions(): string {
    return `${this.root}/headless`;
  }

  /** For each worker with no pane, a folder in which its agent CLI may keep the conversation. */
  get headlessTranscripts(): string {
    return this.keptFolder("headless");
  }

  get reviews(): string {
    return `${this.root}/reviews`;
  }

  /** The end of the output of each attempt whose agent a dispatcher has removed, by the id of its worktree. */
  get taskLogs(): string {
    return `${this.root}/logs/tasks`;
  }

  /** Has a folder by the name of each worktree in which a worker has been in the sandbox, with that worker's state. */
  get sandboxed(): string {
    return this.keptFolder("sandboxed");
  }

  lockFile(name: string): string {
    return `${this.root}/run/${name}.lock`;
  }

  create(): void {
    try {
      makeFolder(this.changeFolder);
      makeFolder(`${this.root}/logs`);
    } catch (error) {
      throw this.unusable(error);
    }
  }

  /** Wakes every process that waits for the store to change. Call it after the commit. */
  notifyChange(): void {
    try {
      Deno.writeTextFileSync(this.changeFile, "\n");
    } catch {
      // The change is committed, so throwing would make the caller repeat it. Waiting processes also poll.
    }
  }

  unusable(cause: unknown, database?: string): AgentgridError {
    const what = database ?? `the state in ${this.root}`;
    const ifDamaged = " If it is damaged, put back a copy, or go on without it: agentgrid doctor --start-afresh";
    return new AgentgridError("state_unusable", `Cannot use ${what}: ${messageOf(cause)}`, {
      hint: classifyFileError(messageOf(cause))?.hint ??
        `Check that the folder is yours to write and the disk is not full.${database ? ifDamaged : ""}`,
    });
  }
}
