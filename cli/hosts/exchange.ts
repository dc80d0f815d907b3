// One run of ssh: read the host's hello, send a request, and forward frames until the answer arrives.
import { type Context, derive } from "../platform/context.ts";
import { Ssh } from "../platform/ssh.ts";
import { abortable, delay, later } from "../platform/time.ts";
import { errorFrom, failureOf, mismatched, missing, neverStarted, silent } from "./failures.ts";
import type { Host } from "./hosts.ts";
import { serveCommand } from "./launcher.ts";
import {
  type Answer,
  type CallerMessage,
  type Frame,
  type Hello,
  linesOf,
  PROTOCOL,
  readFrame,
  type Request,
} from "./protocol.ts";

const KEPT_CHARACTERS = 4000;
/** How long to wait for the rest of ssh's stderr. The shared connection can inherit it, and then it never closes. */
const STDERR_GRACE_MS = 200;

export interface Timeouts {
  /** Gives up on a host that is silent for its time-out. Otherwise that is left to ssh's keep-alives. */
  failsOnSilence: boolean;
  /** How long a host gets to acknowledge a request to stop. */
  graceMs: number;
}

/** `broke` and `silent` mean that the request was sent, but the connection closed or went silent before an answer. */
export type ExchangeResult = { hello: Hello; answer: Answer | "broke" | "silent" };

export function sshTo(context: Context, host: Host): Promise<Ssh> {
  return Ssh.to(context, host.target, host.connect_timeout);
}

class Watchdog {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  #cancel: (() => void) | undefined;

  /** Restarts the timer. Undefined cancels it. */
  set(milliseconds: number | undefined): void {
    this.#cancel?.();
    if (milliseconds !== undefined) this.#cancel = later(milliseconds, () => this.#controller.abort());
  }

  [Symbol.dispose](): void {
    this.set(undefined);
    this.#controller.abort();
  }
}

async function forward(context: Context, { progress, notice, show, output }: Frame): Promise<void> {
  if (progress !== undefined) context.progress(progress);
  if (notice !== undefined) context.notice?.(notice);
  if (show) await context.show?.(show);
  if (output) await context.output?.(output.stream, Uint8Array.fromBase64(output.base64));
}

/** Throws either the host's own error, or an error that means that the request was never sent. */
export async function exchange(
  context: Context,
  host: Host,
  request: Request,
  timeouts: Timeouts,
): Promise<ExchangeResult> {
  const { signal } = context;
  const limitMs = host.connect_timeout * 1000;
  let hello: Hello | undefined;
  let preamble = "";
  const note = (text: string): void => void (preamble = (preamble + text).slice(-KEPT_CHARACTERS));
  using watchdog = new Watchdog();
  watchdog.set(limitMs);

  const opening = AbortSignal.any([signal, watchdog.signal]);
  const ssh = await sshTo(derive(context, { signal: opening }), host).catch((error) => {
    throw opening.aborted ? silent(host, signal) : error;
  });
  if (opening.aborted) throw silent(host, signal);
  using child = ssh.start(serveCommand(host), "piped");
  const writer = child.stdin.getWriter();
  // A write that fails is a connection that has ended, which the reading side reports.
  const send = (message: CallerMessage): void =>
    void writer.write(new TextEncoder().encode(`${JSON.stringify(message)}\n`)).catch(() => {});
  const stop = (): void => {
    if (hello) send({ stop: failureOf(signal.reason) });
    watchdog.set(hello ? timeouts.graceMs : 0);
  };
  // The shared connection holds these pipes too, so they can outlast this ssh.
  const linesFrom = (stream: ReadableStream<Uint8Array>): AsyncGenerator<string> =>
    linesOf(stream.pipeThrough(new TransformStream(), { signal: watchdog.signal }));

  /**
   * Before the host's marker, stderr comes from ssh and the shell; after it, from the programs that the operation runs.
   */
  async function readStderr(): Promise<void> {
    let isOurs = false;
    for await (const line of linesFrom(child.stderr)) {
      const { text, frame } = readFrame(line);
      if (isOurs) await context.output?.("stderr", new TextEncoder().encode(text));
      else note(text);
      isOurs ||= frame !== undefined;
    }
  }
  const stderrRead = readStderr().catch(() => {});

  async function readStdout(): Promise<ExchangeResult> {
    for await (const line of linesFrom(child.stdout)) {
      const { text, frame } = readFrame(line);
      if (!hello) note(text);
      // A server prints its address as a bare line of JSON, which is passed through.
      else if (!frame && !request.is_shown && text.startsWith("{")) {
        await Deno.stdout.write(new TextEncoder().encode(text));
      }
      if (frame?.missing) throw missing(host);
      if (frame?.hello && !hello && !signal.aborted) {
        if (frame.hello.protocol !== PROTOCOL) throw mismatched(host, frame.hello);
        hello = frame.hello;
        send({ request });
      }
      if (!frame || !hello) continue;
      if (frame.failure) throw errorFrom(host, frame.failure);
      if (frame.answer) return { hello, answer: frame.answer };
      watchdog.set(timeouts.failsOnSilence || signal.aborted ? limitMs : undefined);
      await forward(context, frame);
    }
    if (hello) return { hello, answer: "broke" };
    const { code } = await child.status;
    await Promise.race([stderrRead, delay(STDERR_GRACE_MS)]);
    throw neverStarted(host, code, preamble);
  }

  signal.addEventListener("abort", stop);
  try {
    return await abortable(readStdout(), watchdog.signal);
  } catch (error) {
    if (!watchdog.signal.aborted) throw error;
    if (hello) return { hello, answer: "silent" };
    throw silent(host, signal);
  } finally {
    signal.removeEventListener("abort", stop);
    writer.close().catch(() => {});
  }
}
