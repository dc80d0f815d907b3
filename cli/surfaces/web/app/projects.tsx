import type { VNode } from "preact";
import type { Group } from "../../../board/group_operation.ts";
import type { Kind, Task } from "../../../board/items.ts";
import { TONES } from "../../../board/states.ts";
import type { Route } from "./address.ts";
import { appState } from "./connection.ts";
import { edit, type Edited } from "./item_address.ts";
import { ItemEditor } from "./item_editor.tsx";
import { Empty } from "./parts.tsx";

export function Projects(route: Route): VNode {
  const { epics, stories, tasks } = appState;
  const [storiesOf, tasksOf] = [
    Map.groupBy(stories, ({ epic }) => epic ?? null),
    Map.groupBy(tasks, ({ story }) => story),
  ];

  const line = (kind: Kind, item: Group | Task, addition?: Edited): VNode => (
    <div class={`item ${kind}`} key={item.id}>
      <button type="button" class="bare name" onClick={() => edit({ kind, ...item })}>
        <span class="id">{item.id}</span> {item.title}
      </button>
      <small class="quiet">{"done" in item ? `${item.done} of ${item.tasks} done` : item.assignee}</small>
      <span class={`badge ${TONES[item.state]}`}>{item.state}</span>
      {addition && (
        <button
          type="button"
          aria-label={`Add a ${addition.kind} to ${item.id}`}
          onClick={() => edit(addition)}
        >
          + {addition.kind}
        </button>
      )}
    </div>
  );
  const tasksIn = (story: string | null): VNode[] => (tasksOf.get(story) ?? []).map((task) => line("task", task));
  const storiesIn = (epic: string | null): VNode[] =>
    (storiesOf.get(epic) ?? []).map((story) => (
      <div key={story.id}>
        {line("story", story, { kind: "task", story: story.id })}
        <div class="nested">{tasksIn(story.id)}</div>
      </div>
    ));

  return (
    <>
      <div class="toolbar">
        <h1>Projects</h1>
        {(["epic", "story", "task"] as const).map((kind) => (
          <button
            type="button"
            key={kind}
            class={kind === "task" ? "primary" : ""}
            onClick={() => edit({ kind })}
          >
            New {kind}
          </button>
        ))}
      </div>
      {epics.length + stories.length + tasks.length === 0 && (
        <Empty title="Nothing is planned yet">
          Add a task here, or <a href="#/runs/new">start a run</a> from a goal or a plan.
        </Empty>
      )}
      {epics.map((epic) => (
        <section class="panel" key={epic.id}>
          {line("epic", epic, { kind: "story", epic: epic.id })}
          <div class="nested">{storiesIn(epic.id)}</div>
        </section>
      ))}
      {(storiesOf.has(null) || tasksOf.has(null)) && (
        <section class="panel">
          <h2>In no epic</h2>
          {storiesIn(null)}
          {tasksIn(null)}
        </section>
      )}
      {route.id && <ItemEditor key={route.id} route={route} />}
    </>
  );
}
