import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import type { WaitingPrompt } from "../../../../overview/conversation_operation.ts";
import type { Row } from "../../../../overview/overview.ts";
import type { Said } from "../../say_operation.ts";
import { showError } from "../connection.ts";
import { isSendKey, useGrowingBox, useOutbox } from "../outbox.tsx";
import { IconButton } from "../parts.tsx";
import { act, type Answer, request } from "../requests.ts";
import { receiptOf } from "../task_answer.ts";
import { encodePicture } from "./pictures.ts";

async function deliver({ id, host, task }: Row, text: string, more: object): Promise<Answer> {
  const answer = await request<Said>("_say", { target: id, text, ...more }, { place: { host } });
  if (!answer.result) return answer;
  const { answered, warning } = answer.result;
  if (answered) return receiptOf(answered, { host, folder: task?.folder });
  // The conversation shows that it has arrived, and the queue that it waits.
  return warning ? answer : { ...answer, view: [] };
}

function placeholderFor({ pane, ended_at, task }: Row): string {
  if (!pane && task?.state === "doing") return "Stop it first, to give it a message";
  return pane && !ended_at ? "Message" : "Message, which starts it again";
}

export function Composer({ row, queued }: { row: Row; queued: readonly WaitingPrompt[] }): VNode {
  const { id, label, host } = row;
  const outbox = useOutbox(id, (text, more) => deliver(row, text, more));
  const field = useGrowingBox(outbox.draft);
  const chooser = useRef<HTMLInputElement>(null);
  const [uploads, setUploads] = useState(0);
  const append = (text: string): void => outbox.setDraft([field.current?.value, text].filter(Boolean).join("\n"));

  /** A picture goes into the draft as the path of its file, which is how agents take one. */
  async function attach(files: readonly File[]): Promise<void> {
    setUploads((count) => count + 1);
    for (const file of files) {
      const base64 = await encodePicture(file).catch(() => showError(`${file.name} is no picture that can be read.`));
      const saved = base64 && await act<{ path: string }>("_image", { target: id, base64 }, { place: { host } });
      if (saved) append(`${saved.path}\n`);
    }
    setUploads((count) => count - 1);
    field.current?.focus();
  }
  function take(event: Event, data: DataTransfer | null): void {
    // Cells of a spreadsheet come as text and as a picture, and the text is what is meant.
    if (!data?.files.length || data.types.includes("text/plain")) return;
    event.preventDefault();
    attach([...data.files]);
  }
  async function withdraw(prompt: WaitingPrompt): Promise<void> {
    const cleared = await act<{ prompts: unknown[] }>("queue_clear", { target: prompt.id }, { place: { host } });
    if (cleared?.prompts.length === 0) showError("It had gone in already.");
    else if (cleared && !field.current?.value) outbox.setDraft(prompt.text);
  }
  function submit(event: Event): void {
    event.preventDefault();
    if (uploads === 0) outbox.send();
  }

  return (
    <form class="composer" onSubmit={submit}>
      {queued.length > 0 && (
        <ul aria-label="Queued prompts">
          {queued.map((prompt) => (
            <li key={prompt.id} class="waiting row">
              <span class="clipped" title={prompt.reason ?? undefined}>
                <span class="attention">{prompt.canBeWithdrawn ? "Queued:" : "Going in:"}</span> {prompt.text}
              </span>
              {prompt.canBeWithdrawn && <button type="button" onClick={() => withdraw(prompt)}>Withdraw</button>}
            </li>
          ))}
        </ul>
      )}
      {outbox.unsent}
      <div class="row">
        <IconButton icon="image" label="Attach a picture" onClick={() => chooser.current?.click()} />
        <input
          ref={chooser}
          type="file"
          accept="image/*"
          multiple
          hidden
          onChange={({ currentTarget }) => (attach([...currentTarget.files ?? []]), currentTarget.value = "")}
        />
        <textarea
          ref={field}
          aria-label={`Message to ${label}`}
          placeholder={placeholderFor(row)}
          value={outbox.draft}
          onInput={(event) => outbox.setDraft(event.currentTarget.value)}
          onKeyDown={(event) => isSendKey(event) && submit(event)}
          onPaste={(event) => take(event, event.clipboardData)}
          onDrop={(event) => take(event, event.dataTransfer)}
        />
        <button type="submit" class="primary" disabled={uploads > 0}>
          {uploads > 0 ? "Attaching…" : outbox.isBusy && outbox.draft === "" ? "Sending…" : "Send"}
        </button>
      </div>
    </form>
  );
}
