import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { ShownDiscussion } from "../message_operations.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { addressOf, type Route } from "./address.ts";
import { appState } from "./connection.ts";
import { Markdown } from "./markdown.tsx";
import { DiscussionRequest } from "./needs_you.tsx";
import { Empty, Icon, Log, Time } from "./parts.tsx";
import { request } from "./requests.ts";

function Timeline(): VNode {
  if (appState.timeline.length === 0) {
    return (
      <Empty title="Nothing has been said yet">
        Write <code>@all hello</code> in the bar below. Mail between agents shows here too.
      </Empty>
    );
  }
  return (
    <Log label="Messages">
      {appState.timeline.map(({ key, kind, from, to, text, at, note }) => (
        <article key={key} class={`moment ${kind}`}>
          <span class="avatar" role="img" aria-label={kind}>
            <Icon name={kind} />
          </span>
          <header>
            <b>{from}</b>
            <span class="quiet">{kind === "system" ? text : to && `to ${to}`}</span>
            <Time at={at} />
          </header>
          {kind !== "system" && <p>{text}</p>}
          {note && <small class="attention">{note}</small>}
        </article>
      ))}
    </Log>
  );
}

function Discussion({ discussion }: { discussion: DiscussionSummary }): VNode {
  const { session_id, summary, topic } = discussion;
  const [{ passages, plan }, setShown] = useState<ShownDiscussion>({ passages: [], plan: null });
  useEffect(() => {
    let isLatest = true;
    request<ShownDiscussion>("_discussion", { session_id }).then(({ result }) =>
      isLatest && result && setShown(result)
    );
    return () => void (isLatest = false);
  }, [JSON.stringify(discussion)]);
  return (
    <Log label={topic}>
      {passages.map(({ heading, lines, tone, at }, position) => (
        <article key={position} class="moment">
          <span class="avatar">
            <Icon name={tone === "busy" ? "messages" : "system"} />
          </span>
          <header>
            <b class={tone}>{heading}</b>
            <Time at={at} />
          </header>
          {lines.length > 0 && <p>{lines.join("\n")}</p>}
        </article>
      ))}
      {plan && (
        <section class="panel" aria-label="The plan">
          <Markdown text={plan} />
        </section>
      )}
      <p class="quiet">Now: {summary}</p>
      <DiscussionRequest discussion={discussion} />
    </Log>
  );
}

export function Messages({ id: chosen }: Route): VNode {
  const discussion = appState.discussions.find(({ session_id }) => session_id === chosen);
  return (
    <>
      <div class="toolbar">
        <h1>Messages</h1>
      </div>
      <div class="split">
        <nav class="choices" aria-label="Conversations">
          <a href={addressOf("messages")} aria-current={!discussion}>
            <b>Everything</b>
            <small>Mail, chat and events</small>
          </a>
          {appState.discussions.map(({ session_id, topic, summary }) => (
            <a key={session_id} href={addressOf("messages", session_id)} aria-current={session_id === chosen}>
              <b>{topic.slice(0, 100)}</b>
              <small>{summary}</small>
            </a>
          ))}
        </nav>
        {discussion ? <Discussion key={chosen} discussion={discussion} /> : <Timeline />}
      </div>
    </>
  );
}
