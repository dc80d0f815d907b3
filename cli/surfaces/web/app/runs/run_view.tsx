import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { FollowedRun } from "../../../../dispatch/follow_operation.ts";
import { formatDuration } from "../../../../platform/duration.ts";
import { dollars } from "../../../../platform/money.ts";
import type { Place } from "../../protocol.ts";
import { addressOf, addressWith, go, type Route } from "../address.ts";
import { FormDialog } from "../form_dialog.tsx";
import { IconLink, Log, Presented, Time } from "../parts.tsx";
import { act } from "../requests.ts";
import { whereabouts } from "../waiting.ts";
import { Graph } from "./graph.tsx";
import { Remedy, Report } from "./report.tsx";
import { RunBadge } from "./run_list.tsx";
import { TaskPanel, withoutBudgetFlags } from "./task_panel.tsx";
import { Timeline } from "./timeline.tsx";
import { usePolled } from "./use_polled.ts";

const PAUSE_MS = 700;
const NEEDS_SHOWN = 20;

const QUEUE_WORDS = {
  new: "waits for its check",
  ready: "waits for its check, or is being checked",
  suspect: "was in a batch that failed",
  held: "is held",
  moving: "is being merged",
  closed: "",
};

function Figures({ run: { agents, queue, cost, budget, checks } }: { run: FollowedRun }): VNode {
  const limit = [
    budget.cost_usd && dollars(budget.cost_usd),
    budget.tokens && `${budget.tokens.toLocaleString()} tokens`,
  ];
  return (
    <div class="figures">
      <section class="panel" aria-label="Agents">
        <h2>Agents</h2>
        {agents.map(({ label, paused_until, out }) => (
          <p key={label}>
            {label}: {out ? <span class="bad">out, since {out.split("\n", 1)[0]}</span> : paused_until
              ? (
                <span class="attention">
                  at a limit until <Time at={paused_until} />
                </span>
              )
              : <span class="quiet">no limit met</span>}
          </p>
        ))}
      </section>
      <section class="panel" aria-label="Merge queue">
        <h2>Merge queue</h2>
        {[...Map.groupBy(queue, ({ state }) => state)].map(([state, entries]) => (
          <p key={state}>{entries.map(({ task }) => task).join(", ")}: {QUEUE_WORDS[state]}</p>
        ))}
        <p class="quiet">
          {queue.length === 0 && "Empty. "}Checks so far: {checks.count}, of which {checks.failed} failed.
        </p>
      </section>
      <section class="panel" aria-label="Cost">
        <h2>Cost</h2>
        {cost.map((line) => <p key={line}>{line}</p>)}
        {limit.some(Boolean) && <p class="quiet">The budget is {limit.filter(Boolean).join(" or ")}.</p>}
      </section>
    </div>
  );
}

function Events({ run }: { run: FollowedRun }): VNode {
  return (
    <div class="panel events">
      <Log label="The latest events">
        {run.log.map(({ at, text, tone }, position) => (
          <p key={position}>
            <Time at={at} /> <span class={tone}>{text.replace(/; `agentgrid next`.*/, "")}</span>
          </p>
        ))}
      </Log>
    </div>
  );
}

function Controls(
  { run: { dispatch: { id, state, stopped }, is_latest }, place }: { run: FollowedRun; place: Place },
): VNode | null {
  const [asked, setAsked] = useState<"stop" | "resume">();
  const dialog = { place, onClose: () => setAsked(undefined) };
  const budget = stopped === "max_cost" || stopped === "max_tokens" ? stopped : undefined;
  if (!is_latest) return null;
  return (
    <>
      {(state === "running" || state === "interrupted") && (
        <button type="button" onClick={() => setAsked("stop")}>Stop the run</button>
      )}
      {state !== "running" && <button type="button" onClick={() => setAsked("resume")}>Resume</button>}
      {asked === "stop" && (
        <FormDialog {...dialog} title="Stop the run?" verb="Stop it" callFor={() => ["dispatch_stop", { id }]}>
          <p>Its agents and checks are stopped. All work is kept, and you can resume it.</p>
        </FormDialog>
      )}
      {asked === "resume" && (
        <FormDialog
          {...dialog}
          title="Resume the run?"
          verb="Resume it"
          callFor={({ amount }) => ["dispatch_resume", { id, detach: true, ...budget && { [budget]: Number(amount) } }]}
        >
          <p>It goes on with the settings that it had.</p>
          {budget && (
            <label>
              A new budget, in {budget === "max_cost" ? "US dollars" : "tokens"}
              <input name="amount" type="number" min={0} step="any" required />
            </label>
          )}
        </FormDialog>
      )}
    </>
  );
}

