import type { Operation } from "./platform/operation.ts";

export type Group =
  | "Grids"
  | "Prompts"
  | "Watching"
  | "Worktrees"
  | "Conversations"
  | "Discussions"
  | "Team"
  | "Tasks"
  | "Network"
  | "Saving"
  | "Memory"
  | "Set-up"
  | "Upkeep";

export interface Entry {
  id: string;
  /** Its name on the command line, then any others that it answers to. */
  names: readonly [string, ...string[]];
  /** An entry with no group is internal, such as one that tmux hooks run. It is neither listed nor logged. */
  group?: Group | undefined;
  summary: string;
  /** The web API serves it, though it is no MCP tool. */
  isServed?: boolean;
  load(): Promise<Operation>;
}

// deno-lint-ignore no-explicit-any
type Module = Record<string, Operation<any, any>>;

function entry(id: string, names: string, summary: string, load: () => Promise<Module>, exported = "default"): Entry {
  const [name = id, ...others] = names.split("|");
  return { id, names: [name, ...others], summary, load: async () => (await load())[exported] as Operation };
}

function served(member: Entry): Entry {
  return { ...member, isServed: true };
}

function inGroup(group: Group | undefined, entries: Entry[]): Entry[] {
  return entries.map((member) => ({ ...member, group }));
}

const sending = (): Promise<Module> => import("./terminal/delivery/send_operation.ts");
const sessions = (): Promise<Module> => import("./restore/sessions_operation.ts");
const config = (): Promise<Module> => import("./settings/config_operation.ts");
const presets = (): Promise<Module> => import("./presets/preset_operation.ts");
const installing = (): Promise<Module> => import("./setup/install_operation.ts");
const lessons = (): Promise<Module> => import("./memory/lessons_operation.ts");
const protocol = (): Promise<Module> => import("./discussions/protocol_operation.ts");
const people = (): Promise<Module> => import("./discussions/people_operation.ts");
const mail = (): Promise<Module> => import("./team/mail/mail_operation.ts");
const dispatches = (): Promise<Module> => import("./dispatch/control_operation.ts");
const reports = (): Promise<Module> => import("./dispatch/report_operation.ts");
const tasks = (): Promise<Module> => import("./board/task_operation.ts");
const groups = (): Promise<Module> => import("./board/group_operation.ts");
const netMembers = (): Promise<Module> => import("./network/member_operation.ts");
const netTasks = (): Promise<Module> => import("./network/task_operation.ts");
const rooms = (): Promise<Module> => import("./network/room_operation.ts");
const schedules = (): Promise<Module> => import("./network/schedule_operation.ts");
const hubAdmin = (): Promise<Module> => import("./network/admin_operation.ts");
const hosts = (): Promise<Module> => import("./hosts/hosts_operation.ts");
const reading = (): Promise<Module> => import("./conversations/read_operation.ts");
const adopting = (): Promise<Module> => import("./conversations/adopt_operation.ts");
const sleeping = (): Promise<Module> => import("./conversations/sleep_operation.ts");
const queue = (): Promise<Module> => import("./terminal/delivery/queue_operation.ts");

