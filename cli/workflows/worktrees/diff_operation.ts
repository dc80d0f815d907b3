import * as z from "zod/mini";
import { readLedger } from "../../features/ledger/entries.ts";
import { ANY_AGENT, requireWorktree, selectEntry } from "../../features/ledger/targets.ts";
import { GRID } from "../../features/panes/inputs.ts";
import {
  type FileChange,
  filesChanged,
  forkOf,
  patchesOf,
  totalsOf,
  touchedAt,
} from "../../features/worktrees/changes.ts";
import { readProject } from "../../features/worktrees/project.ts";
import { protectedChanges } from "../../features/worktrees/protection.ts";
import { takeSnapshot } from "../../features/worktrees/snapshot.ts";
import { listOf } from "../../features/worktrees/unsaved.ts";
import { defineOperation, toggle } from "../../platform/operation.ts";
import { isoSeconds } from "../../platform/time.ts";
import type { Cell, View } from "../../platform/view.ts";

const PATCH_LENGTH = 10_000_000;
/** A model's context is smaller than a terminal's scrollback. */
const TOOL_PATCH_LENGTH = 60_000;

export interface Diff {
  id: string;
  label: string;
  worktree: string;
  base: string | null;
  /** The commit that it is compared with. */
  base_commit: string;
  files: (FileChange & { modified_at: string; protected: boolean })[];
  added: number;
  deleted: number;
  patch?: string;
  /** The patch stops before its end. */
  truncated?: true;
  warning?: string;
}

function presentPatch(patch: string): Cell[] {
  let isInHunk = false;
  return patch.replace(/\n$/, "").split(/\r?\n/).map((text) => {
    isInHunk = text.startsWith("@@") || (isInHunk && !text.startsWith("diff --git "));
    if (!isInHunk) return { text, tone: text.startsWith("diff") ? "attention" : "quiet" };
    return { text, tone: ({ "@": "busy", "+": "good", "-": "bad" } as const)[text[0] ?? ""] ?? "plain" };
  });
}

function present({ label, base, files, added, deleted, patch, truncated, warning }: Diff): View {
  const flagged = files.filter((file) => file.protected).map(({ path }) => path);
  const notes = [
    flagged.length > 0 && `It changes protected files: ${listOf(flagged)}`,
    truncated && "The patch is cut short.",
    warning,
  ];
  const rows = files.map((file) => [
    file.from ? `${file.from} → ${file.path}` : file.path,
    file.status,
    { text: file.added === null ? "binary" : `+${file.added}`, tone: "good" as const },
    { text: file.deleted === null ? "" : `-${file.deleted}`, tone: "bad" as const },
  ]);
  const total = `${files.length} ${files.length === 1 ? "file" : "files"}, +${added} -${deleted}`;
  const body = patch === undefined
    ? [{ columns: ["File", "Change", "Added", "Deleted"], rows }, total]
    : presentPatch(patch);
  return [
    ...(files.length > 0 ? body : [`${label} has no changes against ${base ?? "its base"}.`]),
    ...notes.flatMap((text) => text ? [{ text, tone: "attention" as const }] : []),
  ];
}

export default defineOperation({
  effect: "read",
  details: "It covers commits, uncommitted edits and untracked files, with the newest file first.",
  input: z.object({ target: ANY_AGENT, stat: toggle("Only the files, and their counts of lines"), grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { showsView: true },

  async run(context, input): Promise<Diff> {
    const entry = selectEntry(context, await readLedger(context), input);
    const worktree = requireWorktree(entry);
    const snapshot = await takeSnapshot(context, worktree);
    const fork = await forkOf(context, snapshot);
    const [changes, flagged, patches] = await Promise.all([
      filesChanged(context, snapshot, fork),
      protectedChanges(context, snapshot, { fork, project: readProject(worktree) }),
      input.stat ? undefined : patchesOf(context, snapshot, fork),
    ]);
    const ordered = changes.map((file, at) => ({ file, at, time: touchedAt(`${worktree.path}/${file.path}`) })).sort((
      a,
      b,
    ) => b.time - a.time);
    const patch = patches && ordered.map(({ at }) => patches[at]).join("");
    const limit = context.isTool ? TOOL_PATCH_LENGTH : PATCH_LENGTH;
    return {
      id: entry.record.id,
      label: entry.label,
      worktree: worktree.path,
      base: worktree.base,
      base_commit: fork,
      files: ordered.map(({ file, time }) => (
        { ...file, modified_at: isoSeconds(time), protected: flagged.includes(file.from ?? file.path) }
      )),
      ...totalsOf(changes),
      ...(patch !== undefined && { patch: patch.slice(0, limit).toWellFormed() }),
      ...((patch?.length ?? 0) > limit && { truncated: true }),
      ...(snapshot.trouble && { warning: `Some files are left out: ${snapshot.trouble}` }),
    };
  },
  present,
});
