// The text in the input box, and the keys that edit it.
import type { Key } from "../dashboard/keys.ts";

/** The text before the cursor, and after it. */
export interface Draft {
  before: string;
  after: string;
}

export const EMPTY: Draft = { before: "", after: "" };

function lastCharacter(text: string): number {
  return Math.max(0, text.length - ([...text.slice(-2)].at(-1)?.length ?? 0));
}

function firstCharacter(text: string): number {
  return [...text.slice(0, 2)][0]?.length ?? 0;
}

export function edited(draft: Draft, key: Key): Draft {
  const { before, after } = draft;
  if ("text" in key) return { before: before + key.text, after };
  const [lineStart, lineEnd] = [before.lastIndexOf("\n") + 1, `${after}\n`.indexOf("\n")];
  const back = (to: number): Draft => ({ before: before.slice(0, to), after: before.slice(to) + after });
  const forward = (by: number): Draft => ({ before: before + after.slice(0, by), after: after.slice(by) });
  switch (key.name) {
    case "Left":
    case "C-b":
      return back(lastCharacter(before));
    case "Right":
    case "C-f":
      return forward(firstCharacter(after));
    case "Home":
    case "C-a":
      return back(lineStart);
    case "End":
    case "C-e":
      return forward(lineEnd);
    case "Up":
      return back(Math.max(0, lineStart - 1));
    case "Down":
      return forward(lineEnd + 1);
    case "BSpace":
      return { before: before.slice(0, lastCharacter(before)), after };
    case "C-j":
    case "M-Enter":
      return { before: `${before}\n`, after };
    case "DC":
    case "C-d":
      return { before, after: after.slice(firstCharacter(after)) };
    case "M-BSpace":
    case "C-w":
      return {
        before: before.slice(0, Math.max(...[" ", "\n"].map((gap) => before.trimEnd().lastIndexOf(gap))) + 1),
        after,
      };
    case "C-u":
      return { before: before.slice(0, lineStart), after };
    case "C-k":
      return { before, after: after.slice(lineEnd) };
    default:
      return draft;
  }
}
