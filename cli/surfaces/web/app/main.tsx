/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import { notifyOfChanges } from "./attention.ts";
import { Board } from "./board.tsx";
import { Changes } from "./changes.tsx";
import { ChatBar } from "./chat_bar.tsx";
import { adoptToken, type AppState, appState, connect, update } from "./connection.ts";
import { Messages } from "./messages.tsx";
import { NeedsYou } from "./needs_you.tsx";
import { Empty, Icon, IconButton, Presented } from "./parts.tsx";
import { Projects } from "./projects.tsx";
import { Terminals } from "./terminals.tsx";

const VIEWS = { terminals: Terminals, messages: Messages, projects: Projects, board: Board, changes: Changes };
const NAMES = Object.keys(VIEWS) as (keyof typeof VIEWS)[];
const SHORT_NOTICE_MS = 5000;

function switchTheme(): void {
  const isDark =
    (localStorage.getItem("theme") ?? (matchMedia("(prefers-color-scheme: dark)").matches && "dark")) === "dark";
  localStorage.setItem("theme", isDark ? "light" : "dark");
  draw();
}

/** A failure, and anything long, stays until it is dismissed. */
function Notice({ notice }: { notice: NonNullable<AppState["notice"]> }): VNode {
  const dismiss = (): void => update({ notice: null });
  useEffect(() => {
    const timer = notice.isBad || JSON.stringify(notice.view).length > 400
      ? undefined
      : setTimeout(dismiss, SHORT_NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class={notice.isBad ? "notice failed" : "notice"} role={notice.isBad ? "alert" : "status"}>
      <Presented view={notice.view} />
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}

function App(): VNode {
  const { link, trouble, notice, setting, chosen } = appState;
  if (link === "refused") {
    return (
      <Empty title="This page needs its token">
        Open the whole address that <code>agentgrid web</code> prints. It ends in <code>#token=…</code>
      </Empty>
    );
  }
  const name = NAMES.find((name) => location.hash === `#${name}`) ?? "terminals";
  const View = VIEWS[name];
  const live = appState.agents.filter(({ pane }) => pane);
  const grids = [...new Set(live.map(({ grid }) => grid))].sort();
  const grid = grids.find((name) => name === chosen.grid) ?? grids.find((name) => name === setting.project) ?? grids[0];
  // A grid that opens later must not take over the chat bar.
  if (grid !== undefined && grid !== chosen.grid) appState.chosen = { grid };
  const rows = live.filter((row) => row.grid === grid).sort((a, b) => (a.index ?? 0) - (b.index ?? 0));
  return (
    <div class="app">
      <header class="top">
        <span class="brand">
          <img src="/icon.svg" alt="" />agentgrid
        </span>
        <span class="quiet clipped project">{setting.project}</span>
        {grids.length > 1 && (
          <select
            aria-label="Grid"
            value={grid}
            onChange={(event) => update({ chosen: { grid: event.currentTarget.value } })}
          >
            {grids.map((name) => <option key={name} value={name}>Grid: {name}</option>)}
          </select>
        )}
        {globalThis.Notification?.permission === "default" && (
          <IconButton
            icon="bell"
            label="Turn on notifications"
            onClick={() => Notification.requestPermission().then(draw)}
          />
        )}
        <IconButton icon="theme" label="Switch between light and dark" onClick={switchTheme} />
      </header>
      <nav class="tabs" aria-label="Views">
        {NAMES.map((one) => (
          <a key={one} href={`#${one}`} aria-current={one === name ? "page" : undefined}>
            <Icon name={one} />
            {one}
          </a>
        ))}
      </nav>
      <div class="alerts">
        {link === "lost" && (
          <p class="warning" role="status">The server is out of reach, so what you see may be old. Reconnecting…</p>
        )}
        {trouble && <p class="warning" role="alert">{trouble}</p>}
        <NeedsYou />
      </div>
      <main>{(setting.checkout || trouble) && <View rows={rows} grid={grid} />}</main>
      <footer class="bottom">
        {notice && <Notice notice={notice} />}
        <ChatBar labels={rows.map(({ label }) => label)} grid={grid} />
      </footer>
    </div>
  );
}

function draw(): void {
  document.documentElement.style.colorScheme = localStorage.getItem("theme") ?? "";
  render(<App />, document.body);
  notifyOfChanges();
}

addEventListener("hashchange", () => {
  adoptToken();
  draw();
});
adoptToken();
connect(draw);
draw();
