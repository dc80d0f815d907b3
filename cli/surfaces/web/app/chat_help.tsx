import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { CHAT_COMMANDS } from "../../../chat/line.ts";

type Name = keyof typeof CHAT_COMMANDS;

/** The other commands are second names for these. */
const LINES: Readonly<
  Record<"@all" | `/${Exclude<Name, "send" | "send-all" | "broadcast" | "clear" | "help">}`, string>
> = {
  "@all": "Send a message to every agent of the grid. For some of them, write their names: @a,b",
  "/list": "Say what each agent is doing",
  "/create": "Add an agent, with a name if you give one",
  "/rename": "Give an agent's name, and then its new one",
  "/answer": "Give an agent's name, and then an option of its dialog, your own words, or no and a reason",
  "/return": "Press Enter for the agent that you name, unless that would choose an option",
  "/interrupt": "Stop the turn of the agent that you name",
  "/close": "Close the terminal of the agent that you name",
};

/** What the chat bar takes. A button begins a line with its word. */
export function ChatHelp({ onClose }: { onClose(start: string): void }): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog
      ref={dialog}
      class="chat-help"
      aria-label="Chat commands"
      onClose={({ currentTarget }) => onClose(currentTarget.returnValue)}
    >
      <div>
        <h2>Chat commands</h2>
        {Object.entries(LINES).map(([word, does]) => (
          <p key={word}>
            <button type="button" onClick={() => dialog.current?.close(`${word} `)}>{word}</button>
            <span>{does}.</span>
          </p>
        ))}
        <small class="quiet">Any other slash command goes to the agent, and so does one with two slashes.</small>
        <button type="button" onClick={() => dialog.current?.close()}>Close</button>
      </div>
    </dialog>
  );
}
