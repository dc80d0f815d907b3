// A lesson is a Markdown file of its own. So agents never race on a file, branches never conflict over one, and
// forgetting a lesson rewrites nothing.
import type { Context } from "../platform/context.ts";
import { AgentgridError, causeOf, usageError } from "../platform/errors.ts";
import { makeFolder, namesIn, unlessMissing, writeAtomically } from "../platform/files.ts";
import { newId } from "../platform/ids.ts";
import { lock } from "../platform/locks.ts";
import { isoSeconds } from "../platform/time.ts";
import { MAX_NOTE_BYTES, NOTE } from "./note_files.ts";
import { globalFolder, projectAt, shownPath } from "./project.ts";

export type Scope = "project" | "global";

export interface Lesson {
  /** Its file's name, without `.md`. */
  id: string;
  scope: Scope;
  text: string;
  path: string;
  updated_at: string;
}

const FILE_NAME = /^([^.].*)\.md$/is;

function tidy(text: string): string {
  return text.replace(/\r\n?/g, "\n").replace(/^\ufeff/, "").replace(/^\s*\n/, "").trimEnd();
}

/** Called for a file that is named like a lesson but cannot be read as one. */
type Warn = (path: string, reason: string) => void;

/** Takes the same files as a search does, and throws the reason for any other. */
function readLesson(path: string): { text: string; time: number } {
  const { isFile, size, mtime } = Deno.statSync(path);
  // A link that came with a repository may lead to a key.
  if (!isFile || !NOTE.test(Deno.realPathSync(path))) throw new Error("it is not a note, or a link to one");
  if (size > MAX_NOTE_BYTES) throw new Error("it is over 5 MB");
  const text = Deno.readTextFileSync(path);
  if (text.includes("\0")) throw new Error("it is not UTF-8 text");
  return { text: tidy(text), time: mtime?.getTime() ?? 0 };
}

function lessonsIn(folder: string, scope: Scope, warn?: Warn): Lesson[] {
  const guarded = <T>(path: string, read: (path: string) => T): T | undefined => {
    try {
      return read(path);
    } catch (error) {
      warn?.(path, causeOf(error));
    }
  };
  const files = (guarded(folder, namesIn) ?? []).flatMap((name) => {
    const [path, id] = [`${folder}/${name}`, FILE_NAME.exec(name)?.[1]];
    const file = id && guarded(path, readLesson);
    return file ? { id, path, ...file } : [];
  });
  return files.sort((a, b) => a.time - b.time || (a.id < b.id ? -1 : 1))
    .map(({ id, text, path, time }) => ({ id, scope, text, path, updated_at: isoSeconds(time) }));
}

/** Every lesson file. A committed lesson has one in each work tree, and the caller's comes first. */
function copies(context: Context, warn?: Warn): Lesson[] {
  return [
    ...projectAt(context.cwd).trees.flatMap((tree) => lessonsIn(`${tree}/memory/lessons`, "project", warn)),
    ...lessonsIn(`${globalFolder(context)}/lessons`, "global", warn),
  ];
}

function shown(context: Context, lesson: Lesson): Lesson {
  return { ...lesson, path: shownPath(lesson.path, context) };
}

/** The project's lessons, then the global ones, oldest first. */
export function listLessons(context: Context, warn?: Warn): Lesson[] {
  return Map.groupBy(copies(context, warn), ({ id, scope, text }) => `${scope}/${id}/${text}`).values()
    .flatMap((same) => same.slice(0, 1)).map((lesson) => shown(context, lesson)).toArray();
}

/** Writes a lesson down, unless the same words are there already. */
export async function addLesson(context: Context, words: string, scope: Scope): Promise<Lesson> {
  const text = tidy(words).toWellFormed();
  if (text === "") throw usageError("The lesson is empty", `For example: agentgrid memory add "Tests need tmux"`);
  if (text.includes("\0")) throw usageError("The lesson holds a NUL character", "Give plain text.");

  context.state.create();
  using _lock = await lock(context.state.lockFile("lessons"));
  const lessons = listLessons(context);
  const known = lessons.find((lesson) => lesson.scope === scope && lesson.text === text);
  if (known) return known;

  let id: string;
  do id = newId(6); while (lessons.some((lesson) => lesson.id === id));
  const folder = `${scope === "global" ? globalFolder(context) : `${projectAt(context.cwd).home}/memory`}/lessons`;
  const path = `${folder}/${id}.md`;
  try {
    if (scope === "global") makeFolder(folder);
    else Deno.mkdirSync(folder, { recursive: true });
    writeAtomically(path, (draft) => Deno.writeTextFileSync(draft, `${text}\n`));
  } catch (error) {
    throw new AgentgridError("lesson_not_saved", `Cannot write to ${folder}: ${causeOf(error)}`, {
      hint: "Check that it is a folder and yours to write, and that the disk is not full.",
    });
  }
  return shown(context, { id, scope, text, path, updated_at: isoSeconds(Date.now()) });
}

function removeLesson(path: string): void {
  try {
    unlessMissing(() => Deno.removeSync(path));
  } catch (error) {
    throw new AgentgridError("lesson_not_deleted", `Cannot delete ${path}: ${causeOf(error)}`, {
      hint: "Check that its folder is yours to write.",
    });
  }
}

/** Deletes a lesson from every work tree. A file of that name that says something else is kept. */
export function forgetLesson(context: Context, id: string): Lesson & { kept: string[] } {
  const named = copies(context).filter((lesson) => lesson.id.toLowerCase() === id.trim().toLowerCase());
  const lesson = named.find((lesson) => lesson.id === id.trim()) ?? named[0];
  if (!lesson) {
    throw new AgentgridError("unknown_lesson", `There is no lesson "${id}"`, { hint: "See: agentgrid memory list" });
  }
  const kept: string[] = [];
  for (const { path, scope, text } of named) {
    if (scope === lesson.scope && text === lesson.text) removeLesson(path);
    else kept.push(shownPath(path, context));
  }
  return { ...shown(context, lesson), kept };
}
