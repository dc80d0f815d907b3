import type { Signal } from "../../agents/adapter.ts";
import type { DeclaredRule } from "../../agents/declared.ts";
import { type Fault, faultOfTurn, reasonOfFault } from "../../agents/faults.ts";
import type { InputBox, ScreenRule } from "../../agents/screen.ts";
import type { Turn } from "../../agents/turns.ts";
import { SIGNAL_CODES, type Status, statusOfExit } from "./statuses.ts";
import type { UnknownScreen } from "./unknown_screen.ts";

/** An agent that gives no signal this long after launch is judged by its screen. */
const SIGNAL_EXPECTED_MS = 20_000;
/** An agent that shows nothing we know this long after launch is no longer starting. */
export const START_UP_MS = 120_000;
/** How far an agent's signal and its transcript may lag one another. */
const LAG_MS = 5000;
/** A signal is considered stale once its turn has ended and its spinner or dialog has been gone for this long. */
const STALE_SIGNAL_MS = 2000;
/** An unknown screen counts as waiting for a key once it has not changed for this long. Start-up has longer pauses. */
const STILL_MS = { ready: 800, starting: 10_000 };

const CUT_SHORT = "its last turn was cut short; send it a prompt to continue";

export interface AgentEvidence {
  kind: "agent";
  now: number;
  startedAt: number;
  /** False where this agent gives no signal unless we launch it, and we did not. */
  expectsSignal: boolean;
  signal: Signal | undefined;
  rule: ScreenRule | undefined;
  box: InputBox | undefined;
  lastTurn: Turn | undefined;
  limit: Fault | undefined;
  /** The last prompt is or was back in the box, which is the only trace that some agents leave of an early interrupt. */
  isPromptPutBack: boolean;
  /** The number of working sub-agents that neither its signal nor its screen shows. */
  workingSubAgents: number;
  /** An earlier process ended in the middle of the last turn. */
  isCutShort: boolean;
  unknownScreen: UnknownScreen | undefined;
  before: Status;
}

/** The screen of an agent that is known only by its rules. */
export interface ScreenRuleEvidence {
  kind: "ruled";
  rule: DeclaredRule | undefined;
  before: Status;
  ageMs: number;
}

export type Evidence =
  | AgentEvidence
  | ScreenRuleEvidence
  | { kind: "awaited"; title: string; waitedMs: number }
  | { kind: "asleep"; before: Status }
  | { kind: "exit"; code: number }
  | { kind: "report"; status: Status; reason: string | undefined; source: string }
  | { kind: "shell"; isAtPrompt: boolean; isOwnWork?: boolean }
  | { kind: "command" };

export interface DerivedStatus {
  status: Status;
  reason: string | null;
  exitCode: number | null;
  /** The evidence that decided it. */
  because: string;
  /** The status may change with time alone, so the pane should be observed again soon. */
  isSettling: boolean;
  /** It seems idle, but its input box is missing. Soon either the box returns or the screen counts as a dialog. */
  isUndecided?: boolean;
  isCutShort?: boolean;
  /** How its model's service has turned it away: in its last turn, or in the one that it is still in. */
  fault?: Fault;
}

function derived(status: Status, because: string, more: Partial<DerivedStatus> = {}): DerivedStatus {
  return { status, because, reason: null, exitCode: null, isSettling: status === "starting", ...more };
}

/** Status is a pure function of evidence. */
export function deriveStatus(evidence: Evidence): DerivedStatus {
  switch (evidence.kind) {
    case "agent":
      return withFault(statusOfAgent(evidence), evidence);
    case "ruled":
      return statusFromRule(evidence);
    case "awaited":
      return derived(
        evidence.waitedMs < START_UP_MS ? "starting" : "unknown",
        `its command line has yet to start ${evidence.title}`,
      );
    case "asleep":
      return derived(evidence.before, "it was put to sleep, and has no process", { reason: "asleep" });
    case "exit": {
      const { status, exitCode } = statusOfExit(evidence.code);
      const reason = status === "killed"
        ? `ended by signal ${evidence.code - SIGNAL_CODES.lowest + 1}`
        : `exited with code ${exitCode}`;
      return derived(status, `the program ${reason}`, { exitCode, reason });
    }
    case "report":
      return derived(evidence.status, evidence.source, { reason: evidence.reason ?? null, isSettling: false });
    case "shell":
      if (evidence.isOwnWork) return derived("running", "the shell is not at its prompt", { isSettling: true });
      return evidence.isAtPrompt
        ? derived("idle", "the shell has the terminal")
        : derived("running", "a command started from the shell has the terminal");
    case "command":
      return derived("running", "the program is alive");
  }
}

