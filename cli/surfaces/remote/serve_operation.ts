// The host's side of `--host`: one request on stdin, and frames on stdout.
import * as z from "zod/mini";
import type { Entry } from "../../catalogue.ts";
import { errorOf, failureOf } from "../../hosts/failures.ts";
import {
  type Answer,
  type CallerMessage,
  type Frame,
  frameLine,
  type Handover,
  HEARTBEAT_MS,
  linesOf,
  PROTOCOL,
  type Request,
} from "../../hosts/protocol.ts";
import { type Context, createContext } from "../../platform/context.ts";
import { AgentgridError, EXIT, timeoutError } from "../../platform/errors.ts";
import { statOf, typedPath } from "../../platform/files.ts";
import { defineOperation, type Operation, toggle } from "../../platform/operation.ts";
import { abortable, delay, later, LONGEST_TIMER_MS } from "../../platform/time.ts";
import { VERSION } from "../../platform/version.ts";
import { write } from "../command/terminal.ts";
import { perform } from "../perform.ts";
import { entriesFor, FOR_THE_PAGE } from "./internal.ts";

/** How long a change gets to finish after its caller has gone, so that a lost connection leaves none half made. */
const FINISH_MS = 10_000;
/** How long a stopped operation with nothing to clean up gets to return a partial result. */
const STOP_GRACE_MS = 500;

const pingOperation = defineOperation({
  effect: "read",
  input: z.object({ tmux: toggle("Check tmux too") }),
  run: async ({ tmux }, input) => input.tmux ? { tmux: await tmux.requireVersion() } : {},
  present: () => [],
});

/** What only another agentgrid asks for. */
const INTERNAL: readonly Entry[] = [
  ...entriesFor({
    ping: () => Promise.resolve(pingOperation),
    overview: async () => (await import("../../overview/feed_operation.ts")).default,
    _jobs: async () => (await import("../../worker/jobs_operation.ts")).default,
    push_grant: async () => (await import("../web/push/host_operations.ts")).grantOperation,
    presence: async () => (await import("../web/push/host_operations.ts")).presenceOperation,
  }),
  ...FOR_THE_PAGE,
];

function sendFrame(frame: Frame): void {
  write(Deno.stdout, frameLine(frame));
}

function keepSendingHeartbeats(): void {
  later(HEARTBEAT_MS, () => {
    sendFrame({});
    keepSendingHeartbeats();
  });
}

function enter({ cwd, env }: Context, folder: string | null): void {
  if (folder === null) return;
  const path = typedPath(folder, env.HOME ?? cwd, env.HOME);
  if (!statOf(path)?.isDirectory) {
    throw new AgentgridError("no_such_folder", `The host has no folder ${path}`, {
      hint: "Paths are the host's. Quote a `~`, or your own shell puts this machine's home in its place.",
    });
  }
  Deno.chdir(path);
}

async function load(
  offered: readonly Entry[],
  { operation: id, input, version }: Request,
): Promise<{ entry: Entry; operation: Operation }> {
  const entry = offered.find((entry) => entry.id === id);
  const operation = await entry?.load();
  // Refuse an unknown input, since it could be the one that made the command safe.
  const unknownKey = operation && Object.keys(input).find((key) => !Object.hasOwn(operation.input.shape, key));
  if (entry && operation && unknownKey === undefined) return { entry, operation };
  const lacked = unknownKey === undefined ? "that command" : `--${unknownKey.replaceAll("_", "-")}`;
  throw new AgentgridError("host_mismatch", `The host has agentgrid ${VERSION}, which lacks ${lacked}`, {
    hint: `Nothing was done. This machine has ${version}; run \`agentgrid update\`.`,
  });
}

function contextFor({ env }: Context, request: Request, signal: AbortSignal): Context {
  let progress = "";
  return createContext({
    env,
    cwd: Deno.cwd(),
    signal,
    isInteractive: false,
    isRemoteLead: request.is_lead,
    progress: (message) => message === progress ? undefined : sendFrame({ progress: progress = message }),
    notice: (notice) => sendFrame({ notice }),
    ...request.is_shown && {
      show: (show) => Promise.resolve(sendFrame({ show })),
      output: (stream, bytes) => sendFrame({ output: { stream, base64: bytes.toBase64() } }),
    },
  });
}

/** Removes the "repeated" marks from a retried call's result, since the user sent it only once. */
function asFirstTry(result: object): object {
  if (!("repeated" in result)) return result;
  const { repeated: _repeated, warning: _warning, ...rest } = result as Record<string, unknown>;
  return rest;
}

async function answer(
  caller: Context,
  request: Request,
  { messages, offered }: { messages: AsyncIterable<string>; offered: readonly Entry[] },
): Promise<Answer> {
  const command = await load(offered, request);
  const { operation } = command;
  const stopping = new AbortController();
  const signal = AbortSignal.any([caller.signal, stopping.signal]);
  if (request.timeout) {
    setTimeout(() => stopping.abort(timeoutError()), Math.min(request.timeout * 1000, LONGEST_TIMER_MS));
  }
  (async () => {
    for await (const line of messages) {
      const message: CallerMessage = JSON.parse(line);
      sendFrame({});
      if ("stop" in message) stopping.abort(errorOf(message.stop));
    }
    if (operation.effect !== "read" && !operation.needsCleanUp) await delay(FINISH_MS);
  })().catch(() => {}).then(() =>
    stopping.abort(
      new AgentgridError("interrupted", "The caller has gone", { hint: "Run it again.", exitCode: EXIT.killed }),
    )
  );

  enter(caller, request.cwd);
  const work = perform(contextFor(caller, request, signal), command, request.input);
  const outcome = await abortable(work, signal).catch((error) =>
    operation.needsCleanUp || !signal.aborted
      ? work
      : Promise.race([work, delay(STOP_GRACE_MS).then(() => Promise.reject(error))])
  );
  const result = request.is_retry ? asFirstTry(outcome.result) : outcome.result;
  return { result, exit_code: outcome.exitCode, view: operation.present(result) };
}

export function serveOperationFor(commands: readonly Entry[]): Operation {
  const offered = [...commands.filter(({ group }) => group), ...INTERNAL];
  return defineOperation({
    effect: "read",
    input: z.object({}),
    needsCleanUp: true,

    async run(context): Promise<object> {
      write(Deno.stderr, frameLine({}));
      sendFrame({ hello: { protocol: PROTOCOL, version: VERSION } });
      keepSendingHeartbeats();
      const messages = linesOf(Deno.stdin.readable);
      try {
        const { value: line } = await abortable(messages.next(), context.signal);
        if (line) sendFrame({ answer: await answer(context, JSON.parse(line).request, { messages, offered }) });
      } catch (error) {
        sendFrame({ failure: failureOf(error) });
      }
      return {};
    },
    present: () => [],
  }) as Operation;
}

export function handoverOperationFor(runCommandLine: (words: readonly string[]) => Promise<number>): Operation {
  return defineOperation({
    effect: "read",
    input: z.object({ hex: z.string() }),
    commandLine: { arguments: ["hex"] },

    async run(context, { hex }): Promise<{ exit_code: number }> {
      const { words = [], focus, cwd }: Handover = JSON.parse(new TextDecoder().decode(Uint8Array.fromHex(hex)));
      if (!Deno.stdout.isTerminal()) sendFrame({});
      enter(context, cwd);
      if (focus) return await context.tmux.show(focus).then(() => ({ exit_code: EXIT.ok }));
      return { exit_code: await runCommandLine(words) };
    },
    present: () => [],
    exitCode: ({ exit_code }) => exit_code,
  }) as Operation;
}
