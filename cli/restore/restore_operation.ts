import * as z from "zod/mini";
import { enqueueInitialPrompts } from "../launch/initial_prompts.ts";
import { type Context, warnOfFile } from "../platform/context.ts";
import { interruptedDispatches, isDispatched } from "../platform/dispatch_records.ts";
import { AgentgridError, type ErrorReport, EXIT, usageError } from "../platform/errors.ts";
import { brokenFile } from "../platform/fields.ts";
import { lock } from "../platform/locks.ts";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import type { Tone, View } from "../platform/view.ts";
import { worktreeAt } from "../platform/worktree_records.ts";
import { loadConfig } from "../settings/config.ts";
import { type Prompt, undelivered } from "../terminal/delivery/prompts.ts";
import { awaitDelivery, type DeliveryResult } from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { listPanes, type Pane } from "../terminal/panes/listing.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { type Agent, describe } from "../terminal/status/describe.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeGrids, observeStarted } from "../terminal/status/observe.ts";
import { BADGES } from "../terminal/status/statuses.ts";
import { type Listing, listRestorable, presentListing } from "./listing.ts";
import { lastLost, markRestored, type PastGrid, pastGrids } from "./past.ts";
import { type Restored, startPlanning } from "./plan.ts";
import { rebuild, type RestoredGrid, type RestoredPane, startInTurn } from "./restore.ts";
import type { SavedGrid } from "./saved_grid.ts";
import { readSession, sessionFiles } from "./session_file.ts";

const TONES: Readonly<Record<Restored, Tone>> = { resumed: "good", fresh: "plain", skipped: "attention", lost: "bad" };

const CONTINUE = "Your last turn was cut short when your process ended. " +
  "Check what you had done, since a command may have been stopped half-way, and then finish the work.";

interface Restoration {
  grids: string[];
  panes: (Agent & { restored: Restored })[];
  /** Prompts that were queued for the old panes, and never went in. */
  undelivered?: string[];
  /** The ids of the agents whose last turn was cut short. */
  cut_short?: string[];
  /** What became of the prompts that `--continue` sent. */
  results?: DeliveryResult[];
  /** The runs that were cut short. `dispatch resume` brings their agents back. */
  dispatches?: { id: string; folder: string }[];
  error?: ErrorReport;
}

type Source = { grid: SavedGrid } | PastGrid;

async function sourcesFor(context: Context, name: string | undefined, allPanes: readonly Pane[]): Promise<Source[]> {
  const file = name === undefined ? undefined : sessionFiles(context).find(name);
  const session = file && readSession(file);
  if (session) {
    warnOfFile(context, session.warnings());
    const grids = session.grids.filter(({ panes }) => panes.length > 0);
    if (grids.length === 0) throw brokenFile(`${file.path} is empty: it has no panes`);
    return grids.map((grid) => ({ grid }));
  }
  const past = await pastGrids(context);
  const found = file ? past.filter(({ id }) => id === file.name) : lastLost(context, past, allPanes);
  // With something past but nothing to do, it has been restored already.
  if (found.length > 0 || (!file && past.length + allPanes.length + interruptedDispatches(context).length > 0)) {
    return found;
  }
  const message = file ? `Nothing is saved as "${file.name}"` : "No grid has been recorded yet";
  throw new AgentgridError(file ? "unknown_session" : "nothing_to_restore", message, {
    hint: "See: agentgrid sessions",
  });
}

/** Makes the windows. Restores take turns at this, so that two never bring back one grid or conversation. */
async function rebuildAll(
  context: Context,
  request: { name?: string | undefined; no_start?: boolean | undefined },
): Promise<{ grids: RestoredGrid[]; sources: Source[]; error?: ErrorReport }> {
  context.state.create();
  using _turn = await lock(context.state.lockFile("restore"), context.signal);
  const allPanes = await listPanes(context);
  const holders = (await observeGrids(context, allPanes, allPanes)).filter(({ foreground }) =>
    foreground.kind === "agent" || foreground.kind === "command"
  );
  const isWorker = ({ cwd }: SavedPane): boolean => isDispatched(context.store, worktreeAt(context, cwd)?.id ?? "");
  const planning = startPlanning(context, {
    isDispatched: isWorker,
    declarations: (await loadConfig(context)).declarations,
    startsNothing: request.no_start ?? false,
    open: new Map(
      holders.flatMap(({ pane: { id, label, record } }) =>
        record.conversation ? [[record.conversation, `${label} (${id})`]] : []
      ),
    ),
  });
  const sources = await sourcesFor(context, request.name, allPanes);
  const grids: RestoredGrid[] = [];
  let error: AgentgridError | undefined;
  for (const source of sources) {
    try {
      if (!source.grid.panes.every(isWorker)) grids.push(await rebuild(context, source.grid, { planning, allPanes }));
      if ("id" in source) markRestored(context, source);
    } catch (thrown) {
      if (!(thrown instanceof AgentgridError)) throw thrown;
      error = thrown;
    }
  }
  if (error && grids.length === 0) throw error;
  return { grids, sources, ...(error && { error: error.toJSON() }) };
}