function statusFromRule({ rule, before, ageMs }: ScreenRuleEvidence): DerivedStatus {
  if (!rule) {
    const isStarting = before === "starting" && ageMs < START_UP_MS;
    return derived(isStarting ? "starting" : "unknown", "its screen matches none of its rules");
  }
  // A prompt sign looks the same before a turn and after one.
  const status = rule.status === "idle" && (before === "running" || before === "done") ? "done" : rule.status;
  return derived(status, `its screen matches /${rule.pattern}/`, { reason: rule.reason ?? null });
}

/** A limit leaves the status as it is, since that says whether a prompt may go in. */
function withFault(verdict: DerivedStatus, { limit, lastTurn: turn, startedAt }: AgentEvidence): DerivedStatus {
  const { status, isCutShort } = verdict;
  const recorded = turn && turn.updatedAt >= startedAt && !isCutShort ? faultOfTurn(turn) : undefined;
  // Some agents open a menu once a limit has ended their turn.
  const isRecorded = status === "failed" || (status === "needs-input" && recorded?.cause === "limit");
  const fault = (status === "running" || status === "needs-input") && limit || isRecorded && recorded;
  return fault ? { ...verdict, fault, reason: reasonOfFault(fault) } : verdict;
}

function waitsForKey({ unknownScreen, signal, before }: AgentEvidence): boolean {
  if (!unknownScreen) return false;
  const { namesKey, hasKeyboard, stillMs } = unknownScreen;
  const isReady = signal?.activity === "ready";
  // A clock or an animation on such a screen does not end the wait.
  if (hasKeyboard && before === "needs-input" && (isReady || namesKey)) return true;
  if (stillMs === undefined) return false;
  if (namesKey) return hasKeyboard || stillMs > STILL_MS.ready;
  return hasKeyboard && stillMs > STILL_MS[isReady ? "ready" : "starting"];
}

function statusOfAgent(evidence: AgentEvidence): DerivedStatus {
  const { signal, rule, box, lastTurn: turn, now } = evidence;
  const byRule = `the screen matches the rule "${rule?.id}"`;
  const dialog = rule?.activity === "blocked" ? rule.reason : undefined;
  const isSettling = !dialog && signal?.isDoubtful === true;
  if (isSettling && turn && turn.outcome !== "open" && now - turn.updatedAt > STALE_SIGNAL_MS) {
    return statusAtRest(evidence, `${signal.source}, but its screen shows rest`);
  }
  if (signal?.activity === "blocked") {
    return derived("needs-input", signal.source, { reason: signal.reason ?? dialog ?? "dialog", isSettling });
  }
  if (dialog) return derived("needs-input", byRule, { reason: dialog });
  if (signal?.activity === "working") return derived("running", signal.source, { isSettling });
  if (waitsForKey(evidence)) {
    return derived("needs-input", "its screen is at rest, has no input box and matches no rule", {
      reason: "an unknown screen",
    });
  }
  if (signal?.activity === "starting") return derived("starting", signal.source);
  if (signal) {
    const rest = statusAtRest(evidence, signal.source);
    return evidence.unknownScreen ? { ...rest, isSettling: true, isUndecided: true } : rest;
  }

  if (rule) return derived("running", byRule);
  const age = now - evidence.startedAt;
  if (box && (!evidence.expectsSignal || age > SIGNAL_EXPECTED_MS)) {
    return statusAtRest(evidence, "its input box is on screen, with no sign of work");
  }
  if (age < START_UP_MS) return derived("starting", "it was started lately and has given no signal yet");
  return derived("unknown", "it gives no signal, and its screen matches no rule");
}

/** No agent's signal tells a finished turn from a failed or interrupted one. Its transcript does. */
function statusAtRest(evidence: AgentEvidence, source: string): DerivedStatus {
  const { lastTurn: turn, rule, now, workingSubAgents: count } = evidence;
  if (count > 0) {
    const reason = count === 1 ? "a sub-agent is still working" : `${count} sub-agents are still working`;
    return derived("running", `${source}, but ${reason}`, { reason });
  }
  if (evidence.isCutShort) {
    const because = `${source}, and its last turn was still going on when an earlier process ended`;
    return derived("failed", because, { reason: CUT_SHORT, isCutShort: true });
  }
  if (!turn || turn.updatedAt < evidence.startedAt) return derived("idle", `${source}, and it has had no turn`);
  const because = `${source}, and its transcript shows the last turn as ${turn.outcome}`;
  if (turn.outcome === "completed") return derived("done", because);
  if (turn.outcome === "failed") return derived("failed", because, { reason: turn.error ?? "the turn failed" });

  if (turn.outcome === "open" && !evidence.isPromptPutBack && (rule || now - turn.updatedAt < LAG_MS)) {
    return derived("running", because, { isSettling: true });
  }
  return derived("idle", because, { reason: "interrupted" });
}
