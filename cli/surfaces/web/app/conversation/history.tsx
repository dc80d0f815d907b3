import { type ComponentChildren, Fragment, type VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Item } from "../../../../overview/conversation_items.ts";
import type { ConversationPart } from "../../../../overview/conversation_operation.ts";
import { ItemView } from "./items.tsx";

const NEAR_END_PX = 40;
const NEAR_START_PX = 400;

interface HistoryProps {
  part: ConversationPart;
  loadEarlier(): void;
  loadWhole(at: number): Promise<Item | undefined>;
  /** What follows the last item. */
  children: ComponentChildren;
}

/** It stays at the end as that grows, unless the person has scrolled up. Earlier pages are added without a jump. */
export function History({ part: { key, first, items }, loadEarlier, loadWhole, children }: HistoryProps): VNode {
  const box = useRef<HTMLDivElement>(null);
  const view = useRef({ first, isAtEnd: true, fromEnd: 0 }).current;
  function settle(): void {
    const log = box.current as HTMLDivElement;
    if (view.isAtEnd) log.scrollTop = log.scrollHeight;
    view.fromEnd = log.scrollHeight - log.scrollTop;
    if (log.scrollTop < NEAR_START_PX) loadEarlier();
  }
  useLayoutEffect(() => {
    const log = box.current as HTMLDivElement;
    if (first < view.first) log.scrollTop = log.scrollHeight - view.fromEnd;
    view.first = first;
    settle();
  }, [first, items, key]);
  useLayoutEffect(() => {
    // A card that opens, or a phone's keyboard, changes a size with no new item.
    const resizes = new ResizeObserver(settle);
    for (const element of [box.current, box.current?.lastElementChild]) resizes.observe(element as Element);
    return () => resizes.disconnect();
  }, []);
  function onScroll(): void {
    const { scrollHeight, scrollTop, clientHeight } = box.current as HTMLDivElement;
    view.fromEnd = scrollHeight - scrollTop;
    view.isAtEnd = view.fromEnd - clientHeight < NEAR_END_PX;
    if (scrollTop < NEAR_START_PX) loadEarlier();
  }
  return (
    <div class="history" role="log" aria-label="Conversation" tabIndex={0} ref={box} onScroll={onScroll}>
      {first > 0 && <button type="button" onClick={loadEarlier}>Show earlier ({first} more)</button>}
      {items.map((item, at) => (
        <Fragment key={`${key} ${first + at}`}>
          {at > 0 && items[at - 1]?.agent !== item.agent && <p class="turnover quiet">{item.agent} took over</p>}
          <ItemView item={item} loadWhole={() => loadWhole(first + at)} />
        </Fragment>
      ))}
      <div class="latest">{children}</div>
    </div>
  );
}
