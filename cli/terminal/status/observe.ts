import { type DeclaredRule, DIALOG_RULE, withoutSecretValues } from "../../agents/declared.ts";
import type { Screen } from "../../agents/screen.ts";
import type { Context } from "../../platform/context.ts";
import { unlessMissing } from "../../platform/files.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import { shellLine } from "../../platform/shell.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import { recordArrangements } from "../panes/arrangements.ts";
import { logConversation } from "../panes/conversation_log.ts";
import { isAsleep, listPanes, type Pane } from "../panes/listing.ts";
import { type Notes, saveNotes } from "../panes/records.ts";
import { gatherAgentEvidence } from "./agent_evidence.ts";
import { isAwayFromPrompt } from "./busy_shell.ts";
import { type Capture, capturePanes } from "./capture.ts";
import type { LiveAgent } from "./conversations.ts";
import { deriveStatus, type Evidence } from "./derive.ts";
import { type Foreground, foregroundOf } from "./foreground.ts";
import type { PaneObservation } from "./observation.ts";
import { updateMarks } from "./output_marks.ts";
import { progressOf } from "./progress.ts";
import { borderUpdate } from "./publish.ts";
import { reportedEvidence } from "./reports.ts";
import { needsPolling, type Status } from "./statuses.ts";
import { ensureWatcher, markFollowed } from "./watcher_start.ts";

/** Whether its status comes from its screen and files, which only a watcher can follow. */
export function isFollowed({ pane, foreground }: Pick<PaneObservation, "pane" | "foreground">): boolean {
  return foreground.kind === "agent" ||
    (foreground.kind === "command" && Boolean(pane.record.program.traits.declared?.rules.length));
}

function isDeclared({ pane, foreground }: Pick<PaneObservation, "pane" | "foreground">): boolean {
  return foreground.kind === "command" && pane.record.program.traits.declared !== undefined;
}

/** Gathers the evidence and derives each status. What it learns is put in the panes' records, and returned for storing. */
async function gather(
  context: Context,
  panes: readonly Pane[],
  options: Pick<Look, "allPanes" | "isReadOnly">,
): Promise<{ observations: PaneObservation[]; learned: Map<Pane, Partial<Notes>> }> {
  const learned = new Map<Pane, Partial<Notes>>();
  const learn = (pane: Pane, notes: Partial<Notes>): void => {
    Object.assign(pane.record, notes);
    learned.set(pane, { ...learned.get(pane), ...notes });
  };
  for (const pane of panes) {
    const marks = updateMarks(context.state.outputLog(pane.record.id), pane.record.marks);
    if (marks !== pane.record.marks) learn(pane, { marks });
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
    const notes = notesFrom(observation);
    if (notes) learn(pane, notes);
    return observation;
  });

  await Promise.all(observations.map(async (observation) => {
    if (!await isAwayFromPrompt(context, observation)) return;
    const { published } = observation.pane;
    const since = published.status === "running" ? Number(published.since) : Date.now();
    Object.assign(observation, deriveStatus({ kind: "shell", isAtPrompt: false, isOwnWork: true }), { since });
  }));
  return { observations, learned };
}

/** The status of some panes, with no effect on them, on tmux or on the store. */
export async function inspect(
  context: Context,
  panes: readonly Pane[],
  allPanes: readonly Pane[],
): Promise<PaneObservation[]> {
  return (await gather(context, panes, { allPanes, isReadOnly: true })).observations;
}

/** Like `inspect`, and it also stores what it learns and updates the panes' borders. */
export async function observe(
  context: Context,
  panes: readonly Pane[],
  allPanes: readonly Pane[],
): Promise<PaneObservation[]> {
  const { observations, learned } = await gather(context, panes, { allPanes, isReadOnly: false });
  for (const { pane, agent, evidence } of observations) {
    if (agent) continueIfSuspended(agent);
    const id = evidence?.kind === "agent" && evidence.lastTurn ? agent?.conversation : undefined;
    if (!agent || !id || id === pane.record.spoken_in) continue;
    logConversation(context.store, pane, { ...agent.probe, id, adapter: agent.adapter.name });
    learned.set(pane, { ...learned.get(pane), spoken_in: id });
  }
  if (learned.size > 0) {
    context.store.transaction(() => learned.forEach((notes, pane) => saveNotes(context.store, pane.record, notes)));
  }
  await context.tmux.run(observations.flatMap((observation) => borderUpdate(context, observation)));
  // Only now that tmux has answered is it sure that the agent did not go in a crash.
  for (const { pane: { record }, foreground } of observations) {
    const { manual } = record;
    if (manual && !manual.hasLeft && foreground.kind !== "agent") {
      saveNotes(context.store, record, { manual: { ...manual, hasLeft: true } });
    }
  }
  return observations;
}

/**
 * What a command does before anything else: it looks at the whole grid of each pane that it is about, so that a
 * change which gave no signal is recorded, and starts the watcher if any agent is working.
 */
export async function observeGrids(
  context: Context,
  panes: readonly Pane[],
  allPanes: readonly Pane[],
): Promise<PaneObservation[]> {
  if (allPanes.length > 0) recordArrangements(context.store, allPanes);
  const grids = new Set(panes.map((pane) => pane.record.grid.id));
  const observations = await observe(context, allPanes.filter((pane) => grids.has(pane.record.grid.id)), allPanes);
  const inMotion = observations.filter((observation) => isFollowed(observation) && needsPolling(observation.status));
  // A pane that a failed watcher left awake would wake no other, and its prompts would wait for ever.
  if (inMotion.length > 0 || observations.some(({ pane }) => pane.published.awake)) {
    await ensureWatcher(context, inMotion.flatMap(({ pane }) => markFollowed(pane)));
  }
  const byPane = new Map(observations.map((observation) => [observation.pane, observation]));
  return panes.flatMap((pane) => byPane.get(pane) ?? []);
}

/** A fresh look at agents by id, in the grid's order. Those whose panes have closed are left out. */
export async function observeAgents(context: Context, ids: readonly string[]): Promise<PaneObservation[]> {
  const allPanes = await listPanes(context);
  return await observeGrids(context, allPanes.filter((pane) => ids.includes(pane.record.id)), allPanes);
}

/** For agents that have just been started. A pane outlives its program, so with none left, tmux has died. */
export async function observeStarted(context: Context, ids: readonly string[]): Promise<PaneObservation[]> {
  const observations = await observeAgents(context, ids);
  if (observations.length === 0 && ids.length > 0) {
    throw new TmuxError("the new panes are gone, as if the server exited");
  }
  return observations;
}

interface Look {
  isReadOnly: boolean;
  pane: Pane;
  allPanes: readonly Pane[];
  foreground: Foreground;
  capture: Capture | undefined;
  processes: ProcessTable;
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

/** Ctrl-Z stops an agent that has no shell above it to say `fg` to. tmux undoes that for its own children too. */
function continueIfSuspended({ probe: { pids, processes, marks, screen, box }, isManual }: LiveAgent): void {
  if (isManual || marks.pasteMode) return;
  // The kernel ignores the agent's own SIGTSTP here, and the agent waits to be continued all the same.
  const shown = screen.lines.slice(screen.top).join("");
  const looksSuspended = !box && marks.pasteModeAt !== undefined && (shown === "" || /suspended\b.*\bfg\b/.test(shown));
  for (const pid of pids.filter((pid) => looksSuspended || processes.info(pid)?.isStopped)) {
    unlessMissing(() => Deno.kill(pid, "SIGCONT"));
  }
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