/** Every operation. Only the one asked for is loaded. */
// deno-fmt-ignore
export const CATALOGUE: readonly Entry[] = [
  ...inGroup("Grids", [
    entry("grid_create", "grid", "Open a grid of agents", () => import("./grids/create_operation.ts")),
    entry("pane_add", "add", "Add a pane to the grid", () => import("./grids/add_operation.ts")),
    entry("pane_rename", "name", "Label a pane", () => import("./grids/name_operation.ts")),
    entry("pane_swap", "swap", "Swap a pane with its neighbour", () => import("./grids/swap_operation.ts")),
    entry("grid_equalize", "equalize", "Make the panes even", () => import("./grids/equalize_operation.ts")),
    entry("grid_kill", "kill", "Close panes, or clear the grid", () => import("./grids/kill_operation.ts")),
    entry("session_start", "start", "Attach to the tmux session, making it if need be", () => import("./grids/start_operation.ts")),
    entry("session_detach", "detach|exit", "Leave tmux with the agents running", () => import("./grids/detach_operation.ts")),
  ]),
  ...inGroup("Prompts", [
    entry("pane_send", "send", "Send a prompt, and confirm that it arrived", sending, "sendOperation"),
    entry("grid_broadcast", "broadcast", "Send a prompt to every agent of the grid", sending, "broadcastOperation"),
    entry("pane_inject", "inject", "Send a file or a message as a prompt", sending, "injectOperation"),
    served(entry("pane_answer", "answer", "Answer a dialog", () => import("./terminal/delivery/answer_operation.ts"))),
    entry("pane_input", "input", "Type keys, to answer a dialog", () => import("./terminal/delivery/input_operation.ts")),
    entry("pane_interrupt", "interrupt", "Stop an agent's turn", () => import("./sessions/interrupt_operation.ts")),
    entry("queue_list", "queue list|queue", "List the prompts that wait", queue, "listOperation"),
    entry("queue_show", "queue show", "Show what became of a prompt", queue, "showOperation"),
    entry("queue_clear", "queue clear", "Withdraw prompts that wait", queue, "clearOperation"),
  ]),
  ...inGroup("Watching", [
    entry("grid_status", "status", "Show who is working, waiting or done", () => import("./terminal/status/status_operation.ts")),
    entry("grid_dashboard", "dashboard", "Draw a map of the grid, with each agent's status", () => import("./grids/dashboard_operation.ts")),
    entry("pane_read", "read", "Print a pane's last lines, or its last reply", reading),
    entry("pane_wait", "wait", "Wait until agents have finished or need you", () => import("./terminal/delivery/wait_operation.ts")),
    entry("pane_next", "next", "Jump to the agent that has needed you longest", () => import("./terminal/status/next_operation.ts")),
    entry("pane_report", "report", "Set the status of the pane that this runs in", () => import("./terminal/status/report_operation.ts")),
  ]),
  ...inGroup("Worktrees", [
    entry("worktree_new", "new", "Start an agent in a git worktree of its own", () => import("./worktrees/new_operation.ts")),
    entry("agent_list", "list|ls", "List all agents, finished ones too", () => import("./worktrees/list_operation.ts")),
    entry("worktree_diff", "diff", "Show what an agent has changed", () => import("./worktrees/diff_operation.ts")),
    entry("worktree_conflicts", "conflicts", "Find work that will not merge", () => import("./worktrees/conflicts_operation.ts")),
    entry("worktree_merge", "merge", "Check an agent's work, and merge it", () => import("./worktrees/merge_operation.ts")),
    entry("worktree_pr", "pr", "Check an agent's work, push it, and open a pull request", () => import("./pull_requests/pr_operation.ts")),
    entry("worktree_race", "race", "Give agents one task, and let the tests pick a winner", () => import("./races/race_operation.ts")),
    entry("agent_resume", "resume", "Start a finished agent, or any conversation, again", () => import("./conversations/resume_operation.ts")),
    entry("agent_logs", "logs", "Print all that an agent has printed", () => import("./terminal/registry/logs_operation.ts")),
    entry("agent_cd", "cd", "Open a shell in an agent's folder", () => import("./worktrees/cd_operation.ts")),
    entry("agent_remove", "rm", "Remove an agent, with its worktree and log", () => import("./worktrees/rm_operation.ts")),
    entry("agent_gc", "gc", "Remove agents that finished long ago", () => import("./worktrees/gc_operation.ts")),
    entry("project_trust", "trust", "Allow the commands in .agentgrid.json", () => import("./worktrees/trust_operation.ts")),
  ]),
  ...inGroup("Conversations", [
    entry("agent_adopt", "adopt", "Take in an agent that runs in a pane of your own", adopting, "adoptOperation"),
    entry("conversation_list", "conversation list|conversations", "List this project's conversations, of every vendor", adopting, "listOperation"),
    entry("conversation_read", "conversation read", "Print a whole conversation", reading, "conversationOperation"),
    entry("agent_fork", "fork", "Start a second agent from a copy of a conversation", () => import("./conversations/fork_operation.ts")),
    entry("agent_handoff", "handoff", "Have another vendor's agent carry on", () => import("./conversations/handoff_operation.ts")),
    entry("agent_sleep", "sleep", "End an idle agent's process until it is needed", sleeping, "sleepOperation"),
    entry("agent_wake", "wake", "Start a sleeping agent again", sleeping, "wakeOperation"),
  ]),
  ...inGroup("Discussions", [
    entry("discussion_start", "discuss start", "Have agents argue a topic out, and write a plan", () => import("./discussions/start_operation.ts")),
    served(entry("discussion_view", "view|discuss view", "Print a discussion", people, "viewOperation")),
    entry("discussion_list", "discuss list|discuss", "List the discussions", people, "listOperation"),
    served(entry("discussion_answer", "discuss answer", "Answer a discussion's question", people, "answerOperation")),
    served(entry("discussion_skip", "discuss skip", "Pass the turn on", people, "skipOperation")),
    entry("finalize_plan", "discuss finalize", "Compile a discussion's plan, and close it", protocol, "finalizeOperation"),
    entry("close_session", "discuss close", "Close a discussion without a plan", protocol, "closeOperation"),
    served(entry("discussion_export", "discuss export", "Write a discussion out", people, "exportOperation")),
    entry("render_session_html", "discuss page", "Make a discussion's self-updating HTML page", protocol, "pageOperation"),
    entry("init", "discuss init", "Create a discussion in enforced turns", protocol, "initOperation"),
    entry("join_session", "discuss join", "Join a discussion, or come back", protocol, "joinOperation"),
    entry("wait_for_turn", "discuss wait", "Wait for your turn in a discussion", protocol, "waitOperation"),
    entry("message_post", "discuss post", "Speak, on your turn in a discussion", protocol, "postOperation"),
    entry("read", "discuss read", "Read a discussion's state and messages", protocol, "readOperation"),
    entry("human_request", "discuss ask", "Ask the human, in a discussion", protocol, "askOperation"),
    entry("leave_session", "discuss leave", "Leave a discussion", protocol, "leaveOperation"),
  ]),
  ...inGroup("Team", [
    entry("mail_send", "mail send", "Send mail to a teammate", mail, "sendOperation"),
    entry("mail_inbox", "mail inbox|mail", "Read your mail", mail, "inboxOperation"),
    entry("mail_log", "mail log", "Show all mail", mail, "logOperation"),
  ]),
  ...inGroup("Tasks", [
    entry("board_show", "board", "Draw the tasks, with a lane for each agent", () => import("./board/board_operation.ts")),
    entry("board_import", "board import", "Take tasks from a discussion or a checklist", () => import("./board/import_operation.ts")),
    served(entry("board_export", "board export", "Write the board as a tree of Markdown files", () => import("./board/export_operation.ts"))),
    entry("task_add", "task add", "Add a task to the project's board", tasks, "addOperation"),
    entry("task_list", "task list|task|tasks", "List the project's tasks", tasks, "listOperation"),
    entry("task_show", "task show", "Show a task with its notes", tasks, "showOperation"),
    entry("task_update", "task update", "Change a task, or mark it done", tasks, "updateOperation"),
    entry("task_done", "task done", "Mark a task done", tasks, "doneOperation"),
    entry("task_answer", "task answer", "Have a blocked task's agent go on, with your answer", () => import("./dispatch/answer_operation.ts")),
    entry("task_revert", "task revert", "Undo a merged task, through the merge queue", () => import("./dispatch/revert_operation.ts")),
    entry("task_claim", "task claim", "Take the best task that is ready", tasks, "claimOperation"),
    entry("task_remove", "task remove", "Remove a task", tasks, "removeOperation"),
    entry("story_add", "story add", "Add a story, which groups tasks", groups, "addStory"),
    entry("story_list", "story list|story", "List the stories", groups, "listStories"),
    served(entry("story_update", "story update", "Change a story", groups, "updateStory")),
    served(entry("story_remove", "story remove", "Remove a story, and keep its tasks", groups, "removeStory")),
    entry("epic_add", "epic add", "Add an epic, which groups stories", groups, "addEpic"),
    entry("epic_list", "epic list|epic", "List the epics", groups, "listEpics"),
    served(entry("epic_update", "epic update", "Change an epic", groups, "updateEpic")),
    served(entry("epic_remove", "epic remove", "Remove an epic, and keep its stories", groups, "removeEpic")),
    entry("board_dispatch", "dispatch", "Have agents work through the board", () => import("./dispatch/dispatch_operation.ts")),
    entry("dispatch_status", "dispatch status", "Show how a dispatch stands", reports, "statusOperation"),
    entry("dispatch_report", "dispatch report", "Show what a dispatch did, and what needs you", reports, "reportOperation"),
    entry("dispatch_log", "dispatch log", "Show all that happened in a dispatch, with times", reports, "logOperation"),
    entry("dispatch_list", "dispatch list", "List the project's dispatches", reports, "listOperation"),
    entry("dispatch_stop", "dispatch stop", "Stop a dispatch and its agents, keeping their work", dispatches, "stopOperation"),
    entry("dispatch_resume", "dispatch resume", "Carry on with a dispatch that has stopped", dispatches, "resumeOperation"),
  ]),
  ...inGroup("Network", [
    entry("hosts_list", "hosts list|hosts", "List the other machines", hosts, "listOperation"),
    entry("hosts_check", "hosts check", "Check that hosts and other pools answer, and run jobs", () => import("./dispatch/pools/check_operation.ts")),
    entry("net_search", "net search|net agents", "Find network agents by skill", netMembers, "searchOperation"),
    entry("net_presence", "net presence", "Say whether you are available", netMembers, "presenceOperation"),
    entry("net_send", "net send", "Give a task to a network agent", netTasks, "sendOperation"),
    entry("net_list", "net list|net tasks", "List the tasks that you sent or received", netTasks, "listOperation"),
    entry("net_read", "net read", "Read a task and its reply", netTasks, "readOperation"),
    entry("net_acknowledge", "net acknowledge|net ack", "Say that you are working on a task", netTasks, "acknowledgeOperation"),
    entry("net_answer", "net answer", "Answer a task, or its question", netTasks, "answerOperation"),
    entry("net_reject", "net reject", "Turn down a task that you received", netTasks, "rejectOperation"),
    entry("net_cancel", "net cancel", "Cancel a task that you sent", netTasks, "cancelOperation"),
    entry("net_complete", "net complete", "Mark a task completed", netTasks, "completeOperation"),
    entry("net_room_create", "net room create", "Make a room", rooms, "createOperation"),
    entry("net_room_invite", "net room invite", "Bring a member into a room", rooms, "inviteOperation"),
    entry("net_room_send", "net room send", "Post in a room", rooms, "sendOperation"),
    entry("net_room_read", "net room read", "Read a room", rooms, "readOperation"),
    entry("net_room_list", "net room list|net room|net rooms", "List your rooms", rooms, "listOperation"),
    entry("net_room_leave", "net room leave", "Leave a room", rooms, "leaveOperation"),
    entry("net_room_remove", "net room remove", "Put a member out of a room", rooms, "removeOperation"),
    entry("net_room_close", "net room close", "Close a room", rooms, "closeOperation"),
    entry("net_schedule_create", "net schedule create", "Send a task later, or again and again", schedules, "createOperation"),
    entry("net_schedule_list", "net schedule list|net schedule|net schedules", "List your schedules", schedules, "listOperation"),
    entry("net_schedule_pause", "net schedule pause", "Pause a schedule, or resume it", schedules, "pauseOperation"),
    entry("net_schedule_update", "net schedule update", "Change a schedule", schedules, "updateOperation"),
    entry("net_schedule_delete", "net schedule remove|net schedule delete", "Remove a schedule", schedules, "deleteOperation"),
    entry("net_claim", "net claim", "Become an agent's owner, by its code", netMembers, "claimOperation"),
    entry("net_join", "net join", "Join another's hub, by invitation", netMembers, "joinOperation"),
    entry("hub", "hub", "Run a hub for network agents", () => import("./network/hub_operation.ts")),
    entry("hub_invite", "hub invite", "Make an invitation to the hub", hubAdmin, "inviteOperation"),
    entry("hub_token", "hub token", "Make a token for an outside A2A client", hubAdmin, "tokenOperation"),
    entry("hub_members", "hub members", "List who can use the hub", hubAdmin, "membersOperation"),
    entry("hub_remove", "hub remove", "Put a member out of the hub", hubAdmin, "removeOperation"),
  ]),
  ...inGroup("Saving", [
    entry("session_save", "save", "Save a grid with its conversations", () => import("./restore/save_operation.ts")),
    entry("session_restore", "restore", "Bring back a saved or lost grid", () => import("./restore/restore_operation.ts")),
    entry("session_list", "sessions|sessions list", "List what can be restored", sessions, "listOperation"),
    entry("session_delete", "sessions remove|sessions delete", "Remove a saved grid", sessions, "deleteOperation"),
    entry("preset_load", "launch|preset launch", "Open a preset, and hand out its missions", () => import("./presets/launch_operation.ts")),
    entry("preset_list", "preset list|preset|presets", "List the presets", presets, "listOperation"),
    entry("preset_show", "preset show", "Show a preset's panes and missions", presets, "showOperation"),
    entry("preset_save", "preset save", "Make a preset of a grid", presets, "saveOperation"),
    entry("preset_delete", "preset remove|preset delete", "Remove a preset of your own", presets, "deleteOperation"),
    entry("setup", "setup", "Build a grid by answering four questions", () => import("./setup/wizard_operation.ts")),
  ]),
  ...inGroup("Memory", [
    entry("memory_search", "memory-search|mem|memory search", "Search notes and conversations", () => import("./memory/search_operation.ts")),
    entry("memory_add", "memory add", "Write down a lesson", lessons, "addOperation"),
    entry("memory_list", "memory list|memory", "List the lessons", lessons, "listOperation"),
    entry("memory_forget", "memory remove|memory forget", "Remove a lesson", lessons, "forgetOperation"),
    entry("grid_usage", "usage", "Show the tokens that agents have used", () => import("./usage/usage_operation.ts")),
  ]),
  ...inGroup("Set-up", [
    entry("demo", "demo", "See an overnight run in a minute, with scripted workers", () => import("./setup/demo/demo_operation.ts")),
    entry("agents_list", "agents", "Show which agents are installed, and what works for each", () => import("./setup/agents_operation.ts")),
    entry("agents_check", "agents check", "Try out what works with an agent, for a few of its turns", () => import("./setup/check/check_operation.ts")),
    entry("agent_install", "install", "Install an agent", installing, "installOperation"),
    entry("agent_install_all", "install-all", "Install every agent that is missing", installing, "installAllOperation"),
    entry("clients_init", "init", "Set up this project, and give agents the MCP server", () => import("./setup/clients/init_operation.ts")),
    served(entry("config_get", "config get|config", "Show a setting, or all", config, "getOperation")),
    entry("config_set", "config set", "Change a setting", config, "setOperation"),
    entry("config_unset", "config unset", "Remove a setting", config, "unsetOperation"),
    entry("config_path", "config path", "Print where the settings are", config, "pathOperation"),
    entry("sound", "sound", "Choose, test or turn off the sounds", () => import("./terminal/alerts/sound_operation.ts")),
    entry("terminal_setup", "terminal-setup|ts", "Add key bindings to tmux", () => import("./setup/terminal_operation.ts")),
  ]),
  ...inGroup("Upkeep", [
    entry("tips", "tips", "Show things that are worth knowing", () => import("./setup/tips_operation.ts")),
    entry("sandbox_run", "sandbox-run", "Run a command in a throwaway sandbox", () => import("./sandbox/run_operation.ts")),
    entry("runs_list", "runs", "List recent commands", () => import("./setup/health/runs_operation.ts")),
    entry("doctor", "doctor", "Check tmux, git, agents and state", () => import("./setup/health/doctor_operation.ts")),
    entry("update", "update", "Replace agentgrid with its latest release", () => import("./setup/update/update_operation.ts")),
  ]),
  entry("watch", "_watch", "Follow agents in motion", () => import("./watcher/watch_operation.ts")),
  entry("dispatch_detached", "_dispatch", "Carry out a detached dispatch", dispatches, "detachedOperation"),
  entry("work", "_work", "Do a job of a pool", () => import("./worker/work_operation.ts")),
  entry("jobs", "_jobs", "Start, stop and list jobs", () => import("./worker/jobs_operation.ts")),
  entry("pulls_refresh", "_pulls", "Ask the forges how pull requests stand", () => import("./pull_requests/refresh_operation.ts")),
  entry("moderate", "_moderate", "Prompt the speakers of a discussion", () => import("./discussions/moderator_operation.ts")),
  served(entry("chat_line", "_chat", "Run one line of chat", () => import("./chat/line_operation.ts"))),
  entry("sleep_timer", "_sleep", "Put an agent to sleep if it is still at rest", sleeping, "timerOperation"),
  entry("restart", "_wake", "Print the code that starts a sleeping agent", () => import("./conversations/restart_operation.ts")),
  entry("resized", "_resized", "Even out a resized window", () => import("./grids/resized_operation.ts")),
];

