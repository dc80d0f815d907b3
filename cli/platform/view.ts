export type Tone = "plain" | "quiet" | "busy" | "attention" | "good" | "bad";

export type Cell = string | { text: string; tone: Tone };

/** A result for people, without colours or widths: the surface that shows it knows its own. `spans` make one line. */
export type View = readonly (
  | Cell
  | { spans: readonly Cell[] }
  | { columns: readonly string[]; rows: readonly (readonly Cell[])[] }
)[];

export function warningOf(text: string | undefined): View {
  return text ? [{ text, tone: "attention" }] : [];
}

export function withWarnings<Result extends { warning?: string }>(
  result: Result,
  more: readonly (string | undefined)[],
): Result {
  const warning = [...more, result.warning].filter(Boolean).join(" ");
  return warning ? { ...result, warning } : result;
}

/** The first few, and how many more there are. */
export function listOf(names: readonly string[]): string {
  return names.slice(0, 5).join(", ") + (names.length > 5 ? ` and ${names.length - 5} more` : "");
}
