import { until } from "../../tests/support/world.ts";
import { PATIENCE_MS } from "./stage.ts";

export function resize(stage, pane, width, height = 20) {
  return stage.tmux(
    "resize-window",
    "-t",
    pane,
    "-x",
    String(width),
    "-y",
    String(height),
  );
}

export function untilAsked(stage, pane, fits) {
  return until("it asks", async () => {
    const { request } = await stage.status(pane);
    return request && fits(request) && request;
  }, PATIENCE_MS);
}
