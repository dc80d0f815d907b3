// A report for people: what needs them, what has not started, what merged, where the time went, and what it cost.
import { formatDuration } from "../../platform/duration.ts";
import { dollars } from "../../platform/money.ts";
import { pullCell } from "../../platform/pull_records.ts";
import { localTime } from "../../platform/time.ts";
import { listOf, type Tone, type View } from "../../platform/view.ts";
import { linesOn, verdictOn } from "../goal/report.ts";
import { type Report, STATE_WORDS, type TaskReport } from "./report.ts";

/** A list, or a table. */
export interface Section {
  title: string;
  tone?: Tone;
  items?: { text: string; command?: string }[];
  table?: { columns: string[]; rows: string[][] };
}

function isMerged({ commit, pull_request }: TaskReport): boolean {
  return commit !== null || pull_request?.state === "merged";
}

function isNotStarted({ state }: TaskReport): boolean {
  return state === "todo";
}

export function tallyOf({ tasks, goal }: Pick<Report, "tasks" | "goal">): string {
  const counts = Object.entries(STATE_WORDS).flatMap(([state, word]) => {
    const { length } = tasks.filter((task) => task.state === state);
    return length > 0 ? `${length} ${word}` : [];
  });
  return `${counts.join(", ") || "no tasks"}${goal ? `; ${verdictOn(goal)}` : ""}`;
}

export function headlineOf(report: Report): string {
  const { dispatch: { id, state, started_at }, time } = report;
  const how = {
    running: "has been running for",
    finished: "finished after",
    stopped: "stopped after",
    interrupted: "was interrupted after",
  }[state];
  return `Dispatch ${id}, begun ${localTime(Date.parse(started_at))}, ${how} ${formatDuration(time.total * 1000)}: ${
    tallyOf(report)
  }`;
}

function tableOf(tasks: readonly TaskReport[]): NonNullable<Section["table"]> {
  return {
    columns: ["Id", "Title", "By", "Tries", "Time", "Commit", "Cost"],
    rows: tasks.map(({ id, title, agent, pool, attempts, seconds, commit, cost_usd }) => [
      id,
      title,
      `${agent ?? ""}${pool ? ` on ${pool}` : ""}`,
      String(attempts),
      formatDuration(seconds * 1000),
      commit?.slice(0, 10) ?? "",
      cost_usd === null ? "" : dollars(cost_usd),
    ]),
  };
}

function pullsOf({ tasks, pull_request }: Report): NonNullable<Section["table"]> {
  const all = [{ id: "", title: pull_request?.branch ?? "", pull_request }, ...tasks];
  const owners = new Map(tasks.map(({ id, pull_request }) => [pull_request?.branch, id]));
  return {
    columns: ["Id", "Title", "Pull request", "Into", "Page"],
    rows: all.flatMap(({ id, title, pull_request: pull }) =>
      pull ? [[id, title, pullCell(pull).text, owners.get(pull.base) ?? pull.base, pull.url ?? ""]] : []
    ),
  };
}

function timeOf({ time, checks }: Report): string[] {
  const lines: [number, string][] = [
    [time.agents, "agents at work, summed over the tasks"],
    [time.waiting, "tasks waiting for an agent, as after a usage limit"],
    [time.dialogs, "tasks waiting for you at a dialog"],
    [time.queue, "finished work waiting for its check"],
    [time.checks, `${checks.count} ${checks.count === 1 ? "check" : "checks"}, of which ${checks.failed} failed`],
    [time.reviews, "reviews"],
    [time.planner, "the planner at work"],
    [time.asleep, "the machine asleep"],
  ];
  return lines.flatMap(([seconds, what]) => seconds > 0 ? `${formatDuration(seconds * 1000)}: ${what}` : []);
}

export function costOf({ tokens, cost_usd, cost_is_estimate, cost_is_partial }: Report): string[] {
  if (tokens === 0) return ["No tokens were counted."];
  const count = `${tokens.toLocaleString("en")} tokens`;
  if (cost_usd === null) return [`${count}, of models with no known price`];
  return [
    `${cost_is_partial ? "At least " : ""}${dollars(cost_usd)} for ${count}${
      cost_is_partial ? ", some of which have no known price" : ""
    }`,
    ...(cost_is_estimate ? ["That is an estimate at API prices: a subscription pays in another way."] : []),
  ];
}

/** A task's reason, said of several. */
function forEach(reason: string): string {
  return reason.replace(/^it /, "each ").replace(/^its agent /, "the agent of each ").replace(/^its /, "their ");
}

