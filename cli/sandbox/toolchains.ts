// The programs that the user has installed outside the system's folders, without the keys that are often beside them.
import { realPathOf, statOf, unlessUnreadable } from "../platform/files.ts";
import { basename, dirname, isWithin } from "../platform/paths.ts";
import { commandsIn, SHELL_NAME } from "../platform/shell.ts";
import type { Environment } from "../platform/state_folder.ts";

/** What the programs in a `bin` or `shims` folder need of the folder above it. */
const BESIDE = "bin lib lib64 libexec include share conf pyvenv.cfg versions installs plugins tools".split(" ");
/** Toolchains that are not beside their programs, under the home folder. */
const IN_HOME = [
  ".rustup",
  ".local/lib",
  ".local/share/uv/python",
  ".local/share/mise",
  ".config/mise",
  ".tool-versions",
];
const SYSTEM = /^\/(usr|bin|sbin|nix\/store)(\/|$)/;
const INTERPRETER = /^(node|deno|bun|python[\d.]*|ruby|perl|php)$/;

function folderWithNeeds(folder: string, home: string): string[] {
  const packages = /^.*?\/node_modules(?=\/|$)/.exec(folder)?.[0];
  if (packages) return [packages];
  const prefix = dirname(folder);
  // These hold much else, and a project's own folders are no toolchain.
  const isShared = prefix === home || prefix === `${home}/.local` || statOf(`${prefix}/.git`);
  if (isShared || !/^(s?bin|shims)$/.test(basename(folder))) return [folder];
  const sources = statOf(`${prefix}/VERSION`) ? ["VERSION", "src", "pkg", "go.env"] : [];
  return [folder, ...[...BESIDE, ...sources].map((name) => `${prefix}/${name}`)];
}

/** A program, and the package that it is really in. */
export function programPaths(path: string, home: string): string[] {
  const real = unlessUnreadable(() => Deno.realPathSync(path));
  if (!real || !statOf(real)?.isFile) return [];
  const isInPackage = /\/node_modules\/|\/bin\/[^/]+$/.test(real) && !SYSTEM.test(real);
  return [path, ...(isInPackage ? folderWithNeeds(dirname(real), home) : [real])];
}

/** `work` is left out, since its links lead wherever the worker has made them lead. */
export function toolchainPaths({ PATH = "", HOME = "/" }: Environment, work: string): string[] {
  const folders = PATH.split(":").map((folder) => folder.replace(/\/+$/, ""))
    .filter((folder) => folder.startsWith("/") && !SYSTEM.test(folder) && !isWithin(folder, work));
  const found = folders.flatMap((folder) => {
    const entries = unlessUnreadable(() => [...Deno.readDirSync(folder)]);
    const links = entries?.flatMap(({ name, isSymlink }) => isSymlink ? programPaths(`${folder}/${name}`, HOME) : []);
    return links
      ? [...folderWithNeeds(folder, HOME), ...folderWithNeeds(realPathOf(folder) ?? folder, HOME), ...links]
      : [];
  });
  return [...found, ...IN_HOME.map((name) => `${HOME}/${name}`)];
}

/** The programs that a command names by their whole paths, and the scripts that it gives to interpreters. */
export function scriptsIn(argv: readonly string[], line = ""): string[] {
  return [argv, ...commandsIn(line)].flatMap((words) => {
    const [program = "", ...args] = words.filter((word) => !/^(\w+=|exec$|env$|-)/.test(word));
    const takesScript = SHELL_NAME.test(basename(program)) || INTERPRETER.test(basename(program));
    return [program, (takesScript && args.find((word) => word !== "run")) || ""];
  }).filter((word) => word.startsWith("/"));
}
