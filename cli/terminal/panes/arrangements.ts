// Copies each grid's layout and labels from tmux into the store, so that they survive the tmux server.
import type { Store } from "../../platform/store/store.ts";
import { storedLayout } from "../../platform/tmux/layout.ts";
import type { Pane } from "./listing.ts";

export interface Arrangement {
  layout: string;
  panes: { pane: string; id: string; label: string }[];
}

export function arrangementOf(panes: readonly Pane[]): Arrangement {
  const layout = panes[0]?.layout ?? "";
  return {
    // From 3.8 on, tmux prints JSON that changes whenever the focus does. 3.7 lists floating panes at the end.
    layout: /^\{|>$|^0000,$/.test(layout) ? storedLayout(layout) ?? "" : layout,
    panes: panes.map(({ id: pane, record: { id }, label }) => ({ pane, id, label })),
  };
}

/** Stores each grid's arrangement if it has changed, unless a newer listing has been stored already. */
export function recordArrangements(store: Store, allPanes: readonly Pane[]): void {
  for (const [id, panes] of Map.groupBy(allPanes, ({ record }) => record.grid.id)) {
    const arrangement = JSON.stringify(arrangementOf(panes));
    const { server, listedAt } = panes[0] as Pane;
    if (store.get("SELECT 1 FROM grids WHERE id = ? AND arrangement = ?", id, arrangement)) continue;
    store.run(
      "UPDATE grids SET arrangement = ?1, server = ?2, recorded_at = ?3 WHERE id = ?4 AND recorded_at <= ?3",
      arrangement,
      server,
      listedAt,
      id,
    );
    store.run(
      `UPDATE agents SET label = value ->> 'label' FROM json_each(?, '$.panes')
        WHERE agents.id = value ->> 'id' AND label != value ->> 'label'`,
      arrangement,
    );
  }
}

/** Call this when closing a grid on purpose, so that it is not reported as lost. */
export function forgetArrangement(store: Store, grid: string): void {
  store.run("UPDATE grids SET arrangement = NULL, recorded_at = ? WHERE id = ?", Date.now(), grid);
}
