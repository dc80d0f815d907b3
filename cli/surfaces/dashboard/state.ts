import type { HostStatus } from "../../hosts/host_status.ts";
import { isGone, type Row } from "../../overview/overview.ts";
import type { Cell } from "../../platform/view.ts";
import type { Answering } from "./answering.ts";
import type { Pager } from "./pager.ts";

/** What receives the keys. A mode that acts on an agent holds its row, since rows can be reordered under the cursor. */
export type Mode =
  | { kind: "list" }
  | { kind: "search" }
  | { kind: "pager"; pager: Pager }
  | { kind: "field"; name: string; text: string; submit(text: string): void }
  | { kind: "confirm"; question: string; act(): void }
  | Answering;

export class State {
  all: readonly Row[] = [];
  /** The other machines. `hostStatus` is undefined until one has answered or failed. */
  hosts: readonly { name: string; hostStatus: HostStatus | undefined }[] = [];
  mode: Mode = { kind: "list" };
  query = "";
  showsFinished = false;
  /** The screen or the log of one agent. */
  preview: { id: string; lines: readonly string[] } | undefined;
  /** The outcome of the last action. */
  message: Cell | undefined;
  #selected: string | undefined;

  get rows(): Row[] {
    const words = this.query.toLowerCase().split(/\s+/).filter(Boolean);
    return this.all.filter((row) => this.showsFinished || !isGone(row)).filter((row) => {
      const { id, label, agent, status, branch, grid, repository, host } = row;
      const text = [label, agent, status, branch, grid, host, repository?.split("/").at(-1)].join(" ").toLowerCase();
      // An id must match whole: ids are not shown, so a partial match would look arbitrary.
      return words.every((word) => word === id || text.includes(word));
    });
  }

  /** The selected row. The selection follows its agent when rows are reordered. */
  get selected(): Row | undefined {
    const { rows } = this;
    const row = rows.find(({ id }) => id === this.#selected) ?? rows[0];
    this.#selected = row?.id;
    return row;
  }

  move(step: number): void {
    const { rows, selected } = this;
    this.#selected = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(selected as Row) + step))]?.id;
  }
}
