import * as z from "zod/mini";
import type { Context } from "../../platform/context.ts";
import { count, defineOperation, described } from "../../platform/operation.ts";
import { Ticker } from "../../platform/ticker.ts";
import { ageOf } from "../../platform/time.ts";
import type { Cell } from "../../platform/view.ts";
import { loadConfig } from "../../settings/config.ts";
import { handleTeamRequests } from "../../team/handle_requests.ts";
import { GRID } from "../../terminal/panes/inputs.ts";
import { listPanes } from "../../terminal/panes/listing.ts";
import { NO_GRID, selectShown } from "../../terminal/panes/targets.ts";
import { capturePanes } from "../../terminal/status/capture.ts";
import { type Agent, describe } from "../../terminal/status/describe.ts";
import { observeGrids } from "../../terminal/status/observe.ts";
import { BADGES } from "../../terminal/status/statuses.ts";
import { failureOf } from "./actions.ts";
import { nameOf } from "./keys.ts";
import { Pager } from "./pager.ts";
import { showFullScreen } from "./session.ts";

type Monitored = Agent & { output: string[] };

async function readPanes(
  context: Context,
  { grid, lines }: { grid?: string | undefined; lines: number },
): Promise<Monitored[]> {
  const allPanes = await listPanes(context);
  await handleTeamRequests(context, allPanes);
  const panes = selectShown(context, allPanes, { grid }).filter(({ id }) => id !== context.tmux.callerPane);
  const observations = await observeGrids(context, panes, allPanes);
  const captures = await capturePanes(context, panes);
  return describe(observations).map((agent, at) => {
    // Leave out the input box and what is below it, which rarely changes.
    const shown = captures.get(agent.pane)?.screen.lines.slice(0, observations[at]?.agent?.probe.box?.line) ?? [];
    return { ...agent, output: shown.filter((line) => /[\p{L}\p{N}]/u.test(line)).slice(-lines) };
  });
}

function cellsOf(panes: readonly Monitored[]): Cell[] {
  if (panes.length === 0) return NO_GRID;
  return panes.flatMap(({ label, grid, agent, status, since, reason, output }) => [
    {
      ...BADGES[status],
      text: `${BADGES[status].text} ${[label, agent, grid, ageOf(since), reason].filter(Boolean).join(" · ")}`,
    },
    ...output.map((line) => `    ${line}`),
  ]);
}

export default defineOperation({
  effect: "read",
  details: "In a terminal it refreshes until you press q. Otherwise it prints once.",
  input: z.object({
    interval: described(
      z._default(z.number().check(z.positive(), z.maximum(3600)), 2),
      "Seconds between refreshes (default 2)",
    ),
    lines: count(3, "Lines of output for each pane"),
    grid: GRID,
  }),
  needsCleanUp: true,
  commandLine: { shortFlags: { i: "interval", n: "lines" } },

  async run(caller, input): Promise<{ panes?: Monitored[] }> {
    const panes = await readPanes(caller, input);
    if (!caller.isInteractive) return { panes };
    await showFullScreen(caller, await loadConfig(caller), ({ context, screen, paint }) => {
      const pager = new Pager("Monitor", () => readPanes(context, input).then(cellsOf, failureOf));
      const ticker = new Ticker(context.signal, input.interval * 1000, async () => {
        pager.cells = await pager.load();
        paint();
      });
      return {
        frame: (size) => pager.lines(size),
        press(key) {
          pager.press(nameOf(key), screen.size);
          return !["q", "Escape", "C-c"].includes(nameOf(key));
        },
        stopped: () => ticker.stopped,
      };
    });
    return {};
  },
  present: ({ panes }) => panes ? cellsOf(panes) : [],
});
