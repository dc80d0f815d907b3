/// <reference lib="dom" />
/// <reference lib="dom.iterable" />
import { render, type VNode } from "preact";
import { useEffect } from "preact/hooks";
import { addressOf, currentRoute } from "./address.ts";
import { notifyOfChanges } from "./attention.ts";
import { ChatBar } from "./chat_bar.tsx";
import { adoptToken, appState, connect, dismissNotice, type Notice } from "./connection.ts";
import { startWorker } from "./devices/notifications.ts";
import { codeInAddress, PairForm } from "./devices/pair_form.tsx";
import { reportPresence } from "./devices/presence.ts";
import { Header } from "./header.tsx";
import { Inbox } from "./inbox.tsx";
import { NeedsYou } from "./needs_you.tsx";
import { Icon, IconButton, PHONE, Presented } from "./parts.tsx";
import { VIEWS } from "./views.ts";

const SHORT_NOTICE_MS = 5000;

/** A failure, and anything long, stays until it is dismissed. */
function NoticeBar({ notice }: { notice: Notice }): VNode {
  const dismiss = (): void => dismissNotice(notice);
  useEffect(() => {
    const stays = notice.isBad || notice.actions?.length || JSON.stringify(notice.view).length > 400;
    const timer = stays ? undefined : setTimeout(dismiss, SHORT_NOTICE_MS);
    return () => clearTimeout(timer);
  }, [notice]);
  return (
    <div class={notice.isBad ? "notice failed" : "notice"} role={notice.isBad ? "alert" : "status"}>
      <div class="failure">
        <Presented view={notice.view} />
        {notice.actions?.map(({ label, run }) => (
          <button type="button" key={label} onClick={() => (dismiss(), run())}>{label}</button>
        ))}
      </div>
      <IconButton icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}

function App(): VNode {
  const { link, trouble, notice, setting } = appState;
  if (link === "refused" || codeInAddress() !== undefined) return <PairForm />;
  const route = currentRoute();
  const name = VIEWS.has(route.view) ? route.view : "inbox";
  const { View = Inbox, hidesChat = false } = VIEWS.get(name) ?? {};
  return (
    <div class={`app in-${name}`}>
      <Header />
      <nav class="tabs" aria-label="Views">
        {[...VIEWS].map(([one, { icon }]) =>
          icon && (
            <a key={one} href={addressOf(one)} aria-current={one === name ? "page" : undefined}>
              <Icon name={icon} />
              {one}
            </a>
          )
        )}
      </nav>
      <aside class="alerts" aria-label="Alerts">
        {link === "lost" && (
          <p class="warning" role="status">The server is out of reach, so what you see may be old. Reconnecting…</p>
        )}
        {trouble && <p class="warning" role="alert">{trouble}</p>}
        {name !== "inbox" && <NeedsYou isBrief={hidesChat} except={name === "agent" ? route.id : undefined} />}
      </aside>
      <main>{(setting.checkout || trouble) && <View {...route} />}</main>
      <footer class="bottom">
        {notice && <NoticeBar notice={notice} />}
        {!hidesChat && <ChatBar />}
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
PHONE.addEventListener("change", draw);
adoptToken();
connect(draw);
draw();
startWorker();
reportPresence();
