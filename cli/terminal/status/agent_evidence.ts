import { settingsFrom } from "../../agents/environment.ts";
import { matchRule } from "../../agents/screen.ts";
import { boxHolds } from "../../agents/text_match.ts";
import type { Context } from "../../platform/context.ts";
import type { ProcessTable } from "../../platform/processes/table.ts";
import { insideFolderOf, ownPidOf } from "../../sandbox/own_state.ts";
import type { Pane } from "../panes/listing.ts";
import type { Capture } from "./capture.ts";
import { followLastTurn, type LiveAgent, protectTranscripts, turnsOf, workingSubAgentsOf } from "./conversations.ts";
import type { AgentEvidence } from "./derive.ts";
import type { ForegroundAgent } from "./foreground.ts";
import { wasCutShort, wasSeenAtRest } from "./progress.ts";
import type { Status } from "./statuses.ts";
import { unknownScreenOf } from "./unknown_screen.ts";

export interface AgentSample {
  isReadOnly: boolean;
  pane: Pane;
  allPanes: readonly Pane[];
  foreground: ForegroundAgent & { pid: number };
  capture: Capture;
  processes: ProcessTable;
}

/** Asks an agent's adapter for all that bears on its status. */
export function gatherAgentEvidence(
  context: Context,
  sample: AgentSample,
): { agent: LiveAgent; evidence: AgentEvidence } {
  const { pane: { record }, foreground: { adapter, pid, args, isManual }, capture: { screen }, processes } = sample;
  const now = Date.now();
  const manualEnvironment = isManual ? processes.source.environment(pid) : undefined;
  const box = adapter.terminal.readBox(screen);
  const isSandboxed = !isManual && record.program.traits.allow === "all";
  const pids = [pid, ...processes.descendantsOf(pid).map((process) => process.pid)];
  const folder = context.state.agentFolder(record.id);
  const probe = {
    now,
    args,
    pids,
    ownPids: isSandboxed ? pids.map(ownPidOf) : pids,
    isSandboxed,
    startedAt: isManual ? processes.source.startedAt(pid) ?? now : record.createdAt,
    processes: processes.source,
    cwd: isManual ? sample.capture.cwd : record.program.cwd,
    settings: manualEnvironment
      ? settingsFrom({ ...manualEnvironment, ...adapter.settingsIn?.(args, sample.capture.cwd) })
      : record.program.settings,
    folder: isSandboxed ? insideFolderOf(folder) : folder,
    title: sample.capture.title,
    screen,
    box,
    marks: record.marks ?? {},
  };

  // In the sandbox it may not choose its folder, which it would get to write to at a resume.
  if (!isSandboxed) probe.cwd = adapter.terminal.folderOf?.(probe) ?? probe.cwd;
  const { signal, conversation, limit, isInDoubt = false } = adapter.terminal.read(probe);
  const isNewManualAgent = isManual && record.manual?.pid !== pid;
  const agent: LiveAgent = {
    adapter,
    probe,
    isManual,
    foregroundCommand: sample.capture.foregroundCommand,
    conversation: conversation ?? (isNewManualAgent ? undefined : record.conversation ?? undefined),
    isConversationCertain: conversation !== undefined,
    isInDoubt,
    earlier: record.spoken_in,
    claimed: new Set(
      sample.allPanes.flatMap((other) =>
        other === sample.pane ? [] : other.record.conversation ?? other.record.spoken_in
      ),
    ),
  };
  const rule = matchRule(adapter.terminal.screenRules, screen, box);
  const activity = signal?.activity ?? rule?.activity;
  if (!sample.isReadOnly && !isSandboxed) protectTranscripts(context, agent);
  // A screen that is still being drawn says nothing of the conversation.
  const lastTurn = activity === "starting"
    ? turnsOf(agent, Infinity).at(-1)
    : followLastTurn(agent, activity === "working" || activity === "blocked");
  // What an agent printed before it was adopted was not seen.
  const isAdopted = record.program.traits.isAdopted && probe.startedAt < record.createdAt;
  const expectsSignal = !(isManual && (adapter.terminal.signalsOnlyIfLaunched || isAdopted));
  const isPromptPutBack = Boolean(adapter.terminal.interruptsSilently) && !rule &&
    (boxHolds(box?.text ?? "", lastTurn?.prompt ?? "", adapter.terminal.keyboard.pastePlaceholder) ||
      wasSeenAtRest(record, lastTurn));
  return {
    agent,
    evidence: {
      kind: "agent",
      now,
      startedAt: probe.startedAt,
      expectsSignal,
      signal,
      rule,
      box,
      lastTurn,
      limit,
      isPromptPutBack,
      isCutShort: lastTurn !== undefined &&
        wasCutShort(context.store, agent.conversation ?? "", lastTurn, probe.startedAt),
      unknownScreen: box || rule
        ? undefined
        : unknownScreenOf(probe, { width: sample.capture.width, log: context.state.outputLog(record.id) }),
      before: sample.pane.published.status as Status,
      workingSubAgents: signal?.activity === "working" ? 0 : workingSubAgentsOf(agent),
    },
  };
}
