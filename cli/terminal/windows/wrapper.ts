// The shell script around a pane's program. It is plain POSIX sh, whatever the user's own shell is.
import { shellLine, shellQuote } from "../../platform/shell.ts";
import type { Environment } from "../../platform/state_folder.ts";
import { commandArguments } from "../../platform/tmux/syntax.ts";
import { OPTION, type SleepState } from "../panes/options.ts";
import { SIGNAL_CODES } from "../status/statuses.ts";
import { removeWakeHook } from "../status/watcher_start.ts";

/** Mouse, focus and key reporting, bracketed paste, the cursor and colours, as a killed program leaves them on. */
const RESET_TERMINAL = String
  .raw`\033[?1000l\033[?1002l\033[?1003l\033[?1006l\033[?1004l\033[?2004l\033[>4m\033[?25h\033[0m`;

interface Sleeping {
  /** `sleep` writes the ids of the agent's processes on its first line, and then what the pane is to show. */
  file: string;
  /** The state folder. */
  home: string;
  /** Prints the shell code that starts the agent again. */
  command: readonly string[];
  /** As the user gave it. Its secrets, like the variables, are kept nowhere but in the wrapper. */
  argv: readonly string[];
}

export interface Wrapping {
  pane: string;
  /** The pane's environment, as `exportLines` gives it. */
  exports: string;
  cwd: string;
  /** Where the shell after the program starts, if not in `cwd`. */
  shellCwd?: string | undefined;
  notice: string | undefined;
  /** Empty for a pane that is only a shell. */
  argv: readonly string[];
  /** Variables for the program and not for the shell after it. */
  programEnv: Environment;
  /** Given for an agent. */
  sleep: Sleeping | undefined;
  tmux: string;
  exitFile: string;
  changeFile: string;
  /** The shell command that starts the watcher. */
  watcherStart: string;
}

/** `exec` makes the first word a program, never a built-in. */
export function execLine(argv: readonly string[], env: Environment): string {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellQuote(value ?? "")} `);
  return `${variables.join("")}exec ${shellLine(argv)}`;
}

/** Throws away the keys that come until there is a pause. */
const DROP_INPUT = "command -p stty min 0 time 2; command -p cat >/dev/null";

/** An agent that was put to sleep is started again at the next key, by the wrapper that holds its environment. */
function sleepLoop({ pane, tmux, changeFile }: Wrapping, { file, home, command, argv }: Sleeping): string {
  const tmuxLine = `${shellQuote(tmux)} -u`;
  const become = (state: SleepState): string => `${tmuxLine} set -p -t ${pane} ${OPTION.sleep} ${state}`;
  const env = { AGENTGRID_HOME: home, AGENTGRID_LINE: shellLine(argv) };
  return `ag_file=${shellQuote(file)}
while [ -e "$ag_file" ] && [ "$(${tmuxLine} display -p -t ${pane} '#{${OPTION.sleep}}')" = stopping ]; do
  read -r ag_pids <"$ag_file"
  ag_tries=50
  for ag_pid in $ag_pids; do
    while kill -0 $ag_pid && [ $((ag_tries -= 1)) -gt 0 ]; do command -p sleep 0.1; done
    [ $ag_tries -gt 0 ] || kill -KILL $ag_pid
  done 2>/dev/null
  command -p stty sane -icanon -echo -isig -ixon
  printf '\\033[?1049l\\033[r${RESET_TERMINAL}\\033[H\\033[2J'
  command -p sed 1d "$ag_file"
  command -p rm -f "$ag_file"
  ${DROP_INPUT}
  command -p stty min 1 time 0
  ${become("asleep")}
  { echo >${shellQuote(changeFile)}; } 2>/dev/null
  command -p dd bs=1 count=1 >/dev/null 2>&1
  ${become("waking")}
  printf '\\033[H\\033[2J\\033]2;\\007'
  ag_start=$(${execLine(command, env)}) || ag_start="exit $?"
  ${DROP_INPUT}
  command -p stty sane
  command -p stty iutf8 2>/dev/null
  (eval "$ag_start")
  ag_code=$?
done`;
}

/** The script that a pane reads from its FIFO. It is one group, so that a script cut short runs nothing. */
export function wrapperScript(wrapping: Wrapping): string {
  const notice = wrapping.notice?.replace(/[^\P{Cc}\n]/gu, " ");
  const start = `${notice ? `printf '%s\\n' ${shellQuote(notice)}\n` : ""}${wrapping.exports}\ncd ${
    shellQuote(wrapping.cwd)
  }`;
  const shell = '[ -x "$SHELL" ] || SHELL=/bin/sh\nexec "$SHELL"';
  if (wrapping.argv.length === 0) return `{\n${start}\n${shell}\n}`;
  // The trap keeps Ctrl-C from ending the wrapper.
  return `{
${start} || exit
trap : INT QUIT
(${execLine(wrapping.argv, wrapping.programEnv)})
ag_code=$?
${wrapping.sleep ? sleepLoop(wrapping, wrapping.sleep) : ""}
${afterExit(wrapping)}
${wrapping.shellCwd ? `cd ${shellQuote(wrapping.shellCwd)} || cd /` : ""}
${shell}
}`;
}

function afterExit({ pane, sleep, tmux, exitFile, changeFile, watcherStart }: Wrapping): string {
  const tmuxLine = `${shellQuote(tmux)} -u`;
  const set = `set -p -t ${pane}`;
  // Killing an agent's launcher leaves its child alive and still reading the terminal.
  const endLeftovers = `trap '' TERM; kill -TERM 0; [ $ag_status != killed ] || command -p sleep 0.2; trap - TERM`;
  // The order matters. Once tmux has the exit code, no prompt is pasted. What was pasted before is then read and
  // thrown away, and only after that is there a shell that could run it.
  return `{ echo $ag_code >${shellQuote(exitFile)}; } 2>/dev/null
ag_status=failed
[ $ag_code != 0 ] || ag_status=done
[ $ag_code -lt ${SIGNAL_CODES.lowest} ] || [ $ag_code -gt ${SIGNAL_CODES.highest} ] || ag_status=killed
${sleep ? endLeftovers : ""}
ag_screen=$(${tmuxLine} ${set} ${OPTION.exit} $ag_code \\; ${set} ${OPTION.status} $ag_status \\; \\
  ${set} ${OPTION.since} "$(command -p date +%s)000" \\; ${set} ${OPTION.awake} 1 \\; \\
  ${shellLine(commandArguments([removeWakeHook(pane)]))} \\; \\
  if-shell -F -t ${pane} '#{alternate_on}' 'capture-pane -p -e -t ${pane}')
{
  command -p stty -icanon -echo min 0 time 0
  if [ $(command -p wc -c) -gt 0 ]; then command -p stty time 2; command -p cat; fi
  command -p stty sane
  command -p stty iutf8
} </dev/tty >/dev/null 2>&1
[ -z "$ag_screen" ] || printf '\\033[?1049l%s\\n' "$ag_screen"
printf '${RESET_TERMINAL}\\n'
if [ $ag_status = killed ]; then echo "[agentgrid] killed by signal $((ag_code - 128)) (exit code 130)"
else echo "[agentgrid] exited with code $ag_code"; fi
{ echo >${shellQuote(changeFile)}; } 2>/dev/null
${watcherStart}`;
}
