// Follows the end of a conversation, and fetches its earlier pages on demand.
import { useEffect, useRef, useState } from "preact/hooks";
import type { ConversationPart } from "../../../../overview/conversation_operation.ts";
import type { Row } from "../../../../overview/overview.ts";
import type { View } from "../../../../platform/view.ts";
import { appState } from "../connection.ts";
import { request } from "../requests.ts";

const RETRY_MS = 2000;
/** The server reads a changed transcript whole, so a busy agent's is not asked for without a pause. */
const PAUSE_MS = 250;

export interface Followed {
  part: ConversationPart | undefined;
  /** Why it cannot be read now. */
  trouble: View | undefined;
  loadEarlier(): void;
}

/** Items that have not changed stay the same objects, and so are not drawn again. */
function joined(had: ConversationPart | undefined, got: ConversationPart): ConversationPart {
  if (had?.stamp === got.stamp && got.items.length === 0) return had;
  const offset = got.first - (had?.first ?? 0);
  if (!had || had.key !== got.key || offset < 0 || offset > had.items.length) return got;
  const items = got.items.map((item, at) => {
    const known = had.items[offset + at];
    return known && JSON.stringify(known) === JSON.stringify(item) ? known : item;
  });
  return { ...got, first: had.first, items: [...had.items.slice(0, offset), ...items] };
}

export function useConversation(target: string, row: Row | undefined): Followed {
  const [part, setPart] = useState<ConversationPart>();
  const [trouble, setTrouble] = useState<View>();
  const latest = useRef(part);
  const isLoading = useRef(false);
  const keep = (next: ConversationPart): void => setPart(latest.current = next);
  // The row goes when the agent is replaced, and its host is still the one to ask.
  const place = useRef({ host: row?.host }).current;
  place.host ??= row?.host;

  useEffect(() => {
    const ending = new AbortController();
    const { signal } = ending;
    (async () => {
      while (!signal.aborted && !document.hidden) {
        const { stamp, first = 0, items } = latest.current ?? {};
        // A call of this turn may get its result long after those that followed it.
        const turn = items?.findLastIndex(({ type }) => type === "prompt") ?? 0;
        const open = items?.findIndex((item, at) => at > turn && item.type === "tool" && item.output === null) ?? -1;
        const input = { target, unless: stamp, from: items && first + (open < 0 ? items.length : open) };
        const { result, view } = await request<ConversationPart>("_conversation", input, { place, signal });
        if (signal.aborted) return;
        setTrouble(result ? undefined : view);
        if (result) keep(joined(latest.current, result));
        await new Promise((resolve) => setTimeout(resolve, result ? PAUSE_MS : RETRY_MS));
      }
    })();
    return () => ending.abort();
  }, [row?.id, row?.conversation, row?.status, appState.isHidden]);

  async function loadEarlier(): Promise<void> {
    const before = latest.current?.first;
    if (!before || isLoading.current) return;
    isLoading.current = true;
    const { result, view } = await request<ConversationPart>("_conversation", { target, before }, { place });
    isLoading.current = false;
    setTrouble(result ? undefined : view);
    const now = latest.current;
    if (result && now?.key === result.key && now.first === result.first + result.items.length) {
      keep({ ...now, first: result.first, items: [...result.items, ...now.items] });
    }
  }
  return { part, trouble, loadEarlier };
}
