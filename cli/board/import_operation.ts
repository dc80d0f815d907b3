import * as z from "zod/mini";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import type { View } from "../platform/view.ts";
import { type Imported, importSource } from "./importing.ts";
import { boardOf, TONES } from "./items.ts";
import { FORMAT_NAMES, FORMATS } from "./plans/plan.ts";
import { readSource } from "./read_source.ts";
import { Warnings } from "./source.ts";

type Result = Imported & { dry_run?: true };

function present({ format, added, existing, tasks, dry_run, warning }: Result): View {
  const name = FORMAT_NAMES[format as keyof typeof FORMAT_NAMES];
  const fresh = tasks.slice(existing).map((
    { id, state, title, depends_on },
  ) => [id, { text: state, tone: TONES[state] }, title, depends_on.join(",")]);
  return [
    ...(fresh.length > 0 && (dry_run || name) ? [{ columns: ["Id", "State", "Title", "After"], rows: fresh }] : []),
    `${dry_run ? "Would add" : "Added"} ${added} ${added === 1 ? "task" : "tasks"}${name ? ` from ${name}` : ""}${
      existing > 0 ? `; ${existing} were there already` : ""
    }.${dry_run ? " Nothing was changed." : ""}`,
    ...warning?.split("\n").map((text) => ({ text, tone: "attention" as const })) ?? [],
  ];
}

export default defineOperation({
  effect: "write",
  details:
    "It reads the plans of Spec Kit, Kiro, OpenSpec, Task Master, Beads and Ralph, and tells them by their content. " +
    "In a checklist, `#` is an epic and `##` a story; an item waits for those nested in it. " +
    "A second run adds only what is new, and marks ticked items done.",
  input: z.object({
    source: described(z.string(), "A discussion's id, a plan or checklist, or a folder that holds a plan"),
    format: described(z.optional(z.enum(FORMATS)), "Read the file as this, whatever it looks like"),
    tag: optionalText("Which of Task Master's tags to read (default: the current one)"),
    dry_run: toggle("Change nothing, and show what would be imported"),
  }),
  commandLine: { arguments: ["source"], examples: ["board import specs/001-login --dry-run"] },

  async run(context, input): Promise<Result> {
    const warnings = new Warnings();
    const source = await readSource(context, input, warnings);
    const board = boardOf(context);
    const work = (): Imported => importSource(board, source, warnings);
    return input.dry_run ? { ...board.store.rolledBack(work), dry_run: true } : board.store.transaction(work);
  },
  present,
});
