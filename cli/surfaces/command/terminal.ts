import type { Output } from "../../platform/context.ts";

type Stream = typeof Deno.stdout | typeof Deno.stderr;

export function write(stream: Stream, text: string): void {
  try {
    for (let rest = new TextEncoder().encode(text); rest.length > 0;) rest = rest.subarray(stream.writeSync(rest));
  } catch {
    // The reader has gone, as after `| head` or when our own pane was closed. The exit code still gives the outcome.
  }
}

export function displayOf(stream: Stream): { width: number; hasColour: boolean } {
  if (!stream.isTerminal()) return { width: Infinity, hasColour: false };
  return { width: Deno.consoleSize().columns || 80, hasColour: !Deno.noColor && Deno.env.get("TERM") !== "dumb" };
}

/** One line on stderr that each message replaces. An empty message clears it. */
export function progressLine(): (message: string) => void {
  let shown = "";
  return (message) => {
    if (message === shown || !Deno.stderr.isTerminal()) return;
    shown = message;
    // With wrapping off, a long message cannot spill onto a second line.
    write(Deno.stderr, `\r\x1b[K\x1b[?7l${message.replace(/\p{Cc}/gu, " ")}\x1b[?7h`);
  };
}

/** Every control but backspace, tab, the line ends, colours, and moving or erasing within a line. */
const UNSAFE_CONTROL = /\x1b(?!\[[\d;:]*[mGK])|[\x00-\x07\x0b\x0c\x0e-\x1a\x1c-\x1f\x7f-\x9f]/g;
const UNFINISHED_ESCAPE = /\x1b(\[[\d;:]{0,40})?$/;

/** Untrusted output must not set the clipboard, report a pane's status or make the terminal type an answer. */
export function controlFilter(): (bytes: Uint8Array) => Uint8Array {
  const decoder = new TextDecoder();
  let held = "";
  return (bytes) => {
    const text = held + decoder.decode(bytes, { stream: true });
    held = UNFINISHED_ESCAPE.exec(text)?.[0] ?? "";
    return new TextEncoder().encode(text.slice(0, text.length - held.length).replace(UNSAFE_CONTROL, "\ufffd"));
  };
}

/** Passes output to our own descriptors. It never blocks, so a stalled reader holds up neither Ctrl-C nor a timeout. */
export function liveOutput(onClosed: () => void): Output {
  const filters = { stdout: controlFilter(), stderr: controlFilter() };
  return async (name, bytes) => {
    const stream = Deno[name];
    try {
      let rest = stream.isTerminal() ? filters[name](bytes) : bytes;
      while (rest.length > 0) rest = rest.subarray(await stream.write(rest));
    } catch {
      onClosed();
    }
  };
}
