import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Row } from "../../../overview/overview.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { act, appState } from "./connection.ts";
import { answerWording, DialogCard, TextForm } from "./dialog_card.tsx";

const PHONE = "(max-width: 800px)";

export function waitingAgents(): Row[] {
  return appState.agents.filter(({ status, pane }) => status === "needs-input" && pane);
}

/** Agents whose pane was closed, with a task that is blocked or in review. */
export function waitingTasks(): Row[] {
  return appState.agents.filter(({ pane, task }) => !pane && task?.command);
}

/** Only the tasks of the project that is served can be answered here. */
function TaskRequest({ row: { label, reason, task, host } }: { row: Row }): VNode | null {
  if (!task) return null;
  const { id, folder, command } = task;
  const isHere = folder === appState.setting.checkout && !host;
  return (
    <article class="request" aria-label={`${label} needs you`}>
      <header>
        <b>{label}</b>
      </header>
      <p>{task.state === "blocked" ? reason : `${id} waits for your review`}</p>
      {isHere && task.state === "blocked"
        ? (
          <TextForm
            {...answerWording(id)}
            onSubmit={(text) => act("task_answer", { id, text }, { showsSuccess: true })}
          />
        )
        : <p class="quiet">In {folder}, run: {command}</p>}
    </article>
  );
}

export function waitingDiscussions(): DiscussionSummary[] {
  return appState.discussions.filter(({ session_status, human_request }) =>
    session_status === "paused" && human_request?.answer === null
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
          <TextForm
            {...answerWording(agent_id)}
            onSubmit={(text) => act("discussion_answer", { session_id, text }, { showsSuccess: true })}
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
  const [agents, tasks, discussions] = [waitingAgents(), waitingTasks(), waitingDiscussions()];
  const [isOpen, setOpen] = useState(true);
  const requests = [
    ...[...agents, ...tasks].map(({ id, since }) => `${id} ${since}`),
    ...discussions.map(({ session_id, human_request }) => `${session_id} ${human_request?.question}`),
  ];
  const seen = useRef(requests);
  useLayoutEffect(() => {
    if (requests.some((request) => !seen.current.includes(request))) setOpen(true);
    seen.current = requests;
  });
  // Scrolled down, a new request would show its buttons and not its start.
  const cards = useRef<HTMLDivElement>(null);
  const asked = agents.map(({ id }) => appState.requests[id]?.id).join();
  useLayoutEffect(() => cards.current?.scrollTo({ top: 0 }), [asked]);
  // On a phone the panel takes half the screen, so it closes when the user navigates.
  const place = `${location.hash} ${appState.chosen.zoomed}`;
  useLayoutEffect(() => () => void (matchMedia(PHONE).matches && setOpen(false)), [place]);
  if (requests.length === 0) return null;
  const names = [
    ...[...agents, ...tasks].map(({ label }) => label),
    ...discussions.map(({ human_request }) => human_request?.agent_id),
  ];
  return (
    <details class="needs" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="clipped">
        Needs you ({requests.length}) {!isOpen && <span class="quiet">{names.join(", ")}</span>}
      </summary>
      <div ref={cards}>
        {agents.map((row, place) => (
          <DialogCard
            key={row.id}
            row={row}
            request={appState.requests[row.id]}
            place={place}
          />
        ))}
        {discussions.map((discussion) => <DiscussionRequest key={discussion.session_id} discussion={discussion} />)}
        {tasks.map((row) => <TaskRequest key={row.id} row={row} />)}
      </div>
    </details>
  );
}
