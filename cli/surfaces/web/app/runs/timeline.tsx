import type { VNode } from "preact";
import type { FollowedRun } from "../../../../dispatch/follow_operation.ts";
import { formatDuration } from "../../../../platform/duration.ts";
import { addressWith } from "../address.ts";
import { Time } from "../parts.tsx";

const WORDS = { working: "At work", asking: "Waiting for you", paused: "At a usage limit" };

export function Timeline({ run: { dispatch, time, lanes } }: { run: FollowedRun }): VNode {
  const start = Date.parse(dispatch.started_at);
  const end = lanes.reduce(
    (latest, { spans }) => Math.max(latest, spans.at(-1)?.to ?? 0),
    start + time.total * 1000 + 1,
  );
  const share = (milliseconds: number): string => `${100 * milliseconds / (end - start)}%`;
  if (lanes.length === 0) return <p class="quiet">No agent has worked yet.</p>;
  return (
    <div class="panel timeline">
      <p class="legend">
        {Object.entries(WORDS).map(([kind, words]) => (
          <span key={kind}>
            <i class={`span ${kind}`} /> {words}
          </span>
        ))}
      </p>
      {lanes.map(({ agent, spans }, at) => (
        <div key={at} class="worker" role="group" aria-label={agent}>
          <span class="clipped">{agent}</span>
          <div>
            {spans.map(({ kind, task, from, to }) => (
              <a
                key={`${task} ${from}`}
                class={`span ${kind}`}
                href={task ? addressWith({ task }) : undefined}
                title={`${task ? `${task}: ` : ""}${WORDS[kind]} for ${formatDuration(to - from)}`}
                style={{ left: share(from - start), width: share(to - from) }}
              >
                {task}
              </a>
            ))}
          </div>
        </div>
      ))}
      <p class="axis">
        <Time at={start} /> <span class="quiet">{formatDuration(end - start)}</span> <Time at={end} />
      </p>
    </div>
  );
}
