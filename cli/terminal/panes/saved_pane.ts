import type { Allowance } from "../../agents/allowance.ts";
import type { Mode } from "../../agents/modes.ts";
import type { Environment } from "../../platform/state_folder.ts";

export interface Seat {
  discussion: string;
  participant: string;
}

/** All that it takes to bring a pane back, as it stands in `sessions/NAME.json`. It holds no secrets. */
export interface SavedPane {
  /** The agent id that it had. */
  id?: string | undefined;
  label: string;
  kind: "agent" | "command" | "shell";
  agent: string;
  /** The command line, arguments included. */
  command: string;
  cwd: string;
  /** The variables that say where the agent keeps its files. */
  settings: Environment;
  conversation: string | null;
  /** True with no `conversation` means that it was in a conversation whose id is unknown. */
  has_messages: boolean;
  /** Variables that its command line set, and that must be set again. */
  variables?: readonly string[] | undefined;
  /** The command line as it was given, where that named an agent of config.json, whose variables it needs. */
  alias?: string | undefined;
  /** The mode that it was in, which may not be the one that its command line gives. */
  mode?: Mode | undefined;
  allow?: Allowance | undefined;
  teammate?: boolean | undefined;
  seat?: Seat | undefined;
  /** It is a plain command that had run to its end. */
  finished?: boolean | undefined;
}
