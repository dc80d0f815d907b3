// The place in the app, which is kept in the address: `#/VIEW/ID?KEY=VALUE`.

export interface Route {
  view: string;
  id: string | undefined;
  query: Record<string, string | undefined>;
}

export function currentRoute(): Route {
  const [, view = "", id = "", query = ""] = /^#\/([^/?]*)\/?([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this does not throw on an address that was cut short.
  const decoded = new URLSearchParams(`id=${id}`).get("id");
  return { view, id: decoded || undefined, query: Object.fromEntries(new URLSearchParams(query)) };
}

export function addressOf(view: string, id?: string, query: Route["query"] = {}): string {
  const given = Object.entries(query).filter((pair): pair is [string, string] => pair[1] !== undefined);
  return `#/${view}${id ? `/${encodeURIComponent(id)}` : ""}${
    given.length > 0 ? `?${new URLSearchParams(given)}` : ""
  }`;
}

/** The current address, with some values of its query changed. Undefined takes one out. */
export function addressWith(changes: Route["query"]): string {
  const { view, id, query } = currentRoute();
  return addressOf(view, id, { ...query, ...changes });
}

/** With `replaces`, Back skips the place that is left. */
export function go(address: string, { replaces = false } = {}): void {
  if (replaces) location.replace(address);
  else location.hash = address;
}
