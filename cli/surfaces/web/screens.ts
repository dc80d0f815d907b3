import type { Context } from "../../platform/context.ts";
import { FileEvents } from "../../platform/file_events.ts";
import { abortable, delay } from "../../platform/time.ts";
import { TmuxError } from "../../platform/tmux/client.ts";
import type { Pane } from "../../terminal/panes/listing.ts";
import { fitPanes } from "../../terminal/windows/fit.ts";
import { captureScreens } from "./frames.ts";
import type { Frame, TileSize } from "./protocol.ts";

/** The polling interval, since a pane that is resized may print nothing. */
const POLL_MS = 1000;
const MIN_PAUSE_MS = 8;

/** A pane or the tmux server has gone, which the next state update will show. */
function unlessGone(error: unknown): [] {
  if (error instanceof TmuxError) return [];
  throw error;
}

/**
 * Sends one page the screens of the panes that it shows. New frames are captured only once the page has drawn the last,
 * and output is never queued, so under heavy output a slow page skips frames and the server buffers nothing.
 */
export class Screens {
  readonly #context: Context;
  readonly #paneOf: (id: string) => Pane | undefined;
  readonly #sent = new Map<string, string>();
  readonly #events = new FileEvents();
  #ids: readonly string[] = [];
  /** The sizes that the panes have yet to be fitted to. */
  #tiles: readonly TileSize[] | undefined;
  #drawn = Promise.withResolvers<void>();
  #pause = new AbortController();

  constructor(context: Context, paneOf: (id: string) => Pane | undefined) {
    this.#context = context;
    this.#paneOf = paneOf;
  }

  watch(ids: readonly string[]): void {
    this.#ids = ids;
    this.#sent.clear();
    this.#pause.abort();
  }

  fit(tiles: readonly TileSize[]): void {
    this.#tiles = tiles;
    this.#pause.abort();
  }

  onDrawn(): void {
    this.#drawn.resolve();
  }

  /** It ends by throwing, when the context's signal aborts. */
  async run(send: (frames: Frame[]) => void): Promise<never> {
    const { state, signal } = this.#context;
    using events = this.#events;
    signal.addEventListener("abort", () => this.#pause.abort());
    for (let changed: string[] = [], polledAt = 0;;) {
      signal.throwIfAborted();
      this.#pause = new AbortController();
      const panes = this.#ids.flatMap((id) => this.#paneOf(id) ?? []);
      const ids = panes.map(({ record }) => record.id);
      events.watch(ids.map((id) => state.agentFolder(id)), ids.map((id) => state.outputLog(id)));
      await this.#resize(panes);
      const startedAt = Date.now();
      const isRoutine = startedAt - polledAt >= POLL_MS;
      if (isRoutine) polledAt = startedAt;
      const frames = await this.#framesOf(
        panes.filter(({ record: { id } }) =>
          isRoutine || !this.#sent.has(id) || changed.some((path) => path.includes(`/${id}/`))
        ),
      );
      if (frames.length > 0) {
        this.#drawn = Promise.withResolvers();
        send(frames);
        await abortable(this.#drawn.promise, signal);
      }
      await delay(MIN_PAUSE_MS - (Date.now() - startedAt));
      changed = await events.next(POLL_MS, this.#pause.signal).catch(() => []);
    }
  }

  async #resize(panes: readonly Pane[]): Promise<void> {
    const tiles = this.#tiles;
    if (!tiles) return;
    this.#tiles = undefined;
    const fitted = panes.flatMap((pane) =>
      tiles.filter(({ id }) => id === pane.record.id).map((room) => ({ pane, room }))
    );
    await fitPanes(this.#context, fitted).catch(unlessGone);
    this.#sent.clear();
  }

  async #framesOf(panes: readonly Pane[]): Promise<Frame[]> {
    const screens = await captureScreens(this.#context, panes).catch(unlessGone);
    return [...screens].flatMap(([id, screen]) => {
      const serialized = JSON.stringify(screen);
      if (this.#sent.get(id) === serialized) return [];
      this.#sent.set(id, serialized);
      return { id, ...screen };
    });
  }
}
