import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { completeChatLine, parseChatLine } from "../../../features/chat/line.ts";
import { act, known, update } from "./connection.ts";

export function ChatBar({ labels, grid }: { labels: readonly string[]; grid: string | undefined }): VNode {
  const field = useRef<HTMLTextAreaElement>(null);
  const [line, setLine] = useState("");
  /** The highlighted completion; below zero, they have been dismissed. */
  const [at, setAt] = useState(0);
  const [isBusy, setBusy] = useState(false);
  const { partial, choices } = at < 0 ? { partial: "", choices: [] } : completeChatLine(line, labels);
  const { defaultPrompt } = known.setting;
  useLayoutEffect(() => void field.current?.setAttribute("rows", String(Math.min(6, line.split("\n").length))), [line]);

  function edit(text: string): void {
    setLine(text);
    setAt(0);
  }
  function complete(choice: string): void {
    edit(line.slice(0, line.length - partial.length) + choice);
    field.current?.focus();
  }
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (isBusy || line.trim() === "") return;
    const parsed = parseChatLine(line);
    if (parsed.action === "error") return update({ notice: { view: [parsed.message], isBad: true } });
    setBusy(true);
    if (await act("chat_line", { line, grid }, { isTold: true })) setLine((now) => now === line ? "" : now);
    setBusy(false);
  }
  function press(event: KeyboardEvent): void {
    const { key, shiftKey, isComposing } = event;
    const choice = choices[at];
    const isEnter = key === "Enter" && !shiftKey && !isComposing;
    if (choice && (key === "ArrowDown" || key === "ArrowUp")) {
      setAt((at + (key === "ArrowUp" ? choices.length - 1 : 1)) % choices.length);
    } else if (choice && key === "Escape") setAt(-1);
    else if (choice && ((key === "Tab" && !shiftKey) || (isEnter && choice.trim() !== partial))) complete(choice);
    else if (isEnter) submit(event);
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
