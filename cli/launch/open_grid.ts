// Opens a grid, and sends its first prompts.
import type { Context } from "../platform/context.ts";
import { type ErrorReport, EXIT } from "../platform/errors.ts";
import { type View, warningOf, withWarnings } from "../platform/view.ts";
import { type Dependency, enqueueMission } from "../terminal/delivery/missions.ts";
import { ended, enqueuePrompt, type Prompt } from "../terminal/delivery/prompts.ts";
import {
  awaitDelivery,
  awaitReplies,
  type DeliveryResult,
  presentResults,
  resultOf,
} from "../terminal/delivery/results.ts";
import { send } from "../terminal/delivery/send.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { type Agent, describe, presentAgents } from "../terminal/status/describe.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeAgents, observeStarted } from "../terminal/status/observe.ts";
import { ensureWatcher } from "../terminal/status/watcher_start.ts";
import { createGrid, type GridPlan, type NewGrid } from "../terminal/windows/create.ts";
import type { Size } from "../terminal/windows/layout.ts";
import { type Program, withFirstPrompt, withTraits } from "../terminal/windows/program.ts";
import { teamBrief } from "./team_brief.ts";

/** Below this an agent's input box may not be on screen, and a prompt waits until it is. */
const COMFORTABLE: Size = { width: 40, height: 10 };

export interface Assignment {
  program: Program;
  /** As `cleanText` gives it. */
  prompt?: string | undefined;
  /** Makes it safe to send the prompt again. It is for a single pane. */
  requestId?: string | undefined;
  /** The positions of the panes that must be done before the prompt goes in. They form no cycle. */
  after?: readonly number[] | undefined;
}

export interface Opening extends Omit<GridPlan, "panes"> {
  panes: readonly (Assignment & { label: string })[];
  /** Prompts are prose, which a shell must not run. */
  skipsShells?: boolean;
  waitsForReplies?: boolean | undefined;
  /** The caller follows the prompts itself. */
  leavesPrompts?: boolean;
  /** Tells each agent of the others, and how to reach them. */
  isTeam?: boolean | undefined;
  /** Gives each pane a worktree of its own. */
  isolate?: ((programs: readonly Program[]) => Promise<Isolated>) | undefined;
}

export interface Opened {
  grid: string;
  panes: Agent[];
  results?: DeliveryResult[];
  warning?: string;
  exit_code?: number;
  error?: ErrorReport;
}

/** Files each pane's first prompt, in the order of the panes. */
export async function enqueueInitialPrompts(
  context: Context,
  observations: readonly PaneObservation[],
  assignments: readonly Assignment[],
  { skipsShells = false } = {},
): Promise<Prompt[]> {
  const entries = observations.map((observation, at) => ({ observation, ...assignments[at] as Assignment }));
  const sendAll = (members: typeof entries, text: string, requestId?: string): Promise<Prompt[]> =>
    send(context, members.map(({ observation }) => observation), {
      text,
      requestId,
      mayQueue: true,
      isBystander: () => skipsShells,
    });
  const filed: Prompt[] = [];
  for (const [text, members] of Map.groupBy(entries, ({ program }) => program.liftedPrompt)) {
    if (text) filed.push(...await sendAll(members, cleanText(text)));
  }

  const isLater = ({ after, observation }: typeof entries[number]): boolean =>
    Boolean(after?.length) && observation.foreground.kind !== "shell";
  for (const [text, members] of Map.groupBy(entries.filter((entry) => !isLater(entry)), ({ prompt }) => prompt)) {
    if (!text) continue;
    const [given = [], others = []] = [true, false].map((isGiven) =>
      members.filter(({ program }) => (program.declared?.prompt !== undefined) === isGiven)
    );
    const requestId = members[0]?.requestId;
    const start = { ...ended("typed", "it was given at the start"), state: "typed" } as const;
    const recipients = given.map(({ observation: { pane } }) => ({ pane, start }));
    if (given.length > 0) {
      filed.push(...enqueuePrompt(context.store, { text, requestId, mayQueue: true, recipients }).prompts);
    }
    if (others.length > 0) filed.push(...await sendAll(others, text, requestId));
  }

  // A mission names the missions that it follows, so those are filed first.
  const later = new Set(entries.filter((entry) => isLater(entry) && entry.prompt));
  const fileLater = (entry: typeof entries[number]): void => {
    if (!later.delete(entry)) return;
    const dependencies = (entry.after ?? []).flatMap((at) => entries[at] ?? []).map((earlier): Dependency => {
      fileLater(earlier);
      const { label, record: { id } } = earlier.observation.pane;
      return { agent: id, label, prompt: filed.findLast(({ agent_id }) => agent_id === id)?.id };
    });
    filed.push(...enqueueMission(context, entry.observation.pane, entry.prompt ?? "", dependencies));
  };
  const hasLater = later.size > 0;
  later.forEach(fileLater);
  if (hasLater) {
    context.state.notifyChange();
    await ensureWatcher(context);
  }
  return observations.flatMap(({ pane }) => filed.filter(({ agent_id }) => agent_id === pane.record.id));
}

