import type { Context } from "../platform/context.ts";
import { ProcessTable } from "../platform/processes/table.ts";
import { parseLayout } from "../platform/tmux/layout.ts";
import { normalizeName } from "../terminal/panes/labels.ts";
import { listPanes, onPane, type Pane } from "../terminal/panes/listing.ts";
import { Changes } from "../terminal/status/changes.ts";
import { START_UP_MS } from "../terminal/status/derive.ts";
import { isFollowed, isWarmingUp, type PaneObservation } from "../terminal/status/observation.ts";
import { observe } from "../terminal/status/observe.ts";
import { isAtRest } from "../terminal/status/statuses.ts";
import { createGrid, type NewGrid } from "../terminal/windows/create.ts";
import { gridOfPanes, shapeFor } from "../terminal/windows/layout.ts";
import { type PanePlan, type Planning, planPane } from "./plan.ts";
import type { SavedGrid } from "./saved_grid.ts";

/** How long an agent at rest gets to show its conversation. One with no status to follow must survive for ALIVE_MS. */
const PROOF_MS = 5000;
const ALIVE_MS = 2000;

export interface RestoredPane extends PanePlan {
  id: string;
}

export interface RestoredGrid extends NewGrid {
  restoredPanes: RestoredPane[];
}

/** The shell that `kill` left in a grid of this name, if nothing has been done with it since. */
function leftoverOf(context: Context, name: string, allPanes: readonly Pane[]): Pane | undefined {
  const [pane, ...others] = allPanes.filter(({ record }) => normalizeName(record.grid.name) === normalizeName(name));
  const isUnused = pane?.record.program.traits.isLeftover && others.length === 0 && !pane.record.manual &&
    pane.id !== context.tmux.callerPane && new ProcessTable().childrenOf(pane.pid).length === 0;
  return isUnused ? pane : undefined;
}

/** Rebuilds a grid. Its agents wait for `startInTurn`. */
export async function rebuild(
  context: Context,
  saved: SavedGrid,
  { planning, allPanes }: { planning: Planning; allPanes: readonly Pane[] },
): Promise<RestoredGrid> {
  const panes = saved.panes.map((pane) => planPane(context, pane, planning));
  const leftover = leftoverOf(context, saved.name, allPanes);
  const grid = await createGrid(context, {
    layout: saved.layout ? parseLayout(saved.layout) : gridOfPanes(shapeFor(panes.length), panes.length),
    panes,
    stem: saved.name,
    project: saved.project,
    replaces: leftover?.record.grid.id,
    holdsAgents: true,
  });
  if (leftover) await context.tmux.run([onPane(leftover, [["kill-pane", "-t", leftover.id]])]);
  return { ...grid, restoredPanes: panes.map((pane, at) => ({ ...pane, id: grid.agentIds[at] ?? "" })) };
}

/** The result of starting an agent, or undefined while it is not known yet. */
function outcomeOf(
  restoredPane: RestoredPane,
  observation: PaneObservation | undefined,
): Partial<PanePlan> | undefined {
  const lost = (reason: string): Partial<PanePlan> => ({ restored: "lost", reason });
  if (!observation) return lost("its pane was closed");
  const { status, agent, evidence, pane: { record } } = observation;
  const ageMs = Date.now() - record.createdAt;
  if (observation.foreground.kind === "exit") return lost(`it ${observation.reason} as it started; its pane shows why`);
  if (status === "needs-input") return {};
  if (!isFollowed(observation)) return ageMs > ALIVE_MS && !isWarmingUp(observation) ? {} : undefined;
  if (status === "starting" || status === "unknown") {
    return ageMs > START_UP_MS ? lost("it has not shown that it is ready") : undefined;
  }
  const wanted = restoredPane.program.record.traits.resumed;
  if (!agent || !wanted) return {};
  if (agent.conversation === wanted && evidence?.kind === "agent" && evidence.lastTurn) return {};
  return isAtRest(status) && Date.now() - observation.since > PROOF_MS
    ? lost("it started, but not in its conversation")
    : undefined;
}

function collide(a: RestoredPane, b: RestoredPane): boolean {
  return a.program.adapter?.terminal.startsAlone === true && a.program.adapter === b.program.adapter &&
    a.program.record.cwd === b.program.record.cwd;
}

/** Starts the agents a few at a time, and writes each outcome into its `RestoredPane`. False if there are no agents. */
export async function startInTurn(
  context: Context,
  grids: readonly Pick<RestoredGrid, "restoredPanes" | "held">[],
): Promise<boolean> {
  const waiting = grids.flatMap(({ restoredPanes, held }) =>
    restoredPanes.filter(({ id }) => held.has(id)).map((restoredPane) => ({ restoredPane, held }))
  );
  const total = waiting.length;
  if (total === 0) return false;
  let starting: RestoredPane[] = [];
  using changes = new Changes(context);
  try {
    while (waiting.length + starting.length > 0) {
      for (const entry of [...waiting]) {
        const { restoredPane, held } = entry;
        if (starting.length >= Math.max(2, navigator.hardwareConcurrency / 2)) break;
        if (starting.some((other) => collide(other, restoredPane))) continue;
        held.release(restoredPane.id);
        waiting.splice(waiting.indexOf(entry), 1);
        starting.push(restoredPane);
      }
      context.progress(`Started ${total - waiting.length - starting.length} of ${total} agents`);
      const allPanes = await listPanes(context);
      const observations = await observe(
        context,
        allPanes.filter(({ record }) => starting.some(({ id }) => id === record.id)),
        allPanes,
      );
      const before = starting.length;
      starting = starting.filter((restoredPane) => {
        const outcome = outcomeOf(restoredPane, observations.find(({ pane }) => pane.record.id === restoredPane.id));
        Object.assign(restoredPane, outcome);
        return !outcome;
      });
      if (starting.length === before) await changes.next(observations, { isSettling: true });
    }
    return true;
  } finally {
    for (const { held } of grids) held[Symbol.dispose]();
  }
}
