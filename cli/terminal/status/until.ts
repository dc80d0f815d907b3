import type { Context } from "../../platform/context.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { Changes } from "./changes.ts";
import type { PaneObservation } from "./observation.ts";
import { observe } from "./observe.ts";

/** Observes a pane until `isReached` or `limitMs`, and returns the last observation. Undefined if the pane closes. */
export async function observeUntil(
  context: Context,
  { record }: Pane,
  goal: { isReached(observation: PaneObservation): boolean; limitMs: number },
): Promise<PaneObservation | undefined> {
  using changes = new Changes(context);
  const deadline = Date.now() + goal.limitMs;
  while (true) {
    const allPanes = await listPanes(context);
    const [observation] = await observe(context, allPanes.filter((pane) => pane.record.id === record.id), allPanes);
    if (!observation || goal.isReached(observation) || Date.now() >= deadline) return observation;
    await changes.next([observation], { isEager: true });
  }
}
