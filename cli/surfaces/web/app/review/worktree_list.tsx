// The worktrees of every project and host, and the latest races.
import type { VNode } from "preact";
import { TONES } from "../../../../board/states.ts";
import type { Row } from "../../../../overview/overview.ts";
import { pullCell } from "../../../../platform/pull_summary.ts";
import type { PastRace } from "../../../../races/past_races.ts";
import { addressOf } from "../address.ts";
import { appState } from "../connection.ts";
import { Empty, StatusBadge, Time } from "../parts.tsx";
import { whereabouts } from "../waiting.ts";
import { Counts } from "./file_diff.tsx";

/** The list's place in the address. No agent has so short an id. */
export const ALL = "all";

/** Picks which of the agents that share a worktree represents it: the oldest live one, whatever their statuses. */
function bySeniority(a: Row, b: Row): number {
  const rank = ({ ended_at, agent, started_at, index, id }: Row): string =>
    [ended_at !== null, agent === "shell", started_at, index, id].join(" ");
  return rank(a).localeCompare(rank(b), "en", { numeric: true });
}

/** An agent that has ended its turn is "done" even if its task is blocked, so the task's state comes first. */
export function Standing({ row: { task, merged, status } }: { row: Row }): VNode {
  if (task) return <span class={`badge ${TONES[task.state]}`}>{task.state}</span>;
  return merged ? <span class="badge good">merged</span> : <StatusBadge status={status} />;
}

function WorktreeLine({ row }: { row: Row }): VNode {
  const { id, label, task, repository, cwd, host, branch, diff, merged, conflicts, pull_request: pull } = row;
  return (
    <li>
      <a class="name" href={addressOf("changes", id)}>
        <b>{task ? `${task.id} ${task.title}` : label}</b>
        <small class="quiet">
          {[`${branch} in ${whereabouts(repository ?? cwd, host)}`, pullCell(pull).text].filter(Boolean).join(" · ")}
        </small>
      </a>
      {diff && diff.files > 0 && !merged && <Counts {...diff} />}
      {conflicts.length > 0 && <span class="badge attention">conflict</span>}
      <Standing row={row} />
    </li>
  );
}

function Race({ race: { prompt, ended_at, winner, attempts }, rows }: { race: PastRace; rows: readonly Row[] }): VNode {
  return (
    <section class="inbox">
      <h2>
        Race: {prompt} <Time at={ended_at} />
      </h2>
      <ul class="panel">
        {attempts.map(({ id, label, worktree, passed, files_changed, lines_changed, duration_ms, reason }) => {
          const row = rows.find((row) => !row.host && row.worktree === worktree);
          return (
            <li key={id}>
              <a class="name" href={row && addressOf("changes", row.id)}>
                <b>{label}</b>
                <small class="quiet">
                  {reason ?? `files ${files_changed}, lines ${lines_changed}, ${Math.round(duration_ms / 1000)} s`}
                </small>
              </a>
              <span class={`badge ${passed ? "good" : "bad"}`}>
                {label === winner ? "winner" : passed ? "passed" : "failed"}
              </span>
            </li>
          );
        })}
      </ul>
    </section>
  );
}

export function WorktreeList(): VNode {
  const inWorktrees = appState.agents.filter(({ worktree }) => worktree).sort(bySeniority);
  const rows = [...Map.groupBy(inWorktrees, ({ host, worktree }) => `${host} ${worktree}`).values()]
    .flatMap(([row]) => row ?? [])
    .sort((a, b) => Number(a.merged) - Number(b.merged) || a.label.localeCompare(b.label, "en", { numeric: true }));
  return (
    <>
      <div class="toolbar">
        <h1>Changes</h1>
      </div>
      {rows.length + appState.races.length === 0 && (
        <Empty title="No agent has a worktree">
          Each task of <a href={addressOf("runs", "new")}>a run</a> gets one, and so does an agent that you start with
          {" "}
          <code>agentgrid new</code>.
        </Empty>
      )}
      {rows.length > 0 && (
        <section class="inbox" aria-label="Worktrees">
          <ul class="panel">{rows.map((row) => <WorktreeLine key={row.id} row={row} />)}</ul>
        </section>
      )}
      {appState.races.map((race, at) => <Race key={at} race={race} rows={rows} />)}
    </>
  );
}
