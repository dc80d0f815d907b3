#!/bin/sh
# Runs Deno on the real agent CLIs, with no network but loopback where the system can arrange that.
# With no arguments, or with only flags, it runs the golden tasks.
set -eu
cd "$(dirname "$0")/.."
deno=$PWD/node_modules/deno/deno
case ${1:-} in
  run) set -- "$deno" "$@" ;;
  '' | -*) set -- "$deno" test -A --no-check --parallel evals/golden "$@" ;;
  *) set -- "$deno" test -A --no-check --parallel "$@" ;;
esac
export DENO_JOBS="${DENO_JOBS:-2}"

[ "$(id -u)" = 0 ] && isolate='unshare --net' || isolate='unshare --net --map-current-user --keep-caps'
if $isolate ip link set lo up 2>/dev/null; then
  exec $isolate sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
echo "No network namespace here: the agents get dummy keys and a loopback model, but are not cut off." >&2
exec "$@"