/** An agent that no argument puts in its mode gets a slash command, ahead of any other prompt. */
async function fileModeCommands(
  context: Context,
  observations: readonly PaneObservation[],
  restoredPanes: readonly RestoredPane[],
): Promise<Prompt[]> {
  const programs = observations.map(({ pane }) =>
    restoredPanes.find(({ id }) => id === pane.record.id) as RestoredPane
  );
  return await enqueueInitialPrompts(context, observations, programs);
}

function present({ grids, panes, undelivered, cut_short: cutShort = [], results, dispatches = [] }: Restoration): View {
  const resumes = dispatches.map(({ id, folder }) =>
    `The dispatch in ${folder} was cut short. To carry on: agentgrid dispatch resume ${id}`
  );
  if (grids.length === 0 && resumes.length > 0) return resumes;
  if (grids.length === 0) return ["Nothing to restore. `agentgrid sessions` lists what there is."];
  const tables = grids.flatMap((grid, at) => [...(at > 0 ? [""] : []), `Grid ${grid}`, {
    columns: ["#", "Label", "Agent", "Restored", "Status"],
    rows: panes.filter((pane) => pane.grid === grid).map(({ index, label, agent, restored, status }) => [
      String(index),
      label,
      agent,
      { text: restored, tone: TONES[restored] },
      BADGES[status],
    ]),
  }]);
  const reasons = panes.flatMap(({ label, reason, restored }) =>
    reason ? [{ text: `${label}: ${reason}`, tone: TONES[restored] }] : []
  );
  const unsent = undelivered?.map((id) => `A queued prompt never went in: agentgrid queue show ${id}`) ?? [];
  const offers = results
    ? results.map(({ label, delivery, reason }) =>
      `${label}: its last turn was cut short. The prompt to continue is ${delivery}${reason ? `: ${reason}` : ""}`
    )
    : cutShort.length > 0
    ? [`To continue: agentgrid send ${cutShort.join(",")} continue`]
    : [];
  const notes = [...reasons, ...offers, ...unsent, ...resumes];
  return [...tables, ...(notes.length > 0 ? [""] : []), ...notes];
}

export default defineOperation({
  effect: "write",
  details: "Each pane resumes its own conversation, by id. `restored` is `resumed`, `fresh`, `skipped` or `lost`, " +
    "and a lost pane makes the exit code 1. An agent whose last turn was cut short is `failed` until its next prompt. " +
    "With no name it lists what can be restored.",
  input: z.object({
    name: optionalText("A name that `sessions` lists"),
    last: toggle("Every grid that a crash or reboot took, or else the one last cleared"),
    no_start: toggle("Rebuild the layout with shells, and start nothing"),
    continue: toggle("Tell each agent whose last turn was cut short to go on with it"),
  }),
  commandLine: { arguments: ["name"], examples: ["restore --last", "restore monday"] },
  tool: { blocks: true },

  async run(context, input): Promise<Restoration | Listing> {
    if (input.name === undefined && !input.last) return await listRestorable(context);
    if (input.name !== undefined && input.last) {
      throw usageError("Give a name or --last, not both", "See: agentgrid sessions");
    }
    const { grids, sources, error } = await rebuildAll(context, input);
    const restoredPanes = grids.flatMap(({ restoredPanes }) => restoredPanes);
    const ids = restoredPanes.map(({ id }) => id);
    // This records the new grids, which a second crash must not lose.
    let observations = await observeStarted(context, ids);
    const commands = await fileModeCommands(context, observations, restoredPanes);
    if (await startInTurn(context, grids)) {
      await awaitDelivery(context, commands);
      observations = await observeStarted(context, ids);
    }
    const cutShort = observations.filter(({ evidence }) => evidence?.kind === "agent" && evidence.isCutShort);
    const continued = input.continue && cutShort.length > 0
      ? await awaitDelivery(context, await send(context, cutShort, { text: CONTINUE, mayQueue: true }))
      : undefined;
    if (continued) observations = await observeStarted(context, ids);
    const panes = describe(observations).map((agent) => {
      const { restored = "lost", reason, program } = restoredPanes.find(({ id }) => id === agent.id) ?? {};
      // Its stand-in may not have exited yet.
      const failure = restored === "lost" && program?.record.traits.standsFor &&
        { status: "failed" as const, exit_code: EXIT.failed };
      return { ...agent, ...failure, restored, reason: reason ?? agent.reason };
    });
    const gone = sources.flatMap((source) => "id" in source ? source.grid.panes.flatMap(({ id }) => id ?? []) : []);
    const unsent = gone.length > 0 ? undelivered(context.store, gone).map(({ id }) => id) : [];
    const dispatches = input.last ? interruptedDispatches(context) : [];
    return {
      grids: grids.map(({ name }) => name),
      panes,
      ...(unsent.length > 0 && { undelivered: unsent }),
      ...(cutShort.length > 0 && { cut_short: cutShort.map(({ pane }) => pane.record.id) }),
      ...(continued && { results: continued.results }),
      ...(dispatches.length > 0 && { dispatches }),
      ...(error && { error }),
    };
  },
  present: (result) => "grids" in result ? present(result) : presentListing(result),
  exitCode: (result) =>
    "grids" in result && (result.error || result.panes.some(({ restored }) => restored === "lost") ||
        result.results?.some(({ delivery }) => delivery !== "confirmed" && delivery !== "queued"))
      ? EXIT.failed
      : EXIT.ok,
  focus: (result) => "grids" in result ? result.panes[0]?.pane : undefined,
});
