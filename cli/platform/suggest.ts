/** Words that other tools, or other commands of ours, have for the same thing. */
const SYNONYMS = [["remove", "delete", "rm", "forget"], ["list", "ls"], ["add", "create", "new"], ["start", "attach"], [
  "kill",
  "stop",
  "close",
]];

/** The name that a mistyped word was probably meant to be. */
export function closest(word: string, names: readonly string[]): string | undefined {
  const typed = word.toLowerCase().slice(0, 40);
  const synonym = SYNONYMS.find((words) => words.includes(typed))?.find((other) => names.includes(other));
  if (synonym && !names.includes(typed)) return synonym;
  const distanceTo = (name: string): number =>
    typed.length > 2 && name.toLowerCase().startsWith(typed) ? 1 : editDistance(typed, name.toLowerCase());
  const limit = Math.max(1, Math.floor(typed.length / 3));
  return names.filter((name) => distanceTo(name) <= limit).sort((a, b) => distanceTo(a) - distanceTo(b))[0];
}

/** Insertions, deletions, changes and swaps of neighbours. */
function editDistance(from: string, to: string): number {
  const rows: number[][] = [];
  const at = (row: number, column: number): number => rows[row]?.[column] ?? Infinity;
  for (let i = 0; i <= from.length; i++) {
    const row: number[] = rows[i] = [];
    for (let j = 0; j <= to.length; j++) {
      const change = at(i - 1, j - 1) + Number(from[i - 1] !== to[j - 1]);
      const swap = from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1] ? at(i - 2, j - 2) + 1 : Infinity;
      row[j] = i === 0 || j === 0 ? i + j : Math.min(at(i - 1, j) + 1, at(i, j - 1) + 1, change, swap);
    }
  }
  return at(from.length, to.length);
}
