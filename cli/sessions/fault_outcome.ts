import type { Fault } from "../agents/faults.ts";
import type { FinalOutcome } from "./session.ts";

export function outcomeOfFault({ cause, error, retryAt }: Fault): FinalOutcome {
  return cause === "limit" ? { kind: "limited", error, retryAt } : { kind: "failed", error, cause };
}
