import { procfs } from "./procfs.ts";
import { psSnapshot } from "./ps.ts";
import type { ProcessInfo, ProcessSource } from "./source.ts";

/** The processes at one moment. Listing them all is slow, so it happens once, and only if asked for. */
export class ProcessTable {
  readonly source: ProcessSource;
  #children: Map<number, ProcessInfo[]> | undefined;

  constructor(source: ProcessSource = Deno.build.os === "linux" ? procfs : psSnapshot()) {
    this.source = source;
  }

  childrenOf(pid: number): ProcessInfo[] {
    this.#children ??= Map.groupBy(this.source.all(), (process) => process.parent);
    return this.#children.get(pid) ?? [];
  }

  /** Nearest first. */
  descendantsOf(pid: number): ProcessInfo[] {
    const found = [...this.childrenOf(pid)];
    for (const process of found) found.push(...this.childrenOf(process.pid));
    return found;
  }
}
