// What the REST APIs of GitHub and Gitea have in common: JSON, pages, and the meaning of a status.
import { localTime } from "../platform/time.ts";
import { ForgeError } from "./forge.ts";

/** A call that takes longer has lost its connection. */
export const CALL_LIMIT_MS = 60_000;
const MAX_PAGES = 1000;

export const TRY_AGAIN = "Check the connection, and try again. That opens no second pull request.";

export interface Call {
  method: "GET" | "POST" | "PATCH";
  /** From the root of the API, with its query. */
  path: string;
  body?: object | undefined;
}

export interface Answer {
  status: number;
  headers: Headers;
  text: string;
}

export interface Transport {
  /** For messages. */
  host: string;
  loginHint: string;
  /** Throws a `ForgeError` if no answer comes. */
  send(call: Call): Promise<Answer>;
}

function messageIn({ status, text }: Answer): string {
  try {
    const { message, errors } = JSON.parse(text);
    const details = Array.isArray(errors) ? errors.map((one) => one?.message ?? one?.code ?? one) : [];
    return [message, ...details].filter(Boolean).join(": ").slice(0, 500) || `HTTP ${status}`;
  } catch {
    return `HTTP ${status}`;
  }
}

function resetTimeIn(headers: Headers): number | null {
  const after = headers.get("retry-after");
  if (after) return /^\d+$/.test(after) ? Date.now() + Number(after) * 1000 : Date.parse(after) || null;
  // GitHub names a reset with every answer, also where another of its limits was met.
  return headers.get("x-ratelimit-remaining") === "0" && Number(headers.get("x-ratelimit-reset")) * 1000 || null;
}

export function rateLimited(host: string, headers: Headers): ForgeError {
  const retryAt = resetTimeIn(headers);
  const hint = retryAt ? `Try again at ${localTime(retryAt)}.` : "Try again in a minute.";
  return new ForgeError("rate_limited", `The rate limit of ${host} is reached`, { hint, retryAt });
}

export function unreachable(host: string, cause: string): ForgeError {
  return new ForgeError("unreachable", `${host} did not answer: ${cause}`, { hint: TRY_AGAIN });
}

export function failureOf({ host, loginHint }: Omit<Transport, "send">, answer: Answer): ForgeError {
  const { status, headers } = answer;
  const message = messageIn(answer);
  if (status === 429 || (status === 403 && (resetTimeIn(headers) || /rate limit/i.test(message)))) {
    return rateLimited(host, headers);
  }
  if (status === 401) {
    return new ForgeError("logged_out", `${host} does not accept the login: ${message}`, { hint: loginHint });
  }
  if (status >= 500 || status === 408) return unreachable(host, message);
  if (status === 404 || status === 410) {
    return new ForgeError("not_found", `${host} does not have that, or hides it from this login: ${message}`, {
      hint: "Check the remote's URL, and that the login may see the repository.",
    });
  }
  return new ForgeError("refused", `${host} refused: ${message}`, {
    hint: "Check that the login may write to the repository, its issues and its pull requests.",
  });
}

/** Gives undefined where the forge has no such thing. */
export function unlessNotFound<T>(asking: Promise<T>): Promise<T | undefined> {
  return asking.catch((error) => error?.fault === "not_found" ? undefined : Promise.reject(error));
}

/** Gives undefined where the forge has no such thing, or will not show it. */
export function unlessHidden<T>(asking: Promise<T>): Promise<T | undefined> {
  return unlessNotFound(asking).catch((error) => error?.fault === "refused" ? undefined : Promise.reject(error));
}

export function withQuery(path: string, query: Record<string, string | number | undefined>): string {
  const pairs = Object.entries(query).flatMap(([name, value]) => value === undefined ? [] : [[name, `${value}`]]);
  return `${path}${path.includes("?") ? "&" : "?"}${new URLSearchParams(pairs)}`;
}

export class Api {
  readonly #transport: Transport;
  readonly #pageSize: Record<string, number>;

  /** `pageSize` is the query that asks for the largest page. */
  constructor(transport: Transport, pageSize: Record<string, number>) {
    this.#transport = transport;
    this.#pageSize = pageSize;
  }

  get host(): string {
    return this.#transport.host;
  }

  async send(call: Call): Promise<Answer> {
    const answer = await this.#transport.send(call);
    if (answer.status >= 300) throw failureOf(this.#transport, answer);
    return answer;
  }

  parse<T>({ text }: Answer): T {
    try {
      return JSON.parse(text);
    } catch {
      throw unreachable(this.host, "what came was cut short, or is not JSON");
    }
  }

  async get<T>(path: string): Promise<T> {
    return this.parse(await this.send({ method: "GET", path }));
  }

  async write<T>(method: "POST" | "PATCH", path: string, body: object): Promise<T> {
    return this.parse(await this.send({ method, path, body }));
  }

  /** The items of every page, each once. `key` names the list in an answer that is an object. */
  async all<Item extends { id?: number }>(path: string, key?: string): Promise<Item[]> {
    const items = new Map<unknown, Item>();
    for (let page = 1; page <= MAX_PAGES; page++) {
      // The next page is counted here, so that no URL of an answer's is ever called.
      const answer = await this.send({ method: "GET", path: withQuery(path, { ...this.#pageSize, page }) });
      const parsed = this.parse<Record<string, unknown> | null>(answer);
      const found = ((key ? parsed?.[key] : parsed) ?? []) as Item[];
      const before = items.size;
      for (const item of found) items.set(item.id ?? item, item);
      // Some of Gitea's lists have no links, and only a count.
      const hasMore = /rel="next"/.test(answer.headers.get("link") ?? "") ||
        Number(answer.headers.get("x-total-count")) > items.size;
      if (!hasMore || items.size === before) return [...items.values()];
    }
    throw new ForgeError("refused", `${this.host} has more than ${MAX_PAGES} pages of that`, {
      hint: "For issues, choose some with --label.",
    });
  }
}
