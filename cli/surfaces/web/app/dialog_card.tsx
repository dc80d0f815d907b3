import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { DONE, FROM_SCREEN, type InputRequest, lineOfOption } from "../../../agents/input_request.ts";
import type { Row } from "../../../overview/overview.ts";
import { addressOf } from "./address.ts";
import { IconLink, Time } from "./parts.tsx";
import { act } from "./requests.ts";
import { whereabouts } from "./waiting.ts";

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

interface Answered {
  panes: { request?: InputRequest | null }[];
}

type Give = (operation: string, input: object) => Promise<Answered | undefined>;

/** The agent's own list takes one tick at a time, and each makes it a new request. */
function SeveralOptions({ request, give }: { request: InputRequest; give: Give }): VNode {
  const options = request.options.filter(({ id }) => id !== DONE);
  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    const ticked = new FormData(event.target as HTMLFormElement).getAll("option");
    const changed = options.filter(({ id, is_checked }) => ticked.includes(id) !== Boolean(is_checked));
    let now: InputRequest | null | undefined = request;
    for (const option of [...changed.map(({ id }) => id), DONE]) {
      if (now?.question !== request.question) return;
      now = (await give("pane_answer", { option, expect: now.id }))?.panes[0]?.request;
    }
  }
  return (
    <form class="several" onSubmit={submit}>
      {options.map(({ id, label, description, is_checked }) => (
        <label key={id}>
          <input type="checkbox" name="option" value={id} defaultChecked={Boolean(is_checked)} />
          <span class="option">{label} {description && <small class="quiet">{description}</small>}</span>
        </label>
      ))}
      <button type="submit" class="primary">Submit</button>
    </form>
  );
}

function Answers(
  { row: { id, label, host }, request, place }: { row: Row; request: InputRequest; place: number },
): VNode {
  const [isBusy, setBusy] = useState(false);
  const [steadyAt, setSteadyAt] = useState<number>();
  useEffect(() => {
    const timer = setTimeout(() => setSteadyAt(place), STEADY_MS);
    return () => clearTimeout(timer);
  }, [place]);
  const give: Give = (operation, input) => {
    setBusy(true);
    return act<Answered>(operation, { target: id, expect: request.id, ...input }, { place: { host } })
      .finally(() => setBusy(false));
  };
  const { kind, options, takes_text, takes_reason } = request;
  const takesSeveral = options.some(({ id }) => id === DONE);
  return (
    <fieldset disabled={isBusy || steadyAt !== place}>
      {takesSeveral && <SeveralOptions request={request} give={give} />}
      <div class="row options">
        {!takesSeveral && options.map((option) => (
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
  const { id, label, agent, grid, host, reason, since } = row;
  return (
    <article class="request" aria-label={`${label} needs you`}>
      <header>
        <span>
          <b>{label}</b> <span class="quiet">{agent} in {whereabouts(grid, host)} ·</span> {reason ?? "needs you"}
        </span>
        <Time at={since} />
        <IconLink icon="messages" label={`Open the conversation of ${label}`} href={addressOf("agent", id)} />
        {!host && (
          <IconLink
            icon="terminals"
            label={`Open the terminal of ${label}`}
            href={addressOf("terminals", grid, { zoom: id })}
          />
        )}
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
