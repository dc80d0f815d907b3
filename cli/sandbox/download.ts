import { accessSync, constants } from "node:fs";
import type { Context } from "../platform/context.ts";
import { AgentgridError, usageError } from "../platform/errors.ts";
import { statOf, typedPath } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { dirname, isWithin } from "../platform/paths.ts";
import { shellLine } from "../platform/shell.ts";
import { isoSeconds } from "../platform/time.ts";
import { placeDownload } from "./place_download.ts";
import type { Sandbox } from "./sandbox.ts";
import { Tail } from "./tail.ts";
import { brokenDownload, type Member, Unpacker } from "./unpack.ts";

export interface Request {
  paths: string[];
  destination: string;
}

interface Omission {
  path: string;
  reason: string;
}

export interface Downloads {
  /** Files that are new or changed here. */
  written: string[];
  /** The written files that replaced a file, which is kept under the same path in `backups`. */
  replaced: string[];
  backups: string | null;
  /** Entries inside a requested folder that are never downloaded, such as links. */
  skipped: Omission[];
  failed: Omission[];
}

/** A name in its plain form, or undefined if it could lead out of the folder that it is relative to. */
export function pathBelow(name: string): string | undefined {
  const parts = name.split("/").filter((part) => part !== "" && part !== ".");
  if (name === "" || name.startsWith("/") || name.includes("\0") || parts.includes("..")) return undefined;
  return parts.join("/") || ".";
}

/** Hooks and settings there would run at the user's next git command. macOS ignores case and format characters. */
function isGitInternal(path: string): boolean {
  return /(^|\/)\.git(\/|$)/i.test(path.replace(/\p{Cf}/gu, ""));
}

/** Checks the destination first, since an error after the command had run would lose its results. */
function checkDestination(destination: string, paths: readonly string[]): void {
  const hint = "--download-to takes the folder that downloads go into.";
  for (const path of paths) {
    let nearest = `${destination}/${path}`;
    try {
      // What is in the way below the destination fails only that path, later.
      while (nearest.length > destination.length ? !statOf(nearest)?.isDirectory : !statOf(nearest)) {
        nearest = dirname(nearest);
      }
      if (statOf(nearest)?.isDirectory) accessSync(nearest, constants.W_OK);
    } catch {
      throw usageError(`Cannot write to ${nearest.replace(/\/\.$/, "")}`, hint);
    }
    if (!statOf(nearest)?.isDirectory) throw usageError(`${nearest} is not a folder`, hint);
  }
}

/** Checks what can be checked before anything runs. */
export function requestOf(context: Context, names: readonly string[], folder = "."): Request {
  const paths = names.map((name) => {
    const path = pathBelow(name);
    if (path && !isGitInternal(path)) return path;
    throw usageError(`Cannot download "${name}"`, "Give a path below the command's folder, without .. or .git.");
  });
  const destination = typedPath(folder, context.cwd, context.env.HOME);
  checkDestination(destination, paths);
  return { paths: [...new Set(paths)], destination };
}

async function fetchMembers(sandbox: Sandbox, paths: readonly string[], scratch: string): Promise<Member[]> {
  Deno.mkdirSync(`${scratch}/download`);
  using unpacker = new Unpacker(`${scratch}/download`);
  const errorOutput = new Tail(300);
  // tar runs inside, so a link there leads to nothing that the command could not read itself.
  const line = `for path in ${shellLine(paths.map((path) => `./${path}`))}; do ` +
    `if [ -e "$path" ] || [ -L "$path" ]; then printf '%s\\0' "$path"; fi; ` +
    "done | COPYFILE_DISABLE=1 tar -cf - --null -T -";
  const exitCode = await sandbox.fetch(
    line,
    (stream, bytes) => stream === "stdout" ? unpacker.write(bytes) : errorOutput.add(bytes),
  );
  if (exitCode !== 0) throw brokenDownload(errorOutput.text.trim());
  return unpacker.finish();
}

function reasonToSkip({ kind }: Member, path: string): string | undefined {
  if (isGitInternal(path)) return "it is git's own";
  return kind === "link" ? "it is a link" : kind === "special" ? "it is not a regular file" : undefined;
}

/** Brings back what was asked for and nothing else, whatever the sandbox sends. */
export async function download(
  context: Context,
  sandbox: Sandbox,
  { paths, destination, scratch }: Request & { scratch: string },
): Promise<Downloads> {
  const members = await fetchMembers(sandbox, paths, scratch);
  const backups = `${context.state.root}/replaced/${isoSeconds(Date.now()).replaceAll(":", "")}-${newId(4)}`;
  const result: Downloads = { written: [], replaced: [], backups: null, skipped: [], failed: [] };
  const seen = new Set<string>();
  Deno.mkdirSync(destination, { recursive: true });

  for (const member of members) {
    const path = pathBelow(member.name);
    if (!path || !paths.some((asked) => asked === "." || isWithin(path, asked))) {
      result.failed.push({ path: member.name, reason: "it was not asked for" });
      continue;
    }
    // Decoding has lost bytes of this name, so several files may now have the same one.
    if (path.includes("\ufffd") && !isGitInternal(path)) {
      result.failed.push({ path, reason: "its name is not UTF-8" });
      continue;
    }
    if (seen.has(path)) continue;
    seen.add(path);
    const reason = reasonToSkip(member, path);
    if (reason) {
      const isInsideGit = isGitInternal(path.replace(/[^/]*$/, ""));
      if (!isInsideGit) result[paths.includes(path) ? "failed" : "skipped"].push({ path, reason });
      continue;
    }
    if (path === ".") continue;
    const placement = placeDownload(member, path, { destination, backups });
    if (placement.outcome === "refused") result.failed.push({ path, reason: placement.reason });
    else if (placement.outcome !== "unchanged") result.written.push(path);
    if (placement.outcome === "replaced") result.replaced.push(path);
  }
  const missing = paths.filter((path) => !seen.has(path));
  result.failed.push(...missing.map((path) => ({ path, reason: "it is not in the sandbox" })));
  return { ...result, backups: result.replaced.length > 0 ? backups : null };
}

function someOf(items: readonly string[]): string {
  return items.slice(0, 5).join(", ") + (items.length > 5 ? ` and ${items.length - 5} more` : "");
}

function listed(omissions: readonly Omission[]): string {
  return someOf(omissions.map(({ path, reason }) => `${path} (${reason})`));
}

export function noticesOf({ written, replaced, backups, skipped }: Downloads): string[] {
  return [
    written.length > 0 && `Downloaded ${someOf(written)}`,
    replaced.length > 0 && `Replaced ${someOf(replaced)}. What was there is kept in ${backups}`,
    skipped.length > 0 && `Left out ${listed(skipped)}`,
  ].filter((notice) => notice !== false);
}

export function failureOf({ failed }: Downloads): AgentgridError | undefined {
  if (failed.length === 0) return undefined;
  return new AgentgridError("download_incomplete", `Could not download ${listed(failed)}`, {
    hint: "A path is relative to the folder that the command starts in, and is no pattern. " +
      "--download-to DIR names another destination.",
  });
}
