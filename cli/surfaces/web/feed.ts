import { basename } from "node:path";
import { TERMINAL_ADAPTERS } from "../../agents/registry.ts";
import { joinRows, Overview, type Row } from "../../overview/overview.ts";
import { timelineOf, unreadMailOf } from "../../overview/timeline.ts";
import { type Context, derive } from "../../platform/context.ts";
import { messageOf } from "../../platform/errors.ts";
import { FileEvents } from "../../platform/file_events.ts";
import { modifiedAt } from "../../platform/files.ts";
import { begunTasks, currentSummaryOf } from "../../platform/task_records.ts";
import { Ticker } from "../../platform/ticker.ts";
import { delay } from "../../platform/time.ts";
import { parseLayout, storedLayout } from "../../platform/tmux/layout.ts";
import { pastRaces } from "../../races/past_races.ts";
import { loadConfig } from "../../settings/config.ts";
import { DEFAULT_CONFIG } from "../../settings/defaults.ts";
import type { Pane } from "../../terminal/panes/listing.ts";
import { checkoutOf } from "../../terminal/registry/describe.ts";
import { describeAsking } from "../../terminal/status/describe.ts";
import { observeAgents } from "../../terminal/status/observe.ts";
import { type Share, sharesOf } from "../../terminal/windows/fit.ts";
import { call } from "../call.ts";
import { HostAgents } from "./host_agents.ts";
import type { PageState } from "./protocol.ts";

/** The polling interval. A pane can change with no file changing, as when tmux renames or closes it. */
const POLL_MS = 1000;
const MIN_PAUSE_MS = 60;
const FIGURES_MS = 2000;

export type Listener = (parts: Partial<PageState>) => void;

/** Keeps the page state current while a page is open. With none open, nothing runs. */
export class Feed {
  readonly #context: Context;
  readonly #listeners = new Set<Listener>();
  readonly #sent = new Map<string, string>();
  #pageState: Partial<PageState> = {};
  #overview: Overview | undefined;
  #running = new AbortController();

  constructor(context: Context) {
    this.#context = context;
  }

  paneOf(id: string): Pane | undefined {
    return this.#overview?.paneOf(id);
  }

  subscribe(listener: Listener): Disposable {
    this.#listeners.add(listener);
    if (this.#listeners.size > 1) {
      if (this.#sent.size > 0) listener(this.#pageState);
    } else {
      this.#sent.clear();
      this.#pageState = {};
      this.#running = new AbortController();
      this.#run(derive(this.#context, { signal: AbortSignal.any([this.#context.signal, this.#running.signal]) }));
    }
    return {
      [Symbol.dispose]: () => {
        this.#listeners.delete(listener);
        if (this.#listeners.size === 0) this.#running.abort();
      },
    };
  }

  #publish(parts: Partial<PageState>): void {
    const changed = Object.entries(parts).filter(([name, part]) => {
      const [before, now] = [this.#sent.get(name), JSON.stringify(part)];
      this.#sent.set(name, now);
      return before !== now;
    });
    if (changed.length === 0) return;
    Object.assign(this.#pageState, parts);
    for (const listener of this.#listeners) listener(Object.fromEntries(changed));
  }

  async #run(context: Context): Promise<void> {
    const { state, signal } = context;
    const config = await loadConfig(context).catch(() => DEFAULT_CONFIG);
    const overview = new Overview(context, config.shownForMs);
    // After an abort, a newer run may have begun before this one's last refresh returns.
    const publish = (parts: Partial<PageState>): void => {
      if (signal.aborted) return;
      this.#overview = overview;
      this.#publish(parts);
    };
    const report = (error: unknown): void => publish({ trouble: messageOf(error) });
    const figures = new Ticker(signal, FIGURES_MS, () => overview.refreshFigures().catch(report));
    using events = new FileEvents();
    let stamp = "";
    let pause = new AbortController();
    const hosts = new HostAgents(context, () => pause.abort());
    while (!signal.aborted) {
      const startedAt = Date.now();
      pause = new AbortController();
      try {
        const before = overview.rows.length;
        await overview.refresh();
        const agents = overview.rows;
        if (agents.length !== before) figures.hurry();
        const requests = await requestsOf(context, overview);
        const live = {
          agents: joinRows([...agents, ...hosts.rows]),
          hosts: hosts.statuses,
          shares: sharesIn(overview),
          requests: { ...hosts.requests, ...requests },
        };
        // The first update must be complete, or the page would say for a moment that the board is empty.
        if (stamp) publish(live);
        const now = JSON.stringify([
          overview.currentStoreVersion(),
          modifiedAt(`${state.root}/config.json`),
          agents,
        ]);
        if (now !== stamp) publish({ ...live, ...await recordsOf(context, agents) });
        stamp = now;
        // This comes last, so that a hosts.json which cannot be read hides nothing of this machine.
        hosts.update();
        publish({ trouble: null });
        events.watch([
          `${state.database}-wal`,
          state.changeFolder,
          ...agents.flatMap(({ id, pane }) => pane ? state.agentFolder(id) : []),
        ]);
      } catch (error) {
        report(error);
      }
      await delay(Math.max(MIN_PAUSE_MS, Date.now() - startedAt));
      // This rejects when a host has news, or the last page has disconnected.
      await events.next(POLL_MS, AbortSignal.any([signal, pause.signal])).catch(() => {});
    }
  }
}

function sharesIn({ panes }: Overview): PageState["shares"] {
  const shares = new Map(
    [...new Set(panes.flatMap(({ layout }) => storedLayout(layout) ?? []))].flatMap((
      one,
    ) => [...sharesOf(parseLayout(one))]),
  );
  return Object.fromEntries(
    panes.flatMap(({ id, record }) => shares.has(id) ? [[record.id, shares.get(id) as Share]] : []),
  );
}

async function requestsOf(context: Context, overview: Overview): Promise<PageState["requests"]> {
  const waiting = overview.rows.flatMap(({ id, status }) => status === "needs-input" ? id : []);
  const agents = waiting.length > 0 ? await describeAsking(context, await observeAgents(context, waiting)) : [];
  return Object.fromEntries(agents.flatMap(({ id, request }) => request ? [[id, request]] : []));
}

async function recordsOf(context: Context, agents: readonly Row[]): Promise<Partial<PageState>> {
  const lists = await Promise.all([
    ...["task_list", "story_list", "epic_list"].map((id) => call(context, id, {})),
    // List all discussions, since any of them may have a question for the user.
    call(context, "discussion_list", { all: true }),
  ]);
  const { defaultPrompt, declarations } = await loadConfig(context);
  const checkout = checkoutOf(context.cwd) ?? context.cwd;
  return {
    ...Object.assign({}, ...lists.map(({ result }) => result)),
    setting: {
      project: basename(checkout),
      checkout,
      agents: [...TERMINAL_ADAPTERS, ...declarations.filter(({ isAcp }) => isAcp)].map(({ name }) => name),
      defaultPrompt: defaultPrompt ?? null,
    },
    waitingTasks: begunTasks(context.store).map((task) => currentSummaryOf(context, task))
      .filter(({ state, command }) => command || state === "review"),
    unread: unreadMailOf(context.store),
    timeline: timelineOf(context.store, agents),
    races: pastRaces(context.store),
  };
}
