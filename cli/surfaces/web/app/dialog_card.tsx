import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { FROM_SCREEN, type InputRequest, lineOfOption } from "../../../agents/input_request.ts";
import type { Row } from "../../../overview/overview.ts";
import { act, update } from "./connection.ts";
import { IconButton, Time } from "./parts.tsx";

const KEYS = { Up: "↑", Down: "↓", Left: "←", Right: "→", Enter: "Enter", Escape: "Esc" };
/** A tap this soon after a card has changed or moved was aimed at what was there before. */
const STEADY_MS = 700;

interface Wording {
  label: string;
  placeholder: string;
  button: string;
}

export function TextForm(
  { label, placeholder, button, onSubmit }: Wording & { onSubmit(text: string): Promise<unknown> },
): VNode {
  const [text, setText] = useState("");
  const [isBusy, setBusy] = useState(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    if (await onSubmit(text)) setText("");
    setBusy(false);
  }
  return (
    <form class="row" onSubmit={submit}>
      <input
        aria-label={label}
        placeholder={placeholder}
        required
        autocapitalize="off"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" disabled={isBusy}>{button}</button>
    </form>
  );
}

export function answerWording(to: string): Wording {
  return { label: `Answer to ${to}`, placeholder: "Type an answer", button: "Answer" };
}

/** A command is shown from its first line, and a screen from its last. What is out of view is always marked. */
function Detail({ request: { detail, source } }: { request: InputRequest }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const [isCut, setCut] = useState(false);
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const measure = (): void => setCut(element.scrollHeight > element.clientHeight + 1);
    const observer = new ResizeObserver(measure);
    observer.observe(element);
    measure();
    return () => observer.disconnect();
  }, [detail]);
  return (
    <>
      <div ref={box} class={`excerpt from-${source} ${isOpen ? "whole" : ""}`} tabIndex={0}>
        <pre>{detail}</pre>
      </div>
      {(isCut || isOpen) && (
        <button type="button" class="more" onClick={() => setOpen(!isOpen)}>
          {isOpen ? "Show less" : `Not all is in view. Show all ${detail.split("\n").length} lines`}
        </button>
      )}
      {source === "screen" && <small class="quiet">{FROM_SCREEN}</small>}
    </>
  );
}

function Answers({ row: { id, label }, request, place }: { row: Row; request: InputRequest; place: number }): VNode {
  const [isBusy, setBusy] = useState(false);
  const [steadyAt, setSteadyAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setSteadyAt(place), STEADY_MS);
    return () => clearTimeout(timer);
  }, [place]);
  async function give(operation: string, input: object): Promise<unknown> {
    setBusy(true);
    return await act(operation, { target: id, expect: request.id, ...input }).finally(() => setBusy(false));
  }
  const { kind, options, takes_text, takes_reason } = request;
  return (
    <fieldset disabled={isBusy || steadyAt !== place}>
      <div class="row options">
        {options.map((option) => (
          <button
            type="button"
            class="option"
            key={option.id}
            aria-current={kind === "other" && option.is_selected}
            onClick={() => give("pane_answer", { option: option.id })}
          >
            {lineOfOption({ ...option, description: null })}
            {option.description && <small class="quiet">{option.description}</small>}
          </button>
        ))}
      </div>
      {takes_text && <TextForm {...answerWording(label)} onSubmit={(text) => give("pane_answer", { text })} />}
      {takes_reason && (
        <details>
          <summary>Refuse, and say why</summary>
          <TextForm
            label={`Reason for refusing ${label}`}
            placeholder="What it should do instead"
            button="Refuse"
            onSubmit={(reason) => give("pane_answer", { reason })}
          />
        </details>
      )}
      {(kind === "other" || options.every(({ effect }) => effect === "refuse")) && (
        <div class="row keys">
          {Object.entries(KEYS).map(([key, sign]) => (
            <button
              type="button"
              key={key}
              aria-label={`Press ${key}`}
              onClick={() => give("pane_input", { key })}
            >
              {sign}
            </button>
          ))}
        </div>
      )}
    </fieldset>
  );
}

/** `place` is its position among the cards. */
export function DialogCard(
  { row, request, place }: { row: Row; request: InputRequest | undefined; place: number },
): VNode {
  const { id, label, agent, grid, reason, since } = row;
  return (
    <article class="request" aria-label={`${label} needs you`}>
      <header>
        <span>
          <b>{label}</b> <span class="quiet">{agent} in {grid} ·</span> {reason ?? "needs you"}
        </span>
        <Time at={since} />
        <IconButton
          icon="terminals"
          label={`Open the terminal of ${label}`}
          onClick={() => {
            location.hash = "#terminals";
            update({ chosen: { grid, zoomed: id } });
          }}
        />
      </header>
      {request && (
        <div class="asked">
          {request.question && <p>{request.question} {request.kind === "permission" && <code>{request.tool}</code>}</p>}
          {request.detail && <Detail request={request} />}
        </div>
      )}
      {/* With the key, nothing that was typed for one question is left for the next. */}
      {request && <Answers key={request.id} row={row} request={request} place={place} />}
    </article>
  );
}
