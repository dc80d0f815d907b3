import type { Context } from "../platform/context.ts";
import { formatLayout, parseLayout, storedLayout } from "../platform/tmux/layout.ts";
import { type Arrangement, arrangementOf } from "../terminal/panes/arrangements.ts";
import type { Pane } from "../terminal/panes/listing.ts";
import type { AgentRecord } from "../terminal/panes/records.ts";
import type { SavedPane } from "../terminal/panes/saved_pane.ts";
import { panesOf, pruned } from "../terminal/windows/layout.ts";

export interface SavedGrid {
  name: string;
  project?: string | undefined;
  /** As tmux writes it, with the panes in the order of `panes`. With none, the panes are even. */
  layout?: string | undefined;
  panes: SavedPane[];
}

/** `savedPaneOf`, or `savedPlainPaneOf` where no pane needs more. */
type PaneSaver = (context: Context, record: AgentRecord, label: string) => SavedPane;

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
  savePane: PaneSaver,
): SavedGrid {
  const arranged = layouts.map((layout) => arrange(layout, panes)).find(Boolean);
  const { name = "", project } = records.values().next().value?.grid ?? {};
  const saved = (arranged?.panes ?? panes).flatMap(({ id, label }) => {
    const record = records.get(id);
    return record ? savePane(context, record, label) : [];
  });
  return { name, project, layout: arranged?.layout, panes: saved };
}

/** Some live panes of one grid. */
export function savedLiveGrid(context: Context, live: readonly Pane[], savePane: PaneSaver): SavedGrid {
  const { layout, panes } = arrangementOf(live);
  const records = new Map(live.map(({ record }) => [record.id, record]));
  return savedGridOf(context, { layouts: [layout], panes }, records, savePane);
}
