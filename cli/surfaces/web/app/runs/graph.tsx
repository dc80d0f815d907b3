import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { TONES } from "../../../../board/states.ts";
import type { FollowedTask } from "../../../../dispatch/follow_operation.ts";
import { addressWith } from "../address.ts";
import { layOut } from "./layout.ts";

const NODE = { width: 190, height: 46 };
const STEP = { x: 230, y: 54 };
/** Only the nodes this near to the part in view are drawn. */
const MARGIN_PX = 1000;

export const STATE_WORDS = {
  todo: "not started",
  doing: "under way",
  review: "in review",
  blocked: "blocked",
  done: "done",
  removed: "removed",
};

export function toneOf({ state }: Pick<FollowedTask, "state">): string {
  return state === "removed" ? "quiet" : TONES[state];
}

export function Graph({ tasks, chosen }: { tasks: readonly FollowedTask[]; chosen: string | undefined }): VNode {
  const shape = tasks.map(({ id, depends_on }) => `${id}<${depends_on}`).join();
  const { corners, width, height, edges } = useMemo(() => {
    const corners = new Map(
      [...layOut(tasks)].map(([id, { column, row }]) => [id, { x: column * STEP.x, y: row * STEP.y }]),
    );
    const edges = tasks.flatMap(({ id, depends_on }) =>
      depends_on.flatMap((earlier) => {
        const [from, to] = [corners.get(earlier), corners.get(id)];
        if (!from || !to) return [];
        const [x, y, end] = [from.x + NODE.width, from.y + NODE.height / 2, to.y + NODE.height / 2];
        return {
          ends: [earlier, id],
          path: `M${x} ${y}H${to.x - 40}C${to.x - 20} ${y} ${to.x - 20} ${end} ${to.x} ${end}`,
        };
      })
    );
    const farthest = (side: "x" | "y"): number =>
      [...corners.values()].reduce((most, one) => Math.max(most, one[side]), 0);
    return { corners, edges, width: farthest("x") + NODE.width, height: farthest("y") + NODE.height };
  }, [shape]);
  const [view, setView] = useState({ x: 0, y: 0 });
  function onScroll({ currentTarget: { scrollLeft: x, scrollTop: y } }: { currentTarget: HTMLElement }): void {
    if (Math.abs(x - view.x) + Math.abs(y - view.y) > MARGIN_PX / 2) setView({ x, y });
  }
  const isNear = (at: number, start: number, length: number): boolean =>
    at > start - MARGIN_PX && at < start + length + MARGIN_PX;

  return (
    <div
      class="graph"
      role="group"
      aria-label="Tasks, each to the right of those that it waits for"
      onScroll={onScroll}
    >
      <div style={{ width: `${width}px`, height: `${height}px` }}>
        <svg width={width} height={height} aria-hidden="true">
          <path d={edges.map(({ path }) => path).join("")} />
          <path
            class="chosen"
            d={edges.flatMap(({ ends, path }) => ends.includes(chosen ?? "") ? path : []).join("")}
          />
        </svg>
        {tasks.map((task) => {
          const { x = 0, y = 0 } = corners.get(task.id) ?? {};
          return isNear(x, view.x, innerWidth) && isNear(y, view.y, innerHeight) && (
            <a
              key={task.id}
              class={`node ${toneOf(task)}`}
              href={addressWith({ task: task.id })}
              aria-current={task.id === chosen}
              style={{ left: `${x}px`, top: `${y}px`, width: `${NODE.width}px`, height: `${NODE.height}px` }}
            >
              <b class="clipped">{task.id} {task.title}</b>
              <small class="clipped">{[STATE_WORDS[task.state], task.agent].filter(Boolean).join(" · ")}</small>
            </a>
          );
        })}
      </div>
    </div>
  );
}
