import { realPathOf } from "../platform/files.ts";
import { ancestry, dirname } from "../platform/paths.ts";
import type { Confinement, WorkerPolicy } from "./confinement.ts";

// In a profile the last rule that matches wins. Mach services are named one by one, since launchd, the keychain and
// the pasteboard would each act for the command. So are sysctls: `kern.procargs2` holds other processes' variables.
const BASE = `(version 1)
(deny default)
(allow process-fork process-exec)
(allow signal (target same-sandbox))
(allow process-info* (target same-sandbox))
(allow ipc-posix-sem)
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.maxfilesperproc" "kern.ngroups" "kern.usrstack64" "kern.version"
    "sysctl.proc_cputype" "sysctl.proc_translated" "vm.loadavg"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
(allow file-read-metadata)
(allow file-read* file-map-executable
  (literal "/") (subpath "/usr") (subpath "/bin") (subpath "/sbin") (subpath "/opt") (subpath "/nix/store")
  (subpath "/System/Library") (subpath "/System/Cryptexes") (subpath "/System/Volumes/Preboot/Cryptexes")
  (subpath "/Library/Apple") (subpath "/Library/Developer") (subpath "/Library/Frameworks") (subpath "/Library/Java")
  (subpath "/Applications/Xcode.app") (subpath "/private/etc") (subpath "/private/var/select")
  (subpath "/private/var/db/dyld") (subpath "/private/var/db/timezone")
  (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write-data (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd"))`;

// Allows IP addresses only, so that Unix sockets stay closed, except the DNS resolver's.
const NETWORK = `(allow system-socket)
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip "*:*"))
(allow mach-lookup (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
  "com.apple.trustd" "com.apple.trustd.agent"))`;

// An agent draws on a terminal, runs commands in terminals of their own, and watches files.
const TERMINALS = `(allow pseudo-tty sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-read* file-write-data file-ioctl (literal "/dev/tty") (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))
(allow mach-lookup (global-name "com.apple.FSEvents"))`;

type Filters = (kind: "subpath" | "literal", matched: readonly string[]) => string;

/** Paths are passed as parameters, so that none of their characters is parsed as profile syntax. */
function argumentsOf(rules: (filters: Filters) => string[]): string[] {
  const paths: string[] = [];
  const profile = rules((kind, matched) =>
    matched.map((path) => `(${kind} (param "PATH${paths.push(path) - 1}"))`).join(" ")
  );
  return [...paths.flatMap((path, index) => ["-D", `PATH${index}=${path}`]), "-p", [BASE, ...profile].join("\n"), "--"];
}

function planWorker({ scratch, hidden, readable, writable, fixed, shared }: WorkerPolicy): string[] {
  const real = (paths: readonly string[]): string[] => paths.flatMap((path) => realPathOf(path) ?? []);
  const own = real([...scratch, ...writable]);
  const logins = real(shared.flatMap(({ from, isWritable }) => isWritable ? from : []));
  const seen = [...own, ...logins, ...real(readable)];
  return argumentsOf((filters) => [
    TERMINALS,
    NETWORK,
    `(deny file-read* (subpath "/Users") ${filters("subpath", hidden)})`,
    `(allow file-read-metadata ${filters("literal", [...new Set(seen.flatMap(ancestry))])})`,
    `(allow file-read* file-map-executable ${filters("subpath", seen)})`,
    `(allow file-write* network-bind network-outbound ${filters("subpath", [...own, ...logins])})`,
    `(deny file-write-unlink ${filters("literal", [...own, ...logins])})`,
    `(deny file-write* (literal "/") ${filters("subpath", real(fixed))})`,
  ]);
}

export const SEATBELT: Confinement = {
  program: "sandbox-exec",
  hints: {
    missing: "It is part of macOS: put /usr/bin on PATH, or set E2B_API_KEY to use E2B.",
    refused: "sandbox-exec cannot run inside another sandbox, such as an agent's own. E2B can.",
  },
  workerHints: {
    missing: "It is part of macOS: put /usr/bin on PATH, or use --allow edits.",
    refused: "sandbox-exec cannot run inside another sandbox, such as an agent's own. --allow edits needs none.",
  },
  hasMounts: false,
  planWorker,
  plan: ({ folders, hidden, hasNetwork }) => ({
    inside: folders,
    args: argumentsOf((filters) => {
      const own = filters("subpath", Object.values(folders));
      return [
        `(deny file-read* file-read-metadata (subpath "/Users") ${filters("subpath", hidden)})`,
        `(allow file-read-metadata ${filters("literal", ancestry(dirname(folders.work)))})`,
        `(allow file-read* file-read-metadata file-write* file-map-executable ${own})`,
        `(allow network-bind network-outbound ${own})`,
        ...(hasNetwork ? [NETWORK] : []),
      ];
    }),
  }),
};
