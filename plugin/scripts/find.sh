# Sourced by the other scripts. Sets $agentgrid to the program, and fails if there is none.
# The plugin that a grid injects has its own in bin/.
find_agentgrid() {
  for agentgrid in "${0%/*}/../bin/agentgrid" "$(command -v agentgrid)" "$HOME/.local/bin/agentgrid"; do
    [ -f "$agentgrid" ] && [ -x "$agentgrid" ] && return
  done
  return 1
}
