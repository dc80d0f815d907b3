type Stream = typeof Deno.stdout | typeof Deno.stderr;

export function write(stream: Stream, text: string): void {
  try {
    for (let rest = new TextEncoder().encode(text); rest.length > 0;) rest = rest.subarray(stream.writeSync(rest));
  } catch {
    // The reader has gone, as after `| head` or when our own pane was closed. The exit code still tells.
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
