import type { Environment } from "../platform/state_folder.ts";
import type { Allowance } from "./allowance.ts";
import type { Grammar } from "./arguments.ts";
import type { ServerLaunch } from "./clients.ts";
import type { Dialogs, RecordedDialogs } from "./dialogs/dialog.ts";
import type { Fault } from "./faults.ts";
import type { Headless, Permissions } from "./headless.ts";
import type { HeadlessCli } from "./headless_cli.ts";
import type { History } from "./history.ts";
import type { Modes } from "./modes.ts";
import type { Place, Probe } from "./probe.ts";
import type { InputBox, Screen, ScreenRule } from "./screen.ts";
import type { Turn } from "./turns.ts";
import type { Unattended } from "./unattended.ts";

/** What an agent itself says that it is doing. */
export interface Signal {
  activity: "starting" | "ready" | "working" | "blocked";
  reason?: string;
  /** The evidence, in words, for `status --explain`. */
  source: string;
  /** It says `working` or `blocked`, but the screen shows rest. If the transcript agrees, the signal was left behind. */
  isDoubtful?: boolean;
}

export interface Reading {
  signal?: Signal | undefined;
  /** The conversation that the process is in, if the agent tells. */
  conversation?: string | undefined;
  /** It has gone to a conversation that cannot be told from another. */
  isInDoubt?: boolean;
  /** A limit that it is waiting out in the middle of a turn, where its transcript says nothing of that. */
  limit?: Fault | undefined;
}

export interface LaunchRequest {
  executable: string;
  args: readonly string[];
  /** The `--model` among `args` that is no part of the agent's declared command. */
  addedModel?: string | undefined;
  /** The conversation to go on with. `args` then holds only lasting arguments. */
  resume?: string | undefined;
  /** The conversation to start from a copy of, which was held `from` there and must not change. `args` are as above. */
  fork?: { conversation: string; from: Place } | undefined;
  /** Where it is going to work. */
  place: Place;
  /** For one in a worktree of ours: the checkout that this came from. */
  checkout?: string | undefined;
  env: Environment;
  /** The MCP server of a discussion. Its tools, and no others, are to run without asking. */
  server?: ServerLaunch | undefined;
  /** It runs in the sandbox, where nothing of agentgrid's can be reached. */
  isSandboxed?: boolean;
  /** What it may do unasked. `args` already hold its own setting for that, if it has one. */
  allow?: Allowance | undefined;
  /** Our folder for this pane. */
  folder: string;
  /** Where the adapter's `assets` have been written. */
  assetFolder: string;
}

export interface Launch {
  /** The words of a program of ours that runs it, and has the terminal in its place. That stays outside the sandbox. */
  client?: string[];
  args: string[];
  env?: Record<string, string>;
  conversation?: string | undefined;
}

/** Guards an agent's transcripts against the agent itself. `kept` is our folder for copies. */
export interface Safeguard {
  /** Called at each look. `known` is every conversation that a pane is known to be in. */
  protect?(probe: Probe, conversations: { own: string | undefined; known: readonly string[] }, kept: string): void;
  /** Readies a conversation to be resumed, and returns the id by which that works. */
  recover(place: Place, conversation: string, kept: string): string;
}

/** How text gets into the agent's input box unharmed. */
export interface Keyboard {
  /** What the box shows in place of a long paste. */
  pastePlaceholder: RegExp;
  /** How long a paste must have shown before Enter counts as Enter. */
  pasteSettleMs: number;
  /** A pasted `!` at the start runs a shell command. */
  bangRunsShell: boolean;
  /** It does so even after a space. */
  trimsPrompts?: boolean;
  /** Its own slash commands run only from the completion menu, which a trailing space would close. */
  picksCommandsFromMenu?: boolean;
  /** It searches its folder for each word after an `@` with no backslash, and hundreds of those stall a prompt. */
  searchesForMentions?: boolean;
  /** Whole prompts that make it quit. */
  quitWords: readonly string[];
  /** What it prints about a slash command that it does not have. */
  unknownCommand?(name: string): string;
  interruptKeys: readonly string[];
  /** What stops sub-agents that outlast a turn: all of them or, with `threads`, the one that is shown. */
  subAgentKeys?: { stop: readonly string[]; threads?: { next: string; previous: string } };
}

/** Texts by path. Those under bin/ are programs. */
type Assets = Readonly<Record<string, string>>;

/** How an agent is started in a pane, and how its screen and turns are read there. */
export interface Terminal {
  /**
   * Subcommands and flags with which it does a job and exits, with no input box. With `wordUnless`, any word by itself
   * does that too, unless one of those flags is given.
   */
  nonInteractive: { commands: readonly string[]; flags: readonly string[]; wordUnless?: readonly string[] };
  /** The process list does not tell it from a run with no input box, as when it writes its name over its arguments. */
  hidesArguments?: boolean;
  /** Files that a launch needs. */
  assets?(): Assets | Promise<Assets>;
  grammar: Grammar;
  /** The arguments that set how hard it thinks, if there are any. */
  effortArgs?(effort: string): string[];
  modes: Modes;
  launch(request: LaunchRequest): Launch | Promise<Launch>;
  /** Without this, it can. A fork of one that cannot starts from a brief. */
  canFork?(place: Place, conversation: string): boolean;
  /** It can be given `server` for one launch. */
  takesServer?: boolean;
  /** For one that would ask again in a worktree: what passes on the trust that it gives the repository, if it does. */
  inheritedTrustArgs?(checkout: Place, args: readonly string[]): string[];
  /** Takes out a first prompt that would do harm as an argument, so that it can be pasted instead. */
  liftPrompt?(args: readonly string[]): { args: string[]; prompt: string } | undefined;
  /** Arguments to run it with once, alone, where several first starts at one time would collide. */
  firstRunArgs?(place: Place): string[] | undefined;
  /** As it starts, it tidies files that another in the same folder may be reading. */
  startsAlone?: boolean;

