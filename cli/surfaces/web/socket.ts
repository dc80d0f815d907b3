import * as z from "zod/mini";
import { type Context, derive } from "../../platform/context.ts";
import { messageOf } from "../../platform/errors.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { relayKeyboard } from "../../terminal/delivery/keys.ts";
import type { Feed } from "./feed.ts";
import { HEARTBEAT_MS, MAX_TYPED, REFUSED, type ToPage, type ToServer } from "./protocol.ts";
import { Screens } from "./screens.ts";
import type { Token } from "./token.ts";

const TOKEN_WAIT_MS = 5000;
/** How long a socket that says nothing outlives its token. */
const TOKEN_CHECK_MS = 1000;
const MAX_WATCHED = 1000;
/** A page that is this far behind is dropped. It reconnects, and gets the whole state again. */
const MAX_BACKLOG_BYTES = 32 * 1024 * 1024;
const BAD_MESSAGE = 4400;
const FAULT = 4500;

const MESSAGE: z.ZodMiniType<ToServer> = z.discriminatedUnion("type", [
  z.object({ type: z.literal("watch"), ids: z.array(z.string()).check(z.maxLength(MAX_WATCHED)) }),
  z.object({ type: z.literal("drawn") }),
  z.object({ type: z.literal("fit"), tiles: z.array(z.object({ id: z.string(), width: z.int(), height: z.int() })) }),
  z.object({
    type: z.literal("type"),
    id: z.string(),
    text: z.string().check(z.minLength(1), z.maxLength(MAX_TYPED)),
    isPaste: z.boolean(),
  }),
]);

type Typed = Extract<ToServer, { type: "type" }>;

/** Keeps keys in order. Those that come while tmux is being called go together in the next call. */
function keyboardFor(context: Context, feed: Feed, onFault: (error: unknown) => void): (typed: Typed) => void {
  const waiting: Typed[] = [];
  let last = Promise.resolve();
  return (typed) => {
    const before = waiting.at(-1);
    if (before?.id === typed.id && !before.isPaste && !typed.isPaste) return void (before.text += typed.text);
    waiting.push(typed);
    last = last.then(async () => {
      waiting.shift();
      const pane = feed.paneOf(typed.id);
      if (pane) await relayKeyboard(context, pane, typed);
    }).catch(onFault);
  };
}

/** Keys that have come are typed even if the page goes straight after them, so they run under the server's context. */
function serve(
  socket: WebSocket,
  server: Context,
  { feed, signal }: { feed: Feed; signal: AbortSignal },
): (message: ToServer) => void {
  const context = derive(server, { signal });
  const onFault = (error: unknown): void => {
    if (context.signal.aborted) return;
    context.notice?.(`a page was disconnected: ${messageOf(error)}`);
    socket.close(FAULT);
  };
  const send = (message: ToPage): void => {
    if (socket.readyState !== WebSocket.OPEN) return;
    if (socket.bufferedAmount > MAX_BACKLOG_BYTES) socket.close(FAULT);
    else socket.send(JSON.stringify(message));
  };
  const subscription = feed.subscribe((parts) => send({ type: "picture", parts }));
  const heartbeat = setInterval(() => send({ type: "pulse" }), HEARTBEAT_MS);
  signal.addEventListener("abort", () => {
    clearInterval(heartbeat);
    subscription[Symbol.dispose]();
  });
  const screens = new Screens(context, (id) => feed.paneOf(id));
  screens.run((frames) => send({ type: "frames", frames })).catch(onFault);
  const type = keyboardFor(server, feed, onFault);
  return (message) => {
    if (message.type === "watch") screens.watch(message.ids);
    else if (message.type === "drawn") screens.onDrawn();
    else if (message.type === "fit") screens.fit(message.tiles);
    else type(message);
  };
}

/** Handles a WebSocket. Its first message must be `{"token":…}`, and nothing is sent to it before that. */
export function handleSocket(socket: WebSocket, context: Context, { feed, token }: { feed: Feed; token: Token }): void {
  const connection = new AbortController();
  const signal = AbortSignal.any([context.signal, connection.signal]);
  let given: unknown;
  // A page that was only slow to send its token gets BAD_MESSAGE, since after REFUSED it would not reconnect.
  const deadline = Date.now() + TOKEN_WAIT_MS;
  const timer = setInterval(() => {
    if (receive ? !token.accepts(given) : Date.now() > deadline) socket.close(receive ? REFUSED : BAD_MESSAGE);
  }, TOKEN_CHECK_MS);
  let receive: ((message: ToServer) => void) | undefined;
  signal.addEventListener("abort", () => socket.close());
  socket.onclose = () => {
    clearInterval(timer);
    connection.abort();
  };
  socket.onmessage = ({ data }) => {
    if (socket.readyState !== WebSocket.OPEN) return;
    const message = typeof data === "string" && data.length <= MAX_TYPED * 7
      ? parseObject<{ token?: unknown }>(data)
      : undefined;
    if (receive) {
      if (!token.accepts(given)) return socket.close(REFUSED);
      const checked = MESSAGE.safeParse(message);
      return checked.success ? receive(checked.data) : socket.close(BAD_MESSAGE);
    }
    given = message?.token;
    if (!token.accepts(given)) return socket.close(REFUSED);
    token.noteUse(given);
    receive = serve(socket, context, { feed, signal });
  };
}
