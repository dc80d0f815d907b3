import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Row } from "../../../workflows/overview/overview.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { act, known } from "./connection.ts";
import { Time } from "./parts.tsx";

const KEYS = { Up: "↑", Down: "↓", Left: "←", Right: "→", Enter: "Enter", Escape: "Esc" };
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
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (await onAnswer(text)) setText("");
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
      <button type="submit">Answer</button>
    </form>
  );
}

function Dialog({ row: { id, label, reason, since } }: { row: Row }): VNode {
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
      </header>
      <div class="excerpt" tabIndex={0}>
        <pre>{question}</pre>
      </div>
      <fieldset disabled={isBusy}>
        <div class="row">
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
        <div class="row">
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
  if (agents.length + discussions.length === 0) return null;
  return (
    <details class="needs" open>
      <summary>Needs you ({agents.length + discussions.length})</summary>
      <div>
        {agents.map((row) => <Dialog key={row.id} row={row} />)}
        {discussions.map((discussion) => <DiscussionRequest key={discussion.session_id} discussion={discussion} />)}
      </div>
    </details>
  );
}
