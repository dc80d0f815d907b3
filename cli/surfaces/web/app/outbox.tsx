// What the chat bar and the composer share: a draft that is kept, and sending that neither loses nor repeats it.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { isAccepted } from "../../../terminal/delivery/accepted.ts";
import type { DeliveryReport } from "../../../terminal/delivery/results.ts";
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

type Deliver = (text: string, more: object) => Promise<Answer>;

/** It outlives the view that shows it, since a message may still be under way. */
interface Box {
  key: string;
  kept: Kept;
  underWay: Set<Message>;
  last: Promise<void>;
  redraw(): void;
}

const boxes = new Map<string, Box>();

/** With nothing under way it is read anew, since another tab may have written to it. */
function openBox(key: string): Box {
  const known = boxes.get(key);
  if (known?.underWay.size) return known;
  const kept = JSON.parse(localStorage.getItem(`draft ${key}`) ?? '{"draft":"","outgoing":[]}');
  const box = Object.assign(known ?? { key, underWay: new Set<Message>(), last: Promise.resolve(), redraw() {} }, {
    kept,
  });
  boxes.set(key, box);
  return box;
}

function keep(box: Box, kept: Kept): void {
  box.kept = kept;
  box.redraw();
  try {
    if (kept.draft || kept.outgoing.length > 0) localStorage.setItem(`draft ${box.key}`, JSON.stringify(kept));
    else localStorage.removeItem(`draft ${box.key}`);
  } catch {
    // The browser's storage is full. The text is still on the page.
  }
}

/** Takes a draft, and whatever is not sent yet, along to an agent's new id. */
export function moveOutbox(from: string, to: string): void {
  const [box, { kept: there }] = [openBox(from), openBox(to)];
  const { draft, outgoing, doubt } = box.kept;
  if (from === to || (!draft && outgoing.length === 0)) return;
  boxes.delete(from);
  localStorage.removeItem(`draft ${from}`);
  boxes.set(box.key = to, box);
  keep(box, {
    draft: [draft, there.draft].filter(Boolean).join("\n"),
    outgoing: [...outgoing, ...there.outgoing],
    doubt,
  });
}

/** A line for several agents can fail for one alone, and sending it again would repeat it to the others. */
export function hasReachedAnyone({ result, failure }: Answer): boolean {
  const { results = [] } = (failure ?? {}) as Partial<DeliveryReport>;
  return Boolean(result) || results.some(({ delivery }) => isAccepted(delivery));
}

/** `deliver` sends one message. `more` is its request id, and the input of any remedy. */
export function useOutbox(key: string, deliver: Deliver): Outbox {
  const [box] = useState(() => openBox(key));
  const [, redraw] = useState({});
  box.redraw = () => redraw({});
  const { underWay } = box;

  const change = (parts: (now: Kept) => Partial<Kept>): void => keep(box, { ...box.kept, ...parts(box.kept) });
  const without = (message: Message) => ({ outgoing }: Kept) => ({
    outgoing: outgoing.filter((one) => one !== message),
  });

  function post({ text, requestId = newRequestId() }: Message, more: object = {}): void {
    const message: Message = { text, requestId };
    underWay.add(message);
    change(({ outgoing }) => ({ outgoing: [...outgoing, message] }));
    // One at a time, so that they arrive in order.
    box.last = box.last.then(async () => {
      const answer = await deliver(text, { request_id: requestId, ...more });
      underWay.delete(message);
      if (!answer.isInDoubt) message.requestId = undefined;
      const isSent = hasReachedAnyone(answer);
      const goesBack = !isSent && box.kept.draft === "";
      change((now) => ({
        ...(isSent || goesBack) && without(message)(now),
        ...goesBack && { draft: text, doubt: message },
      }));
      if (isSent) return announce(answer);
      announce(answer, (remedy) => {
        change((now) => ({ ...without(message)(now), ...now.draft === text && { draft: "" } }));
        post({ text }, { ...more, ...remedy });
      });
    });
  }

  const { draft, outgoing, doubt } = box.kept;
  return {
    draft,
    setDraft: (text) => change(() => ({ draft: text })),
    send(text = draft): void {
      if (text.trim() === "") return;
      change(() => ({ draft: "", doubt: undefined }));
      post(doubt?.text === text ? doubt : { text });
    },
    isBusy: underWay.size > 0,
    unsent: outgoing.filter((message) => !underWay.has(message)).map((message, at) => (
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
