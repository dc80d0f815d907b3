// What `dispatch --dry-run` shows: the order of work if every task took as long as every other, and passed.
import { type Board, itemsOf, needsOf } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { boardLocks } from "../platform/dispatch_records.ts";
import { isElected } from "../platform/election.ts";
import { asAgentgridError, type ErrorReport, EXIT } from "../platform/errors.ts";
import { type Cell, listOf, type View, warningOf } from "../platform/view.ts";
import { openAttempts } from "./attempts.ts";
import type { Proposal } from "./goal/proposal.ts";
import { presentProposal } from "./goal/views.ts";
import { leastBusy, mayTake } from "./policy/slots.ts";
import { checkPools, manifestsOf } from "./pools/preflight.ts";
import type { Finding } from "./preflight/finding.ts";
import { checkOnBase, checkSetUp, refuseFor, warningsFor } from "./preflight/preflight.ts";
import type { Prepared } from "./prepare.ts";
import { issuesToTake } from "./pulls/issues.ts";
import { pushesOf } from "./pulls/preflight.ts";
import type { Settings } from "./settings.ts";

export interface Preview {
  dry_run: true;
  /** Tasks with the same `round` run side by side. */
  order: { id: string; title: string; round: number; agent: string; depends_on: string[] }[];
  never: { id: string; title: string; reason: string }[];
  /** What would be pushed, in words. */
  pushes: string | null;
  /** The titles of the issues that would be taken first, which `order` does not have. */
  issues: string[];
  /** What the planner proposes for a goal. */
  plan?: Proposal;
  preflight: Finding[];
  /** What a task would create on Kubernetes. */
  manifests?: object[];
  warning?: string;
  error?: ErrorReport;
  exit_code: number;
}

export function orderOf(
  board: Board,
  { agents, parallel, merges, remote }: Settings,
): Pick<Preview, "order" | "never"> {
  const items = itemsOf(board, "task");
  const { following = [], other = [] } = Object.groupBy(
    openAttempts(board).filter(({ isCurrent, isBlocked }) => isCurrent && !isBlocked),
    ({ phase, pushed }) => phase === "following" && pushed ? "following" : "other",
  );
  const stacks = remote?.mode === "each";
  const underWay = new Set(other.map(({ task }) => task));
  const done = new Set(items.filter(({ state }) => state === "done").map(({ id }) => id));
  for (const { task } of stacks ? following : []) done.add(task);
  const waiting = new Set(
    items.filter(({ id, state }) => state === "todo" || underWay.has(id))
      .sort((a, b) => Number(underWay.has(b.id)) - Number(underWay.has(a.id)) || a.priority - b.priority)
      .map((item) => ({ ...item, needs: needsOf(board, item.id) })),
  );
  const order: Preview["order"] = [];
  for (let round = 1, before = -1; order.length > before; round++) {
    before = order.length;
    const busy: string[] = [];
    const finished: string[] = [];
    for (const task of waiting) {
      if (busy.length >= parallel) break;
      if (!underWay.has(task.id) && !task.needs.every((id) => done.has(id))) continue;
      const own = agents.filter((agent) => mayTake(agent, task));
      const member = leastBusy(own.length === 0 && underWay.has(task.id) ? agents : own, busy, order.length);
      if (!member) continue;
      busy.push(member.label);
      waiting.delete(task);
      if (merges || stacks || task.is_research) finished.push(task.id);
      order.push({ id: task.id, title: task.title, round, agent: member.label, depends_on: task.needs });
    }
    for (const id of finished) done.add(id);
  }
  const never = [...waiting].map(({ id, title, needs, assignee }) => {
    const unmet = needs.filter((need) => !done.has(need));
    const why = !merges && !stacks && order.some((task) => unmet.includes(task.id))
      ? ", and without --merge nothing is done"
      : "";
    return {
      id,
      title,
      reason: unmet.length > 0 ? `it waits for ${listOf(unmet)}${why}` : `it is assigned to ${assignee}`,
    };
  });
  return { order, never };
}

/** `addTasks` is undone again, and gives its warnings. `more` are findings of the caller's own. */
export async function preview(
  context: Context,
  board: Board,
  { settings, means }: Prepared,
  { addTasks, more }: { addTasks(): string[]; more: readonly Finding[] },
): Promise<Preview> {
  const { notes, ...plan } = board.store.rolledBack(() => ({ notes: addTasks(), ...orderOf(board, settings) }));
  const preflight = settings.skipsPreflight ? [] : [
    ...await checkSetUp(context, settings, means, plan.order.length),
    ...more,
    ...await checkPools(context, settings, means, { tries: false }),
    // It would start a job.
    ...means.rules.project.checkPool ? [] : await checkOnBase(context, means),
  ];
  const manifests = await manifestsOf(context, settings, means);
  const busy = isElected(boardLocks(context, board.project))
    ? ["A dispatcher is at work on this board, and no other can start until it ends."]
    : [];
  const warning = [...busy, ...notes, ...await warningsFor(context, settings, means)].join(" ");
  const issues = preflight.some(({ level }) => level === "refuse") ? [] : await issuesToTake(context, board, settings);
  const result: Preview = {
    dry_run: true,
    ...plan,
    pushes: pushesOf(settings),
    issues,
    preflight,
    ...(manifests.length > 0 && { manifests }),
    ...(warning && { warning }),
    exit_code: EXIT.ok,
  };
  try {
    refuseFor(preflight);
    return result;
  } catch (error) {
    return { ...result, error: asAgentgridError(error).toJSON(), exit_code: EXIT.failed };
  }
}

/** With a manifest, all else is a comment, so that the whole can go to `kubectl apply`. */
export function presentPreview(preview: Preview): View {
  const view = presentOrder(preview);
  if (!preview.manifests) return view;
  const textOf = (cell: Cell): string => typeof cell === "string" ? cell : cell.text;
  const comments = view.flatMap((part) =>
    typeof part === "string" || "text" in part
      ? [[part]]
      : "spans" in part
      ? [part.spans]
      : [part.columns, ...part.rows]
    // A title must not end its comment, whichever of YAML's line breaks it holds.
  ).flatMap((cells) => cells.map(textOf).join("  ").split(/[\p{Cc}\u2028\u2029]/u)).map((line) =>
    `# ${line}`.trimEnd()
  );
  return [
    ...comments,
    ...preview.manifests.flatMap((manifest) => ["---", ...JSON.stringify(manifest, null, 2).split("\n")]),
  ];
}

function presentOrder({ plan, order, never, pushes, issues, preflight, warning, error }: Preview): View {
  const rows = order.map((
    { round, id, title, agent, depends_on },
  ) => [String(round), id, title, agent, depends_on.join(",")]);
  return [
    ...(plan ? presentProposal(plan) : []),
    ...(rows.length > 0 ? [{ columns: ["Round", "Id", "Title", "By", "After"], rows }] : []),
    ...(rows.length + issues.length === 0 ? ["No task is ready."] : []),
    ...never.map(({ id, title, reason }) => ({
      text: `${id} ${title} would not start: ${reason}`,
      tone: "attention" as const,
    })),
    ...issues.map((title) => `It would ${rows.length > 0 ? "also " : ""}take the issue: ${title}`),
    ...(pushes ? [pushes] : []),
    ...preflight.filter(({ level }) => level === "unknown").flatMap(({ message, hint }) =>
      warningOf(`${message}. ${hint}`)
    ),
    ...warningOf(warning),
    ...(error ? [] : [
      `This was a dry run, so nothing was changed.${
        rows.length > 1 ? " In a real run, a task starts as soon as it can." : ""
      }`,
    ]),
  ];
}
