// The Devices view: this browser's notifications, pairing, and every paired device.
import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import { messageOf } from "../../../../platform/errors.ts";
import type { DeviceSummary } from "../../devices/devices_operation.ts";
import type { DeviceList, ShownPairing } from "../../devices/routes.ts";
import { showError } from "../connection.ts";
import { Time } from "../parts.tsx";
import { callDevices } from "./calls.ts";
import { NotificationSettings } from "./notification_settings.tsx";

const REFRESH_MS = 2000;

function Code({ pairing: { code, url, expires_at, modules } }: { pairing: ShownPairing }): VNode {
  const squares = modules.flatMap((row, y) => row.map((isDark, x) => isDark ? `M${x} ${y}h1v1h-1z` : ""));
  const { origin, hostname } = new URL(url);
  return (
    <div class="code">
      <svg role="img" aria-label="QR code" viewBox={`0 0 ${modules.length} ${modules.length}`}>
        <path d={squares.join("")} />
      </svg>
      <div>
        <p>Scan this with the other device, or open {origin} there and type:</p>
        <output aria-label="Pairing code">{code}</output>
        <p class="quiet">
          It works once, until <Time at={expires_at} />.
        </p>
        {/^(127\.0\.0\.1|localhost)$/.test(hostname) && (
          <p class="attention">A phone reaches this address only through a forwarded port or a private tunnel.</p>
        )}
      </div>
    </div>
  );
}

function DeviceLine(
  { device: { id, name, seen_at, push, push_error }, isOwn, onRevoked }: {
    device: DeviceSummary;
    isOwn: boolean;
    onRevoked(): void;
  },
): VNode {
  const [isAsked, setAsked] = useState(false);
  const revoke = (): unknown => callDevices("revoke", { id }).then(onRevoked, (error) => showError(messageOf(error)));
  return (
    <li aria-label={name}>
      <div>
        <b>{name}</b> {isOwn && <span class="badge busy">this device</span>}
        <p class="quiet">
          Pushes are {push ? "on" : "off"} · last connected <Time at={seen_at} />
        </p>
        {push_error && <p class="bad">The last push failed: {push_error}.</p>}
        {isAsked && <p class="attention" role="alert">It will be shut out, and get no more pushes.</p>}
      </div>
      {isAsked && <button type="button" class="bad" onClick={revoke}>Revoke it</button>}
      <button type="button" key="ask" onClick={() => setAsked(!isAsked)}>{isAsked ? "Keep" : "Revoke"}</button>
    </li>
  );
}

export function Devices(): VNode {
  const [list, setList] = useState<DeviceList>();
  const [trouble, setTrouble] = useState("");
  const [shown, setShown] = useState<{ pairing: ShownPairing; ids: string }>();
  const refresh = (): unknown =>
    callDevices<DeviceList>("list").then(
      (list) => (setList(list), setTrouble("")),
      (error) => setTrouble(messageOf(error)),
    );
  useEffect(() => {
    refresh();
    const timer = setInterval(() => document.hidden || refresh(), REFRESH_MS);
    return () => clearInterval(timer);
  }, []);
  const ids = list?.devices.map(({ id }) => id).join() ?? "";
  const pair = (): unknown =>
    callDevices<ShownPairing>("code").then(
      (pairing) => setShown({ pairing, ids }),
      (error) => showError(messageOf(error)),
    );
  // A change of the list means that the code was used, or was ended by a revocation.
  const pairing = shown?.ids === ids && Date.parse(shown.pairing.expires_at) > Date.now() && shown.pairing;
  useEffect(() => setShown(undefined), [ids]);
  return (
    <div class="devices">
      <h1>Devices</h1>
      <NotificationSettings onChange={refresh} />
      <section class="panel" aria-label="Paired devices">
        <div class="toolbar">
          <h2>Paired devices</h2>
          <button type="button" onClick={pair}>{pairing ? "Get a new code" : "Pair a device"}</button>
        </div>
        {trouble && <p class="bad" role="alert">{trouble}</p>}
        {pairing && <Code pairing={pairing} />}
        {list?.devices.length === 0 && (
          <p class="quiet">None yet. Each gets a token of its own, which you can revoke.</p>
        )}
        {ids && (
          <ul>
            {list?.devices.map((device) => (
              <DeviceLine key={device.id} device={device} isOwn={device.id === list.own} onRevoked={refresh} />
            ))}
          </ul>
        )}
      </section>
    </div>
  );
}
