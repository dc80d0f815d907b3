// The files of a diff as the page lists them, and where a comment belongs in one.
import type { Diff } from "../../../../worktrees/diff_operation.ts";
import type { Comment } from "../../review/records.ts";
import { parsePatch, type PatchLine } from "./patch.ts";

const LARGE = { lines: 500, lineLength: 5000 };
const CODE_KEPT = 1000;

export type ChangedFile = Diff["files"][number] & {
  lines: PatchLine[];
  /** It differs whenever the file's change does. */
  version: string;
  /** Why it starts folded. */
  fold: "generated" | "large" | undefined;
  /** The patch was cut short before its end. */
  isCut: boolean;
};

function foldOf(isGenerated: boolean, lines: readonly PatchLine[]): ChangedFile["fold"] {
  if (isGenerated) return "generated";
  const changed = lines.filter(({ kind }) => kind === "added" || kind === "removed");
  return changed.length > LARGE.lines || lines.some(({ text }) => text.length > LARGE.lineLength) ? "large" : undefined;
}

/** By path, so that the order holds while the agent works. Generated files come last. */
export function filesOf({ files, patch = "", truncated }: Diff): ChangedFile[] {
  const patches = parsePatch(patch);
  return files.map((file, at): ChangedFile => {
    const { head = "", lines = [] } = patches[at] ?? {};
    const shown = lines.filter(({ kind }) => kind === "added" || kind === "removed").length;
    const isCut = Boolean(truncated) && shown < (file.added ?? 0) + (file.deleted ?? 0);
    return { ...file, lines, isCut, version: head || file.modified_at, fold: foldOf(file.generated, lines) };
  }).sort((a, b) => Number(a.generated) - Number(b.generated) || (a.path < b.path ? -1 : 1));
}

export function placeOf(path: string, { kind, number, text }: PatchLine): Omit<Comment, "id" | "text" | "sentAt"> {
  return { path, line: number, isRemoved: kind === "removed", code: text.slice(0, CODE_KEPT).toWellFormed() };
}

/** The position of a comment's line. One that has moved is followed if no other has the same text. */
export function positionOf(comment: Comment, { path, lines }: ChangedFile): number | undefined {
  const same = lines.flatMap((line, at) => {
    const { code, isRemoved } = placeOf(path, line);
    return line.kind !== "hunk" && code === comment.code && isRemoved === comment.isRemoved ? at : [];
  });
  return same.length === 1 ? same[0] : same.find((at) => lines[at]?.number === comment.line);
}
