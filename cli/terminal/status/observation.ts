import type { Pane } from "../panes/listing.ts";
import type { LiveAgent } from "./conversations.ts";
import type { Evidence, Verdict } from "./derive.ts";
import type { Occupant } from "./foreground.ts";

/** A pane and its status at one moment. */
export interface Sighting extends Verdict {
  pane: Pane;
  occupant: Occupant;
  /** Present where a known agent is alive. */
  agent?: LiveAgent;
  evidence?: Evidence;
  since: number;
}
