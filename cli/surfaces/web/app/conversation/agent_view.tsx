// One agent's conversation.
import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import type { Item } from "../../../../overview/conversation_items.ts";
import type { ConversationPart } from "../../../../overview/conversation_operation.ts";
import type { Row } from "../../../../overview/overview.ts";
import { addressOf, go, type Route } from "../address.ts";
import { appState } from "../connection.ts";
import { DialogCard } from "../dialog_card.tsx";
import { moveOutbox } from "../outbox.tsx";
import { Empty, IconLink, Presented, StatusBadge } from "../parts.tsx";
import { act } from "../requests.ts";
import { whereabouts } from "../waiting.ts";
import { Actions } from "./actions.tsx";
import { Composer } from "./composer.tsx";
import { History } from "./history.tsx";
import { useConversation } from "./use_conversation.ts";

function Now({ row }: { row: Row }): VNode | null {
  const { id, status, reason, pane } = row;
  if (status === "needs-input" && pane) return <DialogCard row={row} request={appState.requests[id]} place={0} />;
  if (status === "running" || status === "starting") return <p class="busy">{pane && reason || "Working…"}</p>;
  return reason ? <p class={status === "failed" ? "bad" : "quiet"}>{reason}</p> : null;
}

function Conversation({ id }: { id: string }): VNode {
  const row = appState.agents.find((row) => row.id === id);
  const { part, trouble, loadEarlier } = useConversation(id, row);
  // An agent that is resumed or handed off gets a new id.
  useEffect(() => {
    if (!part || part.id === id) return;
    moveOutbox(id, part.id);
    go(addressOf("agent", part.id), { replaces: true });
  }, [part?.id]);
  const loadWhole = async (at: number): Promise<Item | undefined> =>
    (await act<ConversationPart>("_conversation", { target: id, at }, { place: { host: row?.host } }))?.items[0];
  return (
    <div class="conversation">
      <header>
        <IconLink icon="back" label="Back to the inbox" href={addressOf("inbox")} />
        <div class="title">
          <h1 class="clipped">{row?.label ?? id}</h1>
          {row && <small class="quiet clipped">{row.agent} in {whereabouts(row.repository ?? row.cwd, row.host)}
          </small>}
        </div>
        {row && <StatusBadge status={row.status} />}
        {row && <Actions row={row} />}
      </header>
      {trouble.length > 0 && appState.link === "open" && <Presented view={trouble} />}
      {part
        ? (
          <History part={part} loadEarlier={loadEarlier} loadWhole={loadWhole}>
            {part.absence && <Empty title="Nothing to read here">{part.absence}.</Empty>}
            {row && <Now row={row} />}
          </History>
        )
        : <div class="history" />}
      {row && <Composer row={row} queued={part?.queued ?? []} />}
    </div>
  );
}

export function AgentView({ id = "" }: Route): VNode {
  return <Conversation key={id} id={id} />;
}
