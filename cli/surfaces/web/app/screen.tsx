import { Terminal } from "@xterm/xterm";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import type { Frame } from "../protocol.ts";
import { fitTile, typeInto, watchPane } from "./connection.ts";

const FONT = 'ui-monospace, "SF Mono", Menlo, "DejaVu Sans Mono", monospace';
/** A cell's width and height, as shares of the font's size. */
const CELL_WIDTH = 0.605;
const CELL_HEIGHT = 1.22;
const FONT_SIZES = { least: 8, usual: 12, most: 14 };
const PADDING = 12;
const PASTE = /^\x1b\[200~([^]*)\x1b\[201~$/;

/** How far the wheel turns for one step of a program's own scrolling. */
const WHEEL_STEP = 40;

interface ScreenProps {
  id: string;
  label: string;
  /** Called with true when the user scrolls up past the top, and with false when they type. */
  onScrollBack(isScrolledBack: boolean): void;
}

/** The wheel's report, as a terminal would send it for the cell under the pointer. */
function wheelReport({ element, cols, rows }: Terminal, { clientX, clientY, deltaY }: WheelEvent): string {
  const { left, top, width, height } = (element as HTMLElement).getBoundingClientRect();
  const cell = (share: number, count: number): number => Math.max(1, Math.min(count, Math.ceil(share * count)));
  return `\x1b[<${deltaY < 0 ? 64 : 65};${cell((clientX - left) / width, cols)};${
    cell((clientY - top) / height, rows)
  }M`;
}

/**
 * Shift+Escape leaves a terminal, and Ctrl-C copies where there is something to copy. Shift+Enter, which a terminal
 * would send as Enter, is sent as Ctrl-J: agents start a new line at that.
 */
function isForPane(term: Terminal, event: KeyboardEvent): boolean {
  const { type, key, shiftKey, ctrlKey } = event;
  if (key === "Escape" && shiftKey) term.blur();
  else if (key === "Enter" && shiftKey) {
    event.preventDefault();
    if (type === "keydown") term.input("\n");
  } else if (key === "c" && ctrlKey && term.hasSelection()) setTimeout(() => term.clearSelection());
  else return true;
  return false;
}

/** A pane, live. It asks for the size of its tile. Where it gets another, the font is fitted, and what is left over scrolls. */
export function Screen({ id, label, onScrollBack }: ScreenProps): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const terminal = useRef<Terminal>(null);
  useEffect(() => {
    const box = holder.current as HTMLDivElement;
    const term = terminal.current = new Terminal({
      fontFamily: FONT,
      scrollback: 0,
      theme: { background: "#12141c", foreground: "#f2f4fb" },
      minimumContrastRatio: 4.5,
    });
    term.open(box);
    // Pastes are told from keys here, and tmux brackets them for the programs that want it.
    term.write("\x1b[?2004h");
    term.attachCustomWheelEventHandler(() => false);
    term.attachCustomKeyEventHandler((event) => isForPane(term, event));
    term.onData((data) => {
      const pasted = PASTE.exec(data)?.[1];
      onScrollBack(false);
      typeInto(id, pasted ?? data, { isPaste: pasted !== undefined });
    });

    let shown: Frame | undefined;
    let turned = 0;
    box.addEventListener("wheel", (event) => {
      const { deltaY, ctrlKey } = event;
      const room = deltaY < 0 ? box.scrollTop : box.scrollHeight - box.clientHeight - box.scrollTop;
      // Over a terminal that has no focus, the wheel scrolls the page.
      if (ctrlKey || deltaY === 0 || room >= 1 || !box.matches(":focus-within, .zoomed *")) return;
      if (shown?.takesWheel) {
        turned += Math.abs(deltaY);
        typeInto(id, wheelReport(term, event).repeat(Math.floor(turned / WHEEL_STEP)));
        turned %= WHEEL_STEP;
      } else if (deltaY < 0 && shown?.hasHistory) onScrollBack(true);
      else return;
      event.preventDefault();
    }, { capture: true, passive: false });

    function fit(): void {
      const size = Math.floor((box.clientWidth - PADDING) / term.cols / CELL_WIDTH * 2) / 2;
      term.options.fontSize = Math.max(FONT_SIZES.least, Math.min(FONT_SIZES.most, size));
    }
    let lastRow = -1;
    function followCursor(): void {
      const row = term.buffer.active.cursorY;
      if (row !== lastRow) box.scrollTop = (row + 4) * box.scrollHeight / term.rows - box.clientHeight;
      lastRow = row;
    }
    let isNew = true;
    const resizes = new ResizeObserver(() => {
      // Unlike the inner size, the outer one does not change when a scroll bar comes.
      const cells = (length: number, cell: number): number => Math.floor((length - PADDING) / FONT_SIZES.usual / cell);
      if (box.isConnected) {
        fitTile(id, { width: cells(box.offsetWidth, CELL_WIDTH), height: cells(box.offsetHeight, CELL_HEIGHT) }, {
          isNew,
        });
      }
      isNew = false;
      fit();
      lastRow = -1;
      requestAnimationFrame(followCursor);
    });
    resizes.observe(box);
    // A terminal that is disposed of never calls back, and the server would wait for it.
    let pending = (): void => {};
    const stop = watchPane(id, async (frame) => {
      const { columns, rows, text } = shown = frame;
      if (columns !== term.cols || rows !== term.rows) {
        term.resize(columns, rows);
        fit();
      }
      await new Promise<void>((resolve) => {
        pending = resolve;
        term.write(text, resolve);
      });
      followCursor();
    });
    return () => {
      stop();
      resizes.disconnect();
      pending();
      term.dispose();
    };
  }, [id]);
  useEffect(() => terminal.current?.textarea?.setAttribute("aria-label", `Type into ${label}; Shift+Escape leaves`), [
    label,
  ]);
  return <div class="screen" ref={holder} onClick={() => terminal.current?.focus()} />;
}
