// Turns a plan's groups into tasks, given what the board has of it already.
import { basename, dirname } from "../../platform/paths.ts";
import { abridged, type Matched, type MatchedTask, type Source, type Spec, type Warnings } from "../source.ts";
import { earlierRows, isUntouched, namedSteps, type Row, storedKeyOf } from "./earlier.ts";
import { type Group, isOpen, type Plan, type Step } from "./plan.ts";
import { descriptionFor, titleFor, type Whence } from "./wording.ts";

const STEPS_IN_A_TASK = 20;

type Named = [name: string, step: Step];

/** The steps of one task. */
interface Part {
  row?: Row;
  steps: Named[];
}

function needsAgent([, step]: Named): boolean {
  return isOpen(step) && !step.isCheckpoint;
}

/** Into parts of about equal work. */
function split(steps: readonly Named[], size: number): Named[][] {
  const work = steps.filter(needsAgent).length;
  const each = Math.ceil(work / Math.max(Math.ceil(work / size), 1));
  const parts: Named[][] = [[]];
  let count = 0;
  for (const step of steps) {
    if (needsAgent(step) && count++ === each) [count] = [1, parts.push([])];
    parts.at(-1)?.push(step);
  }
  return parts;
}

/**
 * A step stays with its task. A new one joins the task before it if that has not been begun, and is otherwise a task of
 * its own. So is one that was ticked, or left out, when its task was begun, and is open now.
 */
function partsOf(group: Group, rows: readonly Row[]): Part[] {
  const parts = rows.map((row): Part & { row: Row } => ({ row, steps: [] }));
  const owners = new Map(
    parts.flatMap((part) =>
      part.row.steps.filter(([, isAsked]) => isAsked || isUntouched(part.row)).map(([name]) => [name, part])
    ),
  );
  const isBegun = !rows.every(isUntouched);
  const rest: Named[] = [];
  let current = parts.find(({ row }) => isUntouched(row));
  for (const named of namedSteps(group)) {
    const owner = owners.get(named[0]);
    if (owner && isUntouched(owner.row)) current = owner;
    if (!owner && isBegun && !isOpen(named[1])) continue;
    ((owner ?? current)?.steps ?? rest).push(named);
  }
  const isNew = rows.length === 0 || (!group.isDone && rest.some(needsAgent));
  return [...parts, ...isNew ? split(rest, group.size ?? STEPS_IN_A_TASK).map((steps) => ({ steps })) : []];
}

function taskOf(group: Group, { row, steps }: Part, whence: Whence): Omit<MatchedTask, "key" | "after"> {
  const own = steps.map(([, step]) => step);
  const isKept = row !== undefined && !isUntouched(row);
  const asked = steps.map(([name, step]): Row["steps"][number] => [name, Number(isOpen(step) && !group.isDone)]);
  return {
    earlier: row?.item,
    isFixed: isKept && row.item.state !== "todo" && row.item.state !== "blocked",
    title: isKept ? row.item.title : titleFor(group, own, whence),
    description: isKept ? row.item.description ?? "" : descriptionFor(group, own, whence),
    isDone: group.isDone || row?.item.state === "done" || !steps.some(needsAgent),
    priority: group.priority,
    storedKey: (id) => storedKeyOf(id, group, isKept ? row.steps : asked),
  };
}

/** Why each group is not to be run. What waits for such a group is not either, unless the board has that as done. */
function reasonsToLeaveOut(groups: readonly Group[], rows: ReadonlyMap<Group, Row[]>): Map<Group, string> {
  const isFinished = (group: Group): boolean =>
    group.isDone || (group.steps.length > 0 && group.steps.every(({ isDone }) => isDone));
  const reasons = new Map(groups.flatMap((group) => {
    const isHollow = group.steps.length > 0 && group.steps.every(({ isDone, leftOut }) => leftOut && !isDone);
    const reason = group.leftOut ?? (isHollow ? group.steps[0]?.leftOut : undefined);
    return reason && !group.isDone ? [[group, reason] as const] : [];
  }));
  const links = Map.groupBy(
    groups.flatMap((group) => [...group.after].map((first) => ({ group, first }))),
    ({ first }) => first,
  );
  for (const first of reasons.keys()) {
    if (rows.get(first)?.every(({ item }) => item.state === "done")) continue;
    for (const { group } of links.get(first) ?? []) {
      if (!reasons.has(group) && !isFinished(group)) reasons.set(group, "waiting for what is left out");
    }
  }
  return reasons;
}

