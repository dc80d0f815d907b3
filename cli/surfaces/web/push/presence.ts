// When the user was last at the page, or typed in tmux.
import { type Context, onServer } from "../../../platform/context.ts";
import { modifiedAt, replaceFile, unlessMissing } from "../../../platform/files.ts";
import { rowFormat } from "../../../platform/tmux/client.ts";

const CLIENTS = rowFormat({ activity: "client_activity" });

function pathOf({ state }: Context): string {
  return `${state.root}/run/web-presence`;
}

export function notePresence(context: Context, isHere: boolean): void {
  if (isHere) replaceFile(pathOf(context), "");
  else unlessMissing(() => Deno.removeSync(pathOf(context)));
}

/** 0 if the page has been left, and no terminal is attached to any of these tmux servers. */
export async function lastActiveAt(context: Context, sockets: readonly string[]): Promise<number> {
  const clients = await Promise.all(
    [...new Set(sockets)].map((socket) =>
      onServer(context, socket).tmux.list(["list-clients"], CLIENTS).catch(() => [])
    ),
  );
  return Math.max(modifiedAt(pathOf(context)), ...clients.flat().map(({ activity }) => Number(activity) * 1000));
}
