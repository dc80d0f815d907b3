#!/bin/sh
# Installs agentgrid without root: from a release or, when this file is run in a checkout, from source.
# Nothing runs until the last line has been read whole, so a download that is cut short does nothing.

# Where releases are published, as https://github.com/OWNER/REPOSITORY/releases. This is the project's one such
# setting: the release workflow stamps it in, `agentgrid update` is built with it, and AGENTGRID_RELEASE_URL overrides.
RELEASE_URL=''

usage() {
  cat <<'END'
Usage: install.sh [--prefix FOLDER] [--version VERSION] [--release] [--no-questions]

  --prefix FOLDER     Install into FOLDER/bin (default ~/.local)
  --version VERSION   Download this release, not the latest
  --release           Download a release even in a checkout
  --no-questions      Do not offer tmux or `agentgrid init`
END
}

say() { printf '%s\n' "$@" >&2; }

fail() {
  printf 'install.sh: ' >&2
  say "$@"
  exit 1
}

misused() {
  say "install.sh: $1"
  usage >&2
  exit 2
}

has() { command -v "$1" >/dev/null 2>&1; }

quoted() { printf "'%s'" "$(printf '%s' "$1" | sed "s/'/'\\\\''/g")"; }

read_flags() {
  prefix='' version='' wants_release='' may_ask=1
  while [ $# -gt 0 ]; do
    case $1 in
      --prefix=?*) prefix=${1#*=} ;;
      --version=?*) version=${1#*=} ;;
      --prefix | --version)
        [ -n "${2:-}" ] || misused "$1 needs a value"
        if [ "$1" = --prefix ]; then prefix=$2; else version=$2; fi
        shift
        ;;
      --release) wants_release=1 ;;
      --no-questions) may_ask='' ;;
      -h | --help) usage && exit ;;
      *) misused "unknown argument $1" ;;
    esac
    shift
  done
  version=${version#[vV]}
  [ -z "$version" ] || is_version "$version" || misused "$version is not a version, such as 1.2.3"
  case ${prefix:=${HOME:?}/.local} in
    \~ | \~/*) prefix=$HOME${prefix#?} ;;
    /*) ;;
    *) prefix=$PWD/$prefix ;;
  esac
  prefix=${prefix%/}
}

is_version() {
  case $1 in
    *[!0-9A-Za-z.-]*) return 1 ;;
    [0-9]*.[0-9]*.[0-9]*) ;;
    *) return 1 ;;
  esac
}

# Piped to a shell this is no file, and the current folder does not count.
find_checkout() {
  checkout=''
  case $0 in
    *install.sh) [ -f "$0" ] || return 0 ;;
    *) return 0 ;;
  esac
  folder=$(cd "$(dirname "$(readlink -f -- "$0" 2>/dev/null || printf '%s' "$0")")" && pwd)
  if [ -f "$folder/cli/main.ts" ] && [ -f "$folder/scripts/install_bundle.ts" ]; then checkout=$folder; fi
}

pick_platform() {
  case $(uname -s) in
    Linux) system=linux ;;
    Darwin) system=darwin ;;
    MINGW* | MSYS* | CYGWIN*) fail "on Windows, run this inside WSL." ;;
    *) fail "there is no release for $(uname -s), only for Linux and macOS." ;;
  esac
  case $(uname -m) in
    x86_64 | amd64) processor=x64 ;;
    aarch64 | arm64) processor=arm64 ;;
    *) fail "there is no release for $(uname -m), only for x64 and arm64." ;;
  esac
  # A shell under Rosetta calls the machine x86_64.
  if [ $system = darwin ] && [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then processor=arm64; fi
  if [ $system = linux ] && ldd --version 2>&1 | grep -q musl; then fail "agentgrid needs glibc, and this system has musl."; fi
}

download() {
  if has curl; then
    # An address that is https is never redirected to one that is not.
    case $1 in https:*) protocols='=https' ;; *) protocols='=http,https' ;; esac
    curl -fsSL --proto "$protocols" --connect-timeout 30 --speed-limit 1 --speed-time 60 -o "$2" "$1"
  elif has wget; then
    wget -q --tries 1 --timeout 60 -O "$2" "$1"
  else
    fail "it takes curl or wget to download a release."
  fi || fail "could not download $1" "Nothing was changed."
}

# A file's text, without a byte order mark or carriage returns.
text_of() { LC_ALL=C tr -d '\357\273\277\r' <"$1"; }

checksum_of() {
  if has sha256sum; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

fetch_release() {
  address=${AGENTGRID_RELEASE_URL:-$RELEASE_URL}
  address=${address%/}
  case $address in
    http://?* | https://?*) ;;
    '') fail "this copy knows of no releases." "Run install.sh in a clone of agentgrid, or set AGENTGRID_RELEASE_URL." ;;
    *) fail "the release address must start with https:// or http://, and is $address" ;;
  esac
  has sha256sum || has shasum || fail "it takes sha256sum or shasum to check a download."
  pick_platform
  if [ -z "$version" ]; then
    download "$address/latest/download/VERSION" "$work/VERSION"
    version=$(text_of "$work/VERSION" | head -c 100 | tr -d '[:space:]')
    version=${version#[vV]}
    is_version "$version" || fail "$address/latest/download/VERSION holds no version."
  fi
  asset=agentgrid-$system-$processor.gz
  say "Downloading agentgrid $version for $system-$processor"
  download "$address/download/v$version/SHA256SUMS" "$work/SHA256SUMS"
  expected=$(text_of "$work/SHA256SUMS" | tr -d '*' | awk -v asset="$asset" '$2 == asset { print tolower($1); exit }')
  [ -n "$expected" ] || fail "release $version has no checksum for $asset." "Nothing was changed."
  download "$address/download/v$version/$asset" "$work/$asset"
  [ "$(checksum_of "$work/$asset")" = "$expected" ] || fail "$asset has the wrong checksum." "Nothing was changed."
  gzip -dc <"$work/$asset" >"$draft" || fail "could not unpack $asset." "Nothing was changed."
  form=binary
}

build_from_source() {
  { has node && has npm; } || fail "it takes Node 20+ and npm to build from source."
  say "Building agentgrid from $checkout. This downloads Deno and the libraries that it lacks."
  node "$checkout/scripts/bootstrap.mjs" || fail "could not install the build tools."
  form=binary
  # This fails with no network, which is no fault: the other form does as well. `npm run compile` shows the cause.
  run_script compile.ts "$draft" 2>/dev/null && return
  say "Installing it with a Deno of its own, in $library. That works the same as a single binary."
  form=bundle
  run_script install_bundle.ts "$library" "$draft" "$program" || fail "the build failed." "Nothing was changed."
}

run_script() {
  script=$1
  shift
  (cd "$checkout" && node_modules/deno/deno run --quiet --allow-all "scripts/$script" "$@")
}

# Each file takes its place in one rename, since open grids go on starting the program by its path.
put_in_place() {
  chmod 755 "$draft"
  installed=$("$draft" --version) || installed=''
  [ "$installed" = "agentgrid ${version:-${installed#* }}" ] ||
    fail "the new program does not run here${version:+ as agentgrid $version}." "Nothing was changed."
  printf '#!/bin/sh\nexec %s mcp-serve "$@"\n' "$(quoted "$program")" >"$draft-mcp"
  chmod 755 "$draft-mcp"
  mv -f "$draft" "$program"
  mv -f "$draft-mcp" "$program-mcp"
  # An earlier bundle's Deno is no longer started. Its chunks stay for the servers that still run.
  [ $form = bundle ] || rm -f "$library/deno"
  say "Installed $installed as $program"
}

check_path() {
  found=$(command -v agentgrid) || found=''
  case :$PATH: in
    *:"$bin":* | *:"$bin"/:*)
      # shellcheck disable=SC3013
      [ "$found" -ef "$program" ] || say "Another agentgrid comes first on your PATH: $found"
      ;;
    *) say "$bin is not on your PATH. Add this to your shell's start-up file:" "  export PATH=$(quoted "$bin"):\"\$PATH\"" ;;
  esac
}

# Stdin may be this script, so the answer comes from the terminal. With none, or none that shows this, it is no.
agrees() {
  [ -n "$may_ask" ] && [ -t 2 ] && (: </dev/tty) 2>/dev/null || return 1
  printf '%s [y/N] ' "$1" >&2
  read -r answer </dev/tty || return 1
  case $answer in
    [yY] | [yY][eE][sS]) ;;
    *) return 1 ;;
  esac
}

tmux_installer() {
  for line in 'brew install' 'apt-get install -y' 'dnf install -y' 'yum install -y' 'pacman -S --noconfirm' \
    'zypper install -y' 'port install'; do
    has "${line%% *}" || continue
    [ "${line%% *}" = brew ] || [ "$(id -u)" = 0 ] || line="sudo $line"
    echo "$line tmux"
    return
  done
}

offer_tmux() {
  case $(tmux -V 2>/dev/null) in
    '') say "agentgrid needs tmux 3.2 or later, which is not installed." ;;
    'tmux '[012].* | 'tmux 3.'[01] | 'tmux 3.'[01][a-z]) say "agentgrid needs tmux 3.2 or later, and this is $(tmux -V)." ;;
    *) return 0 ;;
  esac
  installer=$(tmux_installer)
  [ -n "$installer" ] || return 0
  if agrees "Run \`$installer\` now?"; then
    $installer </dev/tty || say "tmux was not installed."
  else
    say "Install it with: $installer"
  fi
}

offer_init() {
  if agrees "Run \`agentgrid init\` now, so that your coding agents can drive a grid?"; then
    # macOS cannot poll /dev/tty, so it gets the terminal that stderr is open on.
    "$program" init <&2 >&2 || say "You can run \`agentgrid init\` again at any time."
  else
    say "To let your coding agents drive a grid, run: agentgrid init"
  fi
}

main() {
  [ -z "${ZSH_VERSION:-}" ] || emulate sh
  set -eu
  read_flags "$@"
  bin=$prefix/bin program=$prefix/bin/agentgrid library=$prefix/lib/agentgrid
  { mkdir -p "$bin" && [ -w "$bin" ]; } || fail "cannot write to $bin. Choose another place with --prefix."
  for file in "$program" "$program-mcp"; do
    [ ! -d "$file" ] || fail "$file is a folder."
  done
  # Beside the program, so that a rename is atomic; and /tmp may forbid running programs.
  work=$(mktemp -d "$bin/.agentgrid-install.XXXXXX")
  draft=$work/agentgrid
  trap 'rm -rf "$work"' EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  find_checkout
  if [ -n "$checkout" ] && [ -z "$wants_release$version" ]; then build_from_source; else fetch_release; fi
  put_in_place
  check_path
  offer_tmux
  offer_init
  say "Next, see what it does, with no agent or key: agentgrid demo"
}

{ main "$@" </dev/null; }
