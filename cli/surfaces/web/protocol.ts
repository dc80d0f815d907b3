// What the server and the page say to one another over the socket.
import type { InputRequest } from "../../agents/input_request.ts";
import type { Group } from "../../board/group_operation.ts";
import type { Task } from "../../board/items.ts";
import type { DiscussionStatus } from "../../discussions/results.ts";
import type { Row } from "../../overview/overview.ts";
import type { TimelineEntry } from "../../overview/timeline.ts";
import type { PastRace } from "../../races/past_races.ts";
import type { ScreenFrame } from "./frames.ts";

export interface DiscussionSummary extends DiscussionStatus {
  topic: string;
  summary: string;
  updated_at: string;
}

/** What the page shows. Each part is sent whole when it has changed. */
export interface PageState {
  setting: { project: string; checkout: string; agents: string[]; defaultPrompt: string | null };
  agents: Row[];
  /** What each waiting agent asks, by its id. */
  requests: Record<string, InputRequest>;
  tasks: Task[];
  stories: Group[];
  epics: Group[];
  timeline: TimelineEntry[];
  discussions: DiscussionSummary[];
  races: PastRace[];
  /** Why the rest may be out of date. */
  trouble: string | null;
}

export interface Frame extends ScreenFrame {
  id: string;
}

export type ToPage =
  | { type: "picture"; parts: Partial<PageState> }
  | { type: "frames"; frames: Frame[] }
  | { type: "pulse" };

/** The heartbeat interval. A dead tunnel does not close the socket, so the page has to notice silence. */
export const HEARTBEAT_MS = 5000;

/** The socket's closing code for a wrong token. */
export const REFUSED = 4401;

/** The longest text of one `type` message. */
export const MAX_TYPED = 1_000_000;

export type ToServer =
  | { type: "watch"; ids: string[] }
  | { type: "drawn" }
  | { type: "type"; id: string; text: string; isPaste: boolean };
