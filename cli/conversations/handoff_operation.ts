import * as z from "zod/mini";
import { SIGN_IN } from "../agents/faults.ts";
import { launchAgents } from "../launch/launch_agents.ts";
import type { Context } from "../platform/context.ts";
import { isDispatched } from "../platform/dispatch_records.ts";
import { refusal, usageError } from "../platform/errors.ts";
import { unlessMissing } from "../platform/files.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { withWarnings } from "../platform/view.ts";
import { planSuccessor, type Resumed } from "../sessions/resume.ts";
import { describeStarted, SHOW_STARTED } from "../sessions/started.ts";
import { moveQueued } from "../terminal/delivery/prompts.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { currentProgramOf, isKnownAgent } from "../terminal/panes/records.ts";
import { type AgentInfo, isInUse, listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, selectAgent } from "../terminal/registry/targets.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { addPane } from "../terminal/windows/add.ts";
import { stopPane, untilEnded } from "../terminal/windows/close.ts";
import { PROGRAM_INPUTS, programFor } from "../terminal/windows/inputs.ts";
import { placePane } from "../terminal/windows/place.ts";
import { inMode, type Program, withTraits } from "../terminal/windows/program.ts";
import { reopenWorktree } from "../worktrees/reopen.ts";
import { letGo } from "./adoption.ts";
import { BRIEF_LENGTH } from "./brief.ts";
import { briefFor, workOf } from "./story.ts";

const INPUT = z.object({
  target: ANY_AGENT,
  to: described(z.string(), "The agent that takes over, such as `codex`"),
  args: PROGRAM_INPUTS.args,
  prompt: optionalText("What it is to do now (default: carry on)"),
  wait: toggle("Wait for its first turn to end, and give the reply"),
  force: toggle("Also if the first is in a turn, is at a dialog or holds a draft"),
  grid: GRID,
});

function refuseIfBusy(
  context: Context,
  { label, record, worktree, observation, endedAt }: AgentInfo,
  force = false,
): void {
  if (worktree && isDispatched(context.store, worktree.id)) {
    throw refusal(
      "dispatched",
      `${label} works for a dispatch`,
      "The dispatch hands it on itself. See: agentgrid dispatch status",
    );
  }
  if (record.program.traits.seat) {
    throw refusal("in_discussion", `${label} has a seat in a discussion`, "Close the discussion first.");
  }
  if (endedAt === null && !observation) {
    throw refusal("still_running", `${label} runs on another tmux server`, "Hand it off from there.");
  }
  if (!observation || force || observation.fault || observation.reason === SIGN_IN) return;
  const { status, agent, evidence } = observation;
  // An agent with no rules is `running` for as long as it lives.
  const obstacle = status === "running" && evidence?.kind !== "command"
    ? "is in a turn"
    : status === "needs-input"
    ? "is at a dialog"
    : agent?.probe.box?.text && "holds a draft";
  if (obstacle) throw refusal("still_working", `${label} ${obstacle}`, "Let it finish, or pass --force to stop it.");
}

/** An agent that was only to plan must not be followed by one that edits. */
function inSameMode({ record }: AgentInfo, program: Program): Program {
  if ((record.mode ?? record.program.traits.mode) !== "plan") return program;
  if (program.adapter?.terminal.modes.ways.plan) return inMode(program, "plan");
  throw usageError(`It is in plan mode, and ${program.record.name} has none`, "Take it out of plan mode first.");
}

/** The user's own shell stays, and so does a pane that they are using. */
function keepsPane(context: Context, entry: AgentInfo): boolean {
  const { record, endedAt } = entry;
  return record.program.kind === "shell" || (endedAt !== null && isInUse(context, entry));
}

async function stop(context: Context, entry: AgentInfo, { pane, agent }: PaneObservation): Promise<void> {
  if (!keepsPane(context, entry)) return await stopPane(context, pane);
  if (pane.record.program.traits.isAdopted) await letGo(context, pane);
  const pids = agent?.probe.pids ?? [];
  for (const pid of pids) unlessMissing(() => Deno.kill(pid, "SIGTERM"));
  await untilEnded(pids);
}

async function handOff(context: Context, input: z.output<typeof INPUT>): Promise<Resumed> {
  using turn = new DisposableStack();
  turn.use(await lockAgents(context));
  const registry = await listAgents(context);
  const entry = selectAgent(context, registry, input);
  const { label, record, worktree, observation } = entry;
  refuseSelf(context, observation ? [observation.pane] : [], "hand off");
  refuseIfBusy(context, entry, input.force);
  const warnings = worktree ? await reopenWorktree(context, worktree) : [];
  const { name: from, cwd } = currentProgramOf(record);
  const other = await programFor(context, { agent: input.to, args: input.args, cwd });
  if (!other.adapter && !other.declared) {
    throw usageError(`"${input.to}" is not an agent`, "See which there are: agentgrid agents");
  }
  const { isTeammate } = record.program.traits;
  const plan = planSuccessor(
    context,
    entry,
    withTraits(inSameMode(entry, other), { ...(isTeammate && { isTeammate }) }),
    registry,
  );
  const asks = input.prompt === undefined ? undefined : cleanText(input.prompt);
  const prompt = isKnownAgent(record) &&
    await briefFor(context, workOf(context, entry), { program: plan.program, from, asks });
  if (!prompt) {
    throw refusal(
      "no_conversation",
      `${label} has had no conversation to hand on`,
      `Start one afresh: agentgrid add AGENT`,
    );
  }

  const launched = await launchAgents(context, {
    panes: [{ program: plan.program, prompt, isResuming: plan.restored === "resumed" }],
    waitsForReplies: input.wait,
    async place([program = plan.program]) {
      const near = observation?.pane;
      const { id } = near && !keepsPane(context, entry)
        ? await addPane(context, { beside: near, direction: "right", program, label, depth: record.depth })
        : await placePane(context, { project: worktree?.checkout ?? record.grid.project, label, program, near });
      return { ids: [id] };
    },
    // The first is ended only now, so that a failure to start the second loses nothing.
    async onQueued([successor]) {
      if (successor) moveQueued(context.store, record.id, { id: successor.pane.record.id, pane: successor.pane.id });
      if (observation) await stop(context, entry, observation);
      turn.dispose();
    },
  });
  return withWarnings<Resumed>({ ...await describeStarted(context, launched), restored: plan.restored }, warnings);
}

export default defineOperation({
  effect: "write",
  details:
    `The first agent is ended, and the second takes its place, label and waiting prompts. It gets a brief of up to ` +
    `${BRIEF_LENGTH} characters, made from the transcript and the diff, so the first may be at its limit or dead. ` +
    "An agent that had the work before goes on in its own conversation.",
  input: INPUT,
  needsCleanUp: true,
  commandLine: { arguments: ["target"], passthrough: "args", examples: ["handoff feat/login --to codex"] },
  tool: { blocks: true },
  run: handOff,
  ...SHOW_STARTED,
});
