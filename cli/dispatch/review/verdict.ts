// Reads a reviewer's verdict. An approval carries a code that neither the work nor the prompt has beside that word, so
// none can be quoted from them.

export type Verdict = { kind: "approved" } | { kind: "changes" | "unreadable"; text: string };

const OBJECTION_LENGTH = 8000;

export function verdictInstruction(code: string): string {
  return `The last line of your reply must be "Verdict ${code}: WORD" and nothing else. For WORD put APPROVE if the work ` +
    "can be merged as it is, or CHANGES if it cannot. With CHANGES, say above that line exactly what has to change, " +
    "since its author is told only that.";
}

/** Models put such a line in bold, in code or in a heading. */
function bare(line: string): string {
  return line.replace(/[*_`#"]/g, "").trim().replace(/\s+/g, " ").replace(/[.!]$/, "").toLowerCase();
}

export function objectionIn(text: string): string {
  return text.trim().slice(-OBJECTION_LENGTH).toWellFormed();
}

export function readVerdict(reply: string, code: string): Verdict {
  const lines = reply.split(/\r?\n/);
  const asksForChanges = (line: string): boolean => /^verdict( \w+)? ?: ?changes\b/.test(bare(line));
  const approves = (line = ""): boolean => new RegExp(`^verdict ${code} ?: ?approved?$`).test(bare(line));
  if (lines.some(asksForChanges)) {
    const isOnlyVerdict = (line: string): boolean =>
      approves(line) || (asksForChanges(line) && bare(line).endsWith("changes"));
    const text = objectionIn(lines.filter((line) => !isOnlyVerdict(line)).join("\n"));
    return text ? { kind: "changes", text } : { kind: "unreadable", text: objectionIn(reply) };
  }
  const said = lines.filter((line) => bare(line) !== "");
  return approves(said.at(-1)) || approves(said[0])
    ? { kind: "approved" }
    : { kind: "unreadable", text: objectionIn(reply) };
}
