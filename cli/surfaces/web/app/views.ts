import type { VNode } from "preact";
import type { Route } from "./address.ts";
import { Board } from "./board.tsx";
import { AgentView } from "./conversation/agent_view.tsx";
import { Devices } from "./devices/devices.tsx";
import { Inbox } from "./inbox.tsx";
import { Messages } from "./messages.tsx";
import type { IconName } from "./parts.tsx";
import { Projects } from "./projects.tsx";
import { Changes } from "./review/changes.tsx";
import { Runs } from "./runs/runs.tsx";
import { Terminals } from "./terminals.tsx";

interface ViewEntry {
  View(route: Route): VNode;
  /** A view with no icon has no tab. */
  icon?: IconName;
  /** It has text boxes and cards of its own, so it gets neither the chat bar nor the cards of others. */
  hidesChat?: boolean;
}

/** By the first part of the address. */
export const VIEWS: ReadonlyMap<string, ViewEntry> = new Map(Object.entries<ViewEntry>({
  inbox: { View: Inbox, icon: "inbox" },
  agent: { View: AgentView, hidesChat: true },
  devices: { View: Devices, hidesChat: true },
  runs: { View: Runs, icon: "runs", hidesChat: true },
  terminals: { View: Terminals, icon: "terminals" },
  changes: { View: Changes, icon: "changes", hidesChat: true },
  board: { View: Board, icon: "board" },
  projects: { View: Projects, icon: "projects" },
  messages: { View: Messages, icon: "messages" },
}));
