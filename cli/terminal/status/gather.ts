// Collects the evidence about each pane, and derives its status.
import { type DeclaredRule, DIALOG_RULE, withoutSecretValues } from "../../agents/declared.ts";
import type { Screen } from "../../agents/screen.ts";
import type { Context } from "../../platform/context.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import { shellLine } from "../../platform/shell.ts";
import { delay } from "../../platform/time.ts";
import { isAsleep, type Pane } from "../panes/listing.ts";
import type { Notes } from "../panes/records.ts";
import { gatherAgentEvidence } from "./agent_evidence.ts";
import { isAwayFromPrompt } from "./busy_shell.ts";
import { type Capture, capturePanes } from "./capture.ts";
import type { LiveAgent } from "./conversations.ts";
import { deriveStatus, type Evidence } from "./derive.ts";
import { type Foreground, foregroundOf } from "./foreground.ts";
import { isFollowed, type PaneObservation } from "./observation.ts";
import { updateMarks } from "./output_marks.ts";
import { progressOf } from "./progress.ts";
import { reportedEvidence } from "./reports.ts";
import type { Status } from "./statuses.ts";

/** How long a dialog may be off the screen while its agent draws it again. */
const REDRAW_MS = 500;
const REDRAW_POLL_MS = 50;

/** What is to be stored of each pane. */
type Learned = Map<Pane, Partial<Notes>>;

interface Look {
  isReadOnly: boolean;
  pane: Pane;
  allPanes: readonly Pane[];
  foreground: Foreground;
  capture: Capture | undefined;
  processes: ProcessTable;
}

function isDeclared({ pane, foreground }: Pick<PaneObservation, "pane" | "foreground">): boolean {
  return foreground.kind === "command" && pane.record.program.traits.declared !== undefined;
}

/** Its dialog is off the screen, and nothing has taken its place. */
function mayBeRedrawing(observation: PaneObservation): boolean {
  const { pane, evidence, status } = observation;
  if (pane.published.status !== "needs-input" || status === "needs-input") return false;
  if (evidence?.kind === "agent") return !evidence.box && !evidence.rule && evidence.signal?.activity !== "working";
  return evidence?.kind === "ruled" ? !evidence.rule : evidence?.kind === "command" && isDeclared(observation);
}

/** Puts notes in the pane's record, and in `learned`. */
function learn(learned: Learned, pane: Pane, notes: Partial<Notes> | undefined): void {
  if (!notes) return;
  Object.assign(pane.record, notes);
  learned.set(pane, { ...learned.get(pane), ...notes });
}

/** Samples the panes, and again for a moment those whose dialog has vanished, so that a redraw is not taken for its end. */
export async function gather(
  context: Context,
  panes: readonly Pane[],
  options: Pick<Look, "allPanes" | "isReadOnly">,
): Promise<{ observations: PaneObservation[]; learned: Learned }> {
  const learned: Learned = new Map();
  const observations = await sample(context, panes, options, learned);
  const deadline = Date.now() + REDRAW_MS;
  for (let blank = observations.filter(mayBeRedrawing); blank.length > 0 && Date.now() < deadline;) {
    await delay(REDRAW_POLL_MS);
    // If an agent has ended meanwhile, it has no evidence, and only a new listing can say how.
    const later = (await sample(context, blank.map(({ pane }) => pane), options, learned)).filter((one) =>
      one.evidence
    );
    for (const observation of later) observations[panes.indexOf(observation.pane)] = observation;
    blank = later.filter(mayBeRedrawing);
  }
  for (const blank of observations.filter(mayBeRedrawing)) learn(learned, blank.pane, notesFrom(blank));
  return { observations, learned };
}

/** Collects the evidence and derives each status. It learns nothing from a screen that may be half drawn. */
async function sample(
  context: Context,
  panes: readonly Pane[],
  options: Pick<Look, "allPanes" | "isReadOnly">,
  learned: Learned,
): Promise<PaneObservation[]> {
  for (const pane of panes) {
    const marks = updateMarks(context.state.outputLog(pane.record.id), pane.record.marks);
    if (marks !== pane.record.marks) learn(learned, pane, { marks });
  }

  const processes = new ProcessTable();
  const looks = await Promise.all(
    panes.map(async (pane) => ({ pane, foreground: await foregroundOf(pane, processes) })),
  );
  const withAgent = looks.filter((look) => (isFollowed(look) || isDeclared(look)) && !isAsleep(look.pane))
    .map(({ pane }) => pane);
  const captures = await capturePanes(context, withAgent);
  const observations = looks.map(({ pane, foreground }) => {
    const observation = observePane(context, {
      ...options,
      pane,
      foreground,
      processes,
      capture: captures.get(pane.id),
    });
    if (!mayBeRedrawing(observation)) learn(learned, pane, notesFrom(observation));
    return observation;
  });

  await Promise.all(observations.map(async (observation) => {
    if (!await isAwayFromPrompt(context, observation)) return;
    const { published } = observation.pane;
    const since = published.status === "running" ? Number(published.since) : Date.now();
    Object.assign(observation, deriveStatus({ kind: "shell", isAtPrompt: false, isOwnWork: true }), { since });
  }));
  return observations;
}

