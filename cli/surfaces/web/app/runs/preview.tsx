// What a run would do, and what the checks before it have found.
import type { VNode } from "preact";
import type { Preview } from "../../../../dispatch/preview.ts";
import { Presented } from "../parts.tsx";

const ROUNDS_SHOWN = 50;

export function PreviewPanel({ preview, isChecked }: { preview: Partial<Preview>; isChecked: boolean }): VNode {
  const { plan, order = [], never = [], preflight = [], pushes, warning, error } = preview;
  const rounds = [...Map.groupBy(order, ({ round }) => round)];
  const doubts = preflight.filter(({ level }) => level === "unknown").map(({ message }) => message);
  return (
    <section class="panel report" aria-label="Preview">
      {!error && isChecked && <p class="good">The preflight has found nothing that would waste the run.</p>}
      <Presented
        view={[...doubts, warning, pushes].flatMap((text) => text ? { text, tone: "attention" as const } : [])}
      />
      {plan && (
        <section>
          <h2>The plan</h2>
          {plan.note && <p>{plan.note}</p>}
          {plan.tasks.map(({ id, title, description, acceptance, files }) => (
            <details key={id}>
              <summary>{title}</summary>
              <p>{description}</p>
              <ul>{acceptance.map((one) => <li key={one}>{one}</li>)}</ul>
              <code>{files.join(", ")}</code>
            </details>
          ))}
        </section>
      )}
      <section>
        <h2>The order of work</h2>
        {order.length === 0 && <p>No task is ready.</p>}
        <ol>
          {rounds.slice(0, ROUNDS_SHOWN).map(([round, tasks]) => (
            <li key={round}>{tasks.map(({ id, title, agent }) => `${id} ${title} (${agent})`).join("; ")}</li>
          ))}
        </ol>
        {rounds.length > ROUNDS_SHOWN && <p class="quiet">And {rounds.length - ROUNDS_SHOWN} more rounds.</p>}
        {never.slice(0, ROUNDS_SHOWN).map(({ id, title, reason }) => (
          <p key={id} class="attention">{id} {title} would not start: {reason.replace("--merge", "merging")}</p>
        ))}
      </section>
    </section>
  );
}
