#!/bin/sh
# Runs when a session starts in the host that $1 names. In a grid it wakes agentgrid. Elsewhere it is silent, except
# that it tells the user, once, if the program is missing.
[ -z "$AGENTGRID_AGENT_ID" ] || . "${0%/*}/wake.sh"
. "${0%/*}/find.sh"
find_agentgrid && exit 0
state=${AGENTGRID_HOME:-$HOME/.agentgrid}
(umask 077 && mkdir -p "$state/run" && mkdir "$state/run/told-$1") 2>/dev/null || exit 0
echo '{"systemMessage":"agentgrid needs its program, which is not installed yet. Run /agentgrid:setup to install it."}'
