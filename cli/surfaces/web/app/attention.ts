// Updates the page title and shows notifications when an agent needs the user.
import { appState } from "./connection.ts";
import { allWaiting, waitingDiscussions } from "./waiting.ts";

let statuses: Map<string, string> | undefined;

/** Phones show notifications only through a service worker. */
async function notify(title: string, options: NotificationOptions): Promise<void> {
  await navigator.serviceWorker.register("/worker.js");
  await (await navigator.serviceWorker.ready).showNotification(title, options);
}

/** Notifies only of changes since the page opened. */
export function notifyOfChanges(): void {
  const count = allWaiting().length;
  document.title = `${count > 0 ? `(${count}) ` : ""}agentgrid`;
  if (appState.link !== "open" || !appState.setting.checkout) return;
  const now = [
    ...appState.agents.map(({ id, label, status, reason }) => ({ id, label, status, body: reason ?? "" })),
    ...waitingDiscussions().map(({ session_id, human_request }) => (
      { id: session_id, label: human_request?.agent_id, status: "needs-input", body: human_request?.question }
    )),
  ];
  const before = statuses;
  statuses = new Map(now.map(({ id, status }) => [id, status]));
  if (!before || document.hasFocus() || globalThis.Notification?.permission !== "granted") return;
  for (const { id, label, status, body } of now.filter(({ id, status }) => before.get(id) !== status)) {
    const words = { "needs-input": "needs you", "done": "is done", "failed": "has failed" }[status];
    if (words) notify(`${label} ${words}`, { body, tag: id });
  }
}
