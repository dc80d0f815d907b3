import type { Environment } from "../../platform/state_folder.ts";
import { cutToWidth, widthOf } from "../../platform/text_width.ts";
import { write } from "../command/terminal.ts";
import { type Key, parseKeys } from "./keys.ts";
import { type Line, plain, type Size } from "./lines.ts";
import type { Theme } from "./themes.ts";

/** Switches to the alternate screen, hides the cursor, turns off wrapping and turns on bracketed paste. */
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h";
const LEAVE = "\x1b[0m\x1b[?2004l\x1b[?7h\x1b[?25h\x1b[?1049l";

/** The nearest of a terminal's 256 colours. */
function indexOf(channels: readonly number[]): number {
  const [least, most] = [Math.min(...channels), Math.max(...channels)];
  if (most - least < 24 || most < 95) return 232 + Math.max(0, Math.min(23, Math.round(((least + most) / 2 - 8) / 10)));
  return 16 +
    channels.reduce((sum, channel) => sum * 6 + (channel < 48 ? 0 : Math.max(1, Math.round((channel - 55) / 40))), 0);
}

/** The whole terminal, until it is disposed of. Only lines that have changed are written. */
export class Screen implements Disposable {
  readonly #theme: Theme | undefined;
  readonly #hasAllColours: boolean;
  readonly #decoder = new TextDecoder();
  readonly #leave = (): void => this.#setActive(false);
  #painted: string[] = [];
  #unread = "";
  #isActive = false;

  constructor(env: Environment, theme: Theme) {
    this.#theme = env.NO_COLOR ? undefined : theme;
    // tmux finds the nearest colour for its own terminal.
    this.#hasAllColours = Boolean(env.TMUX) || /truecolor|24bit/.test(env.COLORTERM ?? "");
    for (const event of ["unload", "error", "unhandledrejection"]) addEventListener(event, this.#leave);
    this.#setActive(true);
  }

  get size(): Size {
    const { columns, rows } = Deno.consoleSize();
    return { width: columns || 80, height: rows || 24 };
  }

  paint(lines: readonly Line[]): void {
    if (!this.#isActive) return;
    const { width } = this.size;
    const rows = lines.map((line) => this.#row(line, width));
    write(Deno.stdout, rows.map((row, at) => row === this.#painted[at] ? "" : `\x1b[${at + 1}H${row}`).join(""));
    this.#painted = rows;
  }

  /** Makes the next paint redraw every line, as after a resize. */
  invalidate(): void {
    this.#painted = [];
  }

  /** Undefined once the terminal has gone. */
  async readKeys(): Promise<Key[] | undefined> {
    const bytes = new Uint8Array(65_536);
    const count = await Deno.stdin.read(bytes).catch(() => null);
    if (count === null) return undefined;
    const { keys, rest } = parseKeys(this.#unread + this.#decoder.decode(bytes.subarray(0, count), { stream: true }));
    this.#unread = rest;
    return keys;
  }

  /** Gives the terminal back for as long as something else needs it. */
  async suspend(work: () => Promise<unknown> | void): Promise<void> {
    this.#setActive(false);
    try {
      await work();
    } finally {
      this.#setActive(true);
    }
  }

  /** Sets the terminal up again after the process was stopped and a shell has used it. */
  reinitialize(): void {
    if (!this.#isActive) return;
    this.#setActive(false);
    this.#setActive(true);
  }

  /** Asks the terminal to put text on the clipboard, which also works over SSH. */
  copy(text: string): void {
    write(Deno.stdout, `\x1b]52;c;${new TextEncoder().encode(text).toBase64()}\x07`);
  }

  [Symbol.dispose](): void {
    this.#leave();
  }

  #setActive(isActive: boolean): void {
    if (isActive === this.#isActive) return;
    this.#isActive = isActive;
    this.invalidate();
    write(Deno.stdout, isActive ? ENTER : LEAVE);
    try {
      Deno.stdin.setRaw(isActive);
    } catch {
      // The terminal has hung up.
    }
  }

  #colour(layer: 38 | 48, rgb: number): string {
    const channels = [rgb >> 16, (rgb >> 8) & 255, rgb & 255];
    return this.#hasAllColours ? `${layer};2;${channels.join(";")}` : `${layer};5;${indexOf(channels)}`;
  }

  #row({ spans, isSelected }: Line, width: number): string {
    const theme = this.#theme;
    const ground = theme ? this.#colour(48, isSelected ? theme.selection : theme.background) : isSelected ? "7" : "0";
    let room = width;
    const pieces = spans.map(({ text, tone = "plain", isBold }) => {
      const cut = cutToWidth(plain(text.slice(0, width * 8)), room);
      room -= widthOf(cut);
      return `\x1b[${isBold ? 1 : 22}${theme ? `;${this.#colour(38, theme[tone])}` : ""}m${cut}`;
    });
    return `\x1b[0;${ground}m${pieces.join("")}${" ".repeat(room)}`;
  }
}
