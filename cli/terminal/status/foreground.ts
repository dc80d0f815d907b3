import type { TerminalAdapter } from "../../agents/adapter.ts";
import { builtInDeclaration } from "../../agents/declared.ts";
import { mentionsAgent } from "../../agents/identities.ts";
import { loadRegistry } from "../../agents/load_registry.ts";
import type { ProcessInfo } from "../../platform/processes/source.ts";
import type { ProcessTable } from "../../platform/processes/table.ts";
import { SHELL_NAME } from "../../platform/shell.ts";
import { ownPidOf } from "../../sandbox/own_state.ts";
import { isAsleep, type Pane } from "../panes/listing.ts";

export interface ForegroundAgent {
  kind: "agent";
  adapter: TerminalAdapter;
  /** Undefined before it starts, while it is asleep, and for the instant after it ends. */
  pid: number | undefined;
  args: string[];
  /** Started by hand, or by the pane's own command. */
  isManual: boolean;
}

/** What is in the foreground of a pane's terminal. */
export type Foreground =
  | ForegroundAgent
  | { kind: "exit"; code: number }
  /** `name` is known while it has no job. */
  | { kind: "shell"; pid: number; job: number | undefined; name?: string | undefined }
  | { kind: "command" };

export async function foregroundOf(pane: Pane, processes: ProcessTable): Promise<Foreground> {
  const { program, marks } = pane.record;
  const { exit } = pane.published;
  if (pane.deadStatus !== undefined) return { kind: "exit", code: exit ? Number(exit) : pane.deadStatus };

  if (exit || program.kind === "shell") {
    const { job, replacement, shell = pane.pid, name } = jobOfShell(pane, processes);
    const leader = job ?? replacement;
    const manual = leader === undefined ? undefined : await manualAgentAmong([leader], pane, processes) ??
      (marks?.pasteMode ? await manualAgentAmong(membersOf(leader, leader, processes), pane, processes) : undefined);
    return manual ?? (exit ? { kind: "exit", code: Number(exit) } : { kind: "shell", pid: shell, job, name });
  }

  const isSandboxed = program.traits.allow === "all";
  const adapter = program.kind === "agent" ? (await loadRegistry()).terminalAdapterNamed(program.name) : undefined;
  if (adapter && isAsleep(pane)) return { kind: "agent", adapter, pid: undefined, args: [], isManual: false };
  if (adapter) {
    const pid = (isSandboxed ? firstInSandbox(pane.pid, processes) : processes.childrenOf(pane.pid)[0])?.pid;
    return { kind: "agent", adapter, pid, args: pid ? processes.source.argv(pid).slice(1) : [], isManual: false };
  }
  // An agent found among its processes would be restored as it was found, outside the sandbox.
  if (isSandboxed) return { kind: "command" };
  // Listing processes is slow. Every agent asks for bracketed paste, so most commands are ruled out without it.
  if (!marks?.pasteMode && !mentionsAgent(program.command)) return { kind: "command" };
  const { agentStartedBy } = await loadRegistry();
  const manual = await manualAgentAmong(membersOf(pane.pid, pane.pid, processes), pane, processes);
  const found = manual ? manual.adapter : pane.record.manual ? undefined : agentStartedBy(program.command);
  // Only the declaration that started it knows where its conversation is.
  if (!found || (program.traits.declared && builtInDeclaration(found.name))) return { kind: "command" };
  return manual ?? { kind: "agent", adapter: found, pid: undefined, args: [], isManual: true };
}

/** The program that bubblewrap's two processes have started. The first comes before any orphan that they adopt. */
function firstInSandbox(wrapper: number, processes: ProcessTable): ProcessInfo | undefined {
  const [first] = processes.childrenOf(wrapper).toSorted((a, b) => ownPidOf(a.pid) - ownPidOf(b.pid));
  return first?.name === "bwrap" ? firstInSandbox(first.pid, processes) : first;
}

/** Finds a shell's foreground job, or the program that replaced the shell by `exec`. */
function jobOfShell(
  pane: Pane,
  processes: ProcessTable,
): { job?: number; replacement?: number; shell?: number; name?: string } {
  const root = processes.source.info(pane.pid);
  const foreground = root?.foregroundGroup;
  if (foreground === undefined || foreground <= 0) return {};
  // A shell that was asked for by name runs under the wrapper; any other has replaced the wrapper.
  const isWrapped = pane.record.program.command !== "" && !pane.published.exit;
  // Before an `exec`, dash gives the terminal back to the wrapper's group.
  const own = isWrapped && foreground === pane.pid ? processes.childrenOf(pane.pid)[0] : root;
  const leader = foreground === pane.pid ? own : processes.source.info(foreground);
  if (foreground !== pane.pid && !(isWrapped && leader?.parent === pane.pid)) return { job: foreground };
  if (!leader) return {};
  return SHELL_NAME.test(leader.name)
    ? { shell: leader.pid, name: leader.name }
    : { shell: leader.pid, replacement: leader.pid };
}

function membersOf(ancestor: number, group: number, processes: ProcessTable): number[] {
  return processes.descendantsOf(ancestor).filter((process) => process.group === group).map(({ pid }) => pid);
}

async function manualAgentAmong(
  pids: readonly number[],
  { record }: Pane,
  { source }: ProcessTable,
): Promise<ForegroundAgent | undefined> {
  const { recognise } = await loadRegistry();
  for (const pid of pids) {
    const found = recognise(source.argv(pid));
    // With its arguments hidden, only asking for bracketed paste tells it from a run that does a job and exits.
    if (found?.adapter.terminal.hidesArguments && !record.marks?.pasteMode && record.manual?.pid !== pid) continue;
    if (found) return { kind: "agent", ...found, pid, isManual: true };
  }
}
