// One task of a run, with all that can be done about it.
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FollowedTask } from "../../../../dispatch/follow_operation.ts";
import { formatDuration } from "../../../../platform/duration.ts";
import { dollars } from "../../../../platform/money.ts";
import type { Place } from "../../protocol.ts";
import { addressOf } from "../address.ts";
import { answerWording, TextForm } from "../dialog_card.tsx";
import { FormDialog } from "../form_dialog.tsx";
import { PullLink } from "../pull_link.tsx";
import { announce, type Answer } from "../requests.ts";
import { answerTask } from "../task_answer.ts";
import { STATE_WORDS, toneOf } from "./graph.tsx";

/** A run's reasons name its budgets by their flags. */
export function withoutBudgetFlags(text: string): string {
  return text.replace(/--max-(cost|tokens) was/, "the budget was");
}

interface Reverted {
  built_on_it: { id: string }[];
}

interface TaskPanelProps {
  task: FollowedTask;
  /** Why it needs the person, if it does. */
  need?: string | undefined;
  place: Place;
  /** Has a run that is over go on. */
  resume(): void;
}

export function TaskPanel({ task, need, place, resume }: TaskPanelProps): VNode {
  const { id, title, state, reason, agent, agent_id, attempts, seconds, cost_usd, commit, pull_request } = task;
  const [asked, setAsked] = useState<"retry" | "revert">();
  const dialog = { place, onClose: () => setAsked(undefined) };
  const facts = [
    agent,
    attempts > 1 && `${attempts} tries`,
    seconds > 0 && formatDuration(seconds * 1000),
    cost_usd !== null && dollars(cost_usd),
    commit && `merged as ${commit.slice(0, 10)}`,
    task.depends_on.length > 0 && `after ${task.depends_on.join(", ")}`,
  ];
  function onReverted({ result }: Answer<Reverted>): void {
    const later = result?.built_on_it.map(({ id }) => id).join(", ");
    const view = [
      `${id} is reverted, and blocked.`,
      ...later ? [`These were built on it, and stay as they are: ${later}.`] : [],
    ];
    announce({ result, view, remedies: [] });
  }
  return (
    <article class={need ? "panel run-task needing" : "panel run-task"} aria-label={`Task ${id}`} tabIndex={-1}>
      <header class="row">
        <h3>{id} {title}</h3>
        <span class={`badge ${toneOf(task)}`}>{STATE_WORDS[state]}</span>
      </header>
      <small class="quiet">{facts.filter(Boolean).join(" · ")}</small>
      {pull_request && (
        <p>
          Pull request: <PullLink pull={pull_request} />
        </p>
      )}
      {(need ?? reason) && <p>{withoutBudgetFlags(need ?? reason ?? "")}</p>}
      {task.can_be_answered && <TextForm {...answerWording(id)} onSubmit={(text) => answerTask(id, text, place)} />}
      <div class="row controls">
        {agent_id && <a class="button" href={addressOf("agent", agent_id)}>Conversation</a>}
        {agent_id && <a class="button" href={addressOf("changes", agent_id)}>Review</a>}
        {commit && <a class="button" href={addressOf("changes", id, { ...place })}>Changes</a>}
        {(state === "blocked" || state === "review") && (
          <button type="button" onClick={() => setAsked("retry")}>Retry</button>
        )}
        {commit && pull_request?.state !== "merged" && (
          <button type="button" onClick={() => setAsked("revert")}>Revert</button>
        )}
      </div>
      {asked === "retry" && (
        <FormDialog
          {...dialog}
          title={`Try ${id} afresh?`}
          verb="Retry it"
          callFor={() => ["task_update", { id, state: "todo" }]}
          onDone={resume}
        >
          <p>An agent starts it again in a new worktree, and the run goes on if it is over. The work so far is kept.</p>
        </FormDialog>
      )}
      {asked === "revert" && (
        <FormDialog<Reverted>
          {...dialog}
          title={`Revert ${id}?`}
          verb="Revert it"
          callFor={() => ["task_revert", { id }]}
          onDone={onReverted}
        >
          <p>A new commit undoes its work, if the check passes without it.</p>
        </FormDialog>
      )}
    </article>
  );
}