function observePane(context: Context, look: Look): PaneObservation {
  const { pane, foreground, capture } = look;
  const publishedSince = Number(pane.published.since) || pane.record.createdAt;
  const conclude = (evidence: Evidence, agent?: LiveAgent): PaneObservation => {
    const verdict = deriveStatus(evidence);
    const since = verdict.status === pane.published.status ? publishedSince : Date.now();
    return { ...verdict, pane, foreground, evidence, since, ...(agent && { agent }) };
  };

  if (foreground.kind === "exit") return conclude(foreground);
  if (foreground.kind === "command") {
    return conclude(
      reportedEvidence(pane.record, foreground) ?? (capture && ruledEvidence(pane, capture)) ?? foreground,
    );
  }
  if (foreground.kind === "shell") {
    const shell = { kind: "shell", isAtPrompt: foreground.job === undefined } as const;
    return conclude(reportedEvidence(pane.record, foreground) ?? shell);
  }
  if (isAsleep(pane)) return conclude({ kind: "asleep", before: pane.published.status as Status });
  if (foreground.pid !== undefined && capture) {
    const found = gatherAgentEvidence(context, {
      ...look,
      capture,
      foreground: { ...foreground, pid: foreground.pid },
    });
    return conclude(found.evidence, found.agent);
  }
  if (foreground.isManual && foreground.pid === undefined) {
    return conclude({ kind: "awaited", title: foreground.adapter.title, waitedMs: Date.now() - pane.record.createdAt });
  }
  // In a moment its wrapper will have started it, or will have said how it ended.
  const status = pane.published.status as Status;
  const because = "its process is just starting or ending";
  return { status, because, reason: null, exitCode: null, isSettling: true, pane, foreground, since: publishedSince };
}

/** The line of the prompt sign at which the cursor waits. A reply above it may tell of keys, and is no dialog. */
function endOfReplies({ lines, top, cursorLine = -1 }: Screen): number {
  const sign = lines.findLastIndex((line, at) => at <= cursorLine && /^[\s│┃]*[\w-]*[>❯›»]( |$)/.test(line));
  return lines[cursorLine] ? Math.max(top, sign) : top;
}

/** With no rules of its own, only a dialog can be told from its screen. */
function ruledEvidence({ record, published }: Pane, { screen }: Capture): Evidence | undefined {
  const matches = ({ pattern, lastLines }: DeclaredRule, from = screen.top): boolean =>
    new RegExp(pattern, "m").test(screen.lines.slice(from).filter((line) => line.trim()).slice(-lastLines).join("\n"));
  const rules = record.program.traits.declared?.rules ?? [];
  const rule = rules.find((rule) => matches(rule)) ??
    (matches(DIALOG_RULE, endOfReplies(screen)) ? DIALOG_RULE : undefined);
  if (!rule && rules.length === 0) return undefined;
  return { kind: "ruled", rule, before: published.status as Status, ageMs: Date.now() - record.createdAt };
}

function notesFrom(observation: PaneObservation): Partial<Notes> | undefined {
  const { pane: { record }, agent, status } = observation;
  const { manual } = record;
  if (!agent) return undefined;
  const { adapter: { name }, probe: { pids: [pid = 0], args, cwd, settings }, conversation = null } = agent;
  const isNewManualAgent = agent.isManual && (manual?.pid !== pid || manual.hasLeft);
  const moved_to = isNewManualAgent || cwd === (manual ?? record.program).cwd ? null : cwd;
  const progress = progressOf(observation);
  const { screen, box } = agent.probe;
  const shownMode = box && status !== "starting" ? agent.adapter.terminal.modes.read(screen, box) : undefined;
  const mode = shownMode ?? (isNewManualAgent ? null : record.mode);
  const notes = {
    ...(progress && { progress }),
    ...(mode !== record.mode && { mode }),
    ...(moved_to !== record.moved_to && { moved_to }),
    ...(conversation !== record.conversation && { conversation }),
    ...(Number(agent.isInDoubt) !== record.in_doubt && { in_doubt: Number(agent.isInDoubt) }),
    ...(isNewManualAgent &&
      {
        manual: {
          name,
          pid,
          command: withoutSecrets(shellLine([name, ...withoutSecretValues(name, args)])),
          cwd,
          settings,
        },
      }),
  };
  return Object.keys(notes).length > 0 ? notes : undefined;
}
