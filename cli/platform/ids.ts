const LETTERS = "abcdefghjkmnpqrstuvwxyz";
const SYMBOLS = `${LETTERS}23456789`;

/** A short random id. It starts with a letter, so that it is never taken for a pane's position. */
export function newId(length: number): string {
  return Array.from({ length }, (_, index) => {
    const alphabet = index === 0 ? LETTERS : SYMBOLS;
    return alphabet[Math.floor(Math.random() * alphabet.length)];
  }).join("");
}
