// The one way to start agents with their first prompts, in a new grid or in panes of an open one.
import type { Context } from "../platform/context.ts";
import { type ErrorReport, EXIT } from "../platform/errors.ts";
import { type View, warningOf, withWarnings } from "../platform/view.ts";
import {
  awaitDelivery,
  awaitReplies,
  type DeliveryResult,
  presentResults,
  resultOf,
} from "../terminal/delivery/results.ts";
import { type Agent, describe, presentAgents } from "../terminal/status/describe.ts";
import { type PaneObservation } from "../terminal/status/observation.ts";
import { observeAgents, observeStarted } from "../terminal/status/observe.ts";
import { type Program, withFirstPrompt } from "../terminal/windows/program.ts";
import { type Assignment, enqueueInitialPrompts } from "./initial_prompts.ts";

/** Programs in worktrees, which are all taken back unless they are kept. */
export interface Isolated extends AsyncDisposable {
  programs: Program[];
  /** The user's checkout that the first came from. */
  checkout: string;
  warnings: string[];
  keep(): void;
}

export interface Placed {
  /** In the order of the programs. */
  ids: readonly string[];
  warning?: string | undefined;
  /** The panes hold no agent after all, so no prompt is sent. */
  isEmpty?: boolean;
}

export interface Launch {
  panes: readonly Assignment[];
  /** Gives each program a worktree of its own. */
  isolate?: ((programs: readonly Program[]) => Promise<Isolated>) | undefined;
  /** Makes the panes. `checkout` is given for programs that have been isolated. */
  place(programs: readonly Program[], checkout: string | undefined): Promise<Placed>;
  /** Prompts are prose, which a shell must not run. */
  skipsShells?: boolean;
  waitsForReplies?: boolean | undefined;
  /** Called once the first prompts are stored, before they are waited for. */
  onQueued?: ((observations: readonly PaneObservation[]) => Promise<void>) | undefined;
  /** The caller follows the prompts itself. */
  leavesPrompts?: boolean;
}

export interface Launched {
  grid: string;
  panes: Agent[];
  results?: DeliveryResult[];
  warning?: string;
  exit_code?: number;
  error?: ErrorReport;
}

/** Hands each program that can take its prompt as it starts that prompt. */
function withPrompts(panes: readonly Assignment[]): Program[] {
  // Panes that are alike share one program, and so the work of starting it.
  const shared = new Map<Program, { prompt: string | undefined; program: Program }>();
  return panes.map((pane) => {
    const prompt = pane.after?.length || pane.isResuming ? undefined : pane.prompt;
    const known = shared.get(pane.program);
    const program = known && known.prompt === prompt ? known.program : withFirstPrompt(pane.program, prompt);
    shared.set(pane.program, { prompt, program });
    return program;
  });
}

/** Sends the first prompts, and waits as far as the caller wants. */
async function sendInitialPrompts(
  context: Context,
  ids: readonly string[],
  launch: Omit<Launch, "place">,
): Promise<Launched> {
  const observations = await observeStarted(context, ids);
  const launched = { grid: observations[0]?.pane.record.grid.name ?? "", panes: describe(observations) };
  const assignments = observations.map(({ pane }) => launch.panes[ids.indexOf(pane.record.id)] as Assignment);
  const prompts = await enqueueInitialPrompts(context, observations, assignments, launch);
  await launch.onQueued?.(observations);
  if (prompts.length === 0) return launched;
  // A person is about to watch them go in, and may have a start-up dialog to answer first.
  if (launch.leavesPrompts || (context.isInteractive && !launch.waitsForReplies)) {
    return { ...launched, results: prompts.map(resultOf) };
  }

  const report = await (launch.waitsForReplies ? awaitReplies : awaitDelivery)(context, prompts);
  // A plain command that has already exited had the prompt in its environment.
  const isPlain = !launch.waitsForReplies && !report.error &&
    assignments.every(({ program: { record }, prompt }) =>
      !prompt || (record.kind === "command" && !record.traits.declared)
    );
  return {
    ...launched,
    ...(isPlain ? { results: report.results } : report),
    ...(!context.signal.aborted && { panes: describe(await observeAgents(context, ids)) }),
  };
}

export async function launchAgents(context: Context, launch: Launch): Promise<Launched & { ids: readonly string[] }> {
  const prompted = withPrompts(launch.panes);
  await using isolated = await launch.isolate?.(prompted);
  const programs = isolated?.programs ?? prompted;
  const { ids, warning, isEmpty } = await launch.place(programs, isolated?.checkout);
  isolated?.keep();
  const panes = launch.panes.map((pane, at) => (
    { ...pane, program: programs[at] as Program, prompt: isEmpty ? undefined : pane.prompt }
  ));
  const launched = await sendInitialPrompts(context, ids, { ...launch, panes });
  return { ...withWarnings(launched, [...isolated?.warnings ?? [], warning]), ids };
}

/** The part of an operation that shows a grid that it has opened. */
export const SHOW_LAUNCHED = {
  present: ({ panes, results, warning }: Launched): View => [
    ...presentAgents(panes),
    ...(results ? ["", ...presentResults(results)] : []),
    ...warningOf(warning),
  ],
  exitCode: (result: Launched): number => result.exit_code ?? EXIT.ok,
  focus: ({ panes }: Launched): string | undefined => panes[0]?.pane,
};
