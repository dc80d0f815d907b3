// The watcher is the one process that follows working agents and delivers their prompts. It runs only while there
// is something to follow. This file is how everything else gets it going.
import { AGENT_NAMES } from "../../agents/identities.ts";
import type { Context } from "../../platform/context.ts";
import { type ElectionLocks, isElected } from "../../platform/election.ts";
import { unlessMissing } from "../../platform/files.ts";
import { dirname } from "../../platform/paths.ts";
import { selfCommand } from "../../platform/self.ts";
import { shellLine, shellQuote } from "../../platform/shell.ts";
import {
  allOf,
  type Command,
  commandArguments,
  commandLine,
  equals,
  literal,
  setPaneOption,
  when,
} from "../../platform/tmux/syntax.ts";
import { onPane, type Pane } from "../panes/listing.ts";
import { OPTION } from "../panes/options.ts";

/** Agents that change their title set this off themselves. Claude Code's hooks and OpenCode's plugin run it by name. */
const WAKE_HOOK = "pane-title-changed";

export function watcherLocks(context: Context): ElectionLocks {
  return { election: serverFile(context, "election"), presence: serverFile(context, "presence") };
}

function serverFile({ state, tmux }: Context, name: string): string {
  return state.lockFile(`${name}${tmux.socket.replace(/\W/g, "_").slice(-200)}`);
}

/** Has the tmux server run one of our own commands: apart from the caller, and with none of the caller's secrets. */
export function runInBackground(
  { state, tmux }: Context,
  args: readonly string[],
  { attempts = 1, delayMs = 0 } = {},
): Command {
  const variables = `AGENTGRID_HOME=${shellQuote(state.root)} PATH=${shellQuote(dirname(tmux.program))}:"$PATH"`;
  // A failure is likely to recur, and a kill is not: it costs a hundredth of an attempt.
  const tries = attempts === 1
    ? '"$@"'
    : `left=${attempts * 100}; until "$@"; do left=$((left - ($? == 137 ? 1 : 100))); [ $left -gt 0 ] || break; done`;
  const script = `export ${variables}; set -- ${shellLine([...selfCommand(), ...args])}; cd /; ${tries}`;
  // tmux would show any output, or a failure, over the user's pane.
  const line = `exec 2>/dev/null; (${script}) >/dev/null 2>>${shellQuote(state.watcherLog)}; :`;
  return ["run-shell", "-b", ...(delayMs > 0 ? ["-d", String(Math.ceil(delayMs / 1000))] : []), literal(line)];
}

/** A watcher that is killed is started again, and takes up its work from the store. */
export function startWatcher(context: Context): Command {
  return runInBackground(context, ["_watch"], { attempts: 5 });
}

export function startModerator(context: Context, discussion: string): Command {
  return runInBackground(context, ["_moderate", discussion], { attempts: 5 });
}

/** A shell line that starts the watcher. A file gates it, so a hundred programs that end together start one. */
export function watcherStartLine(context: Context): string {
  const start = shellLine([context.tmux.program, "-u", ...commandArguments([startWatcher(context)])]);
  return `(set -C; : >${shellQuote(serverFile(context, "summons"))} && ${start}) 2>/dev/null`;
}

export function rearmWatcherStart(context: Context): void {
  unlessMissing(() => Deno.removeSync(serverFile(context, "summons")));
}

/** Gated by the `awake` option, so a spinner in a title starts one process, not ten a second. */
export function wakeHook(context: Context, pane: string): Command {
  const wake = when(pane, equals(OPTION.awake, ""), [setPaneOption(pane, OPTION.awake, "1"), startWatcher(context)]);
  return ["set-hook", "-p", "-t", pane, WAKE_HOOK, commandLine([wake])];
}

/** Agents set a title as they start, so one that is started by hand is noticed. A pane's own hook overrides this. */
export function manualStartHook(context: Context, window: string): Command {
  // A native Claude Code is named after its version.
  const programs = ["node", "bun", "[0-9]", ...AGENT_NAMES.map((name) => `${name}($|[^a-z])`)].join("|");
  const isNews = allOf(`#{${OPTION.id}}`, equals(OPTION.awake, ""), `#{m/r:^(${programs}),#{pane_current_command}}`);
  const wake = commandLine([["set", "-p", OPTION.awake, "1"], startWatcher(context)]);
  return ["set-hook", "-w", "-t", window, WAKE_HOOK, commandLine([["if-shell", "-F", isNews, wake]])];
}

export function removeWakeHook(pane: string): Command {
  return ["set-hook", "-pu", "-t", pane, WAKE_HOOK];
}

export function markFollowed(pane: Pane): Command[] {
  return pane.published.awake ? [] : [onPane(pane, [setPaneOption(pane.id, OPTION.awake, "1")])];
}

export function markUnfollowed(pane: Pane): Command[] {
  return pane.published.awake ? [onPane(pane, [setPaneOption(pane.id, OPTION.awake, null)])] : [];
}

export function isWatcherPresent(context: Context): boolean {
  return isElected(watcherLocks(context));
}

/** Makes sure that a watcher will see what is in the store, and what the `first` commands do. */
export async function ensureWatcher(context: Context, first: readonly Command[] = []): Promise<void> {
  await context.tmux.run(first);
  if (!isWatcherPresent(context)) await context.tmux.run([startWatcher(context)]);
  else if (first.length > 0) context.state.notifyChange();
}
