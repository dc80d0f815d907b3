// How each machine fared when all were asked. `status` loads this, so it holds nothing of ssh.
import type { ErrorReport } from "../platform/errors.ts";
import type { Cell } from "../platform/view.ts";

/** This machine's name among the hosts. */
export const LOCAL = "local";

export interface HostStatus {
  name: string;
  /** `down` gave no answer, and `error` answered that it cannot. */
  status: "up" | "down" | "error";
  error?: ErrorReport;
}

export function troubleOf({ name, status, error }: HostStatus): string {
  return `Host ${name} ${status === "down" ? "is down" : "failed"}: ${error?.message}`;
}

export function presentTroubles(hosts: readonly HostStatus[] = []): Cell[] {
  const lines = hosts.flatMap((host): Cell[] =>
    host.error ? [{ text: troubleOf(host), tone: "bad" }, { text: `  ${host.error.hint}`, tone: "quiet" }] : []
  );
  return lines.length > 0 ? ["", ...lines] : [];
}

/** One machine can go by two names, and then gives everything twice. */
export function firstOfEach<Item>(items: readonly Item[], idOf: (item: Item) => string): Item[] {
  return [...Map.groupBy(items, idOf).values()].flatMap((same) => same.slice(0, 1));
}
