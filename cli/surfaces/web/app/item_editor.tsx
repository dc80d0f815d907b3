import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Group } from "../../../board/group_operation.ts";
import type { Kind, Note, Task } from "../../../board/items.ts";
import { PRIORITIES, STATES } from "../../../board/states.ts";
import { appState } from "./connection.ts";
import { FormDialog, type Values } from "./form_dialog.tsx";
import { Time } from "./parts.tsx";
import { request } from "./requests.ts";

/** With no id, it is a new one. */
export type Edited = { kind: Kind } & Partial<Task & Pick<Group, "epic">>;

/** The project's live agents, and whoever else has a task. Names that differ only in case are one. */
export function assignees(): string[] {
  const names = [
    ...appState.tasks.flatMap(({ assignee }) => assignee ?? []),
    ...appState.agents.flatMap(({ pane, label, ended_at, repository, cwd }) =>
      pane && !ended_at && `${repository ?? cwd}/`.startsWith(`${appState.setting.checkout}/`) ? label : []
    ),
  ];
  return [...new Map(names.map((name) => [name.toLowerCase(), name])).values()].sort((a, b) =>
    a.localeCompare(b, undefined, { numeric: true })
  );
}

function Choice(
  { label, name, from, value }: { label: string; name: string; from: readonly (string | Group)[]; value: string },
): VNode {
  const [chosen, setChosen] = useState(value);
  return (
    <label>
      {label}
      <select name={name} value={chosen} onChange={(event) => setChosen(event.currentTarget.value)}>
        {from.map((one) =>
          typeof one === "string"
            ? <option key={one} value={one}>{one || "None"}</option>
            : <option key={one.id} value={one.id}>{one.id} {one.title}</option>
        )}
      </select>
    </label>
  );
}

function History({ id, reason, result }: Edited): VNode {
  const [notes, setNotes] = useState<Note[]>([]);
  useEffect(
    () =>
      void request<{ task: { notes: Note[] } }>("task_show", { id }).then(({ result }) =>
        setNotes(result?.task.notes ?? [])
      ),
    [id],
  );
  return (
    <>
      {reason && <p class="bad">Blocked: {reason}</p>}
      {result && <p>Result: {result}</p>}
      {notes.map(({ author, text, at }, position) => (
        <p key={position}>
          <b>{author}</b> <Time at={at} />
          <br />
          {text}
        </p>
      ))}
      <label>
        Add a note<input name="note" />
      </label>
    </>
  );
}

export function ItemEditor({ item, onClose }: { item: Edited; onClose(): void }): VNode {
  const { kind, id } = item;
  const before = {
    title: item.title ?? "",
    description: item.description ?? "",
    epic: item.epic ?? "",
    story: item.story ?? "",
    assignee: item.assignee ?? "",
    priority: item.priority ?? "medium",
    state: item.state ?? "todo",
    after: item.depends_on?.join(", ") ?? "",
  };
  /** Only what was changed is sent, so what an agent has changed meanwhile stays. */
  function callFor(values: Values): [string, object] {
    const { after, ...rest } = Object.fromEntries(
      Object.entries(values).filter(([name, value]) => value !== (id ? (before as Values)[name] ?? "" : "")),
    );
    return [`${kind}_${id ? "update" : "add"}`, { id, ...rest, after: after === undefined ? undefined : [after] }];
  }
  return (
    <FormDialog title={id ? `Edit ${kind} ${id}` : `New ${kind}`} verb="Save" callFor={callFor} onClose={onClose}>
      <label>
        Title<input name="title" required defaultValue={before.title} />
      </label>
      <label>
        Description<textarea name="description" rows={4} defaultValue={before.description} />
      </label>
      {kind === "story" && <Choice label="Epic" name="epic" from={["", ...appState.epics]} value={before.epic} />}
      {kind === "task" && (
        <div class="fields">
          <Choice label="Story" name="story" from={["", ...appState.stories]} value={before.story} />
          <Choice label="Priority" name="priority" from={PRIORITIES} value={before.priority} />
          <label>
            Assignee<input name="assignee" list="assignees" defaultValue={before.assignee} autocomplete="off" />
          </label>
          <label>
            After<input name="after" placeholder="T1, T2" defaultValue={before.after} />
          </label>
          {id && <Choice label="State" name="state" from={STATES} value={before.state} />}
          <datalist id="assignees">{assignees().map((name) => <option key={name} value={name} />)}</datalist>
        </div>
      )}
      {kind === "task" && id && <History {...item} />}
    </FormDialog>
  );
}
