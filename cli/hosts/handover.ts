// Runs remote commands that need the caller's own terminal or streams, rather than a request and an answer.
import type { Context } from "../platform/context.ts";
import { SSH_FAILED } from "../platform/ssh.ts";
import { abortable } from "../platform/time.ts";
import { sshTo } from "./exchange.ts";
import { connectionEnded } from "./failures.ts";
import type { Host } from "./hosts.ts";
import { handoverCommand } from "./launcher.ts";
import { frameLine, type Handover } from "./protocol.ts";

function checked(host: Host, code: number): number {
  if (code === SSH_FAILED) throw connectionEnded(host);
  return code;
}

export async function handOverTerminal(context: Context, host: Host, what: Omit<Handover, "cwd">): Promise<number> {
  return checked(host, await (await sshTo(context, host)).inTerminal(handoverCommand(host, what), context.signal));
}

/** Leaves out what the host's shell prints before agentgrid starts. */
function afterMark(): TransformStream<string, string> {
  const mark = frameLine({});
  let before: string | undefined = "";
  return new TransformStream({
    transform(text, controller): void {
      if (before === undefined) return controller.enqueue(text);
      before = before.slice(-mark.length) + text;
      if (!before.includes(mark)) return;
      controller.enqueue(before.slice(before.indexOf(mark) + mark.length));
      before = undefined;
    },
  });
}

export async function handOverStreams(context: Context, host: Host, words: readonly string[]): Promise<number> {
  using child = (await sshTo(context, host)).start(handoverCommand(host, { words }), "inherit");
  const copied = child.stdout.pipeThrough(new TextDecoderStream()).pipeThrough(afterMark())
    .pipeThrough(new TextEncoderStream()).pipeTo(Deno.stdout.writable, { preventClose: true });
  const [{ code }] = await abortable(Promise.all([child.status, copied]), context.signal);
  return checked(host, code);
}
