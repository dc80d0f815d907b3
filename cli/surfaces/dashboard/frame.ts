// What the dashboard shows: a pure function of its state and the terminal's size.
import { hostErrorText } from "../../hosts/host_status.ts";
import { isGone, type Row } from "../../overview/overview.ts";
import { widthOf } from "../../platform/text_width.ts";
import { BADGES, type Status } from "../../terminal/status/statuses.ts";
import { answeringLines, forwardsKeys } from "./answering.ts";
import { filled, keyHints, type Line, lineOf, plain, rule, type Size, type Span } from "./lines.ts";
import type { State } from "./state.ts";
import { tableOf } from "./table.ts";

const COUNTED: readonly Status[] = ["needs-input", "running", "done", "failed", "idle"];
const MIN_HEIGHT_FOR_PREVIEW = 12;

export const HELP = [
  "j, k, arrows   Choose an agent",
  "enter          Its log",
  "c              Its conversation",
  "d              Its diff, refreshed every 2 s",
  "p              Jump to its pane",
  "s              Send it a prompt",
  "a              Answer its dialog",
  "m              Check its work, and merge it",
  "f              Fork it into a new worktree",
  "h              Hand its work to another agent",
  "z              Put it to sleep, or wake it",
  "y              Copy `cd` to its folder",
  "K              Close its pane",
  "o              Show or hide finished agents",
  "/              Search labels, agents, statuses, branches, grids and hosts",
  "q, esc         Go back, or quit",
];

function headerOf({ all, showsFinished, query, mode }: State): Line {
  const live = all.filter((row) => !isGone(row));
  const counts = COUNTED.flatMap((status): Span[] => {
    const { length } = live.filter((row) => row.status === status);
    const { text, tone } = BADGES[status];
    return length > 0
      ? [{ text: `  ${length} ${text.slice(2).toLowerCase()}`, tone, isBold: status === "needs-input" }]
      : [];
  });
  const gone = all.length - live.length;
  return lineOf(
    { text: " agentgrid", tone: "accent", isBold: true },
    ...counts,
    { text: gone > 0 ? `  ${gone} finished${showsFinished ? "" : " (o)"}` : "", tone: "quiet" },
    { text: query && mode.kind !== "search" ? `  /${query}` : "", tone: "attention" },
  );
}

/** The end of what has been typed, and a cursor. */
function fieldOf(name: string, text: string, { width }: Size): Line {
  const shown = [...plain(text.slice(-width * 2).replaceAll("\n", "↵"))];
  while (shown.length > 0 && widthOf(name + shown.join("")) > width - 3) shown.shift();
  return lineOf({ text: ` ${name}`, tone: "accent" }, shown.join(""), { text: "█", tone: "accent" });
}

function footerOf({ mode, query, message, selected }: State, size: Size): Line {
  if (mode.kind === "search") return fieldOf("/", query, size);
  if (mode.kind === "field") return fieldOf(`${mode.name}: `, mode.text, size);
  if (mode.kind === "confirm") return lineOf({ text: ` ${mode.question} (y/n)`, tone: "attention", isBold: true });
  if (mode.kind === "answer" && mode.text) return fieldOf("Answer: ", mode.text, size);
  if (message) return lineOf(" ", message);
  if (mode.kind === "answer") {
    const { takes_text, takes_reason } = mode.request;
    const words = takes_text ? "an answer" : takes_reason ? "a reason to refuse" : "";
    return keyHints([
      forwardsKeys(mode.request) ? ["arrows, enter", "go to the dialog"] : ["↑↓", "choose"],
      ...(words ? [["type", words] as const] : []),
      ["ctrl-x", "sends Escape"],
      ["esc", "back"],
    ]);
  }
  const talk = selected?.status === "needs-input" ? ["a", "answer"] as const : ["s", "send"] as const;
  return keyHints([
    ["enter", "log"],
    ["d", "diff"],
    talk,
    ["p", "pane"],
    ["m", "merge"],
    ["/", "search"],
    ["?", "help"],
    ["q", "quit"],
  ]);
}

function previewOf(row: Row, lines: readonly string[], size: Size): Line[] {
  const conflicts = row.conflicts.slice(0, 2).map((one) =>
    lineOf({ text: ` ! Conflicts with ${one.with} in ${one.files.join(", ")}`, tone: "bad" })
  );
  const room = size.height - 1 - conflicts.length;
  // Agents leave much of their screen blank.
  const dense = lines.length > room ? lines.filter((line) => line.trim()) : lines;
  const shown = room > 0 ? dense.slice(-room).map((line) => lineOf(` ${line}`)) : [];
  return filled([
    rule(row.label, size, row.reason ?? BADGES[row.status].text.slice(2).toLowerCase()),
    ...conflicts,
    ...shown,
  ], size.height);
}

function bodyOf(state: State, size: Size): Line[] {
  const { rows, selected: shown, mode, preview } = state;
  if (mode.kind === "answer") return answeringLines(mode, size);
  if (!shown) {
    const why = state.query
      ? "No agent matches. Esc clears the search."
      : "No agent is running. Start one: agentgrid new -a claude";
    return [lineOf(), lineOf({ text: `  ${why}`, tone: "quiet" })];
  }
  const lines = preview?.id === shown.id ? preview.lines : [];
  const room = size.height < MIN_HEIGHT_FOR_PREVIEW ? size.height - 1 : Math.floor((size.height - 1) / 2);
  const count = Math.min(rows.length, room);
  const top = Math.max(0, Math.min(rows.length - count, rows.indexOf(shown) - (count >> 1)));
  const table = tableOf(rows, { width: size.width, top, count, selected: shown.id });
  const more = count < rows.length
    ? [lineOf({ text: `  ${top + 1}-${top + count} of ${rows.length}`, tone: "quiet" })]
    : [];
  return [...table, ...more, ...previewOf(shown, lines, { ...size, height: size.height - table.length - more.length })];
}

/** A line for each host that is not up, within a quarter of the screen. */
function hostLinesOf({ hosts }: State, { height }: Size): Line[] {
  const lines = hosts.flatMap(({ name, hostStatus }): Line[] => {
    if (!hostStatus) return [lineOf({ text: ` Asking ${name}…`, tone: "quiet" })];
    return hostStatus.error ? [lineOf({ text: ` ${hostErrorText(hostStatus)}`, tone: "bad" })] : [];
  });
  if (lines.length <= height / 4) return lines;
  const names = hosts.filter(({ hostStatus }) => hostStatus?.status !== "up").map(({ name }) => name);
  return [lineOf({ text: ` No word from ${names.join(", ")}`, tone: "bad" })];
}

export function frameOf(state: State, size: Size): Line[] {
  if (state.mode.kind === "pager") return state.mode.pager.lines(size);
  const hosts = hostLinesOf(state, size);
  const height = size.height - 2 - hosts.length;
  return [headerOf(state), ...filled(bodyOf(state, { ...size, height }), height), ...hosts, footerOf(state, size)];
}
