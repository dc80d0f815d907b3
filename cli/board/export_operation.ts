import * as z from "zod/mini";
import { AgentgridError } from "../platform/errors.ts";
import { namesIn, readText, replaceFile, statOf, typedPath } from "../platform/files.ts";
import { defineOperation, described } from "../platform/operation.ts";
import { dirname } from "../platform/paths.ts";
import { currentBoard } from "./claims.ts";
import { type Board, describeTask, type Item, itemsOf, notesOf } from "./items.ts";

const MARK = "<!-- Written by `agentgrid board export`, which replaces this file. -->";
const INDEX = "index.md";

function nameOf({ id, title }: Item): string {
  return [id, ...title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []].join("-").slice(0, 50).toWellFormed().replace(
    /[-\ufffd]+$/,
    "",
  );
}

function titleOf({ id, title }: Item): string {
  return `${id} ${title.replace(/[[\]<\\]/g, "\\$&")}`;
}

function taskPage(board: Board, item: Item): string[] {
  const { state, assignee, priority, depends_on, description, reason, result } = describeTask(board, item);
  const facts = { State: state, Assignee: assignee, Priority: priority, After: depends_on.join(", "), Reason: reason };
  const notes = notesOf(board, item.id).map(({ author, at, text }) => `### ${author}, ${at}\n\n${text}`);
  return [
    Object.entries(facts).flatMap(([name, value]) => value ? `- ${name}: ${value.replace(/\s+/g, " ")}` : []).join(
      "\n",
    ),
    description ?? "",
    ...(result ? ["## Result", result] : []),
    ...(notes.length > 0 ? ["## Notes", ...notes] : []),
  ];
}

/** Each file by its path. An epic and a story are folders, and a task is a file. */
function filesOf(board: Board): Map<string, string> {
  const children = Map.groupBy(
    (["epic", "story", "task"] as const).flatMap((kind) => itemsOf(board, kind)),
    ({ parent }) => parent,
  );
  const files = new Map<string, string>();
  const page = (title: string, blocks: readonly string[]): string =>
    `${[MARK, `# ${title}`, ...blocks].filter(Boolean).join("\n\n")}\n`;
  function write(folder: string, group: Item | undefined): void {
    const links = (children.get(group?.id ?? null) ?? []).map((item) => {
      const path = item.kind === "task" ? `${nameOf(item)}.md` : `${nameOf(item)}/${INDEX}`;
      if (item.kind === "task") files.set(folder + path, page(titleOf(item), taskPage(board, item)));
      else write(`${folder}${nameOf(item)}/`, item);
      return `- [${titleOf(item)}](${path})${item.kind === "task" ? `: ${item.state}` : ""}`;
    });
    files.set(folder + INDEX, page(group ? titleOf(group) : "Board", [group?.description ?? "", links.join("\n")]));
  }
  write("", undefined);
  return files;
}

/** Takes away what an earlier export wrote and this one does not. */
function prune(folder: string, current: ReadonlySet<string>): void {
  for (const name of namesIn(folder).filter((name) => /^[EST]\d+(-|\.md$|$)/.test(name) || name === INDEX)) {
    const path = `${folder}/${name}`;
    const info = Deno.lstatSync(path);
    if (info.isDirectory) prune(path, current);
    const isStale = info.isDirectory
      ? namesIn(path).length === 0
      : info.isFile && !current.has(path) && readText(path)?.startsWith(MARK);
    if (isStale) Deno.removeSync(path);
  }
}

export default defineOperation({
  effect: "write",
  details: "Run again, it replaces its own files and no others.",
  input: z.object({ dir: described(z.string(), "The folder to write into") }),
  commandLine: { arguments: ["dir"] },

  async run(context, { dir }): Promise<{ path: string; files: string[] }> {
    const path = typedPath(dir, context.cwd, context.env.HOME).replace(/\/+$/, "");
    const files = filesOf(await currentBoard(context));
    const isForeign = (target: string): boolean =>
      statOf(target) !== undefined && !(statOf(target)?.isFile && readText(target)?.startsWith(MARK));
    const foreign = statOf(path)?.isFile ? path : [...files.keys()].map((name) => `${path}/${name}`).find(isForeign);
    if (foreign) {
      throw new AgentgridError("file_exists", `${foreign} is there already, and is not from an export`, {
        hint: "Name another folder.",
      });
    }
    for (const [name, text] of files) {
      Deno.mkdirSync(dirname(`${path}/${name}`), { recursive: true });
      replaceFile(`${path}/${name}`, text, 0o644);
    }
    prune(path, new Set([...files.keys()].map((name) => `${path}/${name}`)));
    return { path, files: [...files.keys()].sort() };
  },
  present: ({ path, files }) => [`Wrote ${files.length} files. Start at ${path}/${INDEX}`],
});
