// What is saved of a shell or a command. It takes no adapter to tell.
import type { Context } from "../platform/context.ts";
import { readText } from "../platform/files.ts";
import type { Environment } from "../platform/state_folder.ts";
import { type AgentRecord, currentProgramOf, type ManualAgent } from "../terminal/panes/records.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { statusOfExit } from "../terminal/status/statuses.ts";

const CTRL_C_CODE = 130;

interface SavedProgram {
  /** What is saved of every kind of pane. */
  common: Omit<SavedPane, "kind" | "settings" | "conversation" | "has_messages">;
  /** The agent that was started by hand, if that is what comes back. */
  manual: ManualAgent | null;
  settings: Environment;
}

export function savedProgramOf(record: AgentRecord, label: string): SavedProgram {
  const { id, program, program: { traits } } = record;
  const manual = record.manual?.hasLeft && program.kind === "shell" ? null : record.manual;
  const { name: agent, command, cwd, settings } = manual || !record.manual ? currentProgramOf(record) : program;
  const common = {
    id,
    label,
    agent,
    command,
    cwd,
    ...(!manual &&
      {
        variables: traits.variables,
        alias: traits.alias,
        seat: traits.seat,
        teammate: traits.isTeammate,
        allow: traits.allow,
      }),
  };
  return { common, manual, settings };
}

export function savedPlainPaneOf({ state }: Context, record: AgentRecord, label: string): SavedPane {
  const { kind } = record.program;
  const exit = kind === "command" && readText(state.exitFile(record.id))?.trim();
  const isFinished = exit && (Number(exit) === CTRL_C_CODE || statusOfExit(Number(exit)).status !== "killed");
  const { common } = savedProgramOf(record, label);
  const plain = { ...common, kind, settings: {}, conversation: null, has_messages: false };
  return isFinished ? { ...plain, finished: true } : plain;
}
