// The loop that every full-screen view runs: read keys, refresh, paint.
import { type Context, derive } from "../../platform/context.ts";
import { abortable } from "../../platform/time.ts";
import type { Config } from "../../settings/defaults.ts";
import type { Key } from "./keys.ts";
import type { Line, Size } from "./lines.ts";
import { Screen } from "./screen.ts";
import { THEMES } from "./themes.ts";

export interface FullScreenView {
  frame(size: Size): Line[];
  /** Handles a key, and returns false to quit. */
  press(key: Key): boolean | Promise<boolean>;
  /** Resolves once its work has stopped. */
  stopped(): Promise<unknown>;
}

export interface ViewHost {
  /** A non-interactive context that aborts when the view ends. */
  context: Context;
  screen: Screen;
  paint(): void;
}

export async function showFullScreen(
  caller: Context,
  config: Config,
  open: (stage: ViewHost) => FullScreenView,
): Promise<void> {
  const ending = new AbortController();
  const quiet = {
    isInteractive: { value: false },
    progress: { value: () => {} },
    notice: { value: undefined },
    output: { value: undefined },
  };
  const context = derive(Object.create(caller, quiet), { signal: AbortSignal.any([caller.signal, ending.signal]) });
  await using stack = new AsyncDisposableStack();
  const screen = new Screen(caller.env, THEMES[config.theme]);
  const paint = (): void => context.signal.aborted ? undefined : screen.paint(view.frame(screen.size));
  const view = open({ context, screen, paint });
  stack.defer(async () => void await view.stopped());
  stack.use(screen);
  stack.defer(() => ending.abort());
  for (const signal of ["SIGWINCH", "SIGCONT"] as const) {
    const repaint = (): void => (signal === "SIGCONT" ? screen.reinitialize() : screen.invalidate(), paint());
    Deno.addSignalListener(signal, repaint);
    stack.defer(() => Deno.removeSignalListener(signal, repaint));
  }

  for (let keys; (keys = await abortable(screen.readKeys(), caller.signal));) {
    for (const key of keys) if (!await view.press(key)) return;
    paint();
  }
}
