import { widthOf } from "../../platform/text_width.ts";
import type { Cell, Tone } from "../../platform/view.ts";
import { ellipsise, printable } from "../render.ts";

export interface Span {
  text: string;
  tone?: Tone | "accent";
  isBold?: boolean;
}

export interface Line {
  spans: readonly Span[];
  isSelected?: boolean;
}

export interface Size {
  width: number;
  height: number;
}

/** Text that takes as many cells as `widthOf` says. Terminals disagree about the marks that join and restyle emoji. */
export function plain(text: string): string {
  return printable(text.replaceAll("\t", "    ")).replaceAll("\n", " ").replace(/[\p{Cf}\ufe0f]/gu, "");
}

export function lineOf(...cells: readonly (Span | Cell)[]): Line {
  return { spans: cells.map((cell) => typeof cell === "string" ? { text: cell } : cell) };
}

export function padded(text: string, width: number, side: "left" | "right" = "left"): string {
  const cut = ellipsise(plain(text), width);
  const gap = " ".repeat(Math.max(0, width - widthOf(cut)));
  return side === "left" ? cut + gap : gap + cut;
}

export function rule(title: string, { width }: Size, note = ""): Line {
  return lineOf(
    { text: "── ", tone: "quiet" },
    { text: title, tone: "accent", isBold: true },
    { text: `${note && ` · ${note}`} ${"─".repeat(width)}`, tone: "quiet" },
  );
}

/** Exactly `height` lines. */
export function filled(lines: readonly Line[], height: number): Line[] {
  return Array.from({ length: Math.max(0, height) }, (_, at) => lines[at] ?? lineOf());
}

/** Pairs of a key and what it does. */
export function keyHints(hints: readonly (readonly [string, string])[]): Line {
  return lineOf(
    ...hints.flatMap((
      [key, action],
    ): Span[] => [{ text: ` ${key}`, tone: "accent" }, { text: ` ${action} `, tone: "quiet" }]),
  );
}
