import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { FileEvents } from "../../platform/file_events.ts";
import { readText, statOf } from "../../platform/files.ts";
import { isLocked } from "../../platform/locks.ts";
import { commandLineOnly, defineOperation, described, toggle } from "../../platform/operation.ts";
import { lackError, lastWordsOn } from "../../platform/task_records.ts";
import { GRID } from "../panes/inputs.ts";
import { listPanes } from "../panes/listing.ts";
import type { AgentInfo } from "./agents.ts";
import { joinLogs, logReader } from "./log_reader.ts";
import { ANY_AGENT, lookUpAgentOrTask } from "./targets.ts";

/** After this long with no output, we look whether the agent is still there. */
const QUIET_MS = 500;
const TOOL_LINES = 200;

function lastLinesOf(text: string, count: number | undefined): string {
  if (count === undefined) return text;
  return count === 0 ? "" : text.split(/(?<=\n)/).slice(-count).join("");
}

/** Passes on output until the agent has ended. */
async function follow(context: Context, { record: { id } }: AgentInfo, passOn: () => Promise<void>): Promise<void> {
  using events = new FileEvents();
  events.watch([context.state.agentFolder(id)], [context.state.outputLog(id)]);
  for (let isOver = false; !isOver;) {
    if ((await events.next(QUIET_MS, context.signal)).length === 0) {
      const running = context.state.runningLock(id);
      isOver = !(statOf(running) && isLocked(running)) &&
        !(await listPanes(context)).some(({ record, published }) => record.id === id && !published.exit);
    }
    await passOn();
  }
}

export default defineOperation({
  effect: "read",
  details: "It is kept after the pane is gone: the last 4 to 8 MB of each run. An agent that redraws its screen " +
    "repeats itself here; `read --reply` gives its words alone.",
  input: z.object({
    target: ANY_AGENT,
    lines: described(z.optional(z.int().check(z.nonnegative())), "Only this many of the last lines"),
    follow: commandLineOnly(toggle("Go on printing until the agent ends")),
    grid: GRID,
  }),
  commandLine: {
    arguments: ["target"],
    shortFlags: { n: "lines", f: "follow" },
    examples: ["logs feat/login -f -n 20"],
  },
  tool: { details: `The last ${TOOL_LINES} lines, unless more are asked for.`, omits: ["follow"], showsView: true },

  async run(context, input): Promise<{ id: string; label: string; text: string }> {
    const entry = await lookUpAgentOrTask(context, input);
    const count = input.lines ?? (context.isTool ? TOOL_LINES : undefined);
    if (!("record" in entry)) {
      const kept = entry.agent && readText(`${context.state.taskLogs}/${entry.agent}`);
      const text = kept || lastWordsOn(context.store, entry);
      if (text === null) throw lackError(entry, "agent");
      return { id: entry.agent ?? entry.id, label: `${entry.id} ${entry.title}`, text: lastLinesOf(text, count) };
    }
    const readers = entry.ids.map((id) => logReader(context, id));
    let text = lastLinesOf(joinLogs(readers.map((read) => read())), count);
    const passOn = async (): Promise<void> => {
      text += readers.at(-1)?.() ?? "";
      if (!context.output) return;
      await context.output("stdout", new TextEncoder().encode(text));
      text = "";
    };
    if (input.follow) await passOn().then(() => follow(context, entry, passOn));
    return { id: entry.record.id, label: entry.label, text };
  },
  present: ({ text }) => text ? [text.replace(/\n$/, "")] : [],
});
