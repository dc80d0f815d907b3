// Agents trim, wrap, normalise and decorate a prompt, so texts are compared by their letters and digits.

function letters(text: string): string {
  return text.normalize("NFKC").replace(/[^\p{L}\p{N}]+/gu, "");
}

/** A terminal may show right-to-left scripts in either order. */
function shownLetters(text: string): string {
  return letters(text).replace(/[\u0590-\u08ff]+/g, "");
}

/** An agent attaches the picture that a pasted path names, and drops the path. */
const IMAGE_PATH = /(?:^[ \t'"]*[/~.].{0,1000}|\S{1,1000})\.(?:png|jpe?g|gif|webp|bmp)\b/gim;

/** Whether a transcript's prompt is the text that we sent. */
export function isSamePrompt(recorded: string | undefined, sent: string): boolean {
  if (recorded === undefined) return false;
  const found = letters(recorded);
  const pieces = /\.(png|jpe?g|gif|webp|bmp)\b/i.test(sent) ? sent.split(IMAGE_PATH) : [sent];
  return pieces.every((piece) => found.includes(letters(piece)));
}

/** Whether an input box holds `text`, or the part of it that fits, and nothing else. */
export function boxHolds(boxText: string, text: string, pastePlaceholder: RegExp): boolean {
  if (boxText === "" || text === "") return false;
  // In a narrow pane the placeholder wraps.
  const pieces = boxText.replace(/\s+/g, " ").replace(pastePlaceholder, "\0").split("\0");
  const whole = shownLetters(text);
  return whole.includes(shownLetters(boxText)) || pieces.every((piece) => whole.includes(shownLetters(piece)));
}

/** Whether lines of a screen show the beginning or the end of a prompt. */
export function showsPrompt(lines: readonly string[], prompt: string | undefined): boolean {
  const shown = shownLetters(lines.join(""));
  const wanted = shownLetters(prompt ?? "");
  return wanted !== "" && (shown.includes(wanted.slice(0, 40)) || shown.includes(wanted.slice(-40)));
}

/** Text as it is whatever the width: without spaces, frames and the sign of a cut. */
export function squeezed(text: string): string {
  return text.replace(/[\s\u2500-\u259f…]/g, "");
}
