export interface Screen {
  /** Some scrollback, then the visible lines. */
  lines: readonly string[];
  /** The same lines with hints (dim text) blanked out. */
  typed: readonly string[];
  /** The same lines with their escape sequences. */
  styled: readonly string[];
  /** False under NO_COLOR, where a hint looks like typed text. */
  isStyled: boolean;
  /** The index of the first visible line. */
  top: number;
  /** The index of the cursor's line, if the cursor shows. */
  cursorLine: number | undefined;
}

/** An agent's input box. With no box on screen, nothing may be pasted. */
export interface InputBox {
  /** What has been typed, without placeholder or suggestion. */
  text: string;
  /** Enter would run the text in a shell. */
  isShellMode: boolean;
  /** Enter would run another slash command than the one typed, or none. */
  isMisheard?: boolean;
  /** The index of its first line on the screen. */
  line: number;
}

export interface ScreenRule {
  id: string;
  activity: "working" | "blocked";
  reason?: string;
  /** Tried on the last non-blank visible lines, with every run of white space made one space. */
  pattern: RegExp;
  lastLines: number;
  /** A dialog takes the input box's place unless this is set. So a reply that quotes one is never taken for one. */
  besideBox?: boolean;
}

const ESCAPE = /\x1b(?:\[([\d;:]*)m|\][^\x07\x1b]*(?:\x07|\x1b\\))|[\x0e\x0f]/g;

/** Parses what `capture-pane -e` prints. Styles run on from line to line. */
export function parseScreen(capture: string, view: { height: number; cursorRow?: number | undefined }): Screen {
  const body = capture.replace(/\n$/, "").replaceAll("\u00a0", " ");
  const lines = body.replace(ESCAPE, "").split("\n").map((line) => line.trimEnd());
  const typed = withoutHints(body).split("\n").map((line) => line.trimEnd());
  const top = Math.max(0, lines.length - view.height);
  const cursorLine = view.cursorRow === undefined ? undefined : top + view.cursorRow;
  return {
    lines,
    typed,
    styled: body.split("\n"),
    isStyled: /\x1b\[(38;|3[0-7]m|9[0-7]m)/.test(body),
    top,
    cursorLine,
  };
}

function withoutHints(capture: string): string {
  const runs: { text: string; dim: boolean; inverse: boolean }[] = [];
  let style = { dim: false, inverse: false };
  let end = 0;
  for (const match of `${capture}\x0f`.matchAll(ESCAPE)) {
    if (match.index > end) runs.push({ text: capture.slice(end, match.index), ...style });
    if (match[1] !== undefined) style = applyStyle(style, match[1]);
    end = match.index + match[0].length;
  }
  return runs.map((run, index) => {
    // A drawn cursor sits on the first letter of a suggestion.
    const isCursorOnHint = run.inverse && [...run.text].length === 1 && runs[index + 1]?.dim &&
      !runs[index + 1]?.text.startsWith("\n");
    return run.dim || isCursorOnHint ? run.text.replace(/[^\n]/g, " ") : run.text;
  }).join("");
}

function applyStyle(style: { dim: boolean; inverse: boolean }, parameters: string): typeof style {
  let { dim, inverse } = style;
  for (const code of parameters.replace(/\b[345]8;(5;\d+|2;\d+;\d+;\d+)/g, "colour").split(";")) {
    if (code === "" || code === "0") dim = inverse = false;
    else if (code === "2" || code === "22") dim = code === "2";
    else if (code === "7" || code === "27") inverse = code === "7";
  }
  return { dim, inverse };
}

export function matchRule(
  rules: readonly ScreenRule[],
  screen: Screen,
  box: InputBox | undefined,
): ScreenRule | undefined {
  const shown = screen.lines.slice(screen.top).filter((line) => line.trim());
  return rules.find((rule) =>
    (!box || rule.activity === "working" || rule.besideBox) &&
    rule.pattern.test(shown.slice(-rule.lastLines).join(" ").replace(/[\s│┃]+/g, " ").trim())
  );
}

export function isRule(line: string | undefined): boolean {
  return /^─{2,}( .* ─+)?$/.test(line ?? "");
}

/** The lines between the last two horizontal rules, as [first, end). */
export function ruledSpan({ lines, top }: Screen): [number, number] | undefined {
  const end = lines.findLastIndex(isRule);
  const start = lines.findLastIndex((line, index) => index < end && isRule(line));
  return start >= 0 && end >= top ? [start + 1, end] : undefined;
}

/** Joins a box's lines, and drops a placeholder that only its words give away. */
export function boxText(lines: readonly string[], placeholder: RegExp): string {
  const text = lines.map((line) => line.trim()).join("\n").trim();
  return placeholder.test(text.replace(/\s+/g, " ")) ? "" : text;
}
