// The status of each host after `--all-hosts`. `status` loads this file, so it must not import the ssh code.
import type { ErrorReport } from "../platform/errors.ts";
import type { Cell } from "../platform/view.ts";

/** This machine's name among the hosts. */
export const LOCAL = "local";

export interface HostStatus {
  name: string;
  /** `down` means no answer, and `error` an answer that is an error. */
  status: "up" | "down" | "error";
  error?: ErrorReport;
}

export function hostErrorText({ name, status, error }: HostStatus): string {
  return `Host ${name} ${status === "down" ? "is down" : "failed"}: ${error?.message}`;
}

export function presentHostErrors(hosts: readonly HostStatus[] = []): Cell[] {
  const lines = hosts.flatMap((host): Cell[] =>
    host.error ? [{ text: hostErrorText(host), tone: "bad" }, { text: `  ${host.error.hint}`, tone: "quiet" }] : []
  );
  return lines.length > 0 ? ["", ...lines] : [];
}

/** Removes duplicates, which occur when one machine is listed under two names. */
export function uniqueBy<Item>(items: readonly Item[], idOf: (item: Item) => string): Item[] {
  return [...Map.groupBy(items, idOf).values()].flatMap((same) => same.slice(0, 1));
}
