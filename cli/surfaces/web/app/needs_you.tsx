import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Row } from "../../../workflows/overview/overview.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { act, known, update } from "./connection.ts";
import { IconButton, Time } from "./parts.tsx";

const KEYS = { Up: "↑", Down: "↓", Left: "←", Right: "→", Enter: "Enter", Escape: "Esc" };
const PHONE = "(max-width: 800px)";
const OPTION = /^[\s│┃]*([❯›●>])?\s*(\d)\. +(.*?)[\s│]*$/;

export function waitingAgents(): Row[] {
  return known.agents.filter(({ status, pane }) => status === "needs-input" && pane);
}

export function waitingDiscussions(): DiscussionSummary[] {
  return known.discussions.filter(({ session_status, human_request }) =>
    session_status === "paused" && human_request?.answer === null
  );
}

/** The options are the last run of numbered lines, since an earlier one is a list in some reply. */
function readDialog(
  lines: readonly string[],
): { question: string; options: { digit: string; words: string; isChosen: boolean }[] } {
  const first = lines.findLastIndex((line) => OPTION.exec(line)?.[2] === "1");
  const options = (first < 0 ? [] : lines.slice(first)).flatMap((line) => {
    const [, cursor, digit, words = ""] = OPTION.exec(line) ?? [];
    return digit ? { digit, words, isChosen: cursor !== undefined } : [];
  });
  // Numbered lines far above the end are no menu.
  const isMenu = options.length > 0 && lines.length - first <= options.length * 2 + 2;
  return isMenu ? { question: lines.slice(0, first).join("\n"), options } : { question: lines.join("\n"), options: [] };
}

function AnswerBox({ to, onAnswer }: { to: string; onAnswer(text: string): Promise<unknown> }): VNode {
  const [text, setText] = useState("");
  const [isBusy, setBusy] = useState(false);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    setBusy(true);
    if (await onAnswer(text)) setText("");
    setBusy(false);
  }
  return (
    <form class="row" onSubmit={submit}>
      <input
        aria-label={`Answer to ${to}`}
        placeholder="Type an answer"
        required
        autocapitalize="off"
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <button type="submit" disabled={isBusy}>Answer</button>
    </form>
  );
}

function Dialog({ row: { id, label, grid, reason, since } }: { row: Row }): VNode {
  const [isBusy, setBusy] = useState(false);
  const { question, options } = readDialog(known.dialogs[id] ?? []);
  async function answer(input: { text?: string; key?: string }): Promise<unknown> {
    setBusy(true);
    return await act("_answer", { id, since, ...input }).finally(() => setBusy(false));
  }
  return (
    <article class="request" aria-label={`${label} needs you`}>
      <header>
        <b>{label}</b>
        <span>{reason ?? "needs you"}</span>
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
      <div class="excerpt" tabIndex={0}>
        <pre>{question}</pre>
      </div>
      <fieldset disabled={isBusy}>
        <div class="row options">
          {options.map(({ digit, words, isChosen }) => (
            <button
              type="button"
              class="option"
              key={digit}
              aria-current={isChosen}
              onClick={() => answer({ text: digit })}
            >
              {digit}. {words}
            </button>
          ))}
        </div>
        <div class="row keys">
          {Object.entries(KEYS).map(([key, sign]) => (
            <button
              type="button"
              key={key}
              aria-label={`Press ${key}`}
              onClick={() => answer({ key })}
            >
              {sign}
            </button>
          ))}
        </div>
        <AnswerBox to={label} onAnswer={(text) => answer({ text, key: "Enter" })} />
      </fieldset>
    </article>
  );
}

export function DiscussionRequest(
  { discussion: { session_id, session_status, human_request } }: { discussion: DiscussionSummary },
): VNode | null {
  if (!human_request || session_status !== "paused") return null;
  const { agent_id, question, answer } = human_request;
  return (
    <article class="request" aria-label={`${agent_id} asks you`}>
      <header>
        <b>{agent_id}</b>
        <span>asks, in a discussion</span>
      </header>
      <p>{question}</p>
      {answer === null
        ? (
          <AnswerBox
            to={agent_id}
            onAnswer={(text) => act("discussion_answer", { session_id, text }, { isTold: true })}
          />
        )
        : (
          <button type="button" onClick={() => act("discussion_answer", { session_id, resume: true })}>
            Resume without waiting for {agent_id}
          </button>
        )}
    </article>
  );
}

export function NeedsYou(): VNode | null {
  const [agents, discussions] = [waitingAgents(), waitingDiscussions()];
  const [isOpen, setOpen] = useState(true);
  const requests = [
    ...agents.map(({ id, since }) => `${id} ${since}`),
    ...discussions.map(({ session_id, human_request }) => `${session_id} ${human_request?.question}`),
  ];
  const seen = useRef(requests);
  useLayoutEffect(() => {
    if (requests.some((request) => !seen.current.includes(request))) setOpen(true);
    seen.current = requests;
  });
  // On a phone it takes half the screen, so it makes way for wherever the person goes next.
  const place = `${location.hash} ${known.chosen.zoomed}`;
  useLayoutEffect(() => () => void (matchMedia(PHONE).matches && setOpen(false)), [place]);
  if (requests.length === 0) return null;
  const names = [
    ...agents.map(({ label }) => label),
    ...discussions.map(({ human_request }) => human_request?.agent_id),
  ];
  return (
    <details class="needs" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="clipped">
        Needs you ({requests.length}) {!isOpen && <span class="quiet">{names.join(", ")}</span>}
      </summary>
      <div>
        {agents.map((row) => <Dialog key={row.id} row={row} />)}
        {discussions.map((discussion) => <DiscussionRequest key={discussion.session_id} discussion={discussion} />)}
      </div>
    </details>
  );
}