  /** Where it works, if it may have left the folder that it was started in, as for a worktree of its own. */
  folderOf?(probe: Probe): string | undefined;
  read(probe: Probe): Reading;
  /** Its signal comes from something that `launch` adds, so one started by hand gives none. */
  signalsOnlyIfLaunched?: boolean;
  /** Folders in which a change may mean a new reading. The pane's own is always watched. */
  evidenceFolders?(place: Place): string[];
  /** The first that matches counts. */
  screenRules: readonly ScreenRule[];
  readBox(screen: Screen): InputBox | undefined;
  keyboard: Keyboard;
  /** Reads what its dialogs ask. Few looks do, so it is loaded on demand. */
  dialogs(): Promise<Dialogs | RecordedDialogs>;

  /** Interrupted before its first word, it records nothing and puts the prompt back in the box. */
  interruptsSilently?: boolean;
  /** It records a prompt before it shows any sign of working on it, and it records every ending. */
  recordsTurnsEarly?: boolean;
  /** A call that is refused does not end its turn. */
  goesOnAfterRefusal?: boolean;
  /** For one that records a prompt only once its model has answered: what it shows of the prompt that it works on. */
  promptUnderWay?(probe: Probe): string | undefined;
  /** The turns of a conversation, oldest first: those begun at `since` or later, and at least the last. */
  readTurns(place: Place, conversation: string, since: number): Turn[];
  /** For one that has nothing left to resume of some conversations that have had a turn. */
  isResumable?(place: Place, conversation: string): boolean;
  /** For one that cannot go on with some conversations, whatever they hold. */
  whyNotResumable?(place: Place, conversation: string): string | undefined;
  /** Conversations written to since a time, for when `read` cannot tell which is the pane's. */
  conversationsSince?(place: Place, since: number): string[];
  /** The lines that show its current conversation, for the same purpose. None means that it has no turn yet. */
  shownTurns?(screen: Screen, box: InputBox): readonly string[] | undefined;
  /** For one that gives no sign of leaving a conversation: what its files say of that, for a process begun at `since`. */
  leftFor?(place: Place, conversation: string, since: number): { picked: string[]; isCleared: boolean };
  /** For one whose signal says that it is at rest while its sub-agents work. */
  countWorkingSubAgents?(probe: Probe, conversation: string): number;
  /** When a sub-agent of a conversation last finished, if that was after `since`. */
  subAgentEndedAt?(place: Place, conversation: string, since: number): number | undefined;
  /** Whether a process begun at `since` has set itself a time at which to go on, which would end with it. */
  hasTimers?(place: Place, conversation: string, since: number): boolean;
  safeguard?: Safeguard;
}

/** What every command may need to know of an agent CLI, and so is loaded apart from its adapter. */
export interface Identity {
  /** Also the name of its program, unless its adapter `isDeclared`. */
  name: string;
  /** Variables that say where its files are. They are recorded, so none may be a secret. */
  settingsVariables: readonly string[];
  /** Variables by which its child processes know it. Panes never inherit them. */
  parentMarkers: RegExp;
  /** Everyday variables that its shell tool overrides. Panes do not inherit them from it. */
  toolOverrides?: RegExp;
}

/** All that agentgrid knows about one agent CLI. An agent has any of the three parts at the end. */
export interface Adapter extends Identity {
  title: string;
  installCommand: string;
  /** A declaration gives its command, which always runs whole. Its own settings then say what it does unasked. */
  isDeclared?: boolean;
  /** Those of its `settingsVariables` that its arguments override. */
  settingsIn?(args: readonly string[], cwd: string): Environment;

  /** Variables that hold its keys, or say which service it talks to. */
  loginVariables: RegExp;
  /** What else tells one login from another: the folder that it is kept in, and any arguments that choose a provider. */
  loginAt(place: Place, args: readonly string[]): (string | undefined)[];
  /** Its own folder under `base`, which is all the state that it has in the sandbox, and the variables that say so. */
  sandboxedAt(base: string): { folder: string; settings: Environment };
  /** What its arguments let it do unasked, where they say. */
  permissionsIn(args: readonly string[]): Permissions;
  /** Few commands leave an agent alone, so this is loaded on demand. */
  unattended(): Promise<Unattended>;

  terminal?: Terminal;
  /** Runs turns with no terminal. Few commands do, so it is loaded on demand. */
  headless?(): Promise<HeadlessCli<never> | Headless>;
  /** Reads whole conversations. It is loaded on demand too. */
  history?(): Promise<History>;
}

/** One that can run in a pane. */
export type TerminalAdapter = Adapter & { terminal: Terminal };
