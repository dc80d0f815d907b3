// What an agent or a reviewer is told of the spec beside its task's plan.
import type { Spec } from "../board/importing.ts";
import type { Item } from "../board/items.ts";
import type { Context } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { readSmallFile } from "../platform/settings_file.ts";
import { gitAtHome, type Origin } from "../worktrees/origin.ts";

/** Undefined for a file that is gone, too large, or no text. */
function textOf(path: string): string | undefined {
  try {
    return Deno.lstatSync(path).isFile ? readSmallFile(path) : undefined;
  } catch (error) {
    if (error instanceof AgentgridError || error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

/**
 * A file that the base has, as the user has it, is only named. Any other is quoted: a copy in the worktree could be
 * committed with the work, and an agent may not be allowed to read outside it. `room` is in characters.
 */
export async function specPrompt(
  context: Context,
  item: Item,
  origin: Origin,
  { room, escapes }: { room: number; escapes?: boolean | undefined },
): Promise<string[]> {
  if (!item.spec) return [];
  const { root, paths }: Spec = JSON.parse(item.spec);
  const git = gitAtHome(context, origin);
  const same = (text: string): string => text.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
  const [named, quoted]: [string[], string[]] = [[], []];
  for (const path of paths) {
    const text = textOf(`${root}/${path}`);
    const { code, stdout } = await git.attempt(["cat-file", "blob", `${origin.base_commit}:${path}`]);
    if (code === 0 && (text === undefined || same(text) === same(stdout))) named.push(path);
    else if (text) {
      const shown = text.slice(0, Math.max(room, 0)).toWellFormed();
      const rest = shown.length < text.length ? `\n[The rest is in ${root}/${path}]` : "";
      quoted.push(
        `<spec path=${JSON.stringify(path)}>\n${
          (escapes ? shown.replaceAll("@", "\\@") : shown).trim()
        }${rest}\n</spec>`,
      );
      room -= shown.length;
    }
  }
  return [
    ...named.length > 0 ? [`Read its spec first, in this folder: ${named.join(", ")}`] : [],
    ...quoted.length > 0
      ? ["This folder lacks these files of its spec, or has older ones. Do not add them to it.", ...quoted]
      : [],
  ];
}
