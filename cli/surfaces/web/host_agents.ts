// The agents of the other machines, with what they ask.
import type { InputRequest } from "../../agents/input_request.ts";
import type { HostStatus } from "../../hosts/host_status.ts";
import { readHosts } from "../../hosts/hosts.ts";
import { HostFeed } from "../../overview/host_feed.ts";
import type { Row } from "../../overview/overview.ts";
import type { Context } from "../../platform/context.ts";
import type { AskingAgent } from "../../terminal/status/describe.ts";
import { call } from "../call.ts";

export class HostAgents {
  readonly #context: Context;
  readonly #onChange: () => void;
  readonly #feeds: HostFeed[];
  /** Each is fetched again only when its agent has printed something, since that takes a call over ssh. */
  #asked = new Map<string, { sign: string; request?: InputRequest | null | undefined }>();

  constructor(context: Context, onChange: () => void) {
    this.#context = context;
    this.#onChange = onChange;
    this.#feeds = readHosts(context).map((host) => new HostFeed(context, host, () => this.#take()));
  }

  get rows(): Row[] {
    return this.#feeds.flatMap(({ rows }) => rows);
  }

  get statuses(): HostStatus[] {
    return this.#feeds.flatMap(({ hostStatus }) => hostStatus ?? []);
  }

  get requests(): Record<string, InputRequest> {
    return Object.fromEntries([...this.#asked].flatMap(([id, { request }]) => request ? [[id, request]] : []));
  }

  #take(): void {
    const waiting = this.#feeds.flatMap(({ rows, feed }) =>
      rows.filter(({ status, pane }) => status === "needs-input" && pane)
        .map(({ id, host }) => ({ id, host, sign: feed.signs[id] ?? "" }))
    );
    this.#asked = new Map(waiting.map(({ id, host, sign }) => {
      const known = this.#asked.get(id);
      if (known?.sign === sign) return [id, known];
      const asked = { sign, request: known?.request };
      call<{ panes: AskingAgent[] }>(this.#context, "grid_status", { target: id, host }).then(({ result }) => {
        asked.request = result.panes[0]?.request;
        this.#onChange();
        // The host's own status will say why it did not answer.
      }, () => asked.sign = "");
      return [id, asked];
    }));
    this.#onChange();
  }
}
