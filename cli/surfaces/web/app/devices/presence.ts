// Tells the server while the person is at the page, so that pushes wait. An open page alone proves nothing.
import { appState } from "../connection.ts";
import { callDevices } from "./calls.ts";

const REPORT_MS = 10_000;
let reportedAt = 0;

function report(here: boolean): void {
  if (appState.link !== "open" || (here ? Date.now() - reportedAt < REPORT_MS : reportedAt === 0)) return;
  reportedAt = here ? Date.now() : 0;
  callDevices("presence", { here }).catch(() => {});
}

export function reportPresence(): void {
  for (const type of ["pointerdown", "pointermove", "keydown", "wheel"]) {
    addEventListener(type, () => report(true), { capture: true, passive: true });
  }
  addEventListener("pagehide", () => report(false));
  document.addEventListener("visibilitychange", () => report(!document.hidden));
}
