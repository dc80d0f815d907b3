// The page's title, and the notifications that no push brings.
import { addressOf } from "./address.ts";
import { appState } from "./connection.ts";
import { choices, renewSubscription, showNotification } from "./devices/notifications.ts";
import { allWaiting, waitingDiscussions } from "./waiting.ts";

let statuses: Map<string, string> | undefined;

/**
 * Notifies of changes since the page opened: all of them in a browser that has no push service, and otherwise those of
 * other hosts, which may have no way out to that service. One that has sends a push with the same tag.
 */
export function notifyOfChanges(): void {
  const count = allWaiting().length;
  document.title = `${count > 0 ? `(${count}) ` : ""}agentgrid`;
  if (appState.link !== "open" || !appState.setting.checkout) return;
  renewSubscription();
  const now = [
    ...appState.agents.map(({ id, label, status, reason, host }) => (
      { address: addressOf("agent", id), label, status, reason, host }
    )),
    ...waitingDiscussions().map(({ session_id, human_request: asked }) => ({
      address: addressOf("messages", session_id),
      label: asked?.agent_id,
      status: "needs-input",
      reason: asked?.question,
      host: undefined,
    })),
  ];
  const before = statuses;
  statuses = new Map(now.map(({ address, status }) => [address, status]));
  const { isOn, isPushed, details, turns } = choices();
  if (!before || document.hasFocus() || !isOn) return;
  for (const { address, label, status, reason, host } of now) {
    const words = { "needs-input": "needs you", "done": turns && "is done", "failed": turns && "has failed" }[status];
    if (!words || before.get(address) === status || (isPushed && !host)) continue;
    showNotification({ title: `${label} ${words}`, body: (details && reason) || "", address, tag: address });
  }
}
