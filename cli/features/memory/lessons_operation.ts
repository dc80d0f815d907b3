import * as z from "zod/mini";
import { usageError } from "../../platform/errors.ts";
import { defineOperation, described, optionalText, toggle } from "../../platform/operation.ts";
import { absolute } from "../../platform/paths.ts";
import { readTextFile } from "../../platform/text_input.ts";
import { ageOf } from "../../platform/time.ts";
import { addLesson, forgetLesson, listLessons } from "./lessons.ts";

export const addOperation = defineOperation({
  effect: "write",
  details: "A lesson is a Markdown file in memory/lessons/ of the project's main work tree. Edit or commit it freely.",
  input: z.object({
    text: optionalText("The lesson"),
    file: optionalText("Read the lesson from this file"),
    global: toggle("For every project: keep it in ~/.agentgrid/memory"),
  }),
  commandLine: { text: "text", examples: [`memory add "The payment tests need a local Redis"`] },
  tool: { details: "Other agents find it with memory_search.", omits: ["file"], requires: ["text"] },

  async run(context, { text, file, global }) {
    if (text !== undefined && file !== undefined) throw usageError("Give TEXT or --file, not both", "Leave one out.");
    const words = file === undefined ? text ?? "" : await readTextFile(absolute(file, context.cwd));
    return addLesson(context, words, global ? "global" : "project");
  },
  present: ({ id, path }) => [`Lesson ${id} is in ${path}`],
});

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({ global: toggle("Only the lessons for every project") }),

  run: (context, { global }) => ({
    lessons: listLessons(context).filter(({ scope }) => !global || scope === "global"),
  }),
  present({ lessons }) {
    if (lessons.length === 0) return [`No lessons yet. Add one: agentgrid memory add "The tests need tmux"`];
    const rows = lessons.map(({ id, scope, updated_at, text }) => [id, scope, ageOf(updated_at), text]);
    return [{ columns: ["Id", "Scope", "Age", "Lesson"], rows }];
  },
});

export const forgetOperation = defineOperation({
  effect: "destructive",
  details: "Deletes the lesson's file in each work tree, and prints its text. A copy that says something else is kept.",
  input: z.object({ id: described(z.string(), "The id that `memory list` shows") }),
  commandLine: { arguments: ["id"] },

  run: (context, { id }) => forgetLesson(context, id),
  present: ({ id, text, kept }) => [
    `Forgot ${id}:`,
    { text, tone: "quiet" },
    ...kept.map((path) => ({ text: `Kept ${path}, which differs`, tone: "attention" as const })),
  ],
});