export function sectionsOf(report: Report): Section[] {
  const { tasks, needs_you, checks, warnings, agents, dispatch } = report;
  const titles = new Map(tasks.map(({ id, title }) => [id, title]));
  const texts = (all: readonly string[]): { text: string }[] => all.map((text) => ({ text }));
  const explained = (all: readonly TaskReport[]): { text: string }[] =>
    // Tasks with one reason share a line, so that a hundred that wait do not bury the rest.
    texts([...Map.groupBy(all, ({ reason }) => reason)].map(([reason, [first, ...others]]) =>
      others.length > 0
        ? `${[first, ...others].map((task) => task?.id).join(", ")}${reason ? `: ${forEach(reason)}` : ""}`
        : `${first?.id} ${first?.title}${reason ? `: ${reason}` : ""}`
    ));
  const done = tasks.filter(({ state, attempts }) => state === "done" && attempts > 0);
  const sections: Section[] = [
    { title: "Goal", items: texts(report.goal ? linesOn(report.goal) : []) },
    {
      title: "Needs you",
      tone: "attention",
      items: needs_you.map(({ task, reason, command }) => (
        {
          text: task
            ? `${task} ${titles.get(task)}: ${reason}`
            : reason.replace(/^(the|no) /, (word) => word[0]?.toUpperCase() + word.slice(1)),
          command,
        }
      )),
    },
    {
      title: "Under way",
      items: explained(
        tasks.filter(({ id, state }) => state === "doing" && !needs_you.some(({ task }) => task === id)),
      ),
    },
    {
      title: dispatch.state === "running" ? "Not started yet" : "Not started",
      items: explained(tasks.filter(isNotStarted)),
    },
    { title: "Pull requests", table: pullsOf(report) },
    { title: "Merged", tone: "good", table: tableOf(done.filter(isMerged)) },
    {
      title: "Done, with no commit of their own",
      tone: "good",
      table: tableOf(done.filter((task) => !isMerged(task))),
    },
    {
      title: "Pools",
      table: {
        columns: ["Pool", "Slots", "Turns", "Outages"],
        rows: report.pools?.map(({ name, slots, turns, outages }) => [name, `${slots}`, `${turns}`, `${outages}`]) ??
          [],
      },
    },
    {
      title: "Worth knowing",
      items: texts([
        ...agents.flatMap(({ label, paused_until }) =>
          paused_until ? `${label} is paused until ${localTime(Date.parse(paused_until))}.` : []
        ),
        ...checks.flaky.map((tasks) =>
          `The check is flaky: it failed and then passed on the same tree (${listOf(tasks) || "the base"}).`
        ),
        ...warnings,
      ]),
    },
    { title: "Time", items: texts(timeOf(report)) },
    { title: "Cost", items: texts(costOf(report)) },
  ];
  return sections.filter(({ items, table }) => (items ?? table?.rows)?.length);
}

export function presentReport(report: Report, { omits = [] as readonly string[] } = {}): View {
  return [
    headlineOf(report),
    ...sectionsOf(report).filter(({ title }) => !omits.includes(title)).flatMap((
      { title, tone = "plain", items = [], table },
    ): View => [
      "",
      { text: title, tone },
      ...items.flatMap((
        { text, command },
      ): View => [text.replace(/^/gm, "  "), ...(command ? [{ text: `    ${command}`, tone: "quiet" as const }] : [])]),
      ...(table ? [table] : []),
    ]),
  ];
}

/** An agent's words must not become a link, an image or a cell of their own. */
function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>|&~!]/g, "\\$&").replace(/\s+/g, " ");
}

function asMarkdown(command: string): string {
  return /^https?:\/\/[^\s<>]+$/.test(command) ? `<${command}>` : `\`${command}\``;
}

export function markdownOf(report: Report): string {
  const row = (cells: readonly string[]): string => `| ${cells.map(escaped).join(" | ")} |`;
  const sections = sectionsOf(report).map(({ title, items = [], table }) =>
    [
      `## ${title}`,
      "",
      ...items.map(({ text, command }) => `- ${escaped(text)}${command ? `\n  ${asMarkdown(command)}` : ""}`),
      ...(table ? [table.columns, table.columns.map(() => "---"), ...table.rows].map(row) : []),
    ].join("\n")
  );
  return [`# Dispatch ${report.dispatch.id}`, `${escaped(headlineOf(report))}.`, ...sections].join("\n\n");
}
