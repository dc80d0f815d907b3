import * as z from "zod/mini";
import { maskCredentials } from "../platform/credentials.ts";
import { usageError } from "../platform/errors.ts";
import { typedPath } from "../platform/files.ts";
import { defineOperation, described, optionalText, toggle } from "../platform/operation.ts";
import { checkLength, readTextFile } from "../platform/text_input.ts";
import { ageOf } from "../platform/time.ts";
import { warningOf } from "../platform/view.ts";
import { requireMayCrossProjects } from "../terminal/leads/guards.ts";
import { addLesson, forgetLesson, type Lesson, listLessons } from "./lessons.ts";
import { shownPath } from "./project.ts";

/** A lesson that was written by hand may hold a credential. */
async function masked<Shown extends Lesson>(lesson: Shown): Promise<Shown> {
  return { ...lesson, text: await maskCredentials(lesson.text) };
}

export const addOperation = defineOperation({
  effect: "write",
  details: "A lesson is a Markdown file in memory/lessons/ of the project's main worktree. Edit or commit it freely.",
  input: z.object({
    text: optionalText("The lesson"),
    file: optionalText("Read the lesson from this file"),
    global: toggle("For every project: keep it in ~/.agentgrid/memory"),
  }),
  commandLine: { text: "text", examples: [`memory add "The payment tests need a local Redis"`] },
  tool: {
    details: "Other agents find it with memory_search. Leave global to the user.",
    omits: ["file"],
    requires: ["text"],
  },

  async run(context, { text, file, global }): Promise<Lesson & { warning?: string }> {
    if (text !== undefined && file !== undefined) throw usageError("Give TEXT or --file, not both", "Leave one out.");
    if (global) {
      const instead =
        "Nothing was saved. Leave out global, or ask the user to run: agentgrid memory add --global TEXT.";
      await requireMayCrossProjects(context, "A global lesson is for every project", instead);
    }
    const words = file === undefined ? text ?? "" : await readTextFile(typedPath(file, context.cwd, context.env.HOME));
    checkLength(words);
    const safe = await maskCredentials(words);
    const lesson = await addLesson(context, safe, global ? "global" : "project");
    return safe === words ? lesson : { ...lesson, warning: "A credential in it was replaced by ***." };
  },
  present: ({ id, path, warning }) => [`Lesson ${id} is in ${path}`, ...warningOf(warning)],
});

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({ global: toggle("Only the lessons for every project") }),

  async run(context, { global }): Promise<{ lessons: Lesson[]; warning?: string }> {
    const warnings: string[] = [];
    const found = listLessons(context, (path, why) => warnings.push(`Left out ${shownPath(path, context)}: ${why}`))
      .filter(({ scope }) => !global || scope === "global");
    const lessons = await Array.fromAsync(found, masked);
    return warnings.length > 0 ? { lessons, warning: warnings.join("\n") } : { lessons };
  },
  present({ lessons, warning }) {
    const rows = lessons.map(({ id, scope, updated_at, text }) => [id, scope, ageOf(updated_at), text]);
    return [
      rows.length > 0
        ? { columns: ["Id", "Scope", "Age", "Lesson"], rows }
        : `No lessons yet. Add one: agentgrid memory add "The tests need tmux"`,
      ...warningOf(warning),
    ];
  },
});

export const forgetOperation = defineOperation({
  effect: "destructive",
  details: "Removes the lesson's file in each worktree, and prints its text. A copy that says something else is kept.",
  input: z.object({ id: described(z.string(), "The id that `memory list` shows") }),
  commandLine: { arguments: ["id"] },

  run: (context, { id }) => masked(forgetLesson(context, id)),
  present: ({ id, text, kept }) => [
    `Forgot ${id}:`,
    { text, tone: "quiet" },
    ...kept.map((path) => ({ text: `Kept ${path}, which differs`, tone: "attention" as const })),
  ],
});
