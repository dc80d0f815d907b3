// The host's side of `--host`: one request on stdin, and frames on stdout.
import * as z from "zod/mini";
import type { Entry } from "../../catalogue.ts";
import { errorOf, failureOf } from "../../hosts/failures.ts";
import {
  type Answer,
  BEAT_MS,
  type Frame,
  frameLine,
  type Handover,
  linesOf,
  type Order,
  PROTOCOL,
  type Request,
} from "../../hosts/protocol.ts";
import { type Context, createContext } from "../../platform/context.ts";
import { AgentgridError, EXIT, timeoutError } from "../../platform/errors.ts";
import { statOf, typedPath } from "../../platform/files.ts";
import { defineOperation, type Operation, toggle } from "../../platform/operation.ts";
import { abortable, delay, LONGEST_TIMER_MS } from "../../platform/time.ts";
import { VERSION } from "../../platform/version.ts";
import { write } from "../command/terminal.ts";
import { perform } from "../perform.ts";

/** How long a change gets to finish after its caller has gone, so that a lost connection leaves none half made. */
const FINISH_MS = 10_000;
/** How long a stopped operation with nothing to clean up gets to return a partial result. */
const LAST_WORD_MS = 500;

const pingOperation = defineOperation({
  effect: "read",
  input: z.object({ tmux: toggle("Check tmux too") }),
  run: async ({ tmux }, input) => input.tmux ? { tmux: await tmux.requireVersion() } : {},
  present: () => [],
});

/** What only another agentgrid asks for. */
const INTERNAL: readonly Entry[] = [
  { id: "ping", names: ["ping"], summary: "", load: () => Promise.resolve(pingOperation as Operation) },
  {
    id: "overview",
    names: ["overview"],
    summary: "",
    load: async () => (await import("../../overview/feed_operation.ts")).default as Operation,
  },
];

function tell(frame: Frame): void {
  write(Deno.stdout, frameLine(frame));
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
  const stray = operation && Object.keys(input).find((key) => !Object.hasOwn(operation.input.shape, key));
  if (entry && operation && stray === undefined) return { entry, operation };
  const lacked = stray === undefined ? "that command" : `--${stray.replaceAll("_", "-")}`;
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
    progress: (message) => message === progress ? undefined : tell({ progress: progress = message }),
    notice: (notice) => tell({ notice }),
    ...request.is_shown && {
      show: (show) => Promise.resolve(tell({ show })),
      output: (stream, bytes) => tell({ output: { stream, base64: bytes.toBase64() } }),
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
  { orders, offered }: { orders: AsyncIterable<string>; offered: readonly Entry[] },
): Promise<Answer> {
  const command = await load(offered, request);
  const { operation } = command;
  const stopping = new AbortController();
  const signal = AbortSignal.any([caller.signal, stopping.signal]);
  if (request.timeout) {
    setTimeout(() => stopping.abort(timeoutError()), Math.min(request.timeout * 1000, LONGEST_TIMER_MS));
  }
  (async () => {
    for await (const line of orders) {
      const order: Order = JSON.parse(line);
      tell({});
      if ("stop" in order) stopping.abort(errorOf(order.stop));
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
      : Promise.race([work, delay(LAST_WORD_MS).then(() => Promise.reject(error))])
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
      tell({ hello: { protocol: PROTOCOL, version: VERSION } });
      setInterval(() => tell({}), BEAT_MS);
      const orders = linesOf(Deno.stdin.readable);
      try {
        const { value: line } = await abortable(orders.next(), context.signal);
        if (line) tell({ answer: await answer(context, JSON.parse(line).request, { orders, offered }) });
      } catch (error) {
        tell({ failure: failureOf(error) });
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
      if (!Deno.stdout.isTerminal()) tell({});
      enter(context, cwd);
      if (focus) return await context.tmux.show(focus).then(() => ({ exit_code: EXIT.ok }));
      return { exit_code: await runCommandLine(words) };
    },
    present: () => [],
    exitCode: ({ exit_code }) => exit_code,
  }) as Operation;
}
