export const ALLOWANCES = ["edits", "all"] as const;

/** What an agent may do unasked: edit its worktree, or run anything inside the local sandbox. */
export type Allowance = typeof ALLOWANCES[number];
