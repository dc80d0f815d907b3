/** A control sequence, a string such as a title, any other escape, a control character, or a run of text. */
const TOKEN =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_k][^\x07\x1b]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]|([\x00-\x08\x0a-\x1f\x7f-\x9f])|([^\x00-\x08\x0a-\x1f\x7f-\x9f]+)/g;
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_k][^\x07\x1b]*\x1b?|[ -/]*)$/;
const LONGEST_SEQUENCE = 65_536;
const WIDEST_GAP = 200;

/** Turns a terminal's output into plain text, piece by piece. A move of the cursor becomes spaces or a new line. */
export function escapeStripper(): (piece: string) => string {
  let held = "";
  let column = 0;
  let isLineLeft = false;

  function put(text: string): string {
    const lineBreak = isLineLeft && column > 0 ? "\n" : "";
    column = (lineBreak ? 0 : column) + text.length;
    isLineLeft = false;
    return lineBreak + text;
  }

  function translate(_: string, parameters?: string, command?: string, control?: string, text?: string): string {
    if (text) return put(text);
    if (control === "\n") {
      column = 0;
      return "\n";
    }
    const count = Math.min(parseInt(parameters ?? "") || 1, WIDEST_GAP);
    if (command === "C") return put(" ".repeat(count));
    if (command === "G" && count > 1) return put(" ".repeat(Math.max(1, count - 1 - (isLineLeft ? 0 : column))));
    if (control === "\r" || (command && "ABEFGHdf".includes(command))) isLineLeft = true;
    return "";
  }

  return (piece) => {
    const text = held + piece;
    held = UNFINISHED.exec(text.slice(-LONGEST_SEQUENCE))?.[0] ?? "";
    return text.slice(0, text.length - held.length).replace(TOKEN, translate);
  };
}

export function withoutEscapes(output: string): string {
  return escapeStripper()(output);
}
