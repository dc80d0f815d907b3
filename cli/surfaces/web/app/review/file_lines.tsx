// The lines of one file, unified or side by side.
import { type ComponentChild, Fragment, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { highlightLines } from "../highlight.tsx";
import type { ChangedFile } from "./files.ts";
import { pairLines, type PatchLine } from "./patch.ts";

const SIGNS = { added: "+", removed: "−", context: " ", hunk: "" };
const STEPS: Readonly<Record<string, number>> = { ArrowDown: 1, ArrowUp: -1 };

/** Each side of each hunk is highlighted alone, so that a string which one leaves open does not colour the rest. */
function highlighted(lines: readonly PatchLine[], path: string): ComponentChild[][] {
  const code: ComponentChild[][] = [];
  let hunk = 0;
  const hunks = Map.groupBy(lines.entries(), ([, { kind }]) => kind === "hunk" ? -++hunk : hunk);
  for (const [number, entries] of hunks) {
    for (const [own, other] of number < 0 ? [] : [["removed", "added"], ["added", "removed"]]) {
      if (own === "removed" && !entries.some(([, { kind }]) => kind === own)) continue;
      const side = entries.filter(([, { kind }]) => kind !== other);
      const pieces = highlightLines(side.map(([, { text }]) => text), path);
      side.forEach(([at], index) => code[at] = pieces[index] ?? []);
    }
  }
  return code;
}

/** A file is one stop for Tab, and the arrows move among its lines. */
function moveFocus(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  if (!step || !(event.target as Element).matches(".number")) return;
  event.preventDefault();
  const numbers = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>("button.number")];
  numbers[numbers.indexOf(event.target as HTMLElement) + step]?.focus();
}

interface FileLinesProps {
  file: ChangedFile;
  count: number;
  isSplit: boolean;
  /** The comments under the line at a position. */
  under(at: number | undefined): ComponentChild;
  /** It must do the same for as long as the file is the same. */
  onComment(at: number): void;
}

export function FileLines({ file, count, isSplit, under, onComment }: FileLinesProps): VNode {
  const { path } = file;
  const lines = useMemo(() => file.lines.slice(0, count), [file, count]);
  const code = useMemo(() => highlighted(lines, path), [lines]);

  function side(at: number | undefined, isOld: boolean): VNode {
    const line = lines[at ?? -1];
    if (!line || at === undefined) return <div class="side vacant" />;
    const { kind, number, old } = line;
    return (
      <div class={`side ${kind}`}>
        {isOld && kind === "context" ? <span class="number">{old}</span> : (
          <button
            type="button"
            class="number"
            tabIndex={at === 1 ? 0 : -1}
            aria-label={`Comment on ${kind === "removed" ? "removed " : ""}line ${number} of ${path}`}
            onClick={() => onComment(at)}
          >
            {number}
          </button>
        )}
        <span class="sign">{SIGNS[kind]}</span>
        <code>{code[at]}</code>
      </div>
    );
  }
  // The rows are kept, so that typing a comment draws none of them again.
  const rows = useMemo(() =>
    (isSplit ? pairLines(lines) : lines.map((_, at) => [at, at])).map(([left, right]) => {
      const hunk = lines[left ?? -1];
      const row = hunk?.kind === "hunk"
        ? <code class="hunk clipped">{hunk.text}</code>
        : <div class="line">{isSplit && side(left, true)}{side(right, false)}</div>;
      return { row, left: left === right ? undefined : left, right };
    }), [lines, isSplit]);

  return (
    <div class="lines" onKeyDown={moveFocus}>
      {rows.map(({ row, left, right }, at) => <Fragment key={at}>{row}{under(left)}{under(right)}</Fragment>)}
    </div>
  );
}
