// The cards of whatever needs the person, and the strip that holds them outside the inbox.
import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { UnreadMail } from "../../../overview/timeline.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { addressOf } from "./address.ts";
import { appState } from "./connection.ts";
import { answerWording, DialogCard, TextForm } from "./dialog_card.tsx";
import { IconLink, PHONE, Time } from "./parts.tsx";
import { act } from "./requests.ts";
import { answerTask } from "./task_answer.ts";
import { allWaiting, stuckTasks, waitingAgents, waitingDiscussions, type WaitingTask, whereabouts } from "./waiting.ts";

export function TaskRequest({ task: { id, title, state, reason, folder, host, row } }: { task: WaitingTask }): VNode {
  const place = { host, folder };
  const resume = (): unknown => act("dispatch_resume", { detach: true }, { place });
  const putBack = (): unknown => act("task_update", { id, state: "todo" }, { place, showsSuccess: true });
  return (
    <article class="request" aria-label={`${id} needs you`} data-card={id} tabIndex={-1}>
      <header>
        <span>
          <b>{id} {title}</b> <span class="quiet">in {whereabouts(folder, host)}</span>
        </span>
        {row && Boolean(row.diff?.files) && (
          <IconLink icon="changes" label={`Review the changes of ${id}`} href={addressOf("changes", row.id)} />
        )}
        {row && <IconLink icon="messages" label={`Open the conversation of ${id}`} href={addressOf("agent", row.id)} />}
      </header>
      <p>{id} is {state === "blocked" ? `blocked (${reason ?? "no reason was given"})` : `half-way, and ${reason}`}</p>
      {state !== "blocked"
        ? <button type="button" onClick={resume}>Resume the run</button>
        : row?.worktree
        ? <TextForm {...answerWording(id)} onSubmit={(text) => answerTask(id, text, place)} />
        : <button type="button" onClick={putBack}>Put it back to do</button>}
    </article>
  );
}

function MailCard({ mail: { id, from, from_id, text, at, note } }: { mail: UnreadMail }): VNode {
  const markRead = (): Promise<unknown> => act("_mark_read", { ids: [id] });
  const reply = async (text: string): Promise<unknown> =>
    await act("mail_send", { target: from_id, text }) && await markRead();
  return (
    <article class="request" aria-label={`Mail from ${from}`} data-card={`mail-${id}`} tabIndex={-1}>
      <header>
        <span>
          <b>{from}</b> <span class="quiet">wrote to you · {note}</span>
        </span>
        <Time at={at} />
      </header>
      <p class="excerpt" tabIndex={0}>{text}</p>
      <div class="row">
        {from_id && <TextForm label={`Reply to ${from}`} placeholder="Type a reply" button="Reply" onSubmit={reply} />}
        <button type="button" onClick={markRead}>Mark as read</button>
      </div>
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

/** `except` is an agent whose card is shown elsewhere. */
export function Cards({ except }: { except?: string | undefined }): VNode {
  return (
    <>
      {waitingAgents().filter(({ id }) => id !== except).map((row, place) => (
        <DialogCard key={row.id} row={row} request={appState.requests[row.id]} place={place} />
      ))}
      {waitingDiscussions().map((one) => <DiscussionRequest key={one.session_id} discussion={one} />)}
      {stuckTasks().map((task) => <TaskRequest key={`${task.id} ${task.folder} ${task.host}`} task={task} />)}
      {appState.unread.map((mail) => <MailCard key={mail.id} mail={mail} />)}
    </>
  );
}

/** Where there is no room for cards above the view, as on a phone, it leads to the inbox. */
export function NeedsYou({ except, isBrief }: { except: string | undefined; isBrief: boolean }): VNode | null {
  const waiting = allWaiting().filter(({ agent }) => !except || agent !== except);
  const [isOpen, setOpen] = useState(true);
  const keys = waiting.map(({ key }) => key);
  const seen = useRef(keys);
  useLayoutEffect(() => {
    if (keys.some((key) => !seen.current.includes(key))) setOpen(true);
    seen.current = keys;
  });
  // Scrolled down, a new request would show its buttons and not its start.
  const cards = useRef<HTMLDivElement>(null);
  const asked = waitingAgents().map(({ id }) => appState.requests[id]?.id).join();
  useLayoutEffect(() => void cards.current?.scrollTo({ top: 0 }), [asked]);
  if (waiting.length === 0) return null;
  const names = <span class="quiet">{waiting.map(({ name }) => name).join(", ")}</span>;
  if (isBrief || PHONE.matches) {
    return <a class="needs clipped" href={addressOf("inbox")}>Needs you ({waiting.length}) {names}</a>;
  }
  return (
    <details class="needs" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="clipped">Needs you ({waiting.length}) {!isOpen && names}</summary>
      <div ref={cards} class="cards">
        <Cards except={except} />
      </div>
    </details>
  );
}