function sizeWarning(programs: readonly Program[], { width, height }: Size): string | undefined {
  const title = programs.find(({ adapter }) => adapter)?.adapter?.title;
  if (!title || (width >= COMFORTABLE.width && height >= COMFORTABLE.height)) return undefined;
  return `Panes of ${width}x${height} are small for ${title}. Prompts wait while its input box is off screen.`;
}

async function createWithFolders(context: Context, plan: Opening): Promise<NewGrid> {
  if (plan.isTeam) {
    const { dropFolderOf, makeDropFolder } = await import("./drop_folder.ts");
    for (const { program } of plan.panes) makeDropFolder(dropFolderOf(program.record.cwd));
  }
  return await createGrid(context, plan);
}

async function createIsolated(context: Context, plan: Opening): Promise<NewGrid & { warnings: string[] }> {
  if (!plan.isolate) return { ...await createWithFolders(context, plan), warnings: [] };
  await using isolated = await plan.isolate(plan.panes.map(({ program }) => program));
  const panes = plan.panes.map((pane, at) => ({ ...pane, program: isolated.programs[at] as Program }));
  const grid = await createWithFolders(context, { ...plan, panes, project: isolated.checkout });
  isolated.keep();
  return { ...grid, warnings: isolated.warnings };
}

/** A shell is nobody's teammate. */
function asTeam(opening: Opening): Opening {
  const members = opening.panes.filter(({ program }) => program.record.kind !== "shell");
  const panes = opening.panes.map((pane) => {
    if (!members.includes(pane)) return pane;
    const prompt = teamBrief(
      pane.label,
      members.filter((other) => other !== pane).map(({ label }) => label),
      pane.prompt,
    );
    // With no mission of its own it has nothing to wait for.
    return {
      ...pane,
      prompt,
      after: pane.prompt ? pane.after : undefined,
      program: withTraits(pane.program, { isTeammate: true }),
    };
  });
  return { ...opening, panes };
}

export async function openGrid(context: Context, asked: Opening): Promise<Opened> {
  const opening = asked.isTeam ? asTeam(asked) : asked;
  // Panes that are alike share one program, and so the work of starting it.
  const primed = new Map<Program, { prompt: string | undefined; program: Program }>();
  const panes = opening.panes.map((pane) => {
    const prompt = pane.after?.length ? undefined : pane.prompt;
    const known = primed.get(pane.program);
    const program = known && known.prompt === prompt ? known.program : withFirstPrompt(pane.program, prompt);
    primed.set(pane.program, { prompt, program });
    return { ...pane, program };
  });
  const { agentIds, paneSize, warnings } = await createIsolated(context, { ...opening, panes });
  const small = sizeWarning(panes.map(({ program }) => program), paneSize);
  return withWarnings(await sendInitialPrompts(context, agentIds, { ...opening, panes }), [...warnings, small]);
}

/** Sends the first prompts of agents that have just been started, and waits as far as the caller wants. */
export async function sendInitialPrompts(
  context: Context,
  agentIds: readonly string[],
  opening: Omit<Opening, "layout">,
): Promise<Opened> {
  const { panes } = opening;
  const observations = await observeStarted(context, agentIds);
  const opened = { grid: observations[0]?.pane.record.grid.name ?? "", panes: describe(observations) };
  const assignments = observations.map(({ pane }) => panes[agentIds.indexOf(pane.record.id)] as Assignment);
  const prompts = await enqueueInitialPrompts(context, observations, assignments, opening);
  if (prompts.length === 0) return opened;
  // A person is about to watch them go in, and may have a start-up dialog to answer first.
  if (opening.leavesPrompts || (context.isInteractive && !opening.waitsForReplies)) {
    return { ...opened, results: prompts.map(resultOf) };
  }

  const report = await (opening.waitsForReplies ? awaitReplies : awaitDelivery)(context, prompts);
  // A plain command that has already exited had the prompt in its environment.
  const isPlain = !opening.waitsForReplies && !report.error &&
    assignments.every(({ program: { record }, prompt }) =>
      !prompt || (record.kind === "command" && !record.traits.declared)
    );
  return {
    ...opened,
    ...(isPlain ? { results: report.results } : report),
    ...(!context.signal.aborted && { panes: describe(await observeAgents(context, agentIds)) }),
  };
}

/** The part of an operation that shows an opened grid. */
export const SHOW_OPENED = {
  present: ({ panes, results, warning }: Opened): View => [
    ...presentAgents(panes),
    ...(results ? ["", ...presentResults(results)] : []),
    ...warningOf(warning),
  ],
  exitCode: (result: Opened): number => result.exit_code ?? EXIT.ok,
  focus: ({ panes }: Opened): string | undefined => panes[0]?.pane,
};

/** Programs in worktrees, which are all taken back unless they are kept. */
export interface Isolated extends AsyncDisposable {
  programs: Program[];
  /** That of the first. */
  checkout: string;
  warnings: string[];
  keep(): void;
}
