import type { ProcessSource } from "../platform/processes/source.ts";
import type { Environment } from "../platform/state_folder.ts";
import type { Marks } from "./marks.ts";
import type { InputBox, Screen } from "./screen.ts";

/** Where an agent works and keeps its files. */
export interface Place {
  cwd: string;
  /** HOME, and those of the adapter's `settingsVariables` that are set. */
  settings: Environment;
  /** The private folder of a headless conversation, where some agents then keep its transcript. */
  headlessFolder?: string;
}

/** One look at a live agent. */
export interface Probe extends Place {
  now: number;
  args: readonly string[];
  /** The agent's process, then its descendants. */
  pids: readonly number[];
  /** The same processes, by the ids that they have for themselves. Those differ in the sandbox. */
  ownPids: readonly number[];
  isSandboxed: boolean;
  startedAt: number;
  processes: ProcessSource;
  /** Our folder for this pane. */
  folder: string;
  title: string;
  screen: Screen;
  box: InputBox | undefined;
  marks: Marks;
}
