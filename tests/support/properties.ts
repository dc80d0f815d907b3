import fc from "fast-check";

/** Seeded, so that a failure comes back on the next run. */
export function holds(property, numRuns = 200) {
  return fc.assert(property, { seed: 20_240_229, numRuns });
}

const SPECIAL = [
  ..."'\"\\$`~#{}[](),;:&|<>*?!%=@- \t\n\r\x01\x1b\x7f",
  "é",
  "日",
  "🙂",
  "a",
  "Z",
  "0",
  "#{",
  "#[",
  "$(",
  "\\;",
];

/** Text that is dense in what shells and tmux treat specially. */
export const awkwardText = fc.string({ unit: fc.constantFrom(...SPECIAL), maxLength: 12 });

export function scratchFolder() {
  const path = Deno.makeTempDirSync({ prefix: "ag-" });
  return { path, [Symbol.dispose]: () => Deno.removeSync(path, { recursive: true }) };
}
