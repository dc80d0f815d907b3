// The agents of one host, kept current over one long call.
import { hostStatusAfter } from "../hosts/all_hosts.ts";
import { callHost } from "../hosts/call.ts";
import type { HostStatus } from "../hosts/host_status.ts";
import type { Host } from "../hosts/hosts.ts";
import type { Context } from "../platform/context.ts";
import { abortable, delay } from "../platform/time.ts";
import type { Feed } from "./feed_operation.ts";
import type { Row } from "./overview.ts";

const FIRST_PAUSE_MS = 1000;
const LONGEST_PAUSE_MS = 15_000;
/** Servers ban an address that keeps failing to log in. */
const LOGIN_PAUSE_MS = 120_000;

export class HostFeed {
  readonly name: string;
  /** Undefined until the host has answered or failed to. */
  hostStatus: HostStatus | undefined;
  feed: Feed = { agents: [], signs: {} };
  readonly stopped: Promise<void>;

  constructor(context: Context, host: Host, onChange: () => void) {
    this.name = host.name;
    this.stopped = this.#follow(context, host, onChange);
  }

  /** The host's agents. While it is down, the status of each live one is `unknown`. */
  get rows(): Row[] {
    const { name: host, hostStatus } = this;
    const doubt = hostStatus?.error && { status: "unknown" as const, reason: `no word from ${host}` };
    return this.feed.agents.map((row) => ({ ...row, host, ...row.ended_at === null && doubt }));
  }

  async #follow(caller: Context, host: Host, onChange: () => void): Promise<void> {
    let pauseMs = FIRST_PAUSE_MS;
    const output: Context["output"] = (stream, bytes) => {
      if (stream !== "stdout") return;
      this.feed = JSON.parse(new TextDecoder().decode(bytes));
      this.hostStatus = { name: host.name, status: "up" };
      pauseMs = FIRST_PAUSE_MS;
      onChange();
    };
    const context: Context = Object.create(caller, { output: { value: output } });
    const call = { operation: "overview", input: { follow: true }, changes: false, isOneOfMany: true };
    while (!context.signal.aborted) {
      await callHost(context, host, call).catch((error) => this.hostStatus = hostStatusAfter(host.name, error));
      onChange();
      const wait = this.hostStatus?.error?.code === "host_login" ? LOGIN_PAUSE_MS : pauseMs;
      await abortable(delay(wait), context.signal).catch(() => {});
      pauseMs = Math.min(pauseMs * 2, LONGEST_PAUSE_MS);
    }
  }
}