export function RunView(
  { id, query: { host, tab = "tasks", task: chosen } }: { id: string; query: Route["query"] },
): VNode {
  const { result: run, view } = usePolled<FollowedRun>({
    id: "_run",
    inputAfter: (last) => ({ id, unless: last?.stamp }),
    place: { host },
    pauseMs: PAUSE_MS,
  });
  useLayoutEffect(() => {
    const panel = document.querySelector<HTMLElement>(`[aria-label="Task ${CSS.escape(chosen ?? "")}"]`);
    // It stands above the graph, where Tab would reach it only back through every earlier task.
    panel?.focus({ preventScroll: true });
    panel?.scrollIntoView({ block: "nearest" });
  }, [chosen, Boolean(run)]);
  if (!run) return <Presented view={view} />;

  const { dispatch, goal, needs_you, tasks, time } = run;
  const place = { host, folder: dispatch.folder };
  async function resume(): Promise<void> {
    const resumed = await act<{ dispatch: { id: string } }>("dispatch_resume", { detach: true }, { place });
    if (resumed && resumed.dispatch.id !== id) go(addressOf("runs", resumed.dispatch.id, { host }));
  }
  const panelOf = (name: string | undefined, need?: string): VNode | undefined => {
    const task = tasks.find(({ id }) => id === name);
    return task && <TaskPanel key={name} task={task} need={need} place={place} resume={resume} />;
  };
  const needs = needs_you.slice(0, NEEDS_SHOWN);
  const parts = {
    tasks: () => <Graph tasks={tasks} chosen={chosen} />,
    timeline: () => <Timeline run={run} />,
    log: () => <Events run={run} />,
    report: () => <Report run={run} />,
  };
  const done = tasks.filter(({ state }) => state === "done").length;
  return (
    <div class="run">
      <div class="toolbar">
        <div class="row heading">
          <IconLink icon="back" label="Back to the runs" href={addressOf("runs")} />
          <h1>Run {id}</h1>
          <RunBadge state={dispatch.state} />
        </div>
        <Controls run={run} place={place} />
      </div>
      <Presented view={view} />
      {goal && <p class="goal">{goal.text.slice(0, 500)}</p>}
      <progress value={done} max={tasks.length || 1} aria-label="Tasks done" />
      <p class="quiet">
        {run.tally} · {formatDuration(time.total * 1000)} · {whereabouts(dispatch.folder, host)}, on {dispatch.base}
      </p>
      {needs.length > 0 && (
        <section class="cards" aria-label="What this run needs">
          {needs.map(({ task, reason, command }) =>
            panelOf(task ?? undefined, reason) ?? (
              <p key={reason} class="warning">
                {withoutBudgetFlags(reason)} <Remedy command={command} />
              </p>
            )
          )}
        </section>
      )}
      {needs_you.length > NEEDS_SHOWN && (
        <a href={addressWith({ tab: "report" })}>The report has all {needs_you.length}.</a>
      )}
      <Figures run={run} />
      <nav class="parts" aria-label="Parts of the run">
        {Object.keys(parts).map((name) => (
          <a key={name} href={addressWith({ tab: name })} aria-current={name === tab}>{name}</a>
        ))}
      </nav>
      {!needs.some(({ task }) => task === chosen) && panelOf(chosen)}
      {(Object.hasOwn(parts, tab) ? parts[tab as keyof typeof parts] : parts.tasks)()}
    </div>
  );
}
