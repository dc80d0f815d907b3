#!/bin/sh
# Runs agentgrid, wherever it is installed.
. "${0%/*}/find.sh"
find_agentgrid && exec "$agentgrid" "$@"
echo "The agentgrid program is not installed. Run /agentgrid:setup to install it." >&2
exit 127
