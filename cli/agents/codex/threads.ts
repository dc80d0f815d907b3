// Which of Codex's threads is the pane's conversation, and which work for it.
import { modifiedAt } from "../../platform/files.ts";
import { isWithin } from "../../platform/paths.ts";
import { type ListedConversation } from "../history.ts";
import type { Place, Probe } from "../probe.ts";
import {
  createdAt,
  currentRollout,
  DAY_MS,
  entriesIn,
  type Entry,
  eventOf,
  isCompressed,
  lastEntries,
  newestOf,
  type Rollout,
  rolloutsSince,
  startOf,
} from "./rollouts.ts";

const LOCK = /\/thread-writer-locks\/([\da-f-]{36})\.lock$/;
/** How a turn begins that another thread asked for, with `create_thread` or a message. */
const DELEGATION = /"output":"<codex_delegation>\\n\s*<source_thread_id>([\da-f-]{36})</;
/** Enough to get past the instructions with which a rollout starts. */
const FIRST_TURN_BYTES = 256 * 1024;
/** How many entries back the start of a turn is looked for. */
const TURN_ENTRIES = 200;
/** A sub-agent's rollout is made a moment before its first turn. */
const FIRST_TURN_MS = 5000;

interface Thread {
  id: string;
  rollout: Rollout | undefined;
  touchedAt: number;
}

export interface OpenThreads {
  /** The one that the pane is in. */
  own: string | undefined;
  /** Those that work for another of them. */
  helpers: Rollout[];
}

function isSubAgent(rollout: Rollout): boolean {
  return /"source":\{"sub_?agent"/.test(startOf(rollout));
}

/** Codex has sub-agents of its own too, such as the one that keeps its memories. They do none of the user's work. */
function isSpawned(rollout: Rollout): boolean {
  return /"source":\{"sub_?agent":\{"thread_spawn"/.test(startOf(rollout));
}

/** The thread that gave it its last turn, if no person did. */
function delegatorOf(rollout: Rollout): string | undefined {
  const isStart = (entry: Entry): boolean =>
    eventOf(entry)?.prompt !== undefined ||
    (entry.payload?.item?.type === "FunctionCallOutput" && DELEGATION.test(JSON.stringify(entry)));
  const start = lastEntries<Entry>(rollout, (entries) => entries.length > TURN_ENTRIES || entries.some(isStart))
    .findLast(isStart);
  return DELEGATION.exec(start ? JSON.stringify(start) : startOf(rollout, FIRST_TURN_BYTES))?.[1];
}

/** Codex holds a lock for each thread that it has opened, and touches it on going back. The last touched comes first. */
function heldThreads(probe: Probe): Thread[] {
  // The npm launcher comes first, then the native program.
  const locks = probe.pids.slice(0, 3).flatMap((pid) => probe.processes.openFiles(pid))
    .flatMap((path) => LOCK.exec(path)?.slice(1).map((id) => ({ id, path })) ?? []);
  if (locks.length === 0) return [];
  const rollouts = rolloutsSince(probe, Math.min(...locks.map(({ id }) => createdAt(id))));
  return locks.map(({ id, path }) => {
    const rollout = newestOf(rollouts, id);
    return { id, rollout, touchedAt: Math.max(modifiedAt(path), rollout ? modifiedAt(rollout.path) : createdAt(id)) };
  }).sort((a, b) => b.touchedAt - a.touchedAt);
}

export function openThreads(probe: Probe): OpenThreads {
  const held = heldThreads(probe);
  const mains = held.filter(({ rollout }) => !rollout || !isSubAgent(rollout));
  const isDelegated = ({ id, rollout }: Thread): boolean => {
    // A thread may answer the one that made it, which stays the pane's.
    const earlier = mains.filter((other) => createdAt(other.id) < createdAt(id)).map((other) => other.id);
    return rollout !== undefined && earlier.length > 0 && modifiedAt(rollout.path) >= probe.startedAt &&
      earlier.includes(delegatorOf(rollout) ?? "");
  };
  const delegated = mains.filter(isDelegated);
  const spawned = held.filter((thread) => !mains.includes(thread) && thread.rollout && isSpawned(thread.rollout));
  return {
    own: mains.find((thread) => !delegated.includes(thread))?.id,
    helpers: [...spawned, ...delegated].flatMap(({ rollout }) => rollout ?? []),
  };
}

/** For a Codex whose threads are held by the shared daemon. Sub-agents at any depth name the conversation. */
function spawnedFor(place: Place, conversation: string, since: number): Rollout[] {
  return rolloutsSince(place, since).filter((rollout) =>
    createdAt(rollout.id) > createdAt(conversation) && modifiedAt(rollout.path) >= since && isSpawned(rollout) &&
    startOf(rollout).includes(`"${conversation}"`)
  );
}

/** The last start or end of a turn. */
function lastStep(rollout: Rollout): { isStart: boolean; at: number } | undefined {
  const isStep = ({ type, payload }: Entry): boolean =>
    type === "event_msg" && ["task_started", "task_complete", "turn_aborted"].includes(payload?.type ?? "");
  const step = lastEntries<Entry>(rollout, (entries) => entries.some(isStep)).findLast(isStep);
  return step && { isStart: step.payload?.type === "task_started", at: Date.parse(step.timestamp ?? "") };
}

/** Codex reports on the thread that it shows, and calls that done while others work for it. */
export function countWorkingSubAgents(probe: Probe, conversation: string): number {
  const { own, helpers } = openThreads(probe);
  return (own ? helpers : spawnedFor(probe, conversation, probe.startedAt)).filter((rollout) => {
    const step = lastStep(rollout);
    // A turn that an earlier process left open is not going on.
    return step ? step.isStart && step.at >= probe.startedAt : probe.now - modifiedAt(rollout.path) < FIRST_TURN_MS;
  }).length;
}

export function subAgentEndedAt(place: Place, conversation: string, since: number): number | undefined {
  const steps = spawnedFor(place, conversation, since).flatMap((rollout) => lastStep(rollout) ?? []);
  return steps.filter(({ isStart, at }) => !isStart && at > since).map(({ at }) => at).sort().at(-1);
}

function folderIn(rollout: Rollout): string | undefined {
  if (isCompressed(rollout)) return entriesIn<{ payload?: { cwd?: string } }>(rollout).next().value?.[0].payload?.cwd;
  const quoted = /"cwd":("(?:[^"\\]|\\.)*")/.exec(startOf(rollout))?.[1];
  return quoted && JSON.parse(quoted);
}

export function folderOfThread(place: Place, thread: string | undefined): string | undefined {
  const rollout = thread && currentRollout(place, thread);
  return rollout ? folderIn(rollout) : undefined;
}

/** Rollouts of all folders lie together, so the compressed ones, which are old and slow to open, are left out. */
export function threadsIn(place: Place): ListedConversation[] {
  const open = rolloutsSince(place, DAY_MS).filter((rollout) => !isCompressed(rollout));
  return [...Map.groupBy(open, ({ thread }) => thread)].flatMap(([id, rollouts]) => {
    const rollout = newestOf(rollouts, id) as Rollout;
    const cwd = folderIn(rollout);
    return cwd && isWithin(cwd, place.cwd) && !isSubAgent(rollout)
      ? { id, cwd, updatedAt: modifiedAt(rollout.path) }
      : [];
  });
}

export function conversationsSince(place: Place, since: number): string[] {
  return rolloutsSince(place, Math.max(since, Date.now() - DAY_MS))
    .filter((rollout) => modifiedAt(rollout.path) >= since && !isSubAgent(rollout)).map(({ thread }) => thread);
}
