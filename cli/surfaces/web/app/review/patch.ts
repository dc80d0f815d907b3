export interface PatchLine {
  kind: "added" | "removed" | "context" | "hunk";
  /** In the new file, or for a removed line in the old. */
  number: number;
  text: string;
}

const KINDS = { "+": "added", "-": "removed", " ": "context" } as const;

/** The lines of each file of a patch, in its order. A file whose type changed has two parts under one head. */
export function parsePatch(patch: string): PatchLine[][] {
  const files: PatchLine[][] = [];
  let head = "";
  let at: { old: number; new: number } | undefined;
  for (const line of patch.split("\n")) {
    const [, old, fresh] = /^@@ -(\d+)\S* \+(\d+)/.exec(line) ?? [];
    const kind = KINDS[line[0] as keyof typeof KINDS];
    if (line.startsWith("diff --git ")) {
      if (line !== head) files.push([]);
      [head, at] = [line, undefined];
    } else if (old) {
      at = { old: Number(old), new: Number(fresh) };
      files.at(-1)?.push({ kind: "hunk", number: 0, text: line });
    } else if (at && kind) {
      files.at(-1)?.push({
        kind,
        number: kind === "removed" ? at.old : at.new,
        text: line.slice(1).replace(/\r$/, ""),
      });
      if (kind !== "added") at.old++;
      if (kind !== "removed") at.new++;
    }
  }
  return files;
}
