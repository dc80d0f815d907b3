import type { Allowance } from "../../agents/allowance.ts";
import type { Context } from "../../platform/context.ts";
import type { Program } from "../../terminal/windows/program.ts";
import type { Finding } from "./finding.ts";

export interface Conditions {
  /** The checkout from which worktrees are made. */
  root: string;
  allow: Allowance | undefined;
  isHeadless: boolean;
}

/** What would keep an agent from working alone in a new worktree. It changes nothing. */
export function checkAgent(_context: Context, _program: Program, _conditions: Conditions): Promise<Finding[]> {
  return Promise.resolve([]);
}
