import type { Context } from "../../platform/context.ts";
import { listPanes, type Pane } from "../panes/listing.ts";
import { Changes } from "./changes.ts";
import type { Sighting } from "./observation.ts";
import { observe } from "./observe.ts";

/** Looks at a pane until `isReached`, or for `limitMs` at most, and returns the last look. Undefined if it closes. */
export async function observeUntil(
  context: Context,
  { record }: Pane,
  goal: { isReached(sighting: Sighting): boolean; limitMs: number },
): Promise<Sighting | undefined> {
  using changes = new Changes(context);
  const deadline = Date.now() + goal.limitMs;
  while (true) {
    const roster = await listPanes(context);
    const [sighting] = await observe(context, roster.filter((pane) => pane.record.id === record.id), roster);
    if (!sighting || goal.isReached(sighting) || Date.now() >= deadline) return sighting;
    await changes.next([sighting], { isEager: true });
  }
}
