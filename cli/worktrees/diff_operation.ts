import * as z from "zod/mini";
import { AgentgridError } from "../platform/errors.ts";
import { defineOperation, toggle } from "../platform/operation.ts";
import { lackError, summaryOf } from "../platform/task_records.ts";
import { isoSeconds } from "../platform/time.ts";
import { type Cell, listOf, type View } from "../platform/view.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import { GRID } from "../terminal/panes/inputs.ts";
import { ANY_AGENT, lookUpAgentOrTask, requireWorktree } from "../terminal/registry/targets.ts";
import { type FileChange, filesChanged, patchesOf, snapshotIdOf, totalsOf } from "./changes.ts";
import { touchedAt } from "./file_times.ts";
import { generatedAmong } from "./generated.ts";
import { historyOf } from "./history.ts";
import { mergedDiff } from "./merged_diff.ts";
import { NO_PROJECT, type Project, readProject } from "./project.ts";
import { protectedChanges } from "./protection.ts";
import { checksOf, projectRules } from "./rules.ts";
import { scratchForSnapshots, takeSnapshot } from "./snapshot.ts";
import { leftOutOf } from "./unfinished.ts";

export interface Diff {
  id: string;
  label: string;
  /** Null for a task that has merged, whose `commit` is shown. */
  worktree: string | null;
  commit?: string;
  base: string | null;
  /** The commit that it is compared with. */
  base_commit: string;
  /** Names this state of the work, for `merge --expect`. */
  snapshot: string;
  /** The check that `merge` would run. */
  check: string | null;
  files: (FileChange & { modified_at: string; protected: boolean; generated: boolean })[];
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

function present({ label, base, files, added, deleted, patch, truncated, warning, snapshot, commit }: Diff): View {
  const flagged = files.filter((file) => file.protected).map(({ path }) => path);
  const notes = [
    flagged.length > 0 && `It changes protected files: ${listOf(flagged)}`,
    truncated && "The patch is cut short at 10 MB. `git diff` in the worktree shows any one file.",
    warning,
  ];
  const rows = files.map((file) => [
    file.from ? `${file.from} → ${file.path}` : file.path,
    file.status,
    { text: file.added === null ? "binary or large" : `+${file.added}`, tone: "good" as const },
    { text: file.deleted === null ? "" : `-${file.deleted}`, tone: "bad" as const },
  ]);
  const total = `${files.length} ${files.length === 1 ? "file" : "files"}, +${added} -${deleted}`;
  const body = patch === undefined
    ? [{ columns: ["File", "Change", "Added", "Deleted"], rows }, total]
    : presentPatch(patch);
  return [
    // On top, since git takes no notice of what comes before a patch.
    ...(files.length > 0
      ? [{ text: commit ? `Merged as ${commit}` : `Snapshot ${snapshot}`, tone: "quiet" as const }, ...body]
      : [`${label} has no changes against ${base ?? "its base"}.`]),
    ...notes.flatMap((text) => text ? [{ text, tone: "attention" as const }] : []),
  ];
}

/** A broken project file stops a merge, but must not stop a diff. */
function projectOrFault(worktree: Worktree): { project: Project; fault?: string } {
  try {
    return { project: readProject(worktree) };
  } catch (error) {
    if (!(error instanceof AgentgridError)) throw error;
    return { project: NO_PROJECT, fault: error.message };
  }
}

export default defineOperation({
  effect: "read",
  details:
    "It covers commits, uncommitted edits and untracked files, with the newest file first. For a task that has merged, it shows what that changed.",
  input: z.object({ target: ANY_AGENT, stat: toggle("Only the files, and their counts of lines"), grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "It covers commits, uncommitted edits and untracked files.", showsView: true },

  async run(context, input): Promise<Diff> {
    const agent = await lookUpAgentOrTask(context, input);
    if (!("record" in agent)) {
      const { id, title, commit } = summaryOf(agent);
      if (!commit) throw lackError(agent, "agent");
      const named = { id: agent.agent ?? id, label: `${id} ${title}`, worktree: null, commit, base: null, check: null };
      return { ...named, ...await mergedDiff(context, agent, commit, input.stat) };
    }
    const worktree = requireWorktree(agent);
    await using scratch = await scratchForSnapshots(context);
    const { project, fault } = projectOrFault(worktree);
    const snapshot = await takeSnapshot(context, worktree, { scratch });
    const [{ fork, bases }, rules] = await Promise.all([historyOf(snapshot), projectRules(context, worktree, project)]);
    const [changes, flagged, leftOut] = await Promise.all([
      filesChanged(snapshot, fork),
      protectedChanges(snapshot, fork, rules),
      leftOutOf(context, snapshot),
    ]);
    const [generated, { patches, isCut } = {}] = await Promise.all([
      generatedAmong(snapshot.git, changes),
      input.stat ? undefined : patchesOf(snapshot, fork, changes),
    ]);
    // Files past the end of a patch that is cut short come last, so that the two lists stay in step.
    const ordered = changes.map((file, at) => ({ file, at, time: touchedAt(`${worktree.path}/${file.path}`) }))
      .sort((a, b) => Number(!patches?.[a.at]) - Number(!patches?.[b.at]) || b.time - a.time);
    const names = leftOut?.files.length ? ` (${listOf(leftOut.files)})` : "";
    const warning = [leftOut && `Some work is left out, and it cannot be merged: ${leftOut.detail}${names}.`, fault]
      .filter(Boolean).join(" ");
    return {
      id: agent.record.id,
      label: agent.label,
      worktree: worktree.path,
      base: worktree.base,
      base_commit: bases.at(-1) ?? fork,
      snapshot: snapshotIdOf(snapshot, fork),
      check: checksOf(rules, worktree).join(" && ") || null,
      files: ordered.map(({ file, time }) => ({
        ...file,
        modified_at: isoSeconds(time),
        protected: flagged.includes(file.from ?? file.path),
        generated: generated.has(file.path),
      })),
      ...totalsOf(changes),
      ...(patches && { patch: ordered.map(({ at }) => patches[at]).join("") }),
      ...(isCut && { truncated: true }),
      ...(warning && { warning }),
    };
  },
  present,
});
