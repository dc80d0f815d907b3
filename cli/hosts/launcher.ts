// The command that ssh hands to the user's shell on a host. That may be fish or csh, so it only starts sh, on a script
// in single quotes that all of them read alike: one line, with no `!`, no single quote and no doubled backslash.
import type { Host } from "./hosts.ts";
import { frameLine, type Handover, MARK } from "./protocol.ts";

const USUAL_FOLDERS = "$HOME/.local/bin:/usr/local/bin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin";

// ssh reads no profile, and that is where people set their PATH and their agents' keys. A login shell is only asked for
// its variables, so whatever else a profile does cannot get in the way. csh takes no `-c` beside `-l`.
const LOG_IN = [
  "path_given=$PATH",
  `ask="exec /bin/sh -c \\"echo; echo ${MARK}; export -p; echo ${MARK}end\\""`,
  'log_in() { case $SHELL in *csh) echo "$ask" | "$SHELL" -l;; *) "$SHELL" -l -c "$ask" </dev/null;; esac; }',
  // A process that a profile starts can hold the pipe open, so sed quits at the second marker.
  `command eval "$(log_in 2>/dev/null | sed -n -e "1,/^${MARK}/d" -e "/^${MARK}end/q" -e p)" 2>/dev/null`,
  `PATH=$PATH:$path_given:${USUAL_FOLDERS}`,
];

function commandFor({ program }: Host, words: string): string {
  const path = `"${program?.replace(/^~(?=\/)/, () => "$HOME") ?? "agentgrid"}"`;
  const script = [
    ...program === null ? LOG_IN : [],
    `test -x "$(command -v ${path})" && exec ${path} ${words}`,
    `echo "${frameLine({ missing: true }).trim().replaceAll('"', '\\"')}"`,
    "exit 127",
  ];
  return `exec /bin/sh -c '${script.join("; ")}'`;
}

export function serveCommand(host: Host): string {
  return commandFor(host, "_serve");
}

export function handoverCommand(host: Host, handover: Omit<Handover, "cwd">): string {
  const bytes = new TextEncoder().encode(JSON.stringify({ ...handover, cwd: host.cwd }));
  return commandFor(host, `_handover ${bytes.toHex()}`);
}
