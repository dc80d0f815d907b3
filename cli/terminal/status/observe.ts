import { type DeclaredRule, DIALOG_RULE } from "../../agents/declared.ts";
import type { Screen } from "../../agents/screen.ts";
import type { Context } from "../../platform/context.ts";
import { unlessMissing } from "../../platform/files.ts";
import { ProcessTable } from "../../platform/processes/table.ts";
import { withoutSecrets } from "../../platform/secrets.ts";
import { shellLine } from "../../platform/shell.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import { recordArrangements } from "../panes/arrangements.ts";
import { logConversation } from "../panes/conversation_log.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { type Notes, saveNotes } from "../panes/records.ts";
import { gatherAgentEvidence } from "./agent_evidence.ts";
import { isAwayFromPrompt } from "./busy_shell.ts";
import { type Capture, capturePanes } from "./capture.ts";
import type { LiveAgent } from "./conversations.ts";
import { type Evidence, judge } from "./derive.ts";
import { type Occupant, occupantOf } from "./foreground.ts";
import type { Sighting } from "./observation.ts";
import { updateMarks } from "./output_marks.ts";
import { progressOf } from "./progress.ts";
import { borderUpdate } from "./publish.ts";
import { reportedEvidence } from "./reports.ts";
import { isInMotion, type Status } from "./statuses.ts";
import { keepAwake, summonWatcher } from "./watcher_start.ts";

/** Whether its status comes from its screen and files, which only a watcher can follow. */
export function isFollowed({ pane, occupant }: Pick<Sighting, "pane" | "occupant">): boolean {
  return occupant.kind === "agent" ||
    (occupant.kind === "command" && Boolean(pane.record.program.traits.declared?.rules.length));
}

function isDeclared({ pane, occupant }: Pick<Sighting, "pane" | "occupant">): boolean {
  return occupant.kind === "command" && pane.record.program.traits.declared !== undefined;
}

/** Works out the status of some of the roster's panes afresh, and puts their borders right. */
export async function observe(context: Context, panes: readonly Pane[], roster: readonly Pane[]): Promise<Sighting[]> {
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
  const looks = panes.map((pane) => ({ pane, occupant: occupantOf(pane, processes) }));
  const withAgent = looks.filter((look) => isFollowed(look) || isDeclared(look)).map(({ pane }) => pane);
  const captures = await capturePanes(context, withAgent);
  const sightings = looks.map(({ pane, occupant }) => {
    const sighting = sight(context, { pane, roster, occupant, processes, capture: captures.get(pane.id) });
    if (sighting.agent) continueIfSuspended(sighting.agent);
    const notes = notesFrom(sighting);
    if (notes) learn(pane, notes);
    const { agent, evidence } = sighting;
    const id = evidence?.kind === "agent" && evidence.lastTurn ? agent?.conversation : undefined;
    if (agent && id && id !== pane.record.spoken_in) {
      logConversation(context.store, pane, { ...agent.probe, id, adapter: agent.adapter.name });
      learn(pane, { spoken_in: id });
    }
    return sighting;
  });

  await Promise.all(sightings.map(async (sighting) => {
    if (!await isAwayFromPrompt(context, sighting)) return;
    const { published } = sighting.pane;
    const since = published.status === "running" ? Number(published.since) : Date.now();
    Object.assign(sighting, judge({ kind: "shell", isAtPrompt: false, isOwnWork: true }), { since });
  }));

  if (learned.size > 0) {
    context.store.transaction(() => learned.forEach((notes, pane) => saveNotes(context.store, pane.record, notes)));
  }
  await context.tmux.run(sightings.flatMap((sighting) => borderUpdate(context, sighting)));
  // Only now that tmux has answered is it sure that the agent did not go in a crash.
  for (const { pane: { record }, occupant } of sightings) {
    const { guest } = record;
    if (guest && !guest.hasLeft && occupant.kind !== "agent") {
      saveNotes(context.store, record, { guest: { ...guest, hasLeft: true } });
    }
  }
  return sightings;
}

/**
 * What a command does before anything else: it looks at the whole grid of each pane that it is about, so that a
 * change which gave no signal is put right, and sees that whatever is in motion is watched.
 */
