import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { completeChatLine, parseChatLine } from "../../../chat/line.ts";
import { appState, request, showError, update } from "./connection.ts";

const HISTORY_LINES = 100;
const MAX_ROWS = 6;

/** The latest first. It lasts as long as the tab, since a prompt can hold a secret. */
function earlierLines(): string[] {
  return JSON.parse(sessionStorage.getItem("chat") ?? "[]");
}

function remember(line: string): void {
  const lines = [line, ...earlierLines().filter((earlier) => earlier !== line)];
  sessionStorage.setItem("chat", JSON.stringify(lines.filter(({ length }) => length < 20_000).slice(0, HISTORY_LINES)));
}

export function ChatBar({ labels, grid }: { labels: readonly string[]; grid: string | undefined }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [line, setLine] = useState("");
  /** The highlighted completion; below zero, they have been dismissed. */
  const [at, setAt] = useState(0);
  const [isBusy, setBusy] = useState(false);
  /** How far back in the history the field is, and what it held before. */
  const recalled = useRef({ depth: 0, draft: "" });
  /** A line that got no answer keeps its request id, so that sending it again cannot deliver it twice. */
  const unanswered = useRef<{ line: string; grid: string | undefined; request_id: string }>(null);
  const { partial, choices } = at < 0 ? { partial: "", choices: [] } : completeChatLine(line, labels);
  const { defaultPrompt } = appState.setting;
  useLayoutEffect(() => {
    const box = field.current as HTMLTextAreaElement;
    for (box.rows = 1; box.rows < MAX_ROWS && box.scrollHeight > box.clientHeight;) box.rows++;
  }, [line]);

  function edit(text: string): void {
    setLine(text);
    setAt(0);
    recalled.current.depth = 0;
  }
  function recall(step: number): void {
    const { depth, draft } = recalled.current;
    const lines = [depth === 0 ? line : draft, ...earlierLines()];
    if (lines[depth + step] === undefined) return;
    recalled.current = { depth: depth + step, draft: lines[0] as string };
    setLine(lines[depth + step] as string);
    setAt(-1);
  }
  function complete(choice: string): void {
    edit(line.slice(0, line.length - partial.length) + choice);
    field.current?.focus();
  }
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isBusy || line.trim() === "") return;
    const parsed = parseChatLine(line);
    if (parsed.action === "error") return showError(parsed.message);
    setBusy(true);
    const isRetry = unanswered.current?.line === line && unanswered.current.grid === grid;
    const input = (isRetry && unanswered.current) ||
      { line, grid, request_id: `web-${crypto.getRandomValues(new BigUint64Array(1))}` };
    const { result, view, isInDoubt } = await request("chat_line", input);
    unanswered.current = isInDoubt ? input : null;
    update({ notice: { view, isBad: !result } });
    if (result) {
      remember(line);
      if (field.current?.value === line) edit("");
    }
    setBusy(false);
  }
  function press(event: KeyboardEvent): void {
    const { key, shiftKey, isComposing } = event;
    if (isComposing) return;
    const choice = choices[at];
    const caret = field.current?.selectionStart ?? 0;
    const isEnter = key === "Enter" && !shiftKey;
    if (choice && (key === "ArrowDown" || key === "ArrowUp")) {
      setAt((at + (key === "ArrowUp" ? choices.length - 1 : 1)) % choices.length);
    } else if (choice && key === "Escape") setAt(-1);
    else if (choice && ((key === "Tab" && !shiftKey) || (isEnter && choice.trim() !== partial))) complete(choice);
    else if (isEnter) submit(event);
    else if (
      key === "ArrowUp" && !shiftKey && (caret === 0 || recalled.current.depth > 0 || field.current?.rows === 1)
    ) recall(1);
    else if (key === "ArrowDown" && !shiftKey && recalled.current.depth > 0) recall(-1);
    else return;
    event.preventDefault();
  }

  return (
    <form class="chat" onSubmit={submit}>
      {choices.length > 0 && (
        <ul id="choices" role="listbox" aria-label="Completions">
          {choices.map((choice, position) => (
            <li
              key={choice}
              id={`choice-${position}`}
              role="option"
              aria-selected={position === at}
              onClick={() => complete(choice)}
            >
              {choice}
            </li>
          ))}
        </ul>
      )}
      {defaultPrompt && (
        <small class="quiet clipped" title={defaultPrompt}>Put before each message: {defaultPrompt}</small>
      )}
      <div class="row">
        <textarea
          ref={field}
          aria-label="Chat"
          placeholder="@all, @name or /help"
          aria-autocomplete="list"
          aria-activedescendant={choices.length > 0 ? `choice-${at}` : undefined}
          autocapitalize="off"
          value={line}
          onInput={(event) => edit(event.currentTarget.value)}
          onKeyDown={press}
        />
        <button type="submit" class="primary" disabled={isBusy}>{isBusy ? "Sending…" : "Send"}</button>
      </div>
    </form>
  );
}
