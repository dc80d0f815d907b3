#!/bin/sh
# Tells agentgrid to look at this pane, by running the pane's own tmux hook. It passes on nothing from the
# event, so a nested agent that fires it cannot mislead. It prints nothing, because a model would read it.
[ -n "$AGENTGRID_AGENT_ID" ] || exit 0
tmux set-hook -R -p -t "$TMUX_PANE" pane-title-changed >/dev/null 2>&1
exit 0
