// Keeps a table of all agents current at little cost: a pane is observed again only when it has changed.
import { uniqueBy } from "../hosts/host_status.ts";
import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { refreshPullsSoon } from "../platform/pull_records.ts";
import { handleTeamRequests } from "../team/handle_requests.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import {
  type AgentInfo,
  agentInfosOf,
  agentsInWorktree,
  isListed,
  statusesElsewhere,
} from "../terminal/registry/agents.ts";
import { type AgentWithTask, describeWithTasks } from "../terminal/registry/describe.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import type { Status } from "../terminal/status/statuses.ts";
import { type DiffSize, Figures } from "./figures.ts";

/** How often the registry is reread when neither a pane nor the store has changed, to catch other tmux servers. */
const REGISTRY_MS = 10_000;
/** Only tmux knows what a person does in tmux itself, so it is asked this often however quiet the agents are. */
const QUIET_LISTING_MS = 3500;
const URGENCY: readonly Status[] = [
  "needs-input",
  "failed",
  "done",
  "running",
  "starting",
  "unknown",
  "idle",
  "killed",
];

export interface Row extends AgentWithTask {
  diff: DiffSize | null;
  /** All its work is in its base. */
  merged: boolean;
  conflicts: { with: string; files: string[] }[];
  tokens: number | null;
}

/** Agents that need a person come first, the longest waiting at the top. Those that are gone come last. */
function byUrgency(a: AgentWithTask, b: AgentWithTask): number {
  const rank = (agent: AgentWithTask): number => isGone(agent) ? URGENCY.length : URGENCY.indexOf(agent.status);
  const areWaiting = a.status === "needs-input" && b.status === a.status;
  return rank(a) - rank(b) || (areWaiting ? Date.parse(a.since) - Date.parse(b.since) : 0);
}

/** It has ended, and has neither a pane nor a task that is still to be finished. */
export function isGone({ pane, ended_at, task }: AgentWithTask): boolean {
  return pane === null && ended_at !== null && (!task || task.state === "done" || task.state === "todo");
}

/** The rows of several machines as one list. */
export function joinRows(rows: readonly Row[]): Row[] {
  return uniqueBy(rows, ({ id }) => id).sort(byUrgency);
}

export class Overview {
  /** As the last refresh listed them. */
  panes: readonly Pane[] = [];
  readonly #context: Context;
  readonly #figures: Figures;
  readonly #shownForMs: number;
  #observed = new Map<string, { fingerprint: string; observation: PaneObservation }>();
  #entries: AgentInfo[] = [];
  #agents: AgentWithTask[] = [];
  #rows: Row[] | undefined;
  #readAt = 0;
  #storeVersion = "";
  #quietUntil = 0;

  constructor(context: Context, shownForMs: number) {
    this.#context = context;
    this.#figures = new Figures(context, () => this.#rows = undefined);
    this.#shownForMs = shownForMs;
  }

  get rows(): Row[] {
    return this.#rows ??= this.#currentRows();
  }

  #currentRows(): Row[] {
    const figures = this.#figures;
    return this.#entries.map((entry, at) => {
      const conflicts = figures.collisions.filter(({ worktrees }) =>
        worktrees.some(({ id }) => id === entry.worktree?.id)
      )
        .map(({ worktrees, files }) => {
          const other = worktrees.find(({ id }) => id !== entry.worktree?.id);
          return {
            with: (other ? agentsInWorktree(this.#entries, other)[0]?.label : entry.worktree?.base) ?? "",
            files,
          };
        });
      return {
        ...this.#agents[at] as AgentWithTask,
        diff: figures.sizeOf(entry),
        merged: figures.isMerged(entry),
        conflicts,
        tokens: figures.tokensOf(entry),
      };
    });
  }

  /** A fingerprint that changes when the agent has printed something. */
  fingerprintOf(id: string): string | undefined {
    return this.#observed.get(id)?.fingerprint;
  }

  paneOf(id: string): Pane | undefined {
    return this.#observed.get(id)?.observation.pane;
  }

  /** Has the next refresh read everything anew. */
  invalidate(): void {
    this.#readAt = this.#quietUntil = 0;
  }

  async refresh(): Promise<void> {
    const context = this.#context;
    this.#quietUntil = 0;
    const allPanes = this.panes = await listPanes(context);
    await handleTeamRequests(context, allPanes);
    const fingerprints = new Map(allPanes.map((pane) => [pane, this.#fingerprint(pane)]));
    const changed = allPanes.filter((pane) => {
      const cached = this.#observed.get(pane.record.id);
      return cached?.fingerprint !== fingerprints.get(pane) || cached?.observation.isSettling;
    });
    const storeVersion = this.currentStoreVersion();
    if (changed.length === 0 && allPanes.length === this.#observed.size && storeVersion === this.#storeVersion) {
      this.#quietUntil = Date.now() + QUIET_LISTING_MS;
      if (Date.now() - this.#readAt < REGISTRY_MS) return;
    }
    this.#storeVersion = storeVersion;

    refreshPullsSoon(context);
    const fresh = changed.length > 0 ? await observeGrids(context, changed, allPanes) : [];
    this.#observed = new Map(allPanes.map((pane) => {
      const observation = fresh.find((one) => one.pane === pane) ??
        this.#observed.get(pane.record.id)?.observation as PaneObservation;
      return [pane.record.id, { fingerprint: fingerprints.get(pane) ?? "", observation }];
    }));
    const observations = [...this.#observed.values()].map(({ observation }) => observation);
    const entries = agentInfosOf(context, observations, await statusesElsewhere(context)).filter(isListed);
    const shown = describeWithTasks(context, entries).map((agent, at) => ({ agent, entry: entries[at] as AgentInfo }))
      .filter(({ agent, entry }) => !isGone(agent) || Date.now() - (entry.endedAt ?? 0) < this.#shownForMs)
      // JSON has whole seconds, and two dialogs can open within one.
      .sort((a, b) =>
        byUrgency(a.agent, b.agent) || (a.agent.status === "needs-input" ? a.entry.since - b.entry.since : 0)
      );
    this.#entries = shown.map(({ entry }) => entry);
    this.#agents = shown.map(({ agent }) => agent);
    this.#rows = undefined;
    this.#readAt = Date.now();
  }

  refreshFigures(): Promise<void> {
    return this.#figures.refresh(this.#entries);
  }

  /** Whether a refresh can wait: the last one found no change, and none shows without asking tmux. */
  get isQuiet(): boolean {
    return Date.now() < this.#quietUntil && this.currentStoreVersion() === this.#storeVersion &&
      this.#observed.values().every(({ fingerprint, observation, observation: { pane } }) =>
        // The watcher's verdicts and a team's dropped files come with no output.
        !pane.published.awake && !pane.record.program.traits.isTeammate && !observation.isSettling &&
        fingerprint === this.#fingerprint(pane)
      );
  }

  /** A task, a pull request and an agent with no pane change no screen, but they do change the store. */
  currentStoreVersion(): string {
    return JSON.stringify(this.#context.store.get("SELECT data_version, total_changes() FROM pragma_data_version"));
  }

  #fingerprint({ record, label, index, published: { status, since, exit } }: Pane): string {
    return [
      statOf(this.#context.state.outputLog(record.id))?.size,
      record.report?.at,
      label,
      index,
      status,
      since,
      exit,
    ].join();
  }
}
