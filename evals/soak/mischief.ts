// What goes wrong around the prompts. It touches only the stage's own tmux server and what runs under it.
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram, readText } from "../../cli/platform/files.ts";
import { shellQuote } from "../../cli/platform/shell.ts";
import { dice } from "../../tests/support/dice.ts";

/** A hook lives a few milliseconds, too few to be found from outside. So the `tmux` that it runs kills itself. */
export function makeHooksMortal({ bin, root, env }) {
  const script = `#!/bin/sh
if [ "$1 $2" = "set-hook -R" ] && [ -e ${root}/hooks-die ]; then printf x >>${root}/hooks-killed; kill -9 $$; fi
exec ${shellQuote(findProgram("tmux", env.PATH, "/"))} "$@"
`;
  Deno.writeTextFileSync(`${bin}/tmux`, script, { mode: 0o755 });
}

/** Goes on until the signal, and returns how much it did. */
export async function makeMischief(stage, { seed, panes, signal }) {
  const { between, chance, pick } = dice(~seed);
  const done = { resizes: 0, watchers: 0 };
  for (; !signal.aborted; await sleep(between(200, 1200))) {
    const [pane, width, height] = [
      pick([...panes]),
      between(45, 180),
      between(20, 55),
    ];
    if (pane) {
      const { code } = await stage.spawn("tmux", [
        "resize-window",
        "-t",
        pane,
        "-x",
        `${width}`,
        "-y",
        `${height}`,
      ])
        .finished;
      if (code === 0) done.resizes++;
    }
    if (chance(0.3)) Deno.writeTextFileSync(`${stage.root}/hooks-die`, "");
    else await Deno.remove(`${stage.root}/hooks-die`).catch(() => {});
    for (const { pid } of chance(0.15) ? await stage.watchers() : []) {
      try {
        Deno.kill(pid, "SIGKILL");
        done.watchers++;
      } catch {
        // It has left by itself.
      }
    }
  }
  return {
    ...done,
    hooks: readText(`${stage.root}/hooks-killed`)?.length ?? 0,
  };
}
