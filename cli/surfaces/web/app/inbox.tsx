// The home view: every project and host, by what each agent needs from the person.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { hostErrorText } from "../../../hosts/host_status.ts";
import type { Row } from "../../../overview/overview.ts";
import { addressOf, type Route } from "./address.ts";
import { appState } from "./connection.ts";
import { Cards } from "./needs_you.tsx";
import { NewAgent } from "./new_agent.tsx";
import { Empty, StatusBadge, Time } from "./parts.tsx";
import { isWebAddress, PullLink } from "./pull_link.tsx";
import { act } from "./requests.ts";
import { RunList } from "./runs/run_list.tsx";
import { allWaiting, isWaiting, stuckTasks, tasksInReview, type WaitingTask, whereabouts } from "./waiting.ts";

type Group = "asking" | "failed" | "review" | "working" | "resting" | "ended";

function groupOf({ status, pane, task, diff, merged, ended_at }: Row): Group {
  if ((status === "needs-input" && pane) || (task && isWaiting(task))) return "asking";
  if (status === "running" || status === "starting" || task?.state === "doing") return "working";
  if (status === "failed" && pane) return "failed";
  if (diff && diff.files > 0 && !merged) return "review";
  return pane && !ended_at ? "resting" : "ended";
}

function ReviewLink({ row: { id, label, diff } }: { row: Row }): VNode {
  return (
    <a class="button" href={addressOf("changes", id)} title={`The changes of ${label}`}>
      Review {diff && (
        <small>
          <span class="good">+{diff.added}</span> <span class="bad">−{diff.deleted}</span>
        </small>
      )}
    </a>
  );
}

function AgentLine({ row }: { row: Row }): VNode {
  const { id, label, agent, host, repository, cwd, status, reason, since, task, diff, merged } = row;
  return (
    <li>
      <a class="name" href={addressOf("agent", id)}>
        <b>{task ? `${task.id} ${task.title}` : label}</b>
        <small class="quiet">
          {[`${agent} in ${whereabouts(repository ?? cwd, host)}`, merged && "merged", reason].filter(Boolean).join(
            " · ",
          )}
        </small>
      </a>
      {row.pull_request && <PullLink pull={row.pull_request} />}
      <Time at={since} />
      <StatusBadge status={status} />
      {Boolean(diff?.files) && !merged && <ReviewLink row={row} />}
    </li>
  );
}

/** One that waits for its pull request has that page's address as its reason. */
function TaskLine({ task: { id, title, folder, host, row, reason } }: { task: WaitingTask }): VNode {
  const accept = (): unknown => act("task_done", { id }, { place: { host, folder }, showsSuccess: true });
  return (
    <li>
      <a class="name" href={row && addressOf("agent", row.id)}>
        <b>{id} {title}</b>
        <small class="quiet">in {whereabouts(folder, host)}</small>
      </a>
      {row?.pull_request
        ? <PullLink pull={row.pull_request} />
        : isWebAddress(reason) && <a href={reason} target="_blank" rel="noreferrer">Pull request</a>}
      {row?.worktree
        ? <ReviewLink row={row} />
        : !reason && <button type="button" onClick={accept}>Mark as done</button>}
    </li>
  );
}

function Section(
  { title, count, children }: { title: string; count: number; children: ComponentChildren },
): VNode | null {
  return count === 0 ? null : (
    <section class="inbox" aria-label={title}>
      <h2>{title} ({count})</h2>
      {children}
    </section>
  );
}

export function Inbox({ query: { card = "" } }: Route): VNode {
  // A push names the card that it is about.
  useLayoutEffect(() => document.querySelector<HTMLElement>(`[data-card="${CSS.escape(card)}"]`)?.focus(), [card]);
  // A task learns that its dispatcher has gone before its agent's row does.
  const stuck = new Set(stuckTasks().map(({ row }) => row?.id));
  const groups = Map.groupBy(appState.agents, (row) => stuck.has(row.id) ? "asking" : groupOf(row));
  const linesOf = (group: Group): VNode[] =>
    (groups.get(group) ?? []).map((row) => <AgentLine key={row.id} row={row} />);
  const inReview = tasksInReview().map((task) => (
    <TaskLine
      key={`${task.id} ${task.folder} ${task.host}`}
      task={task}
    />
  ));
  const lists = {
    "Ready for review": [...inReview, ...linesOf("review")],
    "Working": linesOf("working"),
    "At rest": linesOf("resting"),
    "Ended": linesOf("ended"),
  };
  const failed = linesOf("failed");
  const waiting = allWaiting().length + failed.length;
  return (
    <>
      <div class="toolbar">
        <h1>Inbox</h1>
        <NewAgent label="New agent" onStarted={({ id }) => addressOf("agent", id)} />
      </div>
      {appState.hosts.map((host) => host.error && <p key={host.name} class="warning">{hostErrorText(host)}</p>)}
      <Section title="Needs you" count={waiting}>
        <div class="cards">
          <Cards />
        </div>
        {failed.length > 0 && <ul class="panel">{failed}</ul>}
      </Section>
      <RunList onlyCurrent />
      {Object.entries(lists).map(([title, lines]) => (
        <Section key={title} title={title} count={lines.length}>
          <ul class="panel">{lines}</ul>
        </Section>
      ))}
      {waiting + inReview.length + appState.agents.length === 0 && (
        <Empty title="No agent is running">Agents of every project and host show here, with what they need.</Empty>
      )}
    </>
  );
}
