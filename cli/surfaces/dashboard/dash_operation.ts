import * as z from "zod/mini";
import { askAll, merged } from "../../hosts/all_hosts.ts";
import { type HostStatus, LOCAL, presentHostErrors } from "../../hosts/host_status.ts";
import { type Host, readHosts } from "../../hosts/hosts.ts";
import feedOperation, { type Feed } from "../../overview/feed_operation.ts";
import { HostFeed } from "../../overview/host_feed.ts";
import { isGone, joinRows, Overview, type Row } from "../../overview/overview.ts";
import { defineOperation, toggle } from "../../platform/operation.ts";
import { Ticker } from "../../platform/ticker.ts";
import { loadConfig } from "../../settings/config.ts";
import type { Config } from "../../settings/defaults.ts";
import { shownLines } from "../../terminal/status/readings.ts";
import { call } from "../call.ts";
import { failureOf, lastLinesOf, logOf } from "./actions.ts";
import { ask } from "./answering.ts";
import { Controller } from "./controller.ts";
import { frameOf } from "./frame.ts";
import type { Pager } from "./pager.ts";
import { type FullScreenView, showFullScreen, type ViewHost } from "./session.ts";
import { State } from "./state.ts";
import { COLUMNS } from "./table.ts";

const STATUS_MS = 1000;
const FIGURES_MS = 2000;
const DAY_MS = 86_400_000;
const PREVIEW_LINES = 200;

function openDashboard({ context, screen, paint }: ViewHost, config: Config, hosts: readonly Host[]): FullScreenView {
  const overview = new Overview(context, config.shownForMs);
  const state = new State();
  let previewFingerprint = "";
  let loaded: Pager | undefined;

  const feeds = hosts.map((host) =>
    new HostFeed(context, host, () => {
      gather();
      hostPreviews.hurry();
    })
  );
  state.hosts = feeds;

  function gather(): void {
    state.all = feeds.length === 0
      ? overview.rows
      : joinRows([...overview.rows.map((row) => ({ ...row, host: LOCAL })), ...feeds.flatMap(({ rows }) => rows)]);
  }

  /** Repeats some work whenever it is wanted. A failure is shown, and the next tick tries again. */
  const every = (milliseconds: number, work: () => Promise<unknown>, isWanted = (): boolean => true): Ticker =>
    new Ticker(context.signal, milliseconds, async () => {
      if (!isWanted()) return;
      await work().catch((error) => [state.message] = failureOf(error));
      gather();
      paint();
    });

  const feedOf = (row: Row | undefined): HostFeed | undefined => feeds.find(({ name }) => name === row?.host);

  /** This runs on its own ticker, so that a slow host does not delay the statuses. */
  async function refreshHostPreview(): Promise<void> {
    const row = state.selected;
    const host = feedOf(row);
    const fingerprint = `${row?.id} ${host?.feed.signs[row?.id ?? ""]}`;
    if (!row || host?.hostStatus?.status !== "up" || fingerprint === previewFingerprint) return;
    previewFingerprint = fingerprint;
    const lines = await (row.pane ? lastLinesOf(context, row, screen.size.height) : logOf(context, row, PREVIEW_LINES));
    if (previewFingerprint === fingerprint) state.preview = { id: row.id, lines };
  }

  async function refreshPreview(): Promise<void> {
    const row = state.selected;
    const fingerprint = `${row?.id} ${overview.fingerprintOf(row?.id ?? "")}`;
    if (!row || feedOf(row) || fingerprint === previewFingerprint) return;
    const pane = overview.paneOf(row.id);
    previewFingerprint = fingerprint;
    state.preview = {
      id: row.id,
      lines: await (pane ? shownLines(context, pane) : logOf(context, row, PREVIEW_LINES)),
    };
  }

  let isRead = false;
  const statuses = every(STATUS_MS, async () => {
    if (!overview.isQuiet) await overview.refresh();
    gather();
    if (!isRead) figures.hurry();
    isRead = true;
    await refreshPreview();
  });
  const requests = every(STATUS_MS, async () => {
    const { mode } = state;
    if (mode.kind !== "answer" || mode.isBusy) return;
    const before = mode.request;
    const request = await ask(context, mode.row);
    if (state.mode !== mode || mode.isBusy || mode.request !== before) return;
    if (request) mode.request = request;
    // Stay in this mode while text is being typed, or the rest of it would be taken for the list's keys.
    else if (!mode.text) state.mode = { kind: "list" };
  }, () => state.mode.kind === "answer");
  const figures = every(FIGURES_MS, () => overview.refreshFigures());
  const hostPreviews = every(feeds.length > 0 ? STATUS_MS : DAY_MS, refreshHostPreview);
  const pages = new Ticker(context.signal, FIGURES_MS, async () => {
    if (state.mode.kind !== "pager") return;
    const pager = loaded = state.mode.pager;
    pager.cells = await pager.load().catch(failureOf);
    paint();
  });
  const collector = every(DAY_MS, () => call(context, "agent_gc", {}).then(() => overview.invalidate()));

  function onChange(): void {
    overview.invalidate();
    for (const ticker of [statuses, figures, pages]) ticker.hurry();
  }
  const controller = new Controller(context, { screen, state, onChange });
  return {
    frame: (size) => isRead || state.message ? frameOf(state, size) : [],
    async press(key) {
      const before = state.selected?.id;
      const goesOn = await controller.press(key);
      if (state.selected?.id !== before) [statuses, hostPreviews].forEach((ticker) => ticker.hurry());
      if (state.mode.kind === "pager" && state.mode.pager !== loaded) pages.hurry();
      return goesOn;
    },
    stopped: () =>
      Promise.all([
        controller.settled(),
        ...[statuses, requests, figures, pages, collector, hostPreviews, ...feeds].map(({ stopped }) => stopped),
      ]),
  };
}

export default defineOperation({
  effect: "read",
  details: "Those that need you come first, from this machine and every host; `?` lists the keys. " +
    "With no terminal it prints the table once.",
  input: z.object({ local: toggle("Leave out the hosts"), all_hosts: toggle("Ask every host, which is the default") }),
  needsCleanUp: true,

  async run(context, { local }): Promise<{ agents?: Row[]; hosts?: HostStatus[] }> {
    const config = await loadConfig(context);
    const hosts = local ? [] : readHosts(context);
    if (context.isInteractive) {
      return await showFullScreen(context, config, (stage) => openDashboard(stage, config, hosts)).then(() => ({}));
    }
    const here = async (): Promise<Feed> => await feedOperation.run(context, {});
    if (hosts.length === 0) return { agents: (await here()).agents };
    const gathered = await askAll(context, { operation: "overview", input: {}, changes: false }, here);
    return { agents: joinRows(merged(gathered, ({ agents }) => agents, ({ id }) => id)), hosts: gathered.hosts };
  },
  present({ agents, hosts }) {
    const rows = agents?.filter((row) => !isGone(row)).map((row) => COLUMNS.map(({ cell }) => cell(row)));
    if (!rows) return [];
    const table = { columns: COLUMNS.map(({ title }) => title), rows };
    return [rows.length === 0 ? "No agent is running." : table, ...presentHostErrors(hosts)];
  },
});
