import type { Agent } from "../status/describe.ts";

/** The JSON that `notify_command` reads on its standard input. */
export interface Alert extends Agent {
  event: "waiting" | "failed" | "done" | "subagent";
  time: string;
  /** For a question to the human: the id of its discussion. */
  discussion?: string;
  /** For mail to the user: its id. */
  mail?: number;
  /** For news of a dispatch itself, which has no pane: its id. */
  dispatch?: string;
  /** For news of one task: its id. */
  task?: string | undefined;
  /** That dispatch has come to its end. */
  ended?: boolean;
}

/** An alert from something that may have no pane, whose keys are then empty. */
export function alertFrom(
  known: Pick<Alert, "event" | "time" | "label" | "grid" | "reason" | "cwd"> & Partial<Alert>,
): Alert {
  return {
    id: "",
    pane: "",
    ref: "",
    index: 0,
    agent: "",
    command: "",
    status: known.event === "waiting" ? "needs-input" : known.event === "failed" ? "failed" : "done",
    retry_at: null,
    asleep: false,
    since: known.time,
    exit_code: null,
    branch: null,
    conversation: null,
    ...known,
  };
}
