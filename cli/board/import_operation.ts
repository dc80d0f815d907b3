import * as z from "zod/mini";
import type { Context } from "../platform/context.ts";
import { usageError } from "../platform/errors.ts";
import { commandLineOnly, defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { type Imported, importSource } from "./importing.ts";
import type { SkippedIssue } from "./issues.ts";
import { boardOf, TONES } from "./items.ts";
import { FORMAT_NAMES, FORMATS } from "./plans/plan.ts";
import { readSource } from "./read_source.ts";
import { Warnings } from "./source.ts";

const SKIPPED_SHOWN = 10;

type Result = Imported & { dry_run?: true; skipped?: SkippedIssue[] };

async function importIssues(
  context: Context,
  input: { label?: string | undefined } & Partial<Record<"any_author" | "again" | "dry_run", boolean | undefined>>,
): Promise<Result> {
  const { addIssues, keepIssueFilter, readIssues } = await import("./issues.ts");
  const filter = { label: input.label, anyAuthor: input.any_author, again: input.again };
  const { source, skipped, isAnyOpen } = await readIssues(context, filter);
  const warnings = new Warnings();
  if (!isAnyOpen) warnings.add(input.label ? `No open issue has the label ${input.label}.` : "No issue is open.");
  const board = boardOf(context);
  const work = (): Result => {
    keepIssueFilter(board, filter);
    return { ...addIssues(board, source, warnings), skipped };
  };
  return input.dry_run ? { ...board.store.rolledBack(work), dry_run: true } : board.store.transaction(work);
}

function present({ format, added, existing, tasks, dry_run, warning, skipped }: Result): View {
  const left = skipped?.map(({ number, title, reason }) => `Not taken: #${number} ${title}: ${reason}.`) ?? [];
  const name = skipped ? "issues" : FORMAT_NAMES[format as keyof typeof FORMAT_NAMES];
  const fresh = tasks.slice(existing).map((
    { id, state, title, depends_on },
  ) => [id, { text: state, tone: TONES[state] }, title, depends_on.join(",")]);
  return [
    ...(fresh.length > 0 && (dry_run || name) ? [{ columns: ["Id", "State", "Title", "After"], rows: fresh }] : []),
    `${dry_run ? "Would add" : "Added"} ${added} ${added === 1 ? "task" : "tasks"}${name ? ` from ${name}` : ""}${
      existing > 0 ? `; ${existing} were there already` : ""
    }.${dry_run ? " Nothing was changed." : ""}`,
    ...warning?.split("\n").map((text) => ({ text, tone: "attention" as const })) ?? [],
    ...left.slice(0, SKIPPED_SHOWN).map((text) => ({ text, tone: "attention" as const })),
    ...left.length > SKIPPED_SHOWN
      ? [`${left.length - SKIPPED_SHOWN} more were not taken. --json lists them all.`]
      : [],
  ];
}

export default defineOperation({
  effect: "write",
  details:
    "It reads the plans of Spec Kit, Kiro, OpenSpec, Task Master, Beads and Ralph, and tells them by their content. " +
    "In a checklist, `#` is an epic and `##` a story; an item waits for those nested in it. " +
    "A second run adds only what is new, and marks ticked items done.",
  input: z.object({
    source: optionalText("A discussion's id, a plan or checklist, or a folder that holds a plan"),
    format: described(z.optional(z.enum(FORMATS)), "Read the file as this, whatever it looks like"),
    tag: optionalText("Which of Task Master's tags to read (default: the current one)"),
    issues: toggle("Take the repository's open issues: those that people who can push have written or labelled"),
    label: optionalText("Only the issues with this label"),
    any_author: commandLineOnly(toggle("Take issues whoever wrote or labelled them")),
    again: toggle("Take the issues whose tasks were removed, too"),
    dry_run: toggle("Change nothing, and show what would be imported"),
  }),
  commandLine: {
    arguments: ["source"],
    examples: ["board import specs/001-login --dry-run", "board import --issues --label agent"],
  },
  tool: { omits: ["any_author", "again"] },

  async run(context, input): Promise<Result> {
    const { source: name, issues, label, any_author, again, format, tag } = input;
    if (
      issues ? (name ?? format ?? tag) !== undefined : name === undefined || label !== undefined || any_author || again
    ) {
      throw usageError(
        "Give either a SOURCE, or --issues",
        "--format and --tag go with a SOURCE, and --label, --again and --any-author with --issues.",
      );
    }
    if (name === undefined) return await importIssues(context, input);
    const warnings = new Warnings();
    const source = await readSource(context, { ...input, source: name }, warnings);
    const board = boardOf(context);
    const work = (): Imported => importSource(board, source, warnings);
    return input.dry_run ? { ...board.store.rolledBack(work), dry_run: true } : board.store.transaction(work);
  },
  present,
});
