import * as z from "zod/mini";
import { SIGN_IN } from "../agents/faults.ts";
import { launchAgents } from "../launch/launch_agents.ts";
import { type Context, forCleanUp } from "../platform/context.ts";
import { isDispatched } from "../platform/dispatch_records.ts";
import { refusal, usageError } from "../platform/errors.ts";
import { unlessMissing } from "../platform/files.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { setPaneOption } from "../platform/tmux/syntax.ts";
import { withWarnings } from "../platform/view.ts";
import { inheritedFrom, planSuccessor, type Resumed } from "../sessions/resume.ts";
import { describeStarted, SHOW_STARTED } from "../sessions/started.ts";
import { moveDependents } from "../terminal/delivery/missions.ts";
import { moveQueued } from "../terminal/delivery/prompts.ts";
import { cleanText } from "../terminal/delivery/text.ts";
import { refuseSelf } from "../terminal/leads/guards.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { firstFree } from "../terminal/panes/labels.ts";
import { listPanes, onPane } from "../terminal/panes/listing.ts";
import { OPTION } from "../terminal/panes/options.ts";
import { currentProgramOf, isKnownAgent, markRemoved } from "../terminal/panes/records.ts";
import { type AgentInfo, findAgent, isInUse, listAgents, lockAgents } from "../terminal/registry/agents.ts";
import { ANY_AGENT, selectAgent } from "../terminal/registry/targets.ts";
import { START_UP_MS } from "../terminal/status/derive.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeStarted } from "../terminal/status/observe.ts";
import { lastLines } from "../terminal/status/readings.ts";
import { observeUntil } from "../terminal/status/until.ts";
import { addPane } from "../terminal/windows/add.ts";
import { stopPane, untilEnded } from "../terminal/windows/close.ts";
import { PROGRAM_INPUTS, programFor } from "../terminal/windows/inputs.ts";
import { placePane } from "../terminal/windows/place.ts";
import { inMode, type Program } from "../terminal/windows/program.ts";
import { reopenForLocalAgent } from "../worktrees/reopen.ts";
import { letGo } from "./adoption.ts";
import { BRIEF_LENGTH } from "./brief.ts";
import { briefOfAgent } from "./story.ts";

const SHOWN_LINES = 10;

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
  if (!observation || force) return;
  const { agent, evidence, fault, reason } = observation;
  // One that is at its limit, or signed out, gets no further in its turn or at its dialog.
  const status = fault || reason === SIGN_IN ? "failed" : observation.status;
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

/** The agent's own label goes to its successor, and has to name only that. */
async function labelForShell(context: Context): Promise<string> {
  return firstFree((await listPanes(context)).map(({ label }) => label), (count) => `shell-${count}`);
}

/** Waits for the second agent to start. If it cannot take over, it is closed, and the first is left as it is. */
async function requireReady(
  context: Context,
  id: string,
  { first, force }: { first: AgentInfo; force: boolean | undefined },
): Promise<void> {
  const [{ pane }] = await observeStarted(context, [id]) as [PaneObservation];
  try {
    const isReached = ({ status }: PaneObservation): boolean => status !== "starting";
    const second = await observeUntil(context, pane, { isReached, limitMs: START_UP_MS });
    const { name, traits } = pane.record.program;
    // A declared agent may do its work at once, and exit.
    if (
      !second || second.status === "starting" || (second.exitCode !== null && (second.exitCode || !traits.declared))
    ) {
      const shown = second ? `:\n${await lastLines(context, pane, SHOWN_LINES)}` : "";
      throw refusal("not_started", `${name} did not start${shown}`, `${first.label} is as it was.`);
    }
    const now = await findAgent(context, first.record.id);
    if (!now?.pane || now.record.id !== first.record.id) return;
    refuseIfBusy(context, now, force);
    if (now.pane.published.pasted !== first.pane?.published.pasted) {
      throw refusal("still_working", `${first.label} has just had a prompt`, "Try again, so that the brief has it.");
    }
  } catch (error) {
    await stopPane(forCleanUp(context), pane);
    markRemoved(context.store, [id]);
    throw error;
  }
}

async function stop(context: Context, entry: AgentInfo, { pane, agent }: PaneObservation): Promise<void> {
  if (!keepsPane(context, entry)) return await stopPane(context, pane);
  if (pane.record.program.traits.isAdopted) await letGo(context, pane);
  else await context.tmux.run([onPane(pane, [setPaneOption(pane.id, OPTION.label, await labelForShell(context))])]);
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
  const warnings = worktree ? await reopenForLocalAgent(context, worktree) : [];
  const { cwd } = currentProgramOf(record);
  const other = await programFor(context, { agent: input.to, args: input.args, cwd });
  if (!other.adapter && !other.declared) {
    throw usageError(`"${input.to}" is not an agent`, "See which there are: agentgrid agents");
  }
  const plan = planSuccessor(context, entry, inheritedFrom(context, entry, inSameMode(entry, other)), registry);
  const asks = input.prompt === undefined ? undefined : cleanText(input.prompt);
  const prompt = isKnownAgent(record) && await briefOfAgent(context, entry, { program: plan.program, asks });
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
      await requireReady(context, id, { first: entry, force: input.force });
      return { ids: [id] };
    },
    // The first is ended only now, so that a failure to start the second loses nothing.
    async onQueued([successor]) {
      if (successor) {
        moveQueued(context.store, record.id, { id: successor.pane.record.id, pane: successor.pane.id });
        moveDependents(context.store, record.id, successor.pane.record.id);
      }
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
