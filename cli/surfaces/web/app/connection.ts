// The page's WebSocket to the server, and the state received over it.
import type { View } from "../../../platform/view.ts";
import type { Size } from "../../../terminal/windows/layout.ts";
import {
  type Frame,
  HEARTBEAT_MS,
  MAX_TYPED,
  type PageState,
  REFUSED,
  type ToPage,
  type ToServer,
} from "../protocol.ts";

const RETRY_MS = 1000;
const SILENCE_MS = HEARTBEAT_MS * 3;

export interface Notice {
  view: View;
  isBad: boolean;
  /** What the person can do about it. */
  actions?: { label: string; run(): void }[];
}

export interface AppState extends PageState {
  link: "connecting" | "open" | "lost" | "refused";
  /** Nothing is watched for a tab in the background. */
  isHidden: boolean;
  /** The outcome of the last thing that the person did. */
  notice: Notice | null;
}

export let appState: AppState = {
  link: "connecting",
  isHidden: document.hidden,
  notice: null,
  trouble: null,
  setting: { project: "", checkout: "", agents: [], defaultPrompt: null },
  agents: [],
  hosts: [],
  shares: {},
  requests: {},
  tasks: [],
  waitingTasks: [],
  unread: [],
  stories: [],
  epics: [],
  timeline: [],
  discussions: [],
  races: [],
};

const painters = new Map<string, (frame: Frame) => Promise<void>>();
let socket: WebSocket | undefined;
let onChange = (): void => {};
let hangUp = (): void => {};
let offeredToken: string | undefined;

export function update(parts: Partial<AppState>): void {
  appState = { ...appState, ...parts };
  onChange();
}

/** Stores a token, and connects with it. */
export function switchToken(token: string): void {
  localStorage.setItem("token", token);
  connect(onChange);
}

/**
 * Moves the token from the address to localStorage, which unlike a cookie is separate for each port. One that is there
 * already is tried first, since it may be this device's own.
 */
export function adoptToken(): void {
  const token = /^#token=([\w-]+)/.exec(location.hash)?.[1];
  if (!token) return;
  history.replaceState(null, "", location.pathname);
  if (appState.link === "refused") switchToken(token);
  else if (!localStorage.getItem("token")) localStorage.setItem("token", token);
  else if (appState.link !== "open") offeredToken = token;
}

function sendMessage(message: ToServer): void {
  if (appState.link === "open" && socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(message));
}

/** Removes this notice, and never one that has taken its place. */
export function dismissNotice(notice: Notice | null): void {
  if (appState.notice === notice) update({ notice: null });
}

export function showError(text: string): void {
  update({ notice: { view: [text], isBad: true } });
}

/** Keys are never kept for later: by then the pane may be asking something else. */
export function typeInto(id: string, text: string, { isPaste = false } = {}): void {
  if (appState.link !== "open") showError("What you typed while the server was out of reach was not sent.");
  else if (text.length > MAX_TYPED) showError("That is too long to paste.");
  else if (text) sendMessage({ type: "type", id, text, isPaste });
}

let isWatchDue = false;
const tileSizes = new Map<string, Size>();

function sendWatched(): void {
  if (isWatchDue) return;
  isWatchDue = true;
  setTimeout(() => {
    isWatchDue = false;
    sendMessage({ type: "watch", ids: document.hidden ? [] : [...painters.keys()] });
    if (tileSizes.size > 0 && !document.hidden) {
      sendMessage({ type: "fit", tiles: [...tileSizes].map(([id, size]) => ({ id, ...size })) });
    }
  });
}

/** Tiles get lower whenever a card or a phone's keyboard opens. That alone resizes nothing, or programs would redraw. */
export function fitTile(id: string, size: Size, { isNew }: { isNew: boolean }): void {
  const known = tileSizes.get(id);
  if (!isNew && known?.width === size.width && known.height >= size.height) return;
  tileSizes.set(id, size);
  sendWatched();
}

/** Has a pane's screens given to `paint`, until the function that it returns is called. */
export function watchPane(id: string, paint: (frame: Frame) => Promise<void>): () => void {
  painters.set(id, paint);
  sendWatched();
  return () => {
    if (painters.get(id) !== paint) return;
    painters.delete(id);
    tileSizes.delete(id);
    sendWatched();
  };
}

async function receive(message: ToPage): Promise<void> {
  if (message.type === "pulse") return;
  if (message.type === "frames") {
    await Promise.all(message.frames.map((frame) => painters.get(frame.id)?.(frame)));
    return sendMessage({ type: "drawn" });
  }
  if (appState.link !== "open") sendWatched();
  offeredToken = undefined;
  update({ ...message.parts, link: "open" });
}

export function connect(listener: () => void): void {
  hangUp();
  onChange = listener;
  document.onvisibilitychange = () => (sendWatched(), update({ isHidden: document.hidden }));
  const opened = socket = new WebSocket(`${location.origin.replace(/^http/, "ws")}/socket`);
  hangUp = () => {
    clearTimeout(silence);
    opened.onclose = opened.onmessage = null;
    opened.close();
  };
  function lose(link: "lost" | "refused"): void {
    hangUp();
    if (link === "refused" && offeredToken && offeredToken !== localStorage.getItem("token")) {
      return switchToken(offeredToken);
    }
    update({ link });
    if (link === "lost") setTimeout(() => connect(listener), RETRY_MS);
  }
  let silence = setTimeout(() => lose("lost"), SILENCE_MS);
  opened.onopen = () => opened.send(JSON.stringify({ token: localStorage.getItem("token") }));
  opened.onmessage = ({ data }) => {
    clearTimeout(silence);
    silence = setTimeout(() => lose("lost"), SILENCE_MS);
    receive(JSON.parse(data));
  };
  opened.onclose = ({ code }) => lose(code === REFUSED ? "refused" : "lost");
}
