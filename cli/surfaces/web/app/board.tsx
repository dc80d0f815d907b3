import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Task } from "../../../board/items.ts";
import { STATES, type TaskState, TONES } from "../../../board/states.ts";
import { pullCell } from "../../../platform/pull_summary.ts";
import { addressOf, type Route } from "./address.ts";
import { appState, update } from "./connection.ts";
import { FormDialog } from "./form_dialog.tsx";
import { edit } from "./item_address.ts";
import { assignees, ItemEditor } from "./item_editor.tsx";
import { Empty } from "./parts.tsx";
import { act } from "./requests.ts";
import { isUnmerged, UnmergedWarning } from "./unmerged_work.tsx";

const CARDS_SHOWN = 100;
const STEPS: Record<string, [states: number, lanes: number]> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

function isIn(lane: string, { assignee }: Task): boolean {
  return (assignee ?? "").toLowerCase() === lane.toLowerCase();
}

interface Move {
  task: Task;
  state: TaskState;
  lane: string;
}

/** The lane is always given, since a task would otherwise go to whoever begins it, and lose its lane in `todo`. */
function inputFor({ task, state, lane }: Move): object {
  return { id: task.id, state: state === task.state ? undefined : state, assignee: lane };
}

export function Board(route: Route): VNode {
  const [unconfirmed, setUnconfirmed] = useState<Move>();
  const [over, setOver] = useState<string>();
  const held = useRef<string>(null);
  const moves = useRef(Promise.resolve());
  const lanes = ["", ...assignees()];
  // A card that moves is recreated, and would lose the focus.
  useLayoutEffect(() => {
    if (held.current && document.activeElement === document.body) document.getElementById(held.current)?.focus();
  });
  useEffect(() => {
    const release = (): void => void (held.current = null);
    addEventListener("pointerdown", release);
    return () => removeEventListener("pointerdown", release);
  }, []);

  async function move(id: string, to: (task: Task) => Partial<Move>): Promise<void> {
    const task = appState.tasks.find((task) => task.id === id);
    const { state, lane } = task ? to(task) : {};
    if (!task || state === undefined || lane === undefined || (state === task.state && isIn(lane, task))) return;
    if (state === "done" && task.state !== "done" && isUnmerged(task)) return setUnconfirmed({ task, state, lane });
    const moved = await act<{ task: Task }>("task_update", inputFor({ task, state, lane }));
    if (!moved) return;
    // Update at once, so that the next key moves the card on from here even before the server's update arrives.
    update({ tasks: appState.tasks.map((task) => task.id === id ? moved.task : task) });
  }

  function press(event: KeyboardEvent, id: string): void {
    const [right, down = 0] = (event.shiftKey && STEPS[event.key]) || [];
    if (right === undefined) return;
    event.preventDefault();
    held.current = id;
    moves.current = moves.current.then(() =>
      move(
        id,
        (task) => ({
          state: STATES[STATES.indexOf(task.state) + right],
          lane: lanes[lanes.findIndex((lane) => isIn(lane, task)) + down],
        }),
      )
    );
  }

  const card = (task: Task): VNode => (
    <div
      key={task.id}
      id={task.id}
      class="card"
      role="button"
      tabIndex={0}
      draggable
      aria-describedby="board-help"
      onDragStart={(event) => event.dataTransfer?.setData("text/plain", task.id)}
      onClick={() => edit({ kind: "task", ...task })}
      onKeyDown={(event) => {
        if (event.key !== "Enter" && event.key !== " ") return press(event, task.id);
        event.preventDefault();
        held.current = task.id;
        edit({ kind: "task", ...task });
      }}
    >
      <span>{task.title}</span>
      <small>
        <span class="id">{task.id}</span>
        {task.priority !== "medium" && <span class={task.priority === "low" ? "" : "attention"}>{task.priority}</span>}
        {task.state === "todo" && !task.ready && <span>after {task.depends_on.join(", ")}</span>}
        {task.pull_request && <span class={pullCell(task.pull_request).tone}>{pullCell(task.pull_request).text}</span>}
      </small>
      {task.reason && <small class="bad clipped">{task.reason}</small>}
    </div>
  );

  function cell(lane: string, state: TaskState): VNode {
    const tasks = appState.tasks.filter((task) => task.state === state && isIn(lane, task));
    const name = `${lane || "Unassigned"}, ${state}`;
    return (
      <div
        key={state}
        role="group"
        aria-label={name}
        class={`cell ${over === name ? "over" : ""} ${tasks.length === 0 ? "vacant" : ""}`}
        onDragOver={(event) => {
          event.preventDefault();
          setOver(name);
        }}
        onDragLeave={() => setOver(undefined)}
        onDrop={(event) => {
          event.preventDefault();
          setOver(undefined);
          move(event.dataTransfer?.getData("text/plain") ?? "", () => ({ state, lane }));
        }}
      >
        <h3 class={TONES[state]}>{state}</h3>
        {tasks.slice(0, CARDS_SHOWN).map(card)}
        {tasks.length > CARDS_SHOWN && <a href={addressOf("projects")}>{tasks.length - CARDS_SHOWN} more</a>}
      </div>
    );
  }

  return (
    <>
      <div class="toolbar">
        <h1>Board</h1>
        <small id="board-help" class="quiet wide">Drag a card, or press Shift and an arrow key</small>
        {appState.tasks.some(({ ready }) => ready) && (
          <a class="button" href={addressOf("runs", "new", { from: "board" })}>Start a run</a>
        )}
        <button type="button" class="primary" onClick={() => edit({ kind: "task" })}>New task</button>
      </div>
      {appState.tasks.length === 0
        ? (
          <Empty title="The board is empty">
            Add tasks for agents to work off, or <a href={addressOf("runs", "new")}>have a goal planned</a>.
          </Empty>
        )
        : lanes.map((lane) => (
          <section class="panel lane" key={lane}>
            <h2>{lane || "Unassigned"}</h2>
            {STATES.map((state) => cell(lane, state))}
          </section>
        ))}
      {route.id && <ItemEditor key={route.id} route={route} />}
      {unconfirmed && (
        <FormDialog
          title={`Mark ${unconfirmed.task.id} as done?`}
          verb="Mark as done without merging"
          callFor={() => ["task_update", inputFor(unconfirmed)]}
          onClose={() => setUnconfirmed(undefined)}
        >
          <UnmergedWarning task={unconfirmed.task} />
        </FormDialog>
      )}
    </>
  );
}
