/** The tmux options that we keep on a pane. Those named `@pane_` are public; scripts may read them. */
export const OPTION = {
  id: "@ag_id",
  label: "@pane_label",
  status: "@pane_status",
  /** The name on the border. */
  agent: "@ag_agent",
  /** When the status began, in epoch milliseconds. */
  since: "@ag_since",
  /** The program's exit code. Its wrapper sets this before the pane drops to a shell. */
  exit: "@ag_exit",
  /** Set while the watcher follows the pane. */
  awake: "@ag_awake",
  /** A `SleepState`, for an agent that its wrapper can start again. */
  sleep: "@ag_sleep",
  /** What was last pasted and when, as `ID TIME`. It is set in one step with the paste, so none is pasted twice. */
  pasted: "@ag_pasted",
} as const;

/** In the order in which an agent goes through them. It has no process while it is `asleep`. */
export type SleepState = "able" | "stopping" | "asleep" | "waking";
