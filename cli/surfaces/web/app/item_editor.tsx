import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Group } from "../../../board/group_operation.ts";
import type { Note } from "../../../board/items.ts";
import { MAX_TITLE_LENGTH, PRIORITIES, STATES } from "../../../board/states.ts";
import { addressOf, go, type Route } from "./address.ts";
import { appState } from "./connection.ts";
import { FormDialog, type Values } from "./form_dialog.tsx";
import { type Edited, itemAt } from "./item_address.ts";
import { Time } from "./parts.tsx";
import { announce, request } from "./requests.ts";
import { isUnmerged, unmergedRowOf, UnmergedWarning } from "./unmerged_work.tsx";

const REMOVAL = {
  task: "Its notes go with it. An agent that a run has started for it is stopped.",
  story: "Its tasks are kept.",
  epic: "Its stories are kept.",
};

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

interface Field {
  name: string;
  value: string;
  onInput(event: Event): void;
}

function Choice({ label, from, ...field }: Field & { label: string; from: readonly (string | Group)[] }): VNode {
  return (
    <label>
      {label}
      <select {...field}>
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
    </>
  );
}

function valuesOf(item: Edited): Values {
  return {
    title: item.title ?? "",
    description: item.description ?? "",
    epic: item.epic ?? "",
    story: item.story ?? "",
    assignee: item.assignee ?? "",
    priority: item.priority ?? "medium",
    state: item.state ?? "todo",
    after: item.depends_on?.join(", ") ?? "",
    note: "",
  };
}

/** Cuts a title that is too long after its first sentence, or else at a word, and puts all of it in the description. */
function withShortTitle({ title = "", description }: Values): Values {
  const [short = title.slice(0, 100)] = /^.{10,200}?(?=[.!?]\s)|^.{10,100}(?=\s)/s.exec(title) ?? [];
  return { title: short.toWellFormed(), description: [title, description].filter(Boolean).join("\n\n") };
}

function Editor({ item, onClose }: { item: Edited; onClose(): void }): VNode {
  const { kind, id } = item;
  const before = valuesOf(item);
  // What was typed outlasts Back and a reload, until it is saved or cancelled.
  const draftKey = `item ${appState.setting.checkout} ${id ?? kind}`;
  const [typed, setTyped] = useState<Values>(() => JSON.parse(sessionStorage.getItem(draftKey) ?? "{}"));
  const [isRemoving, setRemoving] = useState(false);
  const isRemoved = useRef(false);
  const title = useRef<HTMLInputElement>(null);
  const values = { ...before, ...typed };
  // This tells the dialog that it holds text which Escape must not discard.
  useEffect(() => {
    if (Object.keys(typed).length > 0) title.current?.dispatchEvent(new Event("input", { bubbles: true }));
  }, [isRemoving]);

  function change(more: Values): void {
    const next = Object.fromEntries(
      Object.entries({ ...typed, ...more }).filter(([name, text]) => text !== before[name]),
    );
    sessionStorage.setItem(draftKey, JSON.stringify(next));
    setTyped(next);
  }
  const field = (name: string): Field => ({
    name,
    value: values[name] ?? "",
    onInput: ({ currentTarget }) => change({ [name]: (currentTarget as HTMLInputElement).value }),
  });
  function close(): void {
    sessionStorage.removeItem(draftKey);
    onClose();
  }
  /** Only what was changed is sent, so what an agent has changed meanwhile stays. */
  function callFor(all: Values): [string, object] {
    const { after, ...rest } = id ? typed : Object.fromEntries(Object.entries(all).filter(([, text]) => text));
    // Otherwise a task that is begun would become the user's, and one that is put back would lose its assignee.
    const assignee = rest.state ? values.assignee : rest.assignee;
    const more = kind === "task" && { assignee, after: after === undefined ? undefined : [after] };
    return [`${kind}_${id ? "update" : "add"}`, { id, ...rest, ...more }];
  }

  if (isRemoving) {
    return (
      <FormDialog
        key="remove"
        title={`Remove ${kind} ${id}?`}
        verb="Remove"
        callFor={() => [`${kind}_remove`, { id }]}
        onDone={(answer) => (isRemoved.current = true, announce(answer))}
        onClose={() => isRemoved.current ? close() : setRemoving(false)}
      >
        <b>{item.title}</b>
        <p>{REMOVAL[kind]}</p>
      </FormDialog>
    );
  }
  const isSkippingMerge = typed.state === "done" && isUnmerged(item);
  const row = kind === "task" && id && item.state !== "todo" ? unmergedRowOf(item) : undefined;
  return (
    <FormDialog
      key="edit"
      title={id ? `Edit ${kind} ${id}` : `New ${kind}`}
      verb={isSkippingMerge ? "Save without merging" : "Save"}
      callFor={callFor}
      onClose={close}
    >
      <label>
        Title<input ref={title} required {...field("title")} />
      </label>
      {(values.title ?? "").length > MAX_TITLE_LENGTH && (
        <div class="failure" role="alert">
          <p class="bad">A title has at most {MAX_TITLE_LENGTH} characters.</p>
          <button type="button" onClick={() => change(withShortTitle(values))}>Move it to the description</button>
        </div>
      )}
      <label>
        Description<textarea rows={4} {...field("description")} />
      </label>
      {kind === "story" && <Choice label="Epic" from={["", ...appState.epics]} {...field("epic")} />}
      {kind === "task" && (
        <div class="fields">
          <Choice label="Story" from={["", ...appState.stories]} {...field("story")} />
          <Choice label="Priority" from={PRIORITIES} {...field("priority")} />
          <label>
            Assignee<input list="assignees" autocomplete="off" {...field("assignee")} />
          </label>
          <label>
            After<input placeholder="T1, T2" {...field("after")} />
          </label>
          {id && <Choice label="State" from={STATES} {...field("state")} />}
          <datalist id="assignees">{assignees().map((name) => <option key={name} value={name} />)}</datalist>
        </div>
      )}
      {isSkippingMerge && <UnmergedWarning task={item} />}
      {kind === "task" && id && (
        <>
          <History {...item} />
          <label>
            Add a note<input {...field("note")} />
          </label>
        </>
      )}
      {id && (
        <div class="row">
          <button type="button" class="bad" onClick={() => setRemoving(true)}>Remove…</button>
          {row && <a class="button" href={addressOf("changes", row.id)}>Review its changes</a>}
        </div>
      )}
    </FormDialog>
  );
}

/** The editor of the item that the address names. It keeps the item as it was when it opened. */
export function ItemEditor({ route }: { route: Route }): VNode {
  const item = useRef<Edited | undefined>(undefined);
  item.current ??= itemAt(route);
  return item.current
    ? <Editor item={item.current} onClose={() => go(addressOf(route.view), { replaces: true })} />
    : <p class="warning" role="alert">This project has no item {route.id}.</p>;
}
