import { ancestry, dirname } from "../platform/paths.ts";
import type { Confinement } from "./confinement.ts";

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

export const SEATBELT: Confinement = {
  program: "sandbox-exec",
  hints: {
    missing: "It is part of macOS: put /usr/bin on PATH, or set E2B_API_KEY to use E2B.",
    refused: "sandbox-exec cannot run inside another sandbox, such as an agent's own. E2B can.",
  },
  plan({ folders, hidden, hasNetwork }) {
    // Paths are passed as parameters, so that none of their characters is parsed as profile syntax.
    const paths: string[] = [];
    const filters = (kind: "subpath" | "literal", matched: readonly string[]): string =>
      matched.map((path) => `(${kind} (param "PATH${paths.push(path) - 1}"))`).join(" ");
    const own = filters("subpath", Object.values(folders));
    const profile = [
      BASE,
      `(deny file-read* file-read-metadata (subpath "/Users") ${filters("subpath", hidden)})`,
      `(allow file-read-metadata ${filters("literal", ancestry(dirname(folders.work)))})`,
      `(allow file-read* file-read-metadata file-write* file-map-executable ${own})`,
      `(allow network-bind network-outbound ${own})`,
      ...(hasNetwork ? [NETWORK] : []),
    ];
    const parameters = paths.flatMap((path, index) => ["-D", `PATH${index}=${path}`]);
    return { inside: folders, args: [...parameters, "-p", profile.join("\n"), "--"] };
  },
};
