import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { EventText } from "../../../discussions/event_text.ts";
import type { DiscussionSummary } from "../protocol.ts";
import { appState, request } from "./connection.ts";
import { DiscussionRequest } from "./needs_you.tsx";
import { Empty, Icon, Log, Time } from "./parts.tsx";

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
  const [passages, setPassages] = useState<(EventText & { at: number })[]>([]);
  useEffect(() => {
    let isLatest = true;
    request<{ passages: typeof passages }>("_discussion", { session_id }).then(({ result }) =>
      isLatest && result && setPassages(result.passages)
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
      <p class="quiet">Now: {summary}</p>
      <DiscussionRequest discussion={discussion} />
    </Log>
  );
}

export function Messages(): VNode {
  const [chosen, setChosen] = useState<string>();
  const discussion = appState.discussions.find(({ session_id }) => session_id === chosen);
  return (
    <>
      <div class="toolbar">
        <h1>Messages</h1>
      </div>
      <div class="split">
        <nav class="choices" aria-label="Conversations">
          <button type="button" aria-current={!discussion} onClick={() => setChosen(undefined)}>
            <b>Everything</b>
            <small>Mail, chat and events</small>
          </button>
          {appState.discussions.map(({ session_id, topic, summary }) => (
            <button
              type="button"
              key={session_id}
              aria-current={session_id === chosen}
              onClick={() => setChosen(session_id)}
            >
              <b>{topic.slice(0, 100)}</b>
              <small>{summary}</small>
            </button>
          ))}
        </nav>
        {discussion ? <Discussion key={chosen} discussion={discussion} /> : <Timeline />}
      </div>
    </>
  );
}
