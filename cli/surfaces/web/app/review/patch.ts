export interface PatchLine {
  kind: "added" | "removed" | "context" | "hunk";
  /** In the new file, or for a removed line in the old. */
  number: number;
  /** In the old file. */
  old: number;
  text: string;
}

export interface FilePatch {
  /** Its lines with object ids and modes, which differ whenever the change does. */
  head: string;
  lines: PatchLine[];
}

const KINDS = { "+": "added", "-": "removed", " ": "context" } as const;

/** Each file of a patch, in its order. A file whose type changed has two parts under one head. */
export function parsePatch(patch: string): FilePatch[] {
  const files: FilePatch[] = [];
  let head = "";
  let at: { old: number; new: number } | undefined;
  for (const line of patch.split("\n")) {
    const [, old, fresh] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    const kind = KINDS[line[0] as keyof typeof KINDS];
    const file = files.at(-1);
    if (line.startsWith("diff --git ")) {
      if (line !== head) files.push({ head: "", lines: [] });
      [head, at] = [line, undefined];
    } else if (old) {
      at = { old: Number(old), new: Number(fresh) };
      file?.lines.push({ kind: "hunk", number: 0, old: 0, text: line });
    } else if (at && kind) {
      file?.lines.push({
        kind,
        number: kind === "removed" ? at.old : at.new,
        old: at.old,
        text: line.slice(1).replace(/\r$/, ""),
      });
      if (kind !== "added") at.old++;
      if (kind !== "removed") at.new++;
    } else if (file && /^(index|old mode|new mode|similarity) /.test(line)) file.head += `${line}\n`;
  }
  return files;
}

/** The rows of a side-by-side view, as positions in `lines`. Removed lines stand beside those that replace them. */
export function pairLines(lines: readonly PatchLine[]): [left: number | undefined, right: number | undefined][] {
  const rows: [number | undefined, number | undefined][] = [];
  let unpaired = 0;
  for (const [at, { kind }] of lines.entries()) {
    const open = rows[unpaired];
    if (kind === "removed") rows.push([at, undefined]);
    else if (kind === "added" && open) {
      open[1] = at;
      unpaired++;
    } else unpaired = rows.push([kind === "added" ? undefined : at, at]);
  }
  return rows;
}
