// Each item of the board has an address, in the board and in the projects, at which its editor is open.
import type { Group } from "../../../board/group_operation.ts";
import type { Kind, Task } from "../../../board/items.ts";
import { addressOf, currentRoute, go, type Route } from "./address.ts";
import { appState } from "./connection.ts";

/** With no id, it is a new one. */
export type Edited = { kind: Kind } & Partial<Task & Pick<Group, "epic">>;

export function edit({ kind, id, story, epic }: Edited): void {
  const parent = { story: story ?? undefined, epic: epic ?? undefined };
  go(addressOf(currentRoute().view, id ?? `new-${kind}`, id ? {} : parent));
}

export function itemAt({ id = "", query: { story, epic } }: Route): Edited | undefined {
  const lists: [Kind, (Task | Group)[]][] = [["task", appState.tasks], ["story", appState.stories], [
    "epic",
    appState.epics,
  ]];
  for (const [kind, items] of lists) {
    if (id === `new-${kind}`) return { kind, story, epic };
    const item = items.find((item) => item.id === id.toUpperCase());
    if (item) return { kind, ...item };
  }
}
