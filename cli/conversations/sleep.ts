// Ends an idle agent's process. Its pane's wrapper then waits for a key, and has `_wake` say how to start it again.
import type { Context } from "../platform/context.ts";
import { replaceFile, unlessMissing } from "../platform/files.ts";
import { lock } from "../platform/locks.ts";
import { MASK } from "../platform/secrets.ts";
import { equals, setPaneOption } from "../platform/tmux/syntax.ts";
import { savedPaneOf } from "../restore/agent_pane.ts";
import { findResumable } from "../restore/plan.ts";
import { openPrompts } from "../terminal/delivery/prompts.ts";
import { isAsleep, onPane } from "../terminal/panes/listing.ts";
import { OPTION } from "../terminal/panes/options.ts";
import type { LiveAgent } from "../terminal/status/conversations.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { observeAgents } from "../terminal/status/observe.ts";
import { observeUntil } from "../terminal/status/until.ts";
import { untilEnded } from "../terminal/windows/close.ts";
import { backgroundJobOf } from "./background_jobs.ts";

const NOTICE = "[agentgrid] Asleep. A key or a prompt wakes it.";
const SHOWN_LINES = 200;
/** A line that is blank, or only an edge of a box. */
const FRAME = /^[\s\u2500-\u259f]*$/;
/** The wrapper gives the agent's processes five seconds to end. */
const STOPPING_MS = 10_000;
/** Processes that a turn has started, such as hooks, can outlast it by a moment. */
const JOB_GRACE_MS = 1500;

/** Whether it is an agent that its wrapper can start again, whatever it is doing now. */
export function canEverSleep({ pane, foreground }: PaneObservation): boolean {
  return foreground.kind === "agent" && !foreground.isManual && pane.published.sleep !== "";
}

function wouldBeLost(context: Context, { pane: { record, label } }: PaneObservation, agent: LiveAgent): boolean {
  const { conversation, has_messages, command } = savedPaneOf(context, record, label);
  // Its wrapper holds the command that its declaration stands for, which cannot be told from the secret.
  if (agent.adapter.isDeclared && command.includes(MASK)) return true;
  if (!has_messages) return false;
  const place = { ...agent.probe, traits: record.program.traits };
  return !conversation || findResumable(context, agent.adapter, place, conversation).state !== "resumable";
}

/** Why it has to stay awake, leaving aside its processes. */
function obstacleOf(context: Context, observation: PaneObservation): string | undefined {
  const { pane, foreground, agent, status, reason } = observation;
  if (foreground.kind !== "agent") return "it is not an agent that agentgrid can resume";
  if (!canEverSleep(observation)) return "agentgrid did not start it, or an earlier release did";
  if (status === "needs-input") return `it is at a dialog (${reason})`;
  if (status === "running") return "it is in a turn";
  // Some agents go on by themselves when a limit has passed.
  if (!agent || (status !== "idle" && status !== "done")) return `it is ${status}`;
  const { box, startedAt } = agent.probe;
  if (!box) return "its input box is not on screen";
  if (box.text || box.isShellMode) return "its input box holds a draft";
  const isDue = openPrompts(context).some(({ agent_id, after }) => agent_id === pane.record.id && after === null);
  if (isDue) return "a prompt is on its way to it";
  if (agent.conversation && agent.adapter.terminal.hasTimers?.(agent.probe, agent.conversation, startedAt)) {
    return "it has scheduled more work for itself";
  }
  if (wouldBeLost(context, observation, agent)) return "its conversation could not be resumed";
}

function jobOf({ agent, pane }: PaneObservation): string | undefined {
  const job = agent && backgroundJobOf(agent, pane.record.id);
  return job && `it has a background job (${job.name}, process ${job.pid})`;
}

/** Its last screen without the input box, which would look as if it took typing. */
function textForWrapper({ probe: { pids, screen, box } }: LiveAgent): string {
  const above = screen.lines.slice(0, box?.line);
  const end = above.findLastIndex((line) => !FRAME.test(line)) + 1;
  const shown = above.slice(0, end).slice(-SHOWN_LINES).join("\n").replace(/[^\P{Cc}\n]/gu, "").trimEnd();
  return `${pids.join(" ")}\n${shown}\n\n${NOTICE}\n`;
}

/** Returns why it could not, if it could not. */
export async function putToSleep(context: Context, id: string): Promise<string | undefined> {
  using _turn = await lock(context.state.lockFile(`sleep-${id}`), context.signal);
  let [observation] = await observeAgents(context, [id]);
  if (observation && isAsleep(observation.pane)) return undefined;
  if (observation && !obstacleOf(context, observation) && Date.now() - observation.since < JOB_GRACE_MS) {
    const isReached = (now: PaneObservation): boolean => !jobOf(now);
    observation = await observeUntil(context, observation.pane, { isReached, limitMs: JOB_GRACE_MS });
  }
  if (!observation) return "its pane has closed";
  const obstacle = obstacleOf(context, observation) ?? jobOf(observation);
  const { pane, agent } = observation;
  if (obstacle || !agent) return obstacle;

  const file = context.state.sleepFile(id);
  replaceFile(file, textForWrapper(agent));
  const { pids } = agent.probe;
  // It is one step, so nothing is pasted to an agent that is ending, and none is marked that goes on.
  const stop = [
    setPaneOption(pane.id, OPTION.sleep, "stopping"),
    ["run-shell", "-b", `kill -TERM ${pids.join(" ")} 2>/dev/null; :`],
    ["display", "-p", "stopped"],
  ];
  const isUnchanged = [
    equals(OPTION.sleep, "able"),
    equals(OPTION.exit, ""),
    equals(OPTION.pasted, pane.published.pasted),
    equals(OPTION.status, observation.status),
  ];
  if (!(await context.tmux.run([onPane(pane, stop, ...isUnchanged)])).includes("stopped")) {
    unlessMissing(() => Deno.removeSync(file));
    return "it has just been given something to do";
  }
  await untilEnded(pids);
  await observeUntil(context, pane, {
    isReached: (now) => now.pane.published.sleep !== "stopping",
    limitMs: STOPPING_MS,
  });
  context.state.notifyChange();
}
