import type { Context } from "../../platform/context.ts";
import { FileEvents } from "../../platform/file_events.ts";
import { delay } from "../../platform/time.ts";
import type { ScannedMarks } from "../panes/records.ts";
import type { PaneObservation } from "./observation.ts";
import { updateMarks } from "./output_marks.ts";

/** The minimum time between two observations. */
const MIN_INTERVAL_MS = 20;
/** The interval while a change is expected at any moment, or the screen is catching up with one. */
const EAGER_MS = 50;
const EAGER_FOR_MS = 500;
const SETTLING_MS = 150;
/** The interval while an agent only streams output. */
const STREAMING_MS = 400;
/** The fallback interval, for changes that touch no file, such as a pane being closed. */
const QUIET_MS = 1000;

/** Waits until panes should be observed again: at once after a relevant file event, otherwise after an interval. */
export class Changes implements Disposable {
  readonly #context: Context;
  readonly #events = new FileEvents();
  #lastRelevantAt = 0;

  constructor(context: Context) {
    this.#context = context;
  }

  async next(
    observations: readonly PaneObservation[],
    options: { isEager?: boolean; isSettling?: boolean } = {},
  ): Promise<void> {
    const { state, signal } = this.#context;
    const folders = observations.flatMap(({ pane, agent }) => [
      state.agentFolder(pane.record.id),
      ...agent?.adapter.terminal.evidenceFolders?.(agent.probe) ?? [],
    ]);
    const logs = observations.map(({ pane }) => state.outputLog(pane.record.id));
    if (this.#events.watch([state.changeFolder, ...folders], logs)) return;

    const observedAt = Date.now();
    const agentLogs = new Map(
      observations.flatMap(({ agent, pane: { record } }) => agent ? [[state.outputLog(record.id), record.marks]] : []),
    );
    const isSettling = options.isSettling || observations.some((observation) => observation.isSettling);
    let deadline = observedAt + (options.isEager ? EAGER_MS : isSettling ? SETTLING_MS : QUIET_MS);
    while (Date.now() < deadline) {
      await delay(MIN_INTERVAL_MS - (Date.now() - observedAt) % MIN_INTERVAL_MS);
      const changed = await this.#events.next(deadline - Date.now(), signal);
      if (changed.some((path) => isRelevant(path, agentLogs))) return void (this.#lastRelevantAt = Date.now());
      if (changed.length === 0) return;
      deadline = Math.min(
        deadline,
        observedAt + (Date.now() - this.#lastRelevantAt < EAGER_FOR_MS ? EAGER_MS : STREAMING_MS),
      );
    }
  }

  [Symbol.dispose](): void {
    this.#events[Symbol.dispose]();
  }
}

/** Every file change is relevant, except agent output that holds no new report, title or paste mode. */
function isRelevant(path: string, agentLogs: Map<string, ScannedMarks | null>): boolean {
  const before = agentLogs.get(path);
  if (before === undefined) return true;
  const after = updateMarks(path, before);
  agentLogs.set(path, after);
  return after?.report !== before?.report || after?.title !== before?.title || after?.pasteMode !== before?.pasteMode;
}
