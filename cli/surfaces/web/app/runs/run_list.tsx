import type { VNode } from "preact";
import type { ListedRun } from "../../../../dispatch/follow_operation.ts";
import { addressOf } from "../address.ts";
import { appState } from "../connection.ts";
import { Time } from "../parts.tsx";
import { whereabouts } from "../waiting.ts";
import { usePolled } from "./use_polled.ts";

const TONES = { running: "busy", finished: "good", stopped: "attention", interrupted: "bad" };
/** A call to a host goes over ssh. */
const PAUSES_MS = { here: 2000, host: 15_000 };
const RECENT_MS = 24 * 3_600_000;

export function RunBadge({ state }: Pick<ListedRun, "state">): VNode {
  return <span class={`badge ${TONES[state]}`}>{state}</span>;
}

/** Of each project, the latest run, while it goes on and for a day after. */
function current(runs: readonly ListedRun[]): ListedRun[] {
  return runs.filter(({ folder, ended_at }, at) =>
    runs.findIndex((run) => run.folder === folder) === at &&
    (!ended_at || Date.now() - Date.parse(ended_at) < RECENT_MS)
  );
}

function RunsOn({ host, onlyCurrent }: { host?: string; onlyCurrent: boolean }): VNode | null {
  const pauseMs = host ? PAUSES_MS.host : PAUSES_MS.here;
  const { result } = usePolled<{ runs: ListedRun[] }>({
    id: "_runs",
    inputAfter: () => ({}),
    place: { host },
    pauseMs,
  });
  const runs = onlyCurrent ? current(result?.runs ?? []) : result?.runs ?? [];
  const title = `${onlyCurrent ? "Runs" : "The latest runs"}${host ? ` on ${host}` : ""}`;
  if (runs.length === 0) {
    return result && !host && !onlyCurrent ? <p class="quiet">There has been no run on this machine yet.</p> : null;
  }
  return (
    <section class="inbox" aria-label={title}>
      <h2>{title}</h2>
      <ul class="panel">
        {runs.map(({ id, title, folder, state, started_at }) => (
          <li key={id}>
            <a class="name" href={addressOf("runs", id, { host })}>
              <b class="clipped">{title}</b>
              <small class="quiet">{id} in {whereabouts(folder, host)}</small>
            </a>
            <Time at={started_at} />
            <RunBadge state={state} />
          </li>
        ))}
      </ul>
    </section>
  );
}

export function RunList({ onlyCurrent = false }: { onlyCurrent?: boolean }): VNode {
  return (
    <>
      <RunsOn onlyCurrent={onlyCurrent} />
      {appState.hosts.map(({ name, status }) =>
        status === "up" && <RunsOn key={name} host={name} onlyCurrent={onlyCurrent} />
      )}
    </>
  );
}
