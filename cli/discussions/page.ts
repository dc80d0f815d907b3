// A discussion as one HTML file with no script. Events are appended to it, so a post costs the same at any length.
import type { Context } from "../platform/context.ts";
import { readRange, replaceFile, statOf } from "../platform/files.ts";
import type { Store } from "../platform/store/store.ts";
import { cutToWidth } from "../platform/text_width.ts";
import { isoSeconds } from "../platform/time.ts";
import { eventTextOf, statusInWords } from "./event_text.ts";
import { type Discussion, eventsOf, type LoggedEvent, requireDiscussion } from "./log.ts";

const STYLE =
  `:root{color-scheme:light dark;--line:#8884;--busy:#3b78d8;--attention:#c58a00;--good:#2f9e55;--quiet:#8888}
body{font:16px/1.5 system-ui,sans-serif;max-width:52rem;margin:0 auto;padding:1rem}
h1{font-size:1.4rem;margin:0 0 .5rem;overflow-wrap:anywhere}
main{display:flex;flex-direction:column-reverse;gap:.75rem}
article{border-left:4px solid;padding:.1rem .8rem}
h2{font-size:1rem;margin:0}time{font-weight:400;opacity:.7;font-size:.85rem;margin-left:.5rem}
p{margin:.25rem 0;white-space:pre-wrap;overflow-wrap:anywhere}
.busy{border-color:var(--busy)}.attention{border-color:var(--attention)}.good{border-color:var(--good)}
.quiet{border-color:var(--quiet);opacity:.8}.quiet h2{font-weight:400}
.now{display:none;padding:.4rem .8rem;border:1px solid var(--line);border-radius:.4rem}.now:last-child{display:block}`;
const MARK_BYTES = 24;

function escaped(text: string): string {
  return text.replace(/[&<>"']/g, (sign) => `&#${sign.charCodeAt(0)};`).replace(/[^\P{Cc}\n\t]/gu, "\ufffd");
}

function markupOf({ state }: Discussion, events: Iterable<LoggedEvent>): string {
  const articles = [...events].map((event) => {
    const { heading, lines, tone } = eventTextOf(event);
    const words = lines.length > 0 ? `<p>${escaped(lines.join("\n"))}</p>` : "";
    return `<article class="${tone}"><h2>${escaped(heading)}<time>${
      isoSeconds(event.at)
    }</time></h2>${words}</article>\n`;
  });
  return `${articles.join("")}<p class="now">Now: ${
    escaped(statusInWords(state))
  }. The newest is first.</p>\n<!--${state.position}-->\n`;
}

export function pageOf(store: Store, discussion: Discussion, { refreshes }: { refreshes: boolean }): string {
  const title = escaped(cutToWidth(discussion.state.topic, 120));
  return `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width,initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
${refreshes ? '<meta http-equiv="refresh" content="3">' : ""}<title>${title}</title><style>${STYLE}</style>
<h1>${title}</h1><main>
${markupOf(discussion, eventsOf(store, discussion))}`;
}

export function pagePath({ state }: Context, id: string): string {
  return `${state.discussions}/${id}/session.html`;
}

/** Brings the page up to date, if there is one or `makes` is set. The store's lock keeps two writers apart. */
export function syncPage(context: Context, id: string, { makes = false } = {}): void {
  const { store } = context;
  const path = pagePath(context, id);
  if (!makes && !statOf(path)) return;
  store.transaction(() => {
    const discussion = requireDiscussion(store, id);
    const { status, position } = discussion.state;
    const size = statOf(path)?.size ?? 0;
    const end = size > MARK_BYTES ? new TextDecoder().decode(readRange(path, size - MARK_BYTES, size)) : "";
    const shown = Number(/<!--(\d+)-->\n$/.exec(end)?.[1]);
    if (shown === position) return;
    if (shown < position && status !== "closed") {
      Deno.writeTextFileSync(path, markupOf(discussion, eventsOf(store, discussion, shown)), { append: true });
    } else replaceFile(path, pageOf(store, discussion, { refreshes: status !== "closed" }));
  });
}
