import { realPathOf, statOf, unlessMissing } from "../platform/files.ts";
import { isWithin } from "../platform/paths.ts";
import type { Confinement } from "./confinement.ts";

/** Nothing else of the host is mounted. A read-only mount of all of it would still let a command connect to sockets. */
const SYSTEM_FOLDERS = ["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/nix/store"];
const INSIDE = { work: "/sandbox/work", home: "/sandbox/home", tmp: "/tmp" };

/**
 * The paths in a folder that others may not read. A command run as root owns them, and could read them without
 * capabilities.
 */
function closedToOthers(folder: string): string[] {
  const entries = unlessMissing(() => Array.from(Deno.readDirSync(folder))) ?? [];
  return entries.filter(({ isSymlink }) => !isSymlink).flatMap(({ name, isDirectory }) => {
    const path = `${folder}/${name}`;
    if (((statOf(path)?.mode ?? 0o004) & 0o004) === 0) return [path];
    return isDirectory ? closedToOthers(path) : [];
  });
}

function systemMounts(): string[] {
  return SYSTEM_FOLDERS.flatMap((path) => {
    const info = unlessMissing(() => Deno.lstatSync(path));
    if (!info) return [];
    return info.isSymlink ? ["--symlink", Deno.readLinkSync(path), path] : ["--ro-bind", path, path];
  });
}

function hidingMounts(hidden: readonly string[]): string[] {
  const isBelow = (path: string, folders: readonly string[]): boolean =>
    folders.some((folder) => path !== folder && isWithin(path, folder));
  const visible = [...new Set(hidden)].filter((path) => isBelow(path, SYSTEM_FOLDERS));
  return visible.filter((path) => !isBelow(path, visible)).flatMap((path) =>
    statOf(path)?.isDirectory ? ["--tmpfs", path, "--remount-ro", path] : ["--ro-bind", "/dev/null", path]
  );
}

function networkAccess(): string[] {
  // Under systemd this is a link into /run.
  const resolver = realPathOf("/etc/resolv.conf");
  return ["--share-net", ...(resolver ? ["--ro-bind", resolver, resolver] : [])];
}

export const BUBBLEWRAP: Confinement = {
  program: "bwrap",
  hints: {
    missing: "Install the package bubblewrap, or set E2B_API_KEY to use E2B.",
    refused: "bubblewrap needs user namespaces, which containers and AppArmor may forbid. E2B works without them.",
  },
  plan: ({ folders, hidden, hasNetwork }) => ({
    inside: INSIDE,
    args: [
      "--unshare-all",
      "--die-with-parent",
      "--new-session",
      "--cap-drop",
      "ALL",
      "--hostname",
      "localhost",
      ...systemMounts(),
      ...hidingMounts([...hidden, ...(Deno.uid() === 0 ? closedToOthers("/etc") : [])]),
      "--proc",
      "/proc",
      "--dev",
      "/dev",
      ...(["work", "home", "tmp"] as const).flatMap((name) => ["--bind", folders[name], INSIDE[name]]),
      ...(hasNetwork ? networkAccess() : []),
      "--remount-ro",
      "/",
      "--",
    ],
  }),
};
