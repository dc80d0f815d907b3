#!/bin/sh
# Says whether agentgrid is installed and, if it is not, which command would install it. It installs nothing.
. "${0%/*}/find.sh"
find_agentgrid && exec "$agentgrid" doctor
here=$(cd "${0%/*}" && pwd)
# From a whole copy of the repository the installer can build, where there is no release to download.
for installer in "$here/../../install.sh" "$here/../../../../../marketplaces/agentgrid/install.sh" "$here/install.sh"; do
  [ -f "$installer" ] && break
done
echo "agentgrid is not installed. This puts it in ~/.local/bin, and needs no root:"
echo "  sh \"$(cd "${installer%/*}" && pwd)/install.sh\""