export async function survey(context: Context, panes: readonly Pane[], roster: readonly Pane[]): Promise<Sighting[]> {
  if (roster.length > 0) recordArrangements(context.store, roster);
  const grids = new Set(panes.map((pane) => pane.record.grid.id));
  const sightings = await observe(context, roster.filter((pane) => grids.has(pane.record.grid.id)), roster);
  const inMotion = sightings.filter((sighting) => isFollowed(sighting) && isInMotion(sighting.status));
  // A pane that a failed watcher left awake would wake no other, and its prompts would wait for ever.
  if (inMotion.length > 0 || sightings.some(({ pane }) => pane.published.awake)) {
    await summonWatcher(context, inMotion.flatMap(({ pane }) => keepAwake(pane)));
  }
  const byPane = new Map(sightings.map((sighting) => [sighting.pane, sighting]));
  return panes.flatMap((pane) => byPane.get(pane) ?? []);
}

/** A fresh look at agents by id, in the grid's order. Those whose panes have closed are left out. */
export async function surveyAgents(context: Context, ids: readonly string[]): Promise<Sighting[]> {
  const roster = await listPanes(context);
  return await survey(context, roster.filter((pane) => ids.includes(pane.record.id)), roster);
}

/** For agents that have just been started. A pane outlives its program, so with none left, tmux has died. */
export async function surveyStarted(context: Context, ids: readonly string[]): Promise<Sighting[]> {
  const sightings = await surveyAgents(context, ids);
  if (sightings.length === 0 && ids.length > 0) throw new TmuxError("the new panes are gone, as if the server exited");
  return sightings;
}

interface Look {
  pane: Pane;
  roster: readonly Pane[];
  occupant: Occupant;
  capture: Capture | undefined;
  processes: ProcessTable;
}

function sight(context: Context, look: Look): Sighting {
  const { pane, occupant, capture } = look;
  const publishedSince = Number(pane.published.since) || pane.record.createdAt;
  const conclude = (evidence: Evidence, agent?: LiveAgent): Sighting => {
    const verdict = judge(evidence);
    const since = verdict.status === pane.published.status ? publishedSince : Date.now();
    return { ...verdict, pane, occupant, evidence, since, ...(agent && { agent }) };
  };

  if (occupant.kind === "exit") return conclude(occupant);
  if (occupant.kind === "command") {
    return conclude(reportedEvidence(pane.record, occupant) ?? (capture && ruledEvidence(pane, capture)) ?? occupant);
  }
  if (occupant.kind === "shell") {
    const shell = { kind: "shell", isAtPrompt: occupant.job === undefined } as const;
    return conclude(reportedEvidence(pane.record, occupant) ?? shell);
  }
  if (occupant.pid !== undefined && capture) {
    const found = gatherAgentEvidence(context, { ...look, capture, occupant: { ...occupant, pid: occupant.pid } });
    return conclude(found.evidence, found.agent);
  }
  if (occupant.isGuest && occupant.pid === undefined) {
    return conclude({ kind: "awaited", title: occupant.adapter.title, waitedMs: Date.now() - pane.record.createdAt });
  }
  // In a moment its wrapper will have started it, or will have said how it ended.
  const status = pane.published.status as Status;
  const because = "its process is just starting or ending";
  return { status, because, reason: null, exitCode: null, isSettling: true, pane, occupant, since: publishedSince };
}

/** Ctrl-Z stops an agent that has no shell above it to say `fg` to. tmux undoes that for its own children too. */
function continueIfSuspended({ probe: { pids, processes, marks, screen, box }, isGuest }: LiveAgent): void {
  if (isGuest || marks.pasteMode) return;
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

function notesFrom(sighting: Sighting): Partial<Notes> | undefined {
  const { pane: { record }, agent, status } = sighting;
  const { guest } = record;
  if (!agent) return undefined;
  const { adapter: { name }, probe: { pids: [pid = 0], args, cwd, settings }, conversation = null } = agent;
  const isNewGuest = agent.isGuest && (guest?.pid !== pid || guest.hasLeft);
  const moved_to = isNewGuest || cwd === (guest ?? record.program).cwd ? null : cwd;
  const progress = progressOf(sighting);
  const { screen, box } = agent.probe;
  const shownMode = box && status !== "starting" ? agent.adapter.modes.read(screen, box) : undefined;
  const mode = shownMode ?? (isNewGuest ? null : record.mode);
  const notes = {
    ...(progress && { progress }),
    ...(mode !== record.mode && { mode }),
    ...(moved_to !== record.moved_to && { moved_to }),
    ...(conversation !== record.conversation && { conversation }),
    ...(Number(agent.isInDoubt) !== record.in_doubt && { in_doubt: Number(agent.isInDoubt) }),
    ...(isNewGuest && { guest: { name, pid, command: withoutSecrets(shellLine([name, ...args])), cwd, settings } }),
  };
  return Object.keys(notes).length > 0 ? notes : undefined;
}
