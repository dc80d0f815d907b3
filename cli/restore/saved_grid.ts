import type { TerminalAdapter } from "../agents/adapter.ts";
import { startsFromHistory } from "../agents/arguments.ts";
import { terminalAdapterNamed } from "../agents/registry.ts";
import type { Context } from "../platform/context.ts";
import { readText } from "../platform/files.ts";
import { splitWords } from "../platform/shell.ts";
import { formatLayout, parseLayout, storedLayout } from "../platform/tmux/layout.ts";
import { type Arrangement, arrangementOf } from "../terminal/panes/arrangements.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import { type AgentRecord, currentProgramOf } from "../terminal/panes/records.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { statusOfExit } from "../terminal/status/statuses.ts";
import { panesOf, pruned } from "../terminal/windows/layout.ts";

const CTRL_C_CODE = 130;

export interface SavedGrid {
  name: string;
  project?: string | undefined;
  /** As tmux writes it, with the panes in the order of `panes`. With none, the panes are even. */
  layout?: string | undefined;
  panes: SavedPane[];
}

/** The conversation that an agent has moved to since it was last observed, if its files show a move. */
function unseenMove(
  { store }: Context,
  record: AgentRecord,
  adapter: TerminalAdapter | undefined,
): Pick<SavedPane, "conversation" | "has_messages"> | undefined {
  const { conversation, createdAt } = record;
  if (!adapter?.terminal.leftFor || !conversation) return undefined;
  try {
    const { picked, isCleared } = adapter.terminal.leftFor(currentProgramOf(record), conversation, createdAt);
    const othersSql = "SELECT 1 FROM agents WHERE conversation = ? AND removed_at IS NULL AND id != ? AND grid_id = ?";
    const [only, ...more] = picked.filter((id) => !store.get(othersSql, id, record.id, record.grid.id));
    if (only) return { conversation: more.length === 0 ? only : null, has_messages: true };
    return isCleared ? { conversation: null, has_messages: false } : undefined;
  } catch {
    // A vendor's files can change format or be unreadable. What was last seen is then the best that we know.
    return undefined;
  }
}

export function savedPaneOf(context: Context, record: AgentRecord, label: string): SavedPane {
  const { state } = context;
  const { id, program, program: { traits }, conversation, spoken_in } = record;
  const manual = record.manual?.hasLeft && program.kind === "shell" ? null : record.manual;
  if (traits.standsFor && !manual) return { ...traits.standsFor, id, label };
  const { name: agent, command, cwd, settings } = manual || !record.manual ? currentProgramOf(record) : program;
  const common = {
    id,
    label,
    agent,
    command,
    cwd,
    ...(!manual &&
      {
        variables: traits.variables,
        alias: traits.alias,
        seat: traits.seat,
        teammate: traits.isTeammate,
        allow: traits.allow,
      }),
  };

  const adapter = manual || program.kind === "agent" ? terminalAdapterNamed(agent) : undefined;
  if (!adapter && !traits.declared) {
    const exit = readText(state.exitFile(id))?.trim();
    const isFinished = program.kind === "command" && exit &&
      (Number(exit) === CTRL_C_CODE || statusOfExit(Number(exit)).status !== "killed");
    const plain = { ...common, kind: program.kind, settings: {}, conversation: null, has_messages: false };
    return isFinished ? { ...plain, finished: true } : plain;
  }
  const hasMessages = (conversation !== null && [spoken_in, traits.resumed].includes(conversation)) ||
    (spoken_in === null && adapter !== undefined &&
      (traits.forked !== undefined ||
        startsFromHistory(splitWords(command)?.slice(1) ?? [], adapter.terminal.grammar)));
  const own = ([name]: [string, unknown]): boolean =>
    name === "HOME" || !adapter || adapter.settingsVariables.includes(name);
  return {
    ...common,
    kind: "agent",
    settings: Object.fromEntries(Object.entries(!manual && traits.usersSettings || settings).filter(own)),
    conversation: record.in_doubt ? null : conversation,
    has_messages: hasMessages || record.in_doubt === 1,
    ...unseenMove(context, record, adapter),
    mode: record.mode ?? traits.mode,
  };
}

/** The layout of just these panes, and their order in it; undefined if it lacks one of them. */
function arrange(layout: string, panes: Arrangement["panes"]): Arrangement | undefined {
  // A crash can leave the file that tmux writes half-written.
  if (!storedLayout(layout)) return undefined;
  const own = pruned(parseLayout(layout), (cell) => panes.some(({ pane }) => pane === `%${cell.pane}`));
  const ordered = own ? panesOf(own).flatMap((cell) => panes.filter(({ pane }) => pane === `%${cell.pane}`)) : [];
  return own && ordered.length === panes.length ? { layout: formatLayout(own), panes: ordered } : undefined;
}

/** `layouts` are tried in turn. A grid that has been spread over several windows has none that fits. */
export function savedGridOf(
  context: Context,
  { layouts, panes }: { layouts: readonly string[]; panes: Arrangement["panes"] },
  records: ReadonlyMap<string, AgentRecord>,
): SavedGrid {
  const arranged = layouts.map((layout) => arrange(layout, panes)).find(Boolean);
  const { name = "", project } = records.values().next().value?.grid ?? {};
  const saved = (arranged?.panes ?? panes).flatMap(({ id, label }) => {
    const record = records.get(id);
    return record ? savedPaneOf(context, record, label) : [];
  });
  return { name, project, layout: arranged?.layout, panes: saved };
}

/** Some live panes of one grid. */
export function savedLiveGrid(context: Context, live: readonly Pane[]): SavedGrid {
  const { layout, panes } = arrangementOf(live);
  return savedGridOf(context, { layouts: [layout], panes }, new Map(live.map(({ record }) => [record.id, record])));
}
