// Runs on a host, and streams its agents to the dashboard of another machine.
import * as z from "zod/mini";
import { defineOperation, toggle } from "../platform/operation.ts";
import { Ticker } from "../platform/ticker.ts";
import { abortable } from "../platform/time.ts";
import { loadConfig } from "../settings/config.ts";
import { Overview, type Row } from "./overview.ts";

const STATUS_MS = 1000;
const FIGURES_MS = 2000;

export interface Feed {
  agents: Row[];
  /** For each agent id, a fingerprint that changes when the agent has printed something. */
  signs: Record<string, string | undefined>;
}

export default defineOperation({
  effect: "read",
  input: z.object({ follow: toggle("Put out each change, as a piece of JSON") }),

  async run(context, { follow }): Promise<Feed> {
    const overview = new Overview(context, (await loadConfig(context)).shownForMs);
    const feed = (agents = overview.rows): Feed => (
      { agents, signs: Object.fromEntries(agents.map(({ id }) => [id, overview.fingerprintOf(id)])) }
    );
    await overview.refresh();
    if (!follow) return await overview.refreshFigures().then(() => feed());

    let lastSent = "";
    const tickers = [
      // A failure to compute the figures must not hide the statuses.
      new Ticker(context.signal, FIGURES_MS, () => overview.refreshFigures().catch(() => {})),
      new Ticker(context.signal, STATUS_MS, async () => {
        await overview.refresh();
        const text = JSON.stringify(feed());
        if (text !== lastSent) await context.output?.("stdout", new TextEncoder().encode(lastSent = text));
      }),
    ];
    await abortable(Promise.all(tickers.map(({ stopped }) => stopped)), context.signal);
    return feed();
  },
  present: () => [],
});