function warnOfLeftOut(groups: readonly Group[], reasons: ReadonlyMap<Group, string>, warnings: Warnings): void {
  const all = groups.filter(({ isDone }) => !isDone).flatMap((group): Pick<Step, "id" | "title" | "leftOut">[] =>
    reasons.has(group) && (group.id || group.title)
      ? [{ ...group, leftOut: reasons.get(group) }]
      : group.steps.filter(({ isDone, leftOut }) => leftOut && !isDone)
  );
  for (const [reason, some] of Map.groupBy(all, ({ leftOut }) => leftOut)) {
    warnings.add(
      `Left out as ${reason}: ${abridged(some.map(({ id, title }) => id || `"${title.slice(0, 50)}"`), 20)}.`,
    );
  }
}

function match(
  plan: Plan,
  { rows, gone }: ReturnType<typeof earlierRows>,
  whence: Whence,
  warnings: Warnings,
): Matched {
  const reasons = reasonsToLeaveOut(plan.groups, rows);
  warnOfLeftOut(plan.groups, reasons, warnings);
  const unwanted = gone.map(({ item }) => ({ item, reason: "it is no longer there" }));
  const folder = basename(dirname(whence.name));
  const title = plan.title ?? (/^\.?$/.test(folder) ? "" : folder);
  const tasks = new Map(plan.groups.map((group, at) => {
    const reason = reasons.get(group);
    const parts = reason
      ? rows.get(group)?.map((row): Part => ({ row, steps: [] })) ?? []
      : partsOf(group, rows.get(group) ?? []);
    const wanted = parts.filter(({ row, steps }) => {
      const isWanted = row?.item.state !== "todo" || steps.some(([, { isDone, leftOut }]) => isDone || !leftOut);
      if (!isWanted) {
        unwanted.push({ item: row.item, reason: `it is ${reason ?? steps[0]?.[1].leftOut ?? "no longer there"}` });
      }
      if (isWanted && row?.item.state === "todo" && !isUntouched(row) && steps.some(([, { leftOut }]) => leftOut)) {
        warnings.add(`${row.item.id} was changed on the board, so it still asks for a step that is now left out.`);
      }
      return isWanted;
    });
    const story = group.story ?? (title || undefined);
    return [group, wanted.map((part, place) => ({ ...taskOf(group, part, whence), key: `${at} ${place}`, story }))];
  }));

  // In a list that is in order, a ticked group must not let those on either side of it run at once.
  const isInOrder = plan.format !== "task-master" && plan.format !== "beads";
  const openEnds = new Map<Group, string[]>();
  function openEndOf(group: Group): string[] {
    const open = tasks.get(group)?.findLast(({ isDone }) => !isDone);
    if (!openEnds.has(group)) {
      openEnds.set(group, open ? [open.key] : [...new Set([...group.after].flatMap(openEndOf))]);
    }
    return openEnds.get(group) as string[];
  }
  return {
    unwanted,
    tasks: [...tasks].flatMap(([group, own]) => {
      const before = [...group.after].flatMap((first) => {
        const theirs = tasks.get(first) ?? [];
        const open = isInOrder ? openEndOf(first) : theirs.filter(({ isDone }) => !isDone).map(({ key }) => key);
        return [...theirs.slice(-1).map(({ key }) => key), ...open];
      });
      return own.map((task, at) => {
        const open = own.slice(0, at).findLast(({ isDone }) => !isDone);
        const after = [...own.slice(Math.max(at - 1, 0), at).map(({ key }) => key), ...open ? [open.key] : before];
        return { ...task, after: [...new Set(after)] };
      });
    }),
  };
}

export function planSource(
  plan: Plan,
  file: { scope: string; name: string; spec: Spec | undefined },
  warnings: Warnings,
): Source {
  const scope = `plan ${JSON.stringify([file.scope, plan.part ?? ""])}`;
  return {
    format: plan.format,
    scope,
    spec: file.spec,
    match: (board) => match(plan, earlierRows(board, scope, plan), { format: plan.format, name: file.name }, warnings),
  };
}
