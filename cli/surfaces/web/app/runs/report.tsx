import type { VNode } from "preact";
import type { FollowedRun } from "../../../../dispatch/follow_operation.ts";
import { addressOf, addressWith } from "../address.ts";
import { isWebAddress } from "../pull_link.tsx";
import { withoutBudgetFlags } from "./task_panel.tsx";

/** The way to what a need asks for, where the run's own controls do not give it. */
export function Remedy({ command }: { command: string | undefined }): VNode | null {
  if (isWebAddress(command)) return <a href={command} target="_blank" rel="noreferrer">Open it on the forge</a>;
  return command?.includes("--goal") ? <a href={addressOf("runs", "new")}>Start a new run</a> : null;
}

function Table({ columns, rows }: { columns: string[]; rows: string[][] }): VNode {
  const cell = (text: string, at: number): VNode => (
    <td key={at}>
      {columns[at] === "Id" && text
        ? <a href={addressWith({ task: text })}>{text}</a>
        : columns[at] === "Page" && isWebAddress(text)
        ? <a href={text} target="_blank" rel="noreferrer">{text}</a>
        : text}
    </td>
  );
  return (
    <div class="presented" tabIndex={0}>
      <table>
        <thead>
          <tr>{columns.map((title) => <th key={title}>{title}</th>)}</tr>
        </thead>
        <tbody>{rows.map((row, at) => <tr key={at}>{row.map(cell)}</tr>)}</tbody>
      </table>
    </div>
  );
}

export function Report({ run }: { run: FollowedRun }): VNode {
  return (
    <div class="panel report">
      {run.sections.map(({ title, tone, items = [], table }) => (
        <section key={title} aria-label={title}>
          <h2 class={tone}>{title}</h2>
          {items.map(({ text, command }, at) => (
            <p key={at}>
              {withoutBudgetFlags(text)} <Remedy command={command} />
            </p>
          ))}
          {table && <Table {...table} />}
        </section>
      ))}
    </div>
  );
}
