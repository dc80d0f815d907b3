// The agents of the other machines, with what they ask.
import type { InputRequest } from "../../agents/input_request.ts";
import type { HostStatus } from "../../hosts/host_status.ts";
import { type Host, readHosts } from "../../hosts/hosts.ts";
import { HostFeed } from "../../overview/host_feed.ts";
import type { Row } from "../../overview/overview.ts";
import { type Context, derive } from "../../platform/context.ts";
import type { AskingAgent } from "../../terminal/status/describe.ts";
import { call } from "../call.ts";
import { renewGrant } from "./push/grants.ts";

const GRANT_CHECK_MS = 3_600_000;

interface Followed {
  host: Host;
  feed: HostFeed;
  ending: AbortController;
  /** When its grant for pushes was last seen to, or 0 if it has been down since. */
  grantedAt: number;
}

export class HostAgents {
  readonly #context: Context;
  readonly #onChange: () => void;
  /** By the host's settings, so that one which is changed is called anew. */
  #followed = new Map<string, Followed>();
  /** Each is fetched again only when its agent has printed something, since that takes a call over ssh. */
  #asked = new Map<string, { sign: string; request?: InputRequest | null | undefined }>();

  constructor(context: Context, onChange: () => void) {
    this.#context = context;
    this.#onChange = onChange;
  }

  /** Follows just the hosts that are named now, and keeps their grants current. */
  update(): void {
    const before = this.#followed;
    this.#followed = new Map(
      readHosts(this.#context).map((host) => {
        const key = JSON.stringify(host);
        return [key, before.get(key) ?? this.#follow(host)];
      }),
    );
    const removed = [...before].filter(([key]) => !this.#followed.has(key));
    for (const [, { ending }] of removed) ending.abort();
    if (removed.length > 0) this.#take();
    for (const one of this.#followed.values()) {
      if (one.feed.hostStatus?.status !== "up") one.grantedAt = 0;
      else if (Date.now() - one.grantedAt > GRANT_CHECK_MS) {
        one.grantedAt = Date.now();
        renewGrant(this.#context, one.host);
      }
    }
  }

  get #feeds(): HostFeed[] {
    return [...this.#followed.values()].map(({ feed }) => feed);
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

  #follow(host: Host): Followed {
    const ending = new AbortController();
    const context = derive(this.#context, { signal: AbortSignal.any([this.#context.signal, ending.signal]) });
    return { host, feed: new HostFeed(context, host, () => this.#take()), ending, grantedAt: 0 };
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
