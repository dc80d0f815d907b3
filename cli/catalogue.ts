import type { Operation } from "./platform/operation.ts";

export type Group = "Grids" | "Prompts" | "Status" | "Memory" | "Upkeep";

export interface Entry {
  id: string;
  /** Its name on the command line, then any others that it answers to. */
  names: readonly [string, ...string[]];
  /** Entries with none are agentgrid's own business: run by tmux hooks, and neither listed nor logged. */
  group?: Group | undefined;
  summary: string;
  load(): Promise<Operation>;
}

// deno-lint-ignore no-explicit-any
type Module = Record<string, Operation<any, any>>;

function entry(id: string, names: string, summary: string, load: () => Promise<Module>, exported = "default"): Entry {
  const [name = id, ...others] = names.split("|");
  return { id, names: [name, ...others], summary, load: async () => (await load())[exported] as Operation };
}

function inGroup(group: Group | undefined, entries: Entry[]): Entry[] {
  return entries.map((member) => ({ ...member, group }));
}

const sending = (): Promise<Module> => import("./features/delivery/send_operation.ts");
const lessons = (): Promise<Module> => import("./features/memory/lessons_operation.ts");
const queue = (): Promise<Module> => import("./features/delivery/queue_operation.ts");

/** Every operation. Only the one asked for is loaded. */
// deno-fmt-ignore
export const CATALOGUE: readonly Entry[] = [
  ...inGroup("Grids", [
    entry("grid_create", "grid", "Open a grid of agents", () => import("./workflows/create_operation.ts")),
    entry("pane_add", "add", "Add a pane to the grid", () => import("./features/grid/add_operation.ts")),
    entry("pane_rename", "name", "Label a pane", () => import("./features/grid/name_operation.ts")),
    entry("pane_swap", "swap", "Swap a pane with its neighbour", () => import("./features/grid/swap_operation.ts")),
    entry("grid_equalize", "equalize", "Make the panes even", () => import("./features/grid/equalize_operation.ts")),
    entry("grid_kill", "kill", "Close panes, or clear the grid", () => import("./workflows/kill_operation.ts")),
    entry("session_start", "start", "Attach to the tmux session, making it if need be", () => import("./features/grid/start_operation.ts")),
    entry("session_detach", "detach|exit", "Leave tmux with the agents running", () => import("./features/grid/detach_operation.ts")),
  ]),
  ...inGroup("Prompts", [
    entry("pane_send", "send", "Send a prompt, and confirm that it arrived", sending, "sendOperation"),
    entry("grid_broadcast", "broadcast", "Send a prompt to every agent of the grid", sending, "broadcastOperation"),
    entry("pane_inject", "inject", "Send a file or a message as a prompt", sending, "injectOperation"),
    entry("pane_input", "input", "Type keys, to answer a dialog", () => import("./features/delivery/input_operation.ts")),
    entry("pane_interrupt", "interrupt", "Stop an agent's turn", () => import("./features/delivery/interrupt_operation.ts")),
    entry("queue_list", "queue list|queue", "List the prompts that wait", queue, "listOperation"),
    entry("queue_show", "queue show", "Show what became of a prompt", queue, "showOperation"),
    entry("queue_clear", "queue clear", "Withdraw prompts that wait", queue, "clearOperation"),
  ]),
  ...inGroup("Status", [
    entry("grid_status", "status", "Show who is working, waiting or done", () => import("./features/status/status_operation.ts")),
    entry("pane_read", "read", "Print a pane's last lines, or its last reply", () => import("./features/status/read_operation.ts")),
    entry("pane_wait", "wait", "Wait until agents have finished or need you", () => import("./features/delivery/wait_operation.ts")),
    entry("pane_next", "next", "Jump to the agent that has needed you longest", () => import("./features/status/next_operation.ts")),
    entry("pane_report", "report", "Set the status of the pane that this runs in", () => import("./features/status/report_operation.ts")),
  ]),
  ...inGroup("Memory", [
    entry("memory_search", "memory-search|mem|memory search", "Search notes and conversations", () => import("./features/memory/search_operation.ts")),
    entry("memory_add", "memory add", "Write down a lesson", lessons, "addOperation"),
    entry("memory_list", "memory list|memory", "List the lessons", lessons, "listOperation"),
    entry("memory_forget", "memory forget", "Delete a lesson", lessons, "forgetOperation"),
    entry("grid_usage", "usage", "Show the tokens that agents have used", () => import("./features/usage/usage_operation.ts")),
  ]),
  ...inGroup("Upkeep", [
    entry("runs_list", "runs", "List recent commands", () => import("./features/health/runs_operation.ts")),
    entry("doctor", "doctor", "Check tmux, git, agents and state", () => import("./features/health/doctor_operation.ts")),
  ]),
  entry("watch", "_watch", "Follow agents in motion", () => import("./workflows/watch_operation.ts")),
  entry("resized", "_resized", "Even out a resized window", () => import("./features/grid/resized_operation.ts")),
];

/** Scripts run these in loops. Each begins by listing the panes, so a surface may start on that early. */
export const HOT_COMMANDS: readonly string[] = ["status", "send", "broadcast"];
