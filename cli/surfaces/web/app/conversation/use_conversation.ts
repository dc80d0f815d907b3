// Follows the end of a conversation, and fetches its earlier pages on demand.
import { useRef } from "preact/hooks";
import type { ConversationPart } from "../../../../overview/conversation_operation.ts";
import type { Row } from "../../../../overview/overview.ts";
import type { View } from "../../../../platform/view.ts";
import { usePolled } from "../runs/use_polled.ts";

/** A busy agent's transcript changes many times a second. */
const PAUSE_MS = 250;

export interface Followed {
  part: ConversationPart | undefined;
  /** Why it cannot be read now. */
  trouble: View;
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

function withEarlier(had: ConversationPart | undefined, got: ConversationPart): ConversationPart | undefined {
  const adjoins = had?.key === got.key && had.first === got.first + got.items.length;
  return adjoins ? { ...had, first: got.first, items: [...got.items, ...had.items] } : had;
}

/** The first position that can still change. A call of this turn may get its result long after those that followed it. */
function firstUnsettled({ first, items }: ConversationPart): number {
  const turn = items.findLastIndex(({ type }) => type === "prompt");
  const open = items.findIndex((item, at) => at > turn && item.type === "tool" && item.output === null);
  return first + (open < 0 ? items.length : open);
}

export function useConversation(target: string, row: Row | undefined): Followed {
  const isLoading = useRef(false);
  // The row goes when the agent is replaced, and its host is still the one to ask.
  const place = useRef({ host: row?.host }).current;
  place.host ??= row?.host;
  const { result: part, view: trouble, ask } = usePolled<ConversationPart>({
    id: "_conversation",
    inputAfter: (last) => ({ target, unless: last?.stamp, from: last && firstUnsettled(last) }),
    place,
    pauseMs: PAUSE_MS,
    merge: joined,
    restartsOn: [row?.id, row?.conversation, row?.status],
  });
  // The history keeps the function that it was first given.
  const first = useRef(part?.first);
  first.current = part?.first;

  async function loadEarlier(): Promise<void> {
    if (!first.current || isLoading.current) return;
    isLoading.current = true;
    await ask({ target, before: first.current }, withEarlier);
    isLoading.current = false;
  }
  return { part, trouble, loadEarlier };
}
