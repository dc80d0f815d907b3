import { realPathOf, statOf, unlessMissing } from "../platform/files.ts";
import { isWithin } from "../platform/paths.ts";
import type { Confinement, WorkerPolicy } from "./confinement.ts";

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

function hidingMounts(given: readonly string[], { isSealed }: { isSealed: boolean }): string[] {
  const hidden = [...given, ...(Deno.uid() === 0 ? closedToOthers("/etc") : [])];
  const isBelow = (path: string, folders: readonly string[]): boolean =>
    folders.some((folder) => path !== folder && isWithin(path, folder));
  const visible = [...new Set(hidden)].filter((path) => isBelow(path, SYSTEM_FOLDERS));
  return visible.filter((path) => !isBelow(path, visible)).flatMap((path) =>
    statOf(path)?.isDirectory
      ? ["--tmpfs", path, ...(isSealed ? ["--remount-ro", path] : [])]
      : ["--ro-bind", "/dev/null", path]
  );
}

function networkAccess(): string[] {
  // Under systemd this is a link into /run.
  const resolver = realPathOf("/etc/resolv.conf");
  return ["--share-net", ...(resolver ? ["--ro-bind", resolver, resolver] : [])];
}

/** It stays in the terminal's session, or it would hear of no resize and no Ctrl-C. */
function planWorker({ scratch, hidden, readable, writable, fixed, shared }: WorkerPolicy): string[] {
  const binds = (option: string, paths: readonly string[]): string[] => paths.flatMap((path) => [option, path, path]);
  return [
    "--unshare-all",
    "--die-with-parent",
    "--cap-drop",
    "ALL",
    ...systemMounts(),
    ...hidingMounts(hidden, { isSealed: false }),
    "--proc",
    "/proc",
    "--dev",
    "/dev",
    ...scratch.flatMap((path) => ["--tmpfs", path]),
    ...networkAccess(),
    ...binds(
      "--ro-bind-try",
      readable.filter((path) =>
        !SYSTEM_FOLDERS.some((folder) => isWithin(path, folder)) ||
        hidden.some((folder) => isWithin(path, folder))
      ),
    ),
    ...binds("--bind", writable),
    ...binds("--ro-bind", fixed),
    ...shared.flatMap(({ from, to, isWritable }) => [isWritable ? "--bind" : "--ro-bind", from, to]),
    "--remount-ro",
    "/",
    "--",
  ];
}

export const BUBBLEWRAP: Confinement = {
  program: "bwrap",
  hints: {
    missing: "Install the package bubblewrap, or set E2B_API_KEY to use E2B.",
    refused: "bubblewrap needs user namespaces, which containers and AppArmor may forbid. E2B works without them.",
  },
  workerHints: {
    missing: "Install the package bubblewrap, or use --allow edits.",
    refused: "bubblewrap needs user namespaces, which containers and AppArmor may forbid. --allow edits needs none.",
  },
  hasMounts: true,
  planWorker,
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
      ...hidingMounts(hidden, { isSealed: true }),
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
