import * as z from "zod/mini";
import { keptGrantWarning } from "../../../hosts/push_grants.ts";
import { refusal, usageError } from "../../../platform/errors.ts";
import { defineOperation, optionalText, toggle } from "../../../platform/operation.ts";
import { ageOf, isoSeconds } from "../../../platform/time.ts";
import { warningOf } from "../../../platform/view.ts";
import { type Device, readDeviceFile } from "../../../terminal/alerts/devices.ts";
import { renewGrants } from "../push/grants.ts";
import { revokeDevices } from "./pairing.ts";

export interface DeviceSummary {
  id: string;
  name: string;
  paired_at: string;
  seen_at: string;
  push: boolean;
  push_error: string | null;
}

export function describeDevice({ id, name, paired_at, seen_at, push, push_error }: Device): DeviceSummary {
  return { id, name, paired_at: isoSeconds(paired_at), seen_at: isoSeconds(seen_at), push: push !== null, push_error };
}

function deviceNamed(devices: readonly Device[], typed: string): Device {
  const matching = (key: "id" | "name"): Device[] =>
    devices.filter((device) => device[key].toLowerCase() === typed.toLowerCase());
  const [device, other] = matching("id").length > 0 ? matching("id") : matching("name");
  if (device && !other) return device;
  const hint = "`agentgrid web devices` lists their ids.";
  throw device
    ? refusal("ambiguous_device", `Several devices are called "${device.name}"`, hint)
    : refusal("unknown_device", `There is no device "${typed.slice(0, 50)}"`, hint);
}

export const listOperation = defineOperation({
  effect: "read",
  input: z.object({}),
  run: (context): { devices: DeviceSummary[] } => ({ devices: readDeviceFile(context).devices.map(describeDevice) }),
  present: ({ devices }) =>
    devices.length === 0 ? ["No device is paired. Pair one with: agentgrid web --qr"] : [{
      columns: ["Id", "Name", "Paired", "Last connected", "Pushes"],
      rows: devices.map(({ id, name, paired_at, seen_at, push, push_error }) => [
        id,
        name,
        `${ageOf(paired_at)} ago`,
        `${ageOf(seen_at)} ago`,
        `${push ? "on" : "off"}${push_error ? ` (${push_error})` : ""}`,
      ]),
    }],
});

export const revokeOperation = defineOperation({
  effect: "destructive",
  details: "Its token stops working, its open page is shut out, and it gets no more pushes.",
  input: z.object({ device: optionalText("Its id or name"), all: toggle("Revoke every device") }),
  commandLine: { text: "device", examples: ["web revoke iPhone"] },
  async run(context, { device, all = false }): Promise<{ revoked: DeviceSummary[]; warning?: string }> {
    if (all === Boolean(device)) throw usageError("Name one device, or give --all", "See: agentgrid web devices");
    const revoked = await revokeDevices(context, (devices) => device ? [deviceNamed(devices, device)] : devices);
    const missed = await renewGrants(context);
    return { revoked: revoked.map(describeDevice), ...missed.length > 0 && { warning: keptGrantWarning(missed) } };
  },
  present: (
    { revoked, warning },
  ) => [
    ...revoked.length === 0 ? ["No device is paired."] : revoked.map(({ id, name }) => `Revoked ${name} (${id}).`),
    ...warningOf(warning),
  ],
});
