import type { VNode } from "preact";
import { useEffect, useState } from "preact/hooks";
import type { Row } from "../../../overview/overview.ts";
import { BADGES } from "../../../terminal/status/statuses.ts";
import { addressOf, addressWith, go, type Route } from "./address.ts";
import { appState, typeInto } from "./connection.ts";
import { FormDialog } from "./form_dialog.tsx";
import { currentGrids } from "./grids.ts";
import { NewAgent } from "./new_agent.tsx";
import { Empty, IconButton, IconLink, Log, PHONE, StatusBadge } from "./parts.tsx";
import { act } from "./requests.ts";
import { Screen } from "./screen.tsx";
import { tileLayoutOf } from "./tile_layout.ts";

const EARLIER_LINES = 2000;
/** Keys that a phone's keyboard lacks. */
const KEYS = {
  "Esc": "\x1b",
  "Tab": "\t",
  "⇧Tab": "\x1b[Z",
  "Ctrl-C": "\x03",
  "↑": "\x1b[A",
  "↓": "\x1b[B",
  "←": "\x1b[D",
  "→": "\x1b[C",
  "PgUp": "\x1b[5~",
  "PgDn": "\x1b[6~",
  "Enter": "\r",
};

/** The scrollback, shown over the terminal, which keeps the keyboard focus. */
function EarlierOutput({ id, onClose }: { id: string; onClose(): void }): VNode {
  const [text, setText] = useState("Loading…");
  useEffect(
    () =>
      void act<{ text: string }>("pane_read", { target: id, lines: EARLIER_LINES }).then((read) =>
        read ? setText(read.text) : onClose()
      ),
    [id],
  );
  function leaveAtEnd({ deltaY, target }: WheelEvent): void {
    const log = (target as Element).closest(".log");
    if (log && deltaY > 0 && log.scrollHeight - log.clientHeight - log.scrollTop < 1) onClose();
  }
  return (
    <div class="earlier" onWheel={leaveAtEnd}>
      <Log label="Earlier output">
        <pre>{text}</pre>
      </Log>
      <button type="button" class="primary" onClick={onClose}>Back to live</button>
    </div>
  );
}

function Tile(
  { row, area, isZoomed, onZoom }: { row: Row; area: string | undefined; isZoomed: boolean; onZoom(): void },
): VNode {
  const { id, label, agent, status, branch, worktree } = row;
  const [asked, setAsked] = useState<"rename" | "close">();
  const [showsEarlier, setShowsEarlier] = useState(false);
  const onClose = (): void => setAsked(undefined);
  return (
    <section class={`tile ${BADGES[status].tone}`} aria-label={label} style={{ gridArea: area ?? "" }}>
      <header>
        <h2 onDblClick={() => setAsked("rename")} title="Double-click to rename">{label}</h2>
        <span class="quiet clipped">{[agent, worktree && branch !== label && branch].filter(Boolean).join(" · ")}</span>
        <StatusBadge status={status} />
        <IconLink icon="messages" label={`Open the conversation of ${label}`} href={addressOf("agent", id)} />
        <IconButton icon="edit" label={`Rename ${label}`} onClick={() => setAsked("rename")} />
        <IconButton icon="zoom" label={isZoomed ? "Show all terminals" : `Zoom ${label}`} onClick={onZoom} />
        <IconButton icon="close" label={`Close ${label}`} onClick={() => setAsked("close")} />
      </header>
      <div class="glass">
        <Screen id={id} label={label} onScrollBack={setShowsEarlier} />
        {showsEarlier && <EarlierOutput id={id} onClose={() => setShowsEarlier(false)} />}
      </div>
      {isZoomed && (
        // A button that took the focus would put a phone's keyboard away.
        <footer onMouseDown={(event) => event.preventDefault()}>
          {Object.entries(KEYS).map(([name, text]) => (
            <button
              type="button"
              key={name}
              onClick={() => (setShowsEarlier(false), typeInto(id, text))}
            >
              {name}
            </button>
          ))}
          {/* An agent that fills the screen leaves nothing in tmux's scrollback. */}
          {row.conversation
            ? <a class="button" href={addressOf("agent", id)}>Earlier output</a>
            : (
              <button type="button" aria-pressed={showsEarlier} onClick={() => setShowsEarlier(!showsEarlier)}>
                Earlier output
              </button>
            )}
        </footer>
      )}
      {asked === "rename" && (
        <FormDialog
          title={`Rename ${label}`}
          verb="Rename"
          onClose={onClose}
          callFor={(values) => ["pane_rename", { pane: id, ...values }]}
        >
          <label>
            Label<input name="label" defaultValue={label} required onFocus={(event) => event.currentTarget.select()} />
          </label>
        </FormDialog>
      )}
      {asked === "close" && (
        <FormDialog
          title={`Close ${label}?`}
          verb="Close it"
          onClose={onClose}
          callFor={() => ["grid_kill", { target: id }]}
        >
          <p>
            What runs in it is ended. Its conversation can be resumed from the inbox.
          </p>
        </FormDialog>
      )}
    </section>
  );
}

export function Terminals({ id, query }: Route): VNode {
  const { names, grid, rows } = currentGrids();
  const zoomed = rows.find(({ id }) => id === query.zoom);
  const shown = zoomed ? [zoomed] : rows;
  const layout = PHONE.matches ? undefined : tileLayoutOf(shown.map(({ id }) => appState.shares[id]));
  useEffect(() => {
    if (grid !== undefined && grid !== id) go(addressOf("terminals", grid, query), { replaces: true });
  }, [grid, id]);
  return (
    <>
      <div class="toolbar">
        <h1>Terminals</h1>
        <NewAgent label="New terminal" onStarted={({ grid }) => addressOf("terminals", grid)} />
      </div>
      {rows.length === 0
        ? names.length > 0
          ? <Empty title="That grid has closed">Choose another at the top.</Empty>
          : (
            <Empty title="No agent is running">
              Start one with New terminal.
            </Empty>
          )
        : (
          <div
            class={zoomed ? "tiles zoomed" : "tiles"}
            style={{ gridTemplateColumns: layout?.columns ?? "", gridTemplateRows: layout?.rows ?? "" }}
          >
            {shown.map((row, at) => (
              <Tile
                key={row.id}
                row={row}
                area={layout?.areas[at]}
                isZoomed={row === zoomed}
                onZoom={() => go(addressWith({ zoom: zoomed ? undefined : row.id }))}
              />
            ))}
          </div>
        )}
    </>
  );
}