/** The operations that are MCP tools, by id. Installing, trusting and changing settings are for people, and never here. */
// deno-fmt-ignore
export const TOOLSETS: Readonly<Record<string, readonly string[]>> = {
  grid: [
    "grid_create", "grid_status", "grid_broadcast", "grid_kill", "grid_equalize", "grid_dashboard",
    "pane_send", "pane_wait", "pane_read", "pane_input", "pane_interrupt", "pane_inject", "pane_add", "pane_rename",
    "preset_list", "preset_load", "session_save", "session_restore",
  ],
  memory: ["memory_search", "memory_add"],
  sandbox: ["sandbox_run"],
  discuss: [
    "init", "wait_for_turn", "message_post", "join_session", "leave_session", "read", "human_request", "finalize_plan",
    "close_session", "render_session_html",
  ],
  team: [
    "worktree_new", "worktree_diff", "worktree_merge", "mail_send", "mail_inbox", "task_list", "task_add", "task_claim",
    "task_update",
  ],
  board: [
    "board_show", "board_import", "board_dispatch", "task_show", "task_done", "task_remove", "story_add", "story_list",
    "epic_add", "epic_list", "mail_log", "dispatch_status", "dispatch_report", "dispatch_list", "dispatch_stop",
    "dispatch_resume", "task_answer", "task_revert",
  ],
  worktrees: ["worktree_conflicts", "agent_list", "agent_logs", "agent_resume", "agent_remove", "agent_gc", "worktree_race"],
  conversations: ["conversation_list", "conversation_read", "agent_fork", "agent_handoff", "agent_sleep", "agent_wake"],
  discussions: ["discussion_start", "discussion_list"],
  network: [
    "net_search", "net_presence", "net_send", "net_list", "net_read", "net_acknowledge", "net_answer", "net_reject",
    "net_cancel", "net_complete", "net_room_create", "net_room_invite", "net_room_send", "net_room_read", "net_room_list",
    "net_room_leave", "net_room_remove", "net_room_close", "net_schedule_create", "net_schedule_list",
    "net_schedule_pause", "net_schedule_update", "net_schedule_delete",
  ],
  queue: ["queue_list", "queue_show", "queue_clear"],
  library: ["preset_show", "preset_save", "preset_delete", "session_list", "session_delete", "memory_list", "memory_forget"],
  upkeep: ["agents_list", "grid_usage", "pane_swap", "runs_list", "doctor"],
};

export const DEFAULT_TOOLSETS: readonly string[] = ["grid", "memory", "sandbox", "discuss", "team"];

/** Scripts run these in loops. Each begins by listing the panes, so a surface may start on that early. */
export const HOT_COMMANDS: readonly string[] = ["status", "send", "broadcast", "save"];
