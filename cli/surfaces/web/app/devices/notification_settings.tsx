import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../../../../platform/errors.ts";
import { showError, update } from "../connection.ts";
import { callDevices } from "./calls.ts";
import { CAN_NOTIFY, type Choices, choices, choose } from "./notifications.ts";

function obstacle(): string | undefined {
  if (!isSecureContext) return "Notifications need an address that starts with https.";
  if (!CAN_NOTIFY) {
    return "This browser has no notifications here. On an iPhone or iPad, choose Share and “Add to Home Screen”, " +
      "open the app from there, and pair it with a code from this page.";
  }
  if (Notification.permission !== "denied") return undefined;
  return "This browser blocks notifications from this page. Allow them in its site settings.";
}

export function NotificationSettings({ onChange }: { onChange(): void }): VNode {
  const [wanted, setWanted] = useState<Partial<Choices>>();
  const { isOn, isPushed } = choices();
  const problem = obstacle();
  async function change(change: Partial<Choices>): Promise<void> {
    if (wanted) return update({});
    setWanted(change);
    await choose(change).catch((error) => showError(messageOf(error)));
    setWanted(undefined);
    onChange();
  }
  const test = (): Promise<void> =>
    callDevices("test").then(
      () => update({ notice: { view: ["The push service has taken it."], isBad: false } }),
      (error) => showError(messageOf(error)),
    );
  const tick = (key: "details" | "turns", label: string): VNode => (
    <label class="tick">
      <input
        type="checkbox"
        checked={wanted?.[key] ?? choices()[key]}
        onChange={(event) => change({ [key]: event.currentTarget.checked })}
      />
      {label}
    </label>
  );
  return (
    <section class="panel" aria-label="Notifications" aria-busy={Boolean(wanted)}>
      <h2>Notifications on this device</h2>
      <p class={problem || (isOn && !isPushed) ? "attention" : "quiet"} role="status">
        {problem ?? (!isOn
          ? "Hear when an agent needs you or a run finishes, even with this page closed."
          : isPushed
          ? "They are on, and come with this page closed too. They wait while you are at the page or typing in tmux."
          : "They come only while this page is open, since this browser has no push subscription.")}
      </p>
      {isOn && tick("turns", "Also when an agent ends its turn")}
      {isOn && tick("details", "Show names, questions and commands, which a locked screen may show too")}
      {!problem && (
        <div class="buttons">
          {!(isOn && isPushed) && (
            <button
              type="button"
              class="primary"
              aria-disabled={Boolean(wanted)}
              onClick={() => change({ isOn: true })}
            >
              {wanted?.isOn ? "Turning on…" : isOn ? "Turn on pushes" : "Turn on notifications"}
            </button>
          )}
          {isOn && isPushed && <button type="button" onClick={test}>Send a test</button>}
          {isOn && (
            <button
              type="button"
              onClick={() => change({ isOn: false })}
            >
              Turn off
            </button>
          )}
        </div>
      )}
    </section>
  );
}
