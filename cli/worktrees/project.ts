// A project's `.agentgrid.json`. It is only ever read from the user's checkout, so no agent can change its own check.
import { isLead } from "../agents/caller.ts";
import { requireConsent } from "../platform/ask.ts";
import type { Context } from "../platform/context.ts";
import { digestOf } from "../platform/digest.ts";
import { parseLimit } from "../platform/duration.ts";
import { AgentgridError, EXIT } from "../platform/errors.ts";
import type { Fields } from "../platform/fields.ts";
import { readSettings } from "../platform/settings_file.ts";
import type { Home } from "./origin.ts";

export const PROJECT_FILE = ".agentgrid.json";
/** The earlier agentgrid's `init` wrote these. They do nothing here. */
const EARLIER_KEYS = ["defaultModel", "defaultEffort", "defaultGrid", "mcpServers", "skills", "autoApprove"];

export interface Project {
  copy: string[];
  setup: string | undefined;
  check: string | undefined;
  /** Undefined for the usual ones. */
  protected: string[] | undefined;
  /** How long the set-up, a hook or a check may run. */
  checkLimitMs: number;
  /** They get no token of a forge, since the work is that of a dispatched agent, which has none. */
  withholdsTokens?: boolean | undefined;
  /** The pool that runs its checks, if that is not this machine. */
  checkPool?: string | undefined;
}

export const NO_PROJECT: Project = {
  copy: [],
  setup: undefined,
  check: undefined,
  protected: undefined,
  checkLimitMs: 30 * 60_000,
};

function pathsIn(fields: Fields | undefined, key: string): string[] | undefined {
  const paths = fields?.texts(key)?.map((path) => path.trim()).filter(Boolean);
  const outside = paths?.find((path) =>
    /(^|\/)(\.\.|\.git)(\/|$)|^~|^[./]*$|\0/.test(path) || (key === "copy" && path.startsWith("/"))
  );
  if (fields && outside) throw fields.fault(key, `has "${outside}", which is not a path inside the project`);
  return paths;
}

/** A list of commands runs as far as they succeed. */
function commandIn(fields: Fields | undefined, key: string): string | undefined {
  const lines = fields?.texts(key)?.map((line) => line.trim()).filter(Boolean) ?? [];
  return lines.length > 1 ? lines.map((line) => `{ ${line}\n}`).join(" && ") : lines[0];
}

function checkLimitIn(fields: Fields | undefined): number | undefined {
  const value = fields?.any("check_limit");
  if (!fields || value === undefined || value === null) return undefined;
  const limitMs = typeof value === "string" || typeof value === "number" ? parseLimit(String(value)) : undefined;
  if (!limitMs) throw fields.fault("check_limit", 'must be seconds, or a duration such as "90s", "10m" or "2h"');
  return limitMs;
}

export function readProject({ checkout }: Home): Project {
  const fields = readSettings(`${checkout}/${PROJECT_FILE}`);
  const worktree = fields?.object("worktree");
  // A rule that is mistyped would otherwise not hold.
  fields?.refuseUnknownKeys(["worktree", "check", "check_limit", "protected", "default_agent"], EARLIER_KEYS);
  worktree?.refuseUnknownKeys(["copy", "setup", "protected"]);
  const lists = [pathsIn(fields, "protected"), pathsIn(worktree, "protected")].filter((list) => list !== undefined);
  return {
    copy: pathsIn(worktree, "copy") ?? [],
    setup: commandIn(worktree, "setup"),
    check: commandIn(fields, "check"),
    protected: lists.length > 0 ? lists.flat() : undefined,
    checkLimitMs: checkLimitIn(fields) ?? NO_PROJECT.checkLimitMs,
  };
}

export function commandsOf({ setup, check }: Project): Record<string, string> {
  return { ...(setup && { setup }), ...(check && { check }) };
}

/** Throws unless the user has allowed, or now allows, those of the project's commands that are about to run. */
export async function requireTrust(
  context: Context,
  { repository, checkout }: Home,
  { project, needed, trust }: { project: Project; needed: readonly (string | undefined)[]; trust: boolean | undefined },
): Promise<void> {
  const { store } = context;
  const isTrusted = (command: string | undefined): boolean =>
    !command || !!store.get("SELECT 1 FROM trusted WHERE repository = ? AND digest = ?", repository, digestOf(command));
  const commands = Object.entries(commandsOf(project));
  if ((trust ? commands.map(([, command]) => command) : needed).every(isTrusted)) return;

  // Quoted, a command cannot hide part of itself from the terminal.
  const shown = commands.map(([name, command]) =>
    `  ${name}: ${JSON.stringify(command).replace(/[\p{Cc}\p{Cf}]/gu, "\ufffd")}`
  );
  const lines = [`${checkout}/${PROJECT_FILE} has commands that you have not trusted yet:`, ...shown];
  if (isLead(context) || !(trust || context.isInteractive)) {
    throw new AgentgridError("needs_trust", lines.join("\n"), {
      hint: isLead(context)
        ? "Ask the user to run `agentgrid trust` there."
        : "To allow them, run `agentgrid trust --yes` there, or pass --trust to the command that needs them.",
      exitCode: EXIT.needsPerson,
    });
  }
  await requireConsent(context, { lines, yes: trust });
  for (const [, command] of commands) {
    store.run("INSERT OR IGNORE INTO trusted VALUES (?, ?)", repository, digestOf(command));
  }
}
