import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { addressOf, go, type Route } from "../address.ts";
import { appState } from "../connection.ts";
import { DiffView } from "./diff_view.tsx";
import { ALL, WorktreeList } from "./worktree_list.tsx";

/** With no id, it goes back to the worktree that this tab showed last. */
export function Changes({ id, query }: Route): VNode {
  const last = appState.agents.find((row) => row.id === sessionStorage.getItem("changes"));
  useLayoutEffect(() => {
    if (id) sessionStorage.setItem("changes", id);
    else if (last) go(addressOf("changes", last.id), { replaces: true });
  }, [id]);
  return id && id !== ALL
    ? <DiffView key={[id, query.host, query.folder].join()} target={id} query={query} />
    : <WorktreeList />;
}
