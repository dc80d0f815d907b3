// Takes in an agent that runs in one of the user's own panes, and lets go of it. Its window is never changed.
import { settingsFrom } from "../agents/environment.ts";
import type { Context } from "../platform/context.ts";
import { refusal } from "../platform/errors.ts";
import { makeFolder, unlessMissing } from "../platform/files.ts";
import { projectOf } from "../platform/git/repository.ts";
import { newId } from "../platform/ids.ts";
import { basename } from "../platform/paths.ts";
import { rowFormat } from "../platform/tmux/client.ts";
import { equals, setPaneOption, when } from "../platform/tmux/syntax.ts";
import { endOrphans, openPrompts } from "../terminal/delivery/prompts.ts";
import { forgetArrangement, recordArrangements } from "../terminal/panes/arrangements.ts";
import { firstFree } from "../terminal/panes/labels.ts";
import { listPanes, onPane, type Pane } from "../terminal/panes/listing.ts";
import { OPTION } from "../terminal/panes/options.ts";
import { type AgentRecord, insertAgents, markRemoved, NO_NOTES, saveNotes } from "../terminal/panes/records.ts";
import type { LiveAgent } from "../terminal/status/conversations.ts";
import type { PaneObservation } from "../terminal/status/observation.ts";
import { inspect } from "../terminal/status/observe.ts";
import { ensureWatcher, removeWakeHook, wakeHook } from "../terminal/status/watcher_start.ts";
import { LOG_PIPE_SCRIPT, logPipe, logPipePath } from "../terminal/windows/log_pipe.ts";
import { writeAsset } from "../terminal/windows/slots.ts";

const ROWS = rowFormat({
  id: OPTION.id,
  pane: "pane_id",
  ref: "session_name}:#{window_index}.#{pane_index",
  window: "window_id",
  pid: "pane_pid",
  dead: "pane_dead",
  cwd: "pane_current_path",
});

const UNSET = Object.fromEntries(Object.keys(OPTION).map((key) => [key, ""])) as Pane["published"];

export type Adoptable = PaneObservation & { agent: LiveAgent };

/** A shell, in which an agent is then found as one that was started by hand. */
function recordFor(context: Context, cwd: string): AgentRecord {
  const settings = settingsFrom(context.env);
  return {
    ...NO_NOTES,
    // Its output so far was not seen. An agent at its prompt has asked for bracketed paste, and is past its start.
    marks: { pasteMode: true, pasteModeAt: 0, hasWorked: true },
    id: "",
    grid: { id: "", name: "", project: "" },
    program: { kind: "shell", name: "shell", command: "", cwd, settings, traits: { isAdopted: true } },
    createdAt: Date.now(),
    depth: 0,
  };
}

/** The agents in panes that are not ours. Nothing is changed. */
export async function findAdoptable(context: Context, allPanes: readonly Pane[]): Promise<Adoptable[]> {
  const rows = await context.tmux.list(["list-panes", "-a"], ROWS);
  const others = new Map(rows.filter(({ id, dead }) => id === "" && dead === "0").map((row) => [row.pane, row]));
  const panes = [...others.values()].map(({ pane: id, ref, window, pid, cwd }): Pane => ({
    ...{ id, ref, window, pid: Number(pid), record: recordFor(context, cwd), published: UNSET },
    ...{ index: 0, label: "", layout: "", server: "", listedAt: 0, isActive: false, deadStatus: undefined },
  }));
  return (await inspect(context, panes, allPanes)).filter((observation): observation is Adoptable =>
    "agent" in observation
  );
}

/** A pane has one pipe and one hook of each kind, and we could not give the user's back. */
async function requireFree({ tmux }: Context, pane: string): Promise<void> {
  const shown = await tmux.run([["display", "-p", "-t", pane, "pipe #{pane_pipe}"], ["show-hooks", "-p", "-t", pane]]);
  if (/^pipe 1$/m.test(shown)) {
    throw refusal("pane_in_use", `The output of ${pane} is being piped`, `Stop that first: tmux pipe-pane -t ${pane}`);
  }
  if (/^pane-title-changed\[/m.test(shown)) {
    throw refusal("pane_in_use", `${pane} has a pane-title-changed hook of its own`, "Remove that first.");
  }
}

/** Returns its agent id. The panes that are adopted from one window are one grid. */
export async function adopt(
  context: Context,
  { pane, agent, status }: Adoptable,
  { label, allPanes }: { label: string; allPanes: readonly Pane[] },
): Promise<string> {
  const { store, state, tmux } = context;
  await requireFree(context, pane.id);
  const project = projectOf(agent.probe.cwd);
  const stem = basename(project).replace(/\p{Cc}/gu, " ").trim().slice(0, 80) || "grid";
  const names = allPanes.map(({ record }) => record.grid.name);
  const grid = allPanes.find(({ window }) => window === pane.window)?.record.grid ??
    { id: newId(8), project, name: firstFree(names, (count) => `${stem}-adopted${count > 1 ? `-${count}` : ""}`) };
  const record = { ...pane.record, id: newId(6), grid };
  const { id } = record;
  makeFolder(state.agentFolder(id));
  writeAsset(logPipePath(context), LOG_PIPE_SCRIPT);
  insertAgents(store, { grid, socket: tmux.socket, agents: [{ ...record, label }] });
  saveNotes(store, record, { marks: record.marks });
  const options = { label, agent: agent.adapter.name, status, since: String(Date.now()), awake: "1", id };
  await ensureWatcher(context, [when(pane.id, equals(OPTION.id, ""), [
    ["pipe-pane", "-t", pane.id, logPipe(context, id)],
    wakeHook(context, pane.id),
    ...Object.entries(options).map(([key, value]) => setPaneOption(pane.id, OPTION[key as keyof typeof OPTION], value)),
  ])]);
  return id;
}

/** Takes all that is ours off a pane. Its record stays. */
export async function letGo(context: Context, pane: Pane): Promise<void> {
  const open = openPrompts(context);
  await context.tmux.run([onPane(pane, [
    ["pipe-pane", "-t", pane.id],
    removeWakeHook(pane.id),
    ...Object.values(OPTION).map((option) => setPaneOption(pane.id, option, null)),
  ])]);
  const allPanes = await listPanes(context);
  endOrphans(context, open, allPanes);
  recordArrangements(context.store, allPanes);
  const { grid } = pane.record;
  if (!allPanes.some(({ record }) => record.grid.id === grid.id)) forgetArrangement(context.store, grid.id);
}

/** Also forgets its log and its conversations, which then are in no search. */
export async function release(context: Context, pane: Pane): Promise<void> {
  const { store, state } = context;
  const { id } = pane.record;
  await letGo(context, pane);
  store.transaction(() => {
    markRemoved(store, [id]);
    store.run("DELETE FROM conversations WHERE agent_id = ?", id);
  });
  unlessMissing(() => Deno.removeSync(state.agentFolder(id), { recursive: true }));
}
