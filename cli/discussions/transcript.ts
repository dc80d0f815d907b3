// A discussion for the terminal.
import type { Context } from "../platform/context.ts";
import { cutToWidth } from "../platform/text_width.ts";
import type { Cell } from "../platform/view.ts";
import { eventTextOf, statusInWords } from "./event_text.ts";
import { type Discussion, eventsOf, type LoggedEvent } from "./log.ts";
import { changesOf, planPath } from "./store.ts";

const SHORT_LINES = 8;
const SHORT_LENGTH = 400;

/** Each quoted line starts with a bar, so that none can be mistaken for a heading. */
export function presentEvents(events: Iterable<LoggedEvent>, { isFull }: { isFull: boolean }): Cell[] {
  return [...events].flatMap((event) => {
    const { heading, lines, tone } = eventTextOf(event);
    const isWhole = isFull || event.type !== "message";
    const shown = isWhole ? lines : lines.slice(0, SHORT_LINES).map((line) => cutToWidth(line, SHORT_LENGTH));
    const cut = shown.join("\n") === lines.join("\n") ? [] : [{ text: "  … more with --full", tone: "quiet" as const }];
    return [{ text: heading, tone }, ...shown.map((line) => `  │ ${line}`.trimEnd()), ...cut, ""];
  });
}

export function presentState(context: Context, { id, state }: Discussion): Cell[] {
  const next = state.request?.answer
    ? `To go on without waiting: agentgrid discuss answer ${id} --resume`
    : `Answer with: agentgrid discuss answer ${id} "TEXT"`;
  return [
    { text: `Discussion ${id}: ${statusInWords(state)}`, tone: state.status === "paused" ? "attention" : "plain" },
    ...(state.status === "paused" ? [next] : []),
    ...(state.finalized ? [`Its plan is ${planPath(context, id)}`] : []),
  ];
}

/** Shows each event as it comes, until the discussion closes. */
export async function watchDiscussion(
  context: Context,
  first: Discussion,
  options: { isFull: boolean },
): Promise<Discussion> {
  let [last, shown] = [first, 0];
  for await (last of changesOf(context, first.id)) {
    const isAsking = last.state.request?.answer === null && last.state.status === "paused";
    await context.show?.([
      ...presentEvents(eventsOf(context.store, last, shown), options),
      ...(isAsking ? [...presentState(context, last), ""] : []),
    ]);
    shown = last.state.position;
    context.progress(statusInWords(last.state));
  }
  return last;
}
