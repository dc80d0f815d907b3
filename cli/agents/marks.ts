/** An OSC 7501 status report, which any program may write to its terminal. */
export interface StatusReport {
  state: string;
  kind?: string;
  id?: string;
  /** When the log that held it was last written. */
  at: number;
}

/** What the escape sequences in a pane's output have said so far. */
export interface Marks {
  report?: StatusReport | undefined;
  /** When the last report came, even if it has since been cleared. */
  reportedAt?: number;
  /** The program has reported `working` at some time. */
  hasWorked?: boolean;
  /** The program has asked for bracketed paste. */
  pasteMode?: boolean;
  /** When it last did so. */
  pasteModeAt?: number;
  /** It has been turned off at some time, as a shell does when it takes a line. */
  hasLeftPasteMode?: boolean;
  /** The title, less the glyphs that animate. */
  title?: string;
  /** When that last changed. */
  titleAt?: number;
}

const SEQUENCE = /\x1b(?:\[\?2004([hl])|\](7501|[02]);([^\x07\x1b]{0,1000})(?:\x07|\x1b\\))/g;
const UNFINISHED = /\x1b(?:\[\??\d*|\][^\x07\x1b]{0,1005}\x1b?)?$/;
const ANIMATION = /[\u2800-\u28ff]|\[ [!.] \]/g;

/** Folds output into the marks. `rest` is a sequence that the output ends within: scan it again with what follows. */
export function scanMarks(before: Marks, output: string, at: number): { marks: Marks; rest: string } {
  const marks = { ...before };
  for (const [, pasteMode, command, body = ""] of output.matchAll(SEQUENCE)) {
    if (command === "7501") {
      Object.assign(marks, { report: parseReport(body, at), reportedAt: at });
      if (marks.report?.state === "working") marks.hasWorked = true;
    } else if (command) {
      const title = body.replace(ANIMATION, "*");
      if (title !== marks.title) Object.assign(marks, { title, titleAt: at });
    } else if (pasteMode === "h") Object.assign(marks, { pasteMode: true, pasteModeAt: at });
    // A program that hands the terminal back is no longer the one that reported.
    else Object.assign(marks, { pasteMode: false, hasLeftPasteMode: true, report: undefined, hasWorked: false });
  }
  return { marks, rest: UNFINISHED.exec(output.slice(-1024))?.[0] ?? "" };
}

function parseReport(body: string, at: number): StatusReport | undefined {
  const { state, kind, id } = Object.fromEntries(body.split(":").map((pair) => pair.split("=", 2)));
  return state && state !== "clear" ? { state, ...(kind && { kind }), ...(id && { id }), at } : undefined;
}

export function blockedReason(report: StatusReport): string {
  if (report.id === "startup/trust") return "folder trust";
  if (report.id === "startup/hooks") return "hook review";
  return report.kind === "permission" ? "permission prompt" : report.kind ?? "dialog";
}
