import * as z from "zod/mini";
import { launchAgents } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { workTreeOf } from "../platform/git/repository.ts";
import { defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { withWarnings } from "../platform/view.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { findResumable, requirePlan } from "../restore/plan.ts";
import { describeStarted, SHOW_STARTED, type Started } from "../sessions/started.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { checkLabel, firstFree } from "../terminal/panes/labels.ts";
import { type AgentInfo, listAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, selectAgent } from "../terminal/registry/targets.ts";
import { placePane } from "../terminal/windows/place.ts";
import type { Program } from "../terminal/windows/program.ts";
import { duplicateFor } from "../worktrees/duplicate.ts";
import { TRUST } from "../worktrees/inputs.ts";
import { withCopyOf, withNewFolder } from "./copy.ts";
import { briefOfAgent } from "./story.ts";

const INPUT = z.object({
  target: ANY_AGENT,
  name: optionalText("The copy's branch and label (default: agentgrid/ID, and the original's label with a number)"),
  prompt: optionalText("A first prompt for the copy"),
  wait: toggle("Wait for the prompt's turn to end, and give the reply"),
  trust: TRUST,
  grid: GRID,
});

/** The same agent with the same flags and mode, but with no seat, team or dispatch. It is blank if it cannot fork. */
async function copyOf(context: Context, { record, label }: AgentInfo): Promise<Program> {
  const cannot = (why: string, hint = "To have another agent carry on, use `agentgrid handoff`."): Error =>
    refusal("cannot_fork", `${label} cannot be forked: ${why}`, hint);
  const { conversation, has_messages, id: _id, seat: _seat, teammate: _teammate, allow, ...saved } = savedPaneOf(
    context,
    record,
    label,
  );
  if (allow === "all") throw cannot("its conversation is kept in its sandbox");
  const blank = { ...saved, conversation: null, has_messages: false, finished: false };
  const { program } = await requirePlan(context, blank, { code: "cannot_fork", what: `${label} cannot be forked` });
  if (!program.adapter) throw cannot(`agentgrid cannot read the conversations of ${saved.agent}`);
  if (!conversation && has_messages) throw cannot("it is not known which conversation is its own");
  const found = conversation ? findResumable(context, program.adapter, program.record, conversation) : undefined;
  if (conversation && program.adapter.terminal.canFork?.(program.record, conversation) === false) return program;
  if (found?.state === "resumable") return withCopyOf(program, found.id, program.record.cwd);
  if (has_messages || record.program.traits.isHeadless) throw cannot("its transcript cannot be resumed");
  throw cannot("it has had no conversation yet", "Start another with `agentgrid new`.");
}

async function fork(context: Context, input: z.output<typeof INPUT>): Promise<Started> {
  const asks = input.prompt === undefined ? undefined : cleanText(input.prompt);
  const name = input.name === undefined ? undefined : checkLabel(input.name);
  const registry = await listAgents(context);
  const original = selectAgent(context, registry, input);
  const labels = registry.map(({ label }) => label);
  const label = name ?? firstFree(labels, (count) => `${original.label.slice(0, 90)}-${count}`, 2);
  const program = await copyOf(context, original);
  await using isolated = await duplicateFor(context, program, { name, trust: input.trust });
  const moved = isolated.programs[0] as Program;
  const [from = "", to = ""] = [program, moved].map(({ record }) => workTreeOf(record.cwd));
  const note = withNewFolder(asks, { from, to });
  const brief = program.record.traits.forked
    ? undefined
    : await briefOfAgent(context, original, { program, asks: note });
  const launched = await launchAgents(context, {
    panes: [{ program: moved, prompt: brief ?? note, isResuming: true }],
    // Its answer to the note alone is waited for too, so that it is at rest when this returns.
    waitsForReplies: input.wait || (asks === undefined && !context.isInteractive),
    async place() {
      const placing = { project: isolated.checkout, label, program: moved, near: original.observation?.pane };
      const { id } = await placePane(context, placing);
      isolated.keep();
      return { ids: [id] };
    },
  });
  const isMidTurn = original.status === "running" &&
    `${original.label} is in a turn, and is copied as far as it has got.`;
  const isBrief = brief &&
    `${original.label} has no fork of its own, so the copy starts from a brief of its conversation.`;
  return withWarnings(await describeStarted(context, launched), [
    ...isolated.warnings,
    isMidTurn || undefined,
    isBrief,
  ]);
}

export default defineOperation({
  effect: "write",
  details: "The copy gets a new worktree with the original's commits and uncommitted work, and is told that it is " +
    "there. The original is not touched.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: {
    arguments: ["target"],
    shortFlags: { n: "name" },
    examples: ['fork feat/login -n feat/oauth --prompt "use OAuth instead"'],
  },
  tool: { omits: ["trust"], blocks: true },
  run: fork,
  ...SHOW_STARTED,
});
