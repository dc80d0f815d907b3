import { AgentgridError } from "../platform/errors.ts";

const BLOCK = 10;
/** Above the ports that dev servers choose, and below those that systems hand out. */
const RANGE = { first: 20_000, end: 30_000 };

function isFree(port: number): boolean {
  try {
    // A Mac lets one program bind loopback while another has every address, so both are tried.
    for (const hostname of ["127.0.0.1", "0.0.0.0"]) Deno.listen({ hostname, port }).close();
    return true;
  } catch (error) {
    return !(error instanceof Deno.errors.AddrInUse);
  }
}

/** The first port of a block that no worktree has, and on which nothing listens. */
export function freeBlock(taken: ReadonlySet<number>): number {
  for (let first = RANGE.first; first < RANGE.end; first += BLOCK) {
    if (!taken.has(first) && Array.from({ length: BLOCK }, (_, at) => first + at).every(isFree)) return first;
  }
  throw new AgentgridError("no_ports", "No block of ports is left for another worktree", { hint: "Run: agentgrid gc" });
}
