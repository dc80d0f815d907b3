import { write } from "../command/terminal.ts";
import { type Footer, MARGIN, type Paragraph, rowsOf, type Size, styled } from "./rows.ts";

/** How much of the conversation is drawn again at a new width, or after a resume. */
const KEPT_LENGTH = 100_000;

/**
 * Prints the conversation into the terminal's own scrollback, where tmux can scroll and search it, and keeps a footer
 * below it. The last row of a message is part of the footer for as long as it can grow.
 */
export class Display implements Disposable {
  #paragraphs: Paragraph[] = [];
  #unprinted: string[] = [];
  #growing: Paragraph | undefined;
  /** How far below the top of the footer the cursor is. */
  #cursorRow = 0;
  #painted = "";
  #title = "";
  #size = Display.#measure();

  constructor() {
    Deno.stdin.setRaw(true);
    write(Deno.stdout, "\x1b[?2004h");
  }

  static #measure(): Size {
    const { columns, rows } = Deno.consoleSize();
    return { columns: columns || 80, rows: rows || 24 };
  }

  add(paragraph: Paragraph): void {
    this.#paragraphs.push({ ...paragraph });
    this.#lay(paragraph);
  }

  /** Adds to the last paragraph. */
  extend(text: string): void {
    const last = this.#paragraphs.at(-1);
    if (!last || !this.#growing) return this.add({ mark: "", text, style: "plain" });
    last.text += text;
    this.#grow({ ...this.#growing, text: this.#growing.text + text });
  }

  /** Ends the last paragraph. */
  settle(): void {
    if (this.#growing?.text) this.#unprinted.push(this.#rowOf(this.#growing));
    this.#growing = undefined;
  }

  /** Draws all anew. tmux has wrapped the old rows again, so the footer can no longer be found among them. */
  redraw(): void {
    this.#size = Display.#measure();
    this.#forgetOld();
    const isGrowing = this.#growing !== undefined;
    [this.#unprinted, this.#growing, this.#cursorRow, this.#painted] = [[], undefined, 0, ""];
    for (const paragraph of this.#paragraphs) this.#lay(paragraph);
    if (!isGrowing) this.settle();
    write(Deno.stdout, "\x1b[H\x1b[2J\x1b[3J");
  }

  paint(footerFor: (size: Size) => Footer, title: string): void {
    const footer = footerFor(this.#size);
    const all = [...this.#growing?.text ? [this.#rowOf(this.#growing)] : [], ...footer.rows];
    const rows = all.slice(-this.#size.rows);
    const last = Math.max(0, rows.length - 1);
    const cursorRow = footer.cursor ? Math.max(0, footer.cursor.row + rows.length - footer.rows.length) : last;
    const up = (count: number): string => count > 0 ? `\x1b[${count}A` : "";
    const cursor = footer.cursor ? `${up(last - cursorRow)}\x1b[${footer.cursor.column + 1}G\x1b[?25h` : "";
    // With wrapping off, a row takes one line even where the terminal measures a character otherwise.
    const painted = `\x1b[?7l${rows.join("\r\n")}\x1b[?7h${cursor}`;
    const printed = this.#unprinted.splice(0).map((row) => `${row}\r\n`).join("");
    // tmux keeps a screen that is erased from its very first cell, so that row is erased by itself.
    const erase = `\x1b[?25l\r${up(this.#cursorRow)}\x1b[K\x1b[C\x1b[J\r`;
    const frame = printed || painted !== this.#painted ? erase + printed + painted : "";
    // The title comes last, so that whoever reads it finds the screen that goes with it.
    write(Deno.stdout, frame + (title === this.#title ? "" : `\x1b]2;${title}\x07`));
    [this.#cursorRow, this.#painted, this.#title] = [cursorRow, painted, title];
    if (printed) this.#forgetOld();
  }

  [Symbol.dispose](): void {
    try {
      this.settle();
      this.paint(() => ({ rows: [] }), "");
      write(Deno.stdout, "\x1b[?2004l\x1b[?25h");
      Deno.stdin.setRaw(false);
    } catch {
      // The terminal has hung up.
    }
  }

  #rowOf({ mark, text, style }: Paragraph): string {
    return styled(`${mark.padEnd(MARGIN)}${text}`.trimEnd(), style);
  }

  #lay(paragraph: Paragraph): void {
    this.settle();
    if (!paragraph.isAttached) this.#unprinted.push("");
    this.#grow(paragraph);
  }

  #grow(paragraph: Paragraph): void {
    const rows = rowsOf(paragraph.text, Math.max(1, this.#size.columns - MARGIN))
      .map((text, at) => ({ ...paragraph, text, mark: at === 0 ? paragraph.mark : "" }));
    this.#growing = rows.pop();
    for (const row of rows) this.#unprinted.push(this.#rowOf(row));
  }

  #forgetOld(): void {
    let length = 0;
    const tooOld = this.#paragraphs.findLastIndex(({ text }) => (length += text.length) > KEPT_LENGTH);
    this.#paragraphs.splice(0, Math.max(0, tooOld));
    const [first] = this.#paragraphs;
    if (first) first.text = first.text.slice(-KEPT_LENGTH);
  }
}
