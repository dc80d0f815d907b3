import type { Pane } from "../panes/listing.ts";
import type { LiveAgent } from "./conversations.ts";
import type { DerivedStatus, Evidence } from "./derive.ts";
import type { Foreground } from "./foreground.ts";

/** A pane and its status at one moment. */
export interface PaneObservation extends DerivedStatus {
  pane: Pane;
  foreground: Foreground;
  /** Present where a known agent is alive. */
  agent?: LiveAgent;
  evidence?: Evidence;
  since: number;
}
