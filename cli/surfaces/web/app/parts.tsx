// Pieces that the views share.
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Cell, View } from "../../../platform/view.ts";
import { BADGES, type Status } from "../../../terminal/status/statuses.ts";

export const PHONE = matchMedia("(max-width: 800px)");

const ICONS = {
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1 3h6l1-3h5",
  runs: "M7 4l13 8-13 8z",
  back: "M15 5l-7 7 7 7",
  image: "M3 5h18v14H3zM3 16l5-5 4 4 3-3 6 6M16 9h.01",
  terminals: "M3 4h18v16H3zM7 9l3 3-3 3M13 15h4",
  messages: "M4 4h16v12H9l-5 4z",
  projects: "M4 5h8M8 12h12M8 19h12M4 5v14h1M4 12h1",
  board: "M3 4h5v16H3zM10 4h5v10h-5zM17 4h4v13h-4z",
  changes: "M12 3v10M7 8h10M7 19h10",
  mail: "M3 5h18v14H3zM3 7l9 7 9-7",
  prompt: "M4 12h15M13 6l6 6-6 6",
  reply: "M10 6l-6 6 6 6M4 12h11a5 5 0 0 1 5 5v1",
  system: "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18zM12 11v6M12 7v1",
  zoom: "M4 9V4h5M20 9V4h-5M4 15v5h5M20 15v5h-5",
  close: "M6 6l12 12M18 6L6 18",
  edit: "M4 20l1-5L16 4l4 4L9 19z",
  bell: "M5 17h14l-2-3v-4a5 5 0 0 0-10 0v4zM10 20h4",
  theme: "M20 14A8 8 0 1 1 10 4a7 7 0 0 0 10 10z",
};

const SIGNS: Record<Status, string> = {
  "starting": "…",
  "idle": "○",
  "running": "●",
  "needs-input": "!",
  "done": "✓",
  "failed": "✗",
  "killed": "✗",
  "unknown": "?",
};

export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function IconButton({ icon, label, onClick }: { icon: IconName; label: string; onClick(): void }): VNode {
  return (
    <button type="button" class="bare" aria-label={label} title={label} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}

export function IconLink({ icon, label, href }: { icon: IconName; label: string; href: string }): VNode {
  return (
    <a class="button bare" aria-label={label} title={label} href={href}>
      <Icon name={icon} />
    </a>
  );
}

export function StatusBadge({ status }: { status: Status }): VNode {
  const { text, tone } = BADGES[status];
  return <span class={`badge ${tone}`}>{SIGNS[status]} {text.split(" ")[1]?.toLowerCase()}</span>;
}

export function Time({ at }: { at: number | string }): VNode {
  const date = new Date(at);
  const isToday = date.toDateString() === new Date().toDateString();
  return (
    <time dateTime={date.toISOString()}>
      {date.toLocaleString([], { timeStyle: "short", dateStyle: isToday ? undefined : "short" })}
    </time>
  );
}

export function Empty({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

function Words({ cell }: { cell: Cell }): VNode {
  return typeof cell === "string" ? <span>{cell}</span> : <span class={cell.tone}>{cell.text}</span>;
}

/** An operation's result, as the command line would show it. */
export function Presented({ view }: { view: View }): VNode {
  const blocks = view.map((block, at) => {
    if (typeof block === "string" || "text" in block) {
      return (
        <p key={at}>
          <Words cell={block} />
        </p>
      );
    }
    if ("spans" in block) return <p key={at}>{block.spans.map((cell, at) => <Words key={at} cell={cell} />)}</p>;
    return (
      <table key={at}>
        <thead>
          <tr>{block.columns.map((title) => <th key={title}>{title}</th>)}</tr>
        </thead>
        <tbody>
          {block.rows.map((row, at) => (
            <tr key={at}>
              {row.map((cell, at) => (
                <td key={at}>
                  <Words cell={cell} />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    );
  });
  return <div class="presented" tabIndex={blocks.length > 0 ? 0 : undefined}>{blocks}</div>;
}

/** A list that shows its end as it grows, unless the person has scrolled up. */
export function Log({ label, children }: { label: string; children: ComponentChildren }): VNode {
  const box = useRef<HTMLDivElement>(null);
  const isAtEnd = useRef(true);
  useLayoutEffect(() => {
    if (isAtEnd.current) box.current?.scrollTo(0, box.current.scrollHeight);
  });
  return (
    <div
      class="log"
      role="log"
      aria-label={label}
      tabIndex={0}
      ref={box}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        isAtEnd.current = scrollHeight - scrollTop - clientHeight < 40}
    >
      {children}
    </div>
  );
}
