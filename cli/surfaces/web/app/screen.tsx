import { Terminal } from "@xterm/xterm";
import type { VNode } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { MAX_TYPED } from "../protocol.ts";
import { tell, update, watchPane } from "./connection.ts";

const FONT = 'ui-monospace, "SF Mono", Menlo, "DejaVu Sans Mono", monospace';
/** A cell's width, as a share of the font's size. */
const CELL_WIDTH = 0.605;
const FONT_SIZES = { least: 8, most: 14 };
const PASTE = /^\x1b\[200~([^]*)\x1b\[201~$/;

/** A pane, live. Its size is tmux's, so the font is fitted to it, and what is left over scrolls. */
export function Screen({ id, label }: { id: string; label: string }): VNode {
  const holder = useRef<HTMLDivElement>(null);
  const terminal = useRef<Terminal>(null);
  useEffect(() => {
    const box = holder.current as HTMLDivElement;
    const term = terminal.current = new Terminal({
      fontFamily: FONT,
      scrollback: 0,
      theme: { background: "#12141c", foreground: "#d9dcea" },
    });
    term.open(box);
    // Pastes are told from keys here, and tmux brackets them for the programs that want it.
    term.write("\x1b[?2004h");
    term.attachCustomWheelEventHandler(() => false);
    term.attachCustomKeyEventHandler((event) => !(event.key === "Escape" && event.shiftKey && (term.blur(), true)));
    term.onData((data) => {
      const pasted = PASTE.exec(data)?.[1];
      const text = pasted ?? data;
      if (text.length > MAX_TYPED) update({ notice: { view: ["That is too long to paste."], isBad: true } });
      else if (text) tell({ type: "type", id, text, isPaste: pasted !== undefined });
    });

    function fit(): void {
      const size = Math.floor((box.clientWidth - 12) / term.cols / CELL_WIDTH * 2) / 2;
      term.options.fontSize = Math.max(FONT_SIZES.least, Math.min(FONT_SIZES.most, size));
    }
    let lastRow = -1;
    function followCursor(): void {
      const row = term.buffer.active.cursorY;
      if (row !== lastRow) box.scrollTop = (row + 4) * box.scrollHeight / term.rows - box.clientHeight;
      lastRow = row;
    }
    const resizes = new ResizeObserver(() => {
      fit();
      lastRow = -1;
      requestAnimationFrame(followCursor);
    });
    resizes.observe(box);
    // A terminal that is disposed of never calls back, and the server would wait for it.
    let pending = (): void => {};
    const stop = watchPane(id, async ({ columns, rows, text }) => {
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
