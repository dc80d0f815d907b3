import { eastAsianWidth } from "get-east-asian-width";

/** Nearly all text is this, and each of its characters takes one cell. */
const ASCII = /^[ -~]*$/;

function cellsOf(character: string): number {
  const point = character.codePointAt(0) ?? 0;
  if (point < 0x300) return 1;
  return /[\p{Mn}\p{Me}\p{Cf}]/u.test(character) ? 0 : eastAsianWidth(point);
}

/** How many terminal cells the text takes. */
export function widthOf(text: string): number {
  if (ASCII.test(text)) return text.length;
  let width = 0;
  for (const character of text) width += cellsOf(character);
  return width;
}

export function cutToWidth(text: string, width: number): string {
  if (ASCII.test(text)) return text.slice(0, Math.max(0, width));
  let kept = "";
  for (const character of text) {
    if ((width -= cellsOf(character)) < 0) break;
    kept += character;
  }
  return kept;
}

/** As `cutToWidth`, but it shows that there was more. */
export function cutWithEllipsis(text: string, width: number): string {
  return widthOf(text) > width ? `${cutToWidth(text, width - 1).trimEnd()}…` : text;
}

/** Breaks a text at spaces. A word that is longer than a line keeps one of its own. */
export function wrapped(text: string, length: number): string[] {
  return text.match(new RegExp(`\\S.{0,${length - 1}}(?=\\s|$)|\\S+`, "g")) ?? [""];
}
