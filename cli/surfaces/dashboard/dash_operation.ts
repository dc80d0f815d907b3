import * as z from "zod/mini";
import { type Config, loadConfig } from "../../features/config/config.ts";
import { shownLines } from "../../features/status/readings.ts";
import { defineOperation } from "../../platform/operation.ts";
import { Overview, type Row } from "../../workflows/overview/overview.ts";
import { Ticker } from "../../platform/ticker.ts";
import { call } from "../call.ts";
import { failureOf, logOf } from "./actions.ts";
import { Controller } from "./controller.ts";
import { frameOf } from "./frame.ts";
import type { Pager } from "./pager.ts";
import { type FullScreenView, showFullScreen, type Stage } from "./session.ts";
import { isGone, State } from "./state.ts";
import { COLUMNS } from "./table.ts";

const STATUS_MS = 1000;
const FIGURES_MS = 2000;
const DAY_MS = 86_400_000;
const PREVIEW_LINES = 200;

function openDashboard({ context, screen, paint }: Stage, config: Config): FullScreenView {
  const overview = new Overview(context, config.shownForMs);
  const state = new State();
  let previewSign = "";
  let loaded: Pager | undefined;

  /** A failure is shown, and the next round tries again. */
  const every = (milliseconds: number, work: () => Promise<unknown>): Ticker =>
    new Ticker(context.signal, milliseconds, async () => {
      await work().catch((error) => [state.message] = failureOf(error));
      state.all = overview.rows;
      paint();
    });

  async function refreshPreview(): Promise<void> {
    const row = state.mode.kind === "answer" ? state.mode.row : state.selected;
    const sign = `${row?.id} ${overview.signOf(row?.id ?? "")}`;
    if (!row || sign === previewSign) return;
    const pane = overview.paneOf(row.id);
    previewSign = sign;
    state.preview = {
      id: row.id,
      lines: await (pane ? shownLines(context, pane) : logOf(context, row, PREVIEW_LINES)),
    };
  }

  let isRead = false;
  const statuses = every(STATUS_MS, async () => {
    await overview.refresh();
    state.all = overview.rows;
    const { mode } = state;
    if (mode.kind === "answer" && !state.all.some(({ id, status }) => id === mode.row.id && status === "needs-input")) {
      state.mode = { kind: "list" };
    }
    if (!isRead) figures.hurry();
    isRead = true;
    await refreshPreview();
  });
  const figures = every(FIGURES_MS, () => overview.refreshFigures());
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
      if (state.selected?.id !== before) statuses.hurry();
      if (state.mode.kind === "pager" && state.mode.pager !== loaded) pages.hurry();
      return goesOn;
    },
    stopped: () =>
      Promise.all([controller.settled(), ...[statuses, figures, pages, collector].map(({ stopped }) => stopped)]),
  };
}

export default defineOperation({
  effect: "read",
  details: "Those that need you come first; `?` lists the keys. With no terminal it prints the table once.",
  input: z.object({}),
  needsCleanUp: true,

  async run(context): Promise<{ agents?: Row[] }> {
    const config = await loadConfig(context);
    if (context.isInteractive) {
      return await showFullScreen(context, config, (stage) => openDashboard(stage, config)).then(() => ({}));
    }
    const overview = new Overview(context, config.shownForMs);
    await overview.refresh();
    await overview.refreshFigures();
    return { agents: overview.rows };
  },
  present({ agents }) {
    const rows = agents?.filter((row) => !isGone(row)).map((row) => COLUMNS.map(({ cell }) => cell(row)));
    return !rows
      ? []
      : rows.length === 0
      ? ["No agent is running."]
      : [{ columns: COLUMNS.map(({ title }) => title), rows }];
  },
});
