// What the server and the page say to one another.
import type { InputRequest } from "../../agents/input_request.ts";
import type { Group } from "../../board/group_operation.ts";
import type { Task } from "../../board/items.ts";
import type { DiscussionStatus } from "../../discussions/results.ts";
import type { HostStatus } from "../../hosts/host_status.ts";
import type { Row } from "../../overview/overview.ts";
import type { TimelineEntry, UnreadMail } from "../../overview/timeline.ts";
import type { ErrorReport } from "../../platform/errors.ts";
import type { TaskSummary } from "../../platform/task_records.ts";
import type { View } from "../../platform/view.ts";
import type { PastRace } from "../../races/past_races.ts";
import type { Share } from "../../terminal/windows/fit.ts";
import type { Size } from "../../terminal/windows/layout.ts";
import type { Link } from "./hints.ts";
import type { ScreenFrame } from "./frames.ts";

/** Where an operation runs. By default that is this machine, and the folder that the server was started in. */
export interface Place {
  host?: string | undefined;
  folder?: string | undefined;
}

/** What would get past a failure: the same call, with more input. */
export interface Remedy {
  label: string;
  input: object;
}

export interface PageAnswer<Result = object> {
  result: Result & { error?: ErrorReport };
  exit_code: number;
  view: View;
  remedies: Remedy[];
  links: Link[];
}

export interface DiscussionSummary extends DiscussionStatus {
  topic: string;
  summary: string;
  updated_at: string;
}

/** What the page shows. Each part is sent whole when it has changed. */
export interface PageState {
  setting: { project: string; checkout: string; agents: string[]; defaultPrompt: string | null };
  /** Those of other machines have a `host`. */
  agents: Row[];
  hosts: HostStatus[];
  /** Where each pane lies in its window, by its agent's id. */
  shares: Record<string, Share>;
  /** What each waiting agent asks, by its id. */
  requests: Record<string, InputRequest>;
  tasks: Task[];
  /** The tasks of every project that are blocked, in review, or left without a dispatcher. */
  waitingTasks: TaskSummary[];
  unread: UnreadMail[];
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

export interface TileSize extends Size {
  id: string;
}

export type ToServer =
  | { type: "watch"; ids: string[] }
  | { type: "drawn" }
  /** The size, in cells, of the tile that shows each watched pane. */
  | { type: "fit"; tiles: TileSize[] }
  | { type: "type"; id: string; text: string; isPaste: boolean };
