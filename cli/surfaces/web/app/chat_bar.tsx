import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { completeChatLine, parseChatLine } from "../../../chat/line.ts";
import { ChatHelp } from "./chat_help.tsx";
import { appState, showError } from "./connection.ts";
import { FormDialog } from "./form_dialog.tsx";
import { currentGrids } from "./grids.ts";
import { hasReachedAnyone, isSendKey, useGrowingBox, useOutbox } from "./outbox.tsx";
import { announce, request } from "./requests.ts";

const HISTORY_LINES = 100;

/** The latest first. It lasts as long as the tab, since a prompt can hold a secret. */
function earlierLines(): string[] {
  return JSON.parse(sessionStorage.getItem("chat") ?? "[]");
}

function remember(line: string): void {
  const lines = [line, ...earlierLines().filter((earlier) => earlier !== line)];
  sessionStorage.setItem("chat", JSON.stringify(lines.filter(({ length }) => length < 20_000).slice(0, HISTORY_LINES)));
}

export function ChatBar(): VNode {
  const { names, grid, chosen, rows } = currentGrids();
  const labels = rows.map(({ label }) => label);
  // With no grid named, the server would pick one, and so reach other agents.
  const addressed = names.length > 0 || !appState.setting.checkout ? chosen : undefined;
  const outbox = useOutbox("chat", async (line, more) => {
    const answer = await request("chat_line", { line, grid: addressed, ...more });
    if (hasReachedAnyone(answer)) remember(line);
    return answer;
  });
  const { draft: line, setDraft: setLine } = outbox;
  const field = useGrowingBox(line);
  /** The highlighted completion; below zero, they have been dismissed. */
  const [at, setAt] = useState(0);
  /** The panes that a `/close` names, until the person has confirmed it. */
  const [closing, setClosing] = useState<string[]>();
  const [showsHelp, setShowsHelp] = useState(false);
  /** How far back in the history the field is, and what it held before. */
  const recalled = useRef({ depth: 0, draft: "" });
  const { partial, choices } = at < 0 ? { partial: "", choices: [] } : completeChatLine(line, labels);
  const { defaultPrompt } = appState.setting;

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
  function submit(event: Event): void {
    event.preventDefault();
    if (line.trim() === "") return;
    const parsed = parseChatLine(line, labels);
    if (parsed.action === "error") return showError(parsed.message);
    if (parsed.action === "help") return (edit(""), setShowsHelp(true));
    if (grid === undefined && names.length > 0) return showError("Your grid has closed. Choose another at the top.");
    if (parsed.action === "close") {
      return setClosing(parsed.targets.some((name) => name.toLowerCase() === "all") ? labels : parsed.targets);
    }
    recalled.current.depth = 0;
    outbox.send();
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
    else if (isSendKey(event)) submit(event);
    else if (
      key === "ArrowUp" && !shiftKey && (caret === 0 || recalled.current.depth > 0 || field.current?.rows === 1)
    ) recall(1);
    else if (key === "ArrowDown" && !shiftKey && recalled.current.depth > 0) recall(-1);
    else return;
    event.preventDefault();
  }

  return (
    <>
      {showsHelp && <ChatHelp onClose={(start) => (setShowsHelp(false), edit(start), field.current?.focus())} />}
      {closing && (
        <FormDialog
          title={`Close ${closing.join(", ")}?`}
          verb="Close"
          callFor={() => ["chat_line", { line, grid: addressed }]}
          onDone={(answer) => (edit(""), announce(answer))}
          onClose={() => setClosing(undefined)}
        >
          <p>What runs there is ended.</p>
        </FormDialog>
      )}
      <form class="chat" onSubmit={submit}>
        {outbox.unsent}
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
          <button type="submit" class="primary">{outbox.isBusy && line === "" ? "Sending…" : "Send"}</button>
        </div>
      </form>
    </>
  );
}
