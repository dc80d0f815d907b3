import * as z from "zod/mini";
import type { Launched } from "../launch/launch_agents.ts";
import { openGrid } from "../launch/open_grid.ts";
import { type Context, derive, forCleanUp } from "../platform/context.ts";
import { AgentgridError, asAgentgridError, EXIT } from "../platform/errors.ts";
import { count, defineOperation, described, toggle } from "../platform/operation.ts";
import { warningOf } from "../platform/view.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { agentsIn, resolveAgents } from "../terminal/windows/agent_lists.ts";
import { gridOfPanes, shapeFor } from "../terminal/windows/layout.ts";
import { withTraits } from "../terminal/windows/program.ts";
import { type Discussion, requireDiscussion } from "./log.ts";
import { addresseeOf } from "./moderator.ts";
import { participantPanes } from "./participants.ts";
import { briefFor } from "./prompts.ts";
import { type DiscussionStatus, SHOW_DISCUSSION_STATUS, statusOfDiscussion } from "./results.ts";
import type { DiscussionSettings } from "./state.ts";
import { ensureModerator, openDiscussion } from "./store.ts";
import { watchDiscussion } from "./transcript.ts";

const DAY_SECONDS = 86_400;
const GRID_CHECK_MS = 2000;

type Started = DiscussionStatus & Pick<Launched, "grid" | "panes" | "warning"> & {
  participants: string[];
  waited: boolean;
};

/** Follows it to its end. With its grid gone there would be none. */
async function awaitEnd(context: Context, discussion: Discussion): Promise<Pick<DiscussionStatus, "error">> {
  const stop = new AbortController();
  const watching = derive(context, { signal: AbortSignal.any([context.signal, stop.signal]) });
  const check = async (): Promise<void> => {
    if ((await participantPanes(context, discussion)).size > 0) {
      return await ensureModerator(context, requireDiscussion(context.store, discussion.id));
    }
    const hint =
      `\`agentgrid restore --last\` carries it on, and \`agentgrid discuss finalize ${discussion.id}\` ends it.`;
    throw new AgentgridError("grid_gone", "The discussion's grid has been closed", { hint });
  };
  const timer = setInterval(() => check().catch((error) => stop.abort(error)), GRID_CHECK_MS);
  try {
    await watchDiscussion(watching, discussion, { isFull: true });
    return {};
  } catch (error) {
    if (!watching.signal.aborted) throw error;
    return { error: asAgentgridError(watching.signal.reason).toJSON() };
  } finally {
    clearInterval(timer);
  }
}

export default defineOperation({
  effect: "write",
  details:
    "It opens a grid, briefs each agent, and prompts each at its turn. After the last round the plan is written. " +
    "With --wait it prints the discussion, waits through questions to you, and exits 1 if it ends without a plan.",
  input: z.object({
    topic: described(z.string(), "What is to be settled"),
    agents: described(
      z.array(z.string()),
      "2 to 10 agents or command lines in speaking order, as a comma list; repeatable",
    ),
    rounds: count(3, "How many turns each gets"),
    turn_timeout: described(
      z._default(z.number().check(z.positive(), z.maximum(DAY_SECONDS)), 900),
      "Skip a speaker who is silent for so long (default 900)",
    ),
    wait: toggle("Stay until it has ended"),
  }),
  commandLine: {
    text: "topic",
    examples: ['discuss start "Which cache?" --agents claude,codex,gemini --wait'],
  },
  tool: { blocks: true },

  async run(context, { topic, agents, rounds, turn_timeout, wait = false }): Promise<Started> {
    const members = await resolveAgents(context, agentsIn(agents), { cwd: context.cwd });
    const participants = members.map(({ label }) => label);
    const terms = (): DiscussionSettings => ({
      topic: cleanText(topic),
      participants,
      max_rounds: rounds,
      turn_timeout_s: turn_timeout,
    });
    const { discussion } = openDiscussion(context, { socket: context.tmux.socket, terms });
    const { id } = discussion;
    const { grid, panes, warning } = await openGrid(context, {
      layout: gridOfPanes(shapeFor(members.length), members.length),
      panes: members.map(({ label, program }) => ({
        label,
        program: withTraits(program, { seat: { discussion: id, participant: label } }),
        prompt: briefFor(discussion, addresseeOf(label, program.record)),
      })),
      stem: `discuss-${id}`,
      leavesPrompts: true,
    }).catch(async (error) => {
      if ((await participantPanes(forCleanUp(context), discussion).catch(() => new Map())).size === 0) {
        context.store.run("DELETE FROM discussions WHERE id = ?", id);
      }
      throw error;
    });
    if (wait) context.notice?.(`discussion ${id} is on in the grid ${grid}`);
    const ending = wait && await awaitEnd(context, discussion);
    const status = statusOfDiscussion(context, requireDiscussion(context.store, id));
    return { ...status, participants, grid, panes, waited: wait, ...(warning && { warning }), ...ending };
  },
  present: (result) => [
    ...SHOW_DISCUSSION_STATUS.present(result),
    ...(result.waited ? [] : [`Follow it with: agentgrid view ${result.session_id} --watch`]),
    ...warningOf(result.warning),
  ],
  exitCode: ({ error, waited, finalized }) =>
    error?.code === "timeout" ? EXIT.timedOut : waited && !finalized ? EXIT.failed : EXIT.ok,
  focus: ({ panes, waited }) => waited ? undefined : panes[0]?.pane,
});
