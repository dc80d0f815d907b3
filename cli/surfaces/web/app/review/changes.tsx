import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Row } from "../../../../overview/overview.ts";
import type { PastRace } from "../../../../races/past_races.ts";
import { appState } from "../connection.ts";
import { DiffView } from "./diff_view.tsx";
import { Empty, Time } from "../parts.tsx";

const RACES = "races";

/** Picks which of the agents that share a worktree represents it: the oldest live one, whatever their statuses. */
function bySeniority(a: Row, b: Row): number {
  const rank = ({ ended_at, agent, started_at, index, id }: Row): string =>
    [ended_at !== null, agent === "shell", started_at, index, id].join(" ");
  return rank(a).localeCompare(rank(b), "en", { numeric: true });
}

function Race(
  { race: { prompt, ended_at, winner, attempts }, onChoose }: { race: PastRace; onChoose(worktree: string): void },
): VNode {
  return (
    <section class="panel">
      <h2>
        {prompt} <Time at={ended_at} />
      </h2>
      {attempts.map(({ id, label, worktree, passed, files_changed, lines_changed, duration_ms, reason }) => (
        <div class="item" key={id}>
          <button
            type="button"
            class="bare name"
            disabled={!appState.agents.some((row) =>
              row.worktree === worktree
            )}
            onClick={() => onChoose(worktree)}
          >
            {label}
          </button>
          <small class="quiet">
            {reason ?? `files ${files_changed}, lines ${lines_changed}, ${Math.round(duration_ms / 1000)} s`}
          </small>
          <span class={`badge ${passed ? "good" : "bad"}`}>
            {label === winner ? "winner" : passed ? "passed" : "failed"}
          </span>
        </div>
      ))}
    </section>
  );
}

export function Changes(): VNode {
  const [choice, choose] = useState<string>();
  const rows = [...Map.groupBy(appState.agents.toSorted(bySeniority), ({ worktree }) => worktree)].flatMap((
    [worktree, [row]],
  ) => (worktree && row) || [])
    .sort((a, b) => Number(a.ended_at !== null) - Number(b.ended_at !== null) || a.label.localeCompare(b.label));
  const chosen = choice === RACES ? undefined : rows.find(({ worktree }) => worktree === choice) ?? rows[0];
  return (
    <>
      <div class="toolbar">
        <h1>Changes</h1>
      </div>
      {rows.length + appState.races.length === 0
        ? (
          <Empty title="No agent has a worktree">
            Give one a worktree of its own, and read its work here: <code>agentgrid new -n my-feature</code>
          </Empty>
        )
        : (
          <div class="split">
            <nav class="choices" aria-label="Worktrees">
              {rows.map((row) => (
                <button
                  type="button"
                  key={row.id}
                  aria-current={row === chosen}
                  onClick={() => choose(row.worktree ?? undefined)}
                >
                  <b>{row.label}</b>
                  <small>
                    {row.merged && <span class="good">merged,</span>}
                    {row.diff && !row.merged && (
                      <>
                        <span class="good">+{row.diff.added}</span> <span class="bad">−{row.diff.deleted}</span>
                        {" "}
                      </>
                    )}
                    {row.conflicts.length > 0 ? <span class="attention">conflict</span> : row.status}
                  </small>
                </button>
              ))}
              {appState.races.length > 0 && (
                <button type="button" aria-current={!chosen} onClick={() => choose(RACES)}>
                  <b>Races</b>
                  <small>The latest results</small>
                </button>
              )}
            </nav>
            {chosen ? <DiffView key={chosen.worktree} row={chosen} /> : (
              <div class="log">
                {appState.races.map((race, at) => <Race key={at} race={race} onChoose={choose} />)}
              </div>
            )}
          </div>
        )}
    </>
  );
}
