import type { Adapter } from "../../agents/adapter.ts";
import { adapterNamed, ADAPTERS, recognise } from "../../agents/registry.ts";
import type { ProcessTable } from "../../platform/processes/table.ts";
import type { Pane } from "../panes/roster.ts";

export interface AgentOccupant {
  kind: "agent";
  adapter: Adapter;
  /** Undefined for the instant before it starts, and the one after it ends. */
  pid: number | undefined;
  args: string[];
  /** Started by hand, or by the pane's own command. */
  isGuest: boolean;
}

/** What has a pane's terminal. */
export type Occupant =
  | AgentOccupant
  | { kind: "exit"; code: number }
  | { kind: "shell"; job: number | undefined }
  | { kind: "command" };

const MENTIONS_AGENT = new RegExp(`\\b(${ADAPTERS.map(({ name }) => name).join("|")})`);

export function occupantOf(pane: Pane, processes: ProcessTable): Occupant {
  const { program, marks } = pane.record;
  const { exit } = pane.published;
  if (pane.deadStatus !== undefined) return { kind: "exit", code: exit ? Number(exit) : pane.deadStatus };

  if (exit || program.kind === "shell") {
    const job = jobOf(pane, processes);
    const guest = job === undefined ? undefined : guestAmong([job], processes) ??
      (marks?.pasteMode ? guestAmong(membersOf(job, job, processes), processes) : undefined);
    return guest ?? (exit ? { kind: "exit", code: Number(exit) } : { kind: "shell", job });
  }

  const adapter = program.kind === "agent" ? adapterNamed(program.name) : undefined;
  if (adapter) {
    const pid = processes.childrenOf(pane.pid)[0]?.pid;
    return { kind: "agent", adapter, pid, args: pid ? processes.source.argv(pid).slice(1) : [], isGuest: false };
  }
  // Listing processes is slow. Every agent asks for bracketed paste, so most commands are ruled out without it.
  const mayHoldAgent = marks?.pasteMode || MENTIONS_AGENT.test(program.command);
  return (mayHoldAgent && guestAmong(membersOf(pane.pid, pane.pid, processes), processes)) || { kind: "command" };
}

/** The process group of the shell's foreground job; undefined at its prompt. */
function jobOf(pane: Pane, { source }: ProcessTable): number | undefined {
  const foreground = source.info(pane.pid)?.foregroundGroup;
  if (foreground === undefined || foreground <= 0 || foreground === pane.pid) return undefined;
  // A shell that was asked for by name runs under the wrapper; any other has replaced the wrapper.
  const isWrapped = pane.record.program.command !== "" && !pane.published.exit;
  return isWrapped && source.info(foreground)?.parent === pane.pid ? undefined : foreground;
}

function membersOf(ancestor: number, group: number, processes: ProcessTable): number[] {
  return processes.descendantsOf(ancestor).filter((process) => process.group === group).map(({ pid }) => pid);
}

function guestAmong(pids: readonly number[], { source }: ProcessTable): AgentOccupant | undefined {
  for (const pid of pids) {
    const found = recognise(source.argv(pid));
    if (found) return { kind: "agent", ...found, pid, isGuest: true };
  }
}
