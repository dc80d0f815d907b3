// A run's events in words, each with its time.
import { type Board, findItem, TONES } from "../../board/items.ts";
import type { Context } from "../../platform/context.ts";
import { formatDuration } from "../../platform/duration.ts";
import { cutWithEllipsis } from "../../platform/text_width.ts";
import { isoSeconds, localTime } from "../../platform/time.ts";
import { listOf, type Tone, type View } from "../../platform/view.ts";
import { type DispatchEvent, eventsOf, type LoggedEvent } from "../events.ts";
import { CHANGED_NOTHING, firstLine } from "../policy/transitions.ts";
import { wordsForOutage } from "../pulls/report.ts";

export interface LogLine {
  at: string;
  task: string | null;
  text: string;
  tone: Tone;
}

function wordsFor(event: DispatchEvent): [string, Tone] | undefined {
  switch (event.kind) {
    case "began":
      return [event.isResumed ? "The run carries on" : "The run begins", "quiet"];
    case "check": {
      const outcome = event.isFlaky
        ? "is flaky: it passed after failing"
        : event.passed
        ? "passed"
        : event.isTimedOut
        ? "was stopped"
        : event.isRepeat
        ? "failed a second run too, so it is not flaky"
        : "failed";
      const subject = event.tasks.length > 0 ? listOf(event.tasks) : "the base";
      return [
        `The check of ${subject} ${outcome} (${formatDuration(event.durationMs)})`,
        event.passed && !event.isFlaky ? "quiet" : "attention",
      ];
    }
    case "agent_paused":
      return [`${event.agent} is paused until ${localTime(event.until)}: ${firstLine(event.error)}`, "attention"];
    case "agent_out":
      return [`${event.agent} is taken out, since ${firstLine(event.error)}`, "bad"];
    case "goal":
      return [firstLine(event.text), event.isTrouble ? "attention" : "plain"];
    case "memory_short":
      return ["Starts are held back, since memory is short", "attention"];
    case "pool_down":
      return [`${event.pool} is down, and is passed over: ${firstLine(event.error)}`, "attention"];
    case "pool_back":
      return [`${event.pool} answers again`, "plain"];
    case "waits":
      return [`waits: ${firstLine(event.reason)}`, "attention"];
    case "remote_away":
      return [wordsForOutage(event), event.fault === "logged_out" ? "bad" : "attention"];
    case "remote_back":
      return ["The remote answers again", "plain"];
    case "base_pushed":
      return [`${event.branch} is pushed, at ${event.commit.slice(0, 10)}`, "plain"];
    case "published": {
      const { number, isNew, branch, base, url } = event;
      if (!number) return [`${branch} is pushed${isNew && url ? `. To open its pull request: ${url}` : ""}`, "good"];
      return isNew
        ? [`#${number} is opened, into ${base}: ${url}`, "good"]
        : [`#${number} is updated, into ${base}`, "plain"];
    }
    case "ci":
      return [`CI has ${event.state} on #${event.number}`, event.state === "passed" ? "good" : "attention"];
    case "taken_in":
      return [`takes in what somebody else has pushed to its branch (${event.commit.slice(0, 10)})`, "plain"];
    case "pull":
      return [
        `${event.number ? `#${event.number}` : "Its branch"} is ${event.state}`,
        event.state === "merged" ? "good" : "attention",
      ];
    case "added":
      return [event.from === "issue" ? "is taken from an issue" : "is added for the run's pull request", "plain"];
    case "slept":
      return [`The machine slept for ${formatDuration(event.durationMs)}`, "attention"];
    case "warning":
    case "note":
      return [event.text, "attention"];
    case "ended":
      return [event.stopped ? "The run has stopped" : "The run is finished", "quiet"];
    case "started":
      return [`started by ${event.agent}${event.pool ? ` on ${event.pool}` : ""} (agent ${event.worktree})`, "busy"];
    case "moved":
      return [`moves from ${event.from} to ${event.agent}`, "busy"];
    case "asks":
      return [`needs you (${event.reason}); \`agentgrid next\` takes you there`, "attention"];
    case "interrupted":
      return [`is set aside: ${event.reason}`, "attention"];
    case "went_back":
      return event.reason === CHANGED_NOTHING
        ? [`${event.reason}, so its agent is told to decide for itself`, "plain"]
        : [`goes back to its agent: ${event.reason}`, "attention"];
    case "declined":
      return [
        `its agent has changed nothing for the comment${event.reply ? `, and says: ${event.reply}` : ""}`,
        "attention",
      ];
    case "answered":
      return ["goes on with your answer", "busy"];
    case "queued":
      return [event.lands ? "is in the merge queue" : "is being checked", "plain"];
    case "approved":
      return [`approved by ${event.agent}`, "plain"];
    case "concluded": {
      const detail = event.commit
        ? `, in commit ${event.commit.slice(0, 10)}`
        : event.reason
        ? `: ${firstLine(event.reason)}`
        : "";
      return [event.state + detail, TONES[event.state]];
    }
    case "dropped":
      return ["was moved or removed by somebody else, so its agent is stopped", "attention"];
    case "reverted":
      return [`reverted by ${event.commit.slice(0, 10)}`, "attention"];
    case "claimed":
    case "spent":
    case "planner_spent":
      return undefined;
  }
}

export function linesOf(board: Board, events: readonly LoggedEvent[]): LogLine[] {
  return events.flatMap((event) => {
    const [words, tone] = wordsFor(event) ?? [];
    if (words === undefined || !tone) return [];
    const task = "task" in event ? event.task ?? null : null;
    const name = task && `${task} ${cutWithEllipsis(findItem(board, task)?.title ?? "", 40)}: `;
    return { at: isoSeconds(event.at), task, text: (name ?? "") + words, tone };
  });
}

export function presentLog(lines: readonly LogLine[]): View {
  return lines.map(({ at, text, tone }) => ({
    spans: [{ text: `${localTime(Date.parse(at))} `, tone: "quiet" }, { text, tone }],
  }));
}

/** Shows each event of a run once. */
export class LogFollower {
  readonly #board: Board;
  readonly #dispatch: string;
  #seen: number;

  constructor(board: Board, dispatch: string, after: number) {
    this.#board = board;
    this.#dispatch = dispatch;
    this.#seen = after;
  }

  /** Returns the events that were new. */
  async show(context: Context): Promise<LoggedEvent[]> {
    const events = eventsOf(this.#board.store, this.#dispatch, this.#seen);
    this.#seen = events.at(-1)?.id ?? this.#seen;
    const lines = linesOf(this.#board, events);
    if (lines.length > 0) await context.show?.(presentLog(lines));
    for (const { text } of context.show ? [] : lines) context.progress(text);
    return events;
  }
}
