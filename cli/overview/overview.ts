// Keeps a table of all agents current at little cost: a pane is observed again only when it has changed.
import { uniqueBy } from "../hosts/host_status.ts";
import type { Context } from "../platform/context.ts";
import { statOf } from "../platform/files.ts";
import { handleTeamRequests } from "../team/handle_requests.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import {
  type AgentInfo,
  agentInfosOf,
  agentsInWorktree,
  isListed,
  statusesElsewhere,
} from "../terminal/registry/agents.ts";
import { describeAgentInfo, type ListedAgent } from "../terminal/registry/describe.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeGrids } from "../terminal/status/observe.ts";
import type { Status } from "../terminal/status/statuses.ts";
import { type DiffSize, Figures } from "./figures.ts";

/** How often the registry is reread when no pane has changed, to catch commands and other tmux servers. */
const REGISTRY_MS = 10_000;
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

export interface Row extends ListedAgent {
  diff: DiffSize | null;
  /** All its work is in its base. */
  merged: boolean;
  conflicts: { with: string; files: string[] }[];
  tokens: number | null;
}

interface Urgency {
  status: Status;
  since: number;
  isLive: boolean;
}

/** Agents that need a person come first, the longest waiting at the top. Ended agents with no pane come last. */
function compareUrgency(a: Urgency, b: Urgency): number {
  const rank = ({ status, isLive }: Urgency): number => isLive ? URGENCY.indexOf(status) : URGENCY.length;
  return rank(a) - rank(b) || (a.status === "needs-input" && b.status === a.status ? a.since - b.since : 0);
}

function byUrgency(a: AgentInfo, b: AgentInfo): number {
  const of = ({ observation, status, endedAt, since }: AgentInfo): Urgency => ({
    status,
    since,
    isLive: !!observation || endedAt === null,
  });
  return compareUrgency(of(a), of(b));
}

/** The rows of several machines as one list. */
export function joinRows(rows: readonly Row[]): Row[] {
  const of = ({ pane, status, ended_at, since }: Row): Urgency => ({
    status,
    since: Date.parse(since),
    isLive: pane !== null || ended_at === null,
  });
  return uniqueBy(rows, ({ id }) => id).sort((a, b) => compareUrgency(of(a), of(b)));
}

export class Overview {
  readonly #context: Context;
  readonly #figures: Figures;
  readonly #shownForMs: number;
  #observed = new Map<string, { fingerprint: string; observation: PaneObservation }>();
  #entries: AgentInfo[] = [];
  #agents: ListedAgent[] = [];
  #readAt = 0;

  constructor(context: Context, shownForMs: number) {
    this.#context = context;
    this.#figures = new Figures(context);
    this.#shownForMs = shownForMs;
  }

  get rows(): Row[] {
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
        ...this.#agents[at] as ListedAgent,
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
    this.#readAt = 0;
  }

  async refresh(): Promise<void> {
    const context = this.#context;
    const allPanes = await listPanes(context);
    await handleTeamRequests(context, allPanes);
    const fingerprints = new Map(allPanes.map((pane) => [pane, this.#fingerprint(pane)]));
    const changed = allPanes.filter((pane) => {
      const cached = this.#observed.get(pane.record.id);
      return cached?.fingerprint !== fingerprints.get(pane) || cached?.observation.isSettling;
    });
    if (changed.length === 0 && allPanes.length === this.#observed.size && Date.now() - this.#readAt < REGISTRY_MS) {
      return;
    }

    const fresh = changed.length > 0 ? await observeGrids(context, changed, allPanes) : [];
    this.#observed = new Map(allPanes.map((pane) => {
      const observation = fresh.find((one) => one.pane === pane) ??
        this.#observed.get(pane.record.id)?.observation as PaneObservation;
      return [pane.record.id, { fingerprint: fingerprints.get(pane) ?? "", observation }];
    }));
    const observations = [...this.#observed.values()].map(({ observation }) => observation);
    const entries = agentInfosOf(context, observations, await statusesElsewhere(context)).filter(isListed);
    this.#entries = entries.filter(({ observation, endedAt }) =>
      observation || Date.now() - (endedAt ?? Infinity) < this.#shownForMs
    ).sort(byUrgency);
    this.#agents = this.#entries.map(describeAgentInfo);
    this.#readAt = Date.now();
  }

  refreshFigures(): Promise<void> {
    return this.#figures.refresh(this.#entries);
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
