// What the chat bar and the composer share: a draft that is kept, and sending that neither loses nor repeats it.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { announce, type Answer, newRequestId } from "./requests.ts";

const MAX_ROWS = 6;

interface Message {
  text: string;
  /** Kept if no answer came, so that sending it again cannot deliver it twice. */
  requestId?: string | undefined;
}

interface Kept {
  draft: string;
  /** Under way, or not sent. After a reload, one that was under way is in doubt. */
  outgoing: Message[];
  /** Of the draft, if that is a message which got no answer. */
  doubt?: Message | undefined;
}

export interface Outbox {
  draft: string;
  setDraft(text: string): void;
  /** Empties the box at once, so that what is typed next is another message. */
  send(text?: string): void;
  isBusy: boolean;
  unsent: VNode[];
}

/** `deliver` sends one message. `more` is its request id, and the input of any remedy. */
export function useOutbox(key: string, deliver: (text: string, more: object) => Promise<Answer>): Outbox {
  const read = (): Kept => JSON.parse(localStorage.getItem(`draft ${key}`) ?? '{"draft":"","outgoing":[]}');
  const kept = useRef<Kept>(null);
  kept.current ??= read();
  const [, redraw] = useState({});
  const underWay = useRef(new Set<Message>());
  const last = useRef(Promise.resolve());

  function change(parts: (now: Kept) => Partial<Kept>): void {
    const now = kept.current = { ...kept.current as Kept, ...parts(kept.current as Kept) };
    redraw({});
    try {
      if (now.draft || now.outgoing.length > 0) localStorage.setItem(`draft ${key}`, JSON.stringify(now));
      else localStorage.removeItem(`draft ${key}`);
    } catch {
      // The browser's storage is full. The text is still on the page.
    }
  }
  const without = (message: Message) => ({ outgoing }: Kept) => ({
    outgoing: outgoing.filter((one) => one !== message),
  });

  function post({ text, requestId = newRequestId() }: Message, more: object = {}): void {
    const message: Message = { text, requestId };
    underWay.current.add(message);
    change(({ outgoing }) => ({ outgoing: [...outgoing, message] }));
    // One at a time, so that they arrive in order.
    last.current = last.current.then(async () => {
      const answer = await deliver(text, { request_id: requestId, ...more });
      underWay.current.delete(message);
      if (!answer.isInDoubt) message.requestId = undefined;
      const goesBack = !answer.result && kept.current?.draft === "";
      change((now) => ({
        ...(answer.result || goesBack) && without(message)(now),
        ...goesBack && { draft: text, doubt: message },
      }));
      announce(answer, (remedy) => {
        change((now) => ({ ...without(message)(now), ...now.draft === text && { draft: "" } }));
        post({ text }, { ...more, ...remedy });
      });
    });
  }

  const { draft, outgoing, doubt } = kept.current;
  return {
    draft,
    setDraft: (text) => change(() => ({ draft: text })),
    send(text = draft): void {
      if (text.trim() === "") return;
      change(() => ({ draft: "", doubt: undefined }));
      post(doubt?.text === text ? doubt : { text });
    },
    isBusy: underWay.current.size > 0,
    unsent: outgoing.filter((message) => !underWay.current.has(message)).map((message, at) => (
      <div key={at} class="waiting row" role="group" aria-label="Not sent">
        <span class="clipped">
          <span class="bad">{message.requestId ? "May not be sent:" : "Not sent:"}</span> {message.text}
        </span>
        <button type="button" onClick={() => (change(without(message)), post(message))}>Send again</button>
        <button
          type="button"
          onClick={() =>
            change((now) => ({
              ...without(message)(now),
              draft: [message.text, now.draft].filter(Boolean).join("\n"),
            }))}
        >
          Edit
        </button>
      </div>
    )),
  };
}

/** A touch keyboard has no Shift+Enter, so there Return starts a line and the button sends. */
export function isSendKey({ key, shiftKey, ctrlKey, metaKey, isComposing }: KeyboardEvent): boolean {
  const isTouch = matchMedia("(pointer: coarse)").matches;
  return key === "Enter" && !isComposing && (ctrlKey || metaKey || (!shiftKey && !isTouch));
}

/** For a text box that grows with its text. */
export function useGrowingBox(text: string): { current: HTMLTextAreaElement | null } {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    const box = field.current as HTMLTextAreaElement;
    for (box.rows = 1; box.rows < MAX_ROWS && box.scrollHeight > box.clientHeight;) box.rows++;
  }, [text]);
  return field;
}
