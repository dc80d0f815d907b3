import type { Context } from "../../platform/context.ts";
import { shellLine, shellQuote } from "../../platform/shell.ts";
import { literal } from "../../platform/tmux/syntax.ts";
import { OPTION } from "../panes/options.ts";

/** A log that has passed this moves to `.1`, replacing the one before. */
const LOG_CAP_BYTES = 4 * 1024 * 1024;

/**
 * Copies a pane's output to its log. dd, unlike cat, can stop for a size check without losing a byte. What a full
 * disk refuses is dropped, and the copying goes on.
 * When the output ends, a server that outlives the pane by five seconds shows that it was closed, and not lost.
 */
export const LOG_PIPE_SCRIPT = `server=$1 id=$2 folder=$3 tmux=$4 socket=$5
log=$folder/output.log
LC_ALL=C; export LC_ALL
while :; do
  copied=$(exec dd bs=16384 count=256 2>&1 >>"$log")
  case " $copied" in *[!0-9]"0+0 records in"*) break;; *"records in"*) ;; *) break;; esac
  if [ $(wc -c <"$log") -gt ${LOG_CAP_BYTES} ]; then mv "$log" "$log.1"; fi
done
sleep 5
case $("$tmux" -S "$socket" list-panes -a -F '#{pid}:#{${OPTION.id}}') in
  *"$server:$id"*) ;;
  "$server:"*) [ -e "$folder/closed" ] || : >"$folder/closed";;
esac
`;

export function logPipePath({ state }: Context): string {
  return `${state.root}/assets/log_pipe.sh`;
}

/** The command of a pane's log pipe. */
export function logPipe(context: Context, id: string): string {
  const { state, tmux } = context;
  const rest = `${shellLine([id, state.agentFolder(id), tmux.program, tmux.socket])}; . ${
    shellQuote(logPipePath(context))
  }`;
  // pipe-pane expands strftime's sequences as well as formats.
  return `set -- #{pid} ${literal(rest).replaceAll("%", "%%")}`;
}
