import { CATALOGUE, type Entry, TOOLSETS } from "../../catalogue.ts";
import { type Caller, createContext } from "../../platform/context.ts";
import { AgentgridError, type ErrorReport, refusal, usageError } from "../../platform/errors.ts";
import { realPathOf, statOf, typedPath } from "../../platform/files.ts";
import { isCommandLineOnly, type Operation } from "../../platform/operation.ts";
import type { View } from "../../platform/view.ts";
import { remoteOf } from "../call.ts";
import { perform } from "../perform.ts";
import { FOR_THE_PAGE } from "../remote/internal.ts";
import { MESSAGE_OPERATIONS } from "./message_operations.ts";
import type { Place } from "./protocol.ts";

const TOOLS = Object.values(TOOLSETS).flat();

/** Operations that only the page uses. */
const OWN = {
  ...MESSAGE_OPERATIONS,
};

/** The operations of the web API: MCP tools, which work without a terminal, and entries that are marked `isServed`. */
export const OFFERED: readonly Entry[] = [
  ...CATALOGUE.filter(({ id, isServed }) => isServed || TOOLS.includes(id)),
  ...FOR_THE_PAGE,
  ...Object.entries(OWN).map(([id, operation]): Entry => (
    { id, names: ["web"], summary: "", load: () => Promise.resolve(operation as unknown as Operation) }
  )),
];

/** A result, with what a person would be shown of it. */
export interface Shown<Result = object> {
  result: Result & { error?: ErrorReport };
  exit_code: number;
  view: View;
}

export interface Command {
  entry: Entry;
  operation: Operation;
}

export async function commandNamed(id: string): Promise<Command> {
  const entry = OFFERED.find((entry) => entry.id === id);
  if (entry) return { entry, operation: await entry.load() };
  throw new AgentgridError("unknown_operation", `The web API has no operation "${id.slice(0, 50)}"`, {
    hint: "docs/web.md says which it has.",
  });
}

export interface WebCaller extends Caller {
  /** It aborts a read. A write runs to its end even if the page disconnects, as a locked phone's does. */
  abandoned: AbortSignal;
  /** The person has asked to stop it, which an operation heeds if it can undo what it has begun. */
  stopped: AbortSignal;
  place: Place;
}

export async function callOperation(
  { abandoned, stopped, place: { host, folder }, ...caller }: WebCaller,
  command: Command,
  input: Record<string, unknown>,
): Promise<Shown> {
  const { entry: { id }, operation } = command;
  const taken = Object.entries(operation.input.shape).flatMap(([key, schema]) => isCommandLineOnly(schema) ? [] : key);
  const stray = Object.keys(input).find((key) => !taken.includes(key));
  if (stray !== undefined) {
    throw usageError(`${id} takes no "${stray.slice(0, 50)}" here`, `It takes: ${taken.join(", ") || "nothing"}.`);
  }
  const cwd = folder && !host ? realPathOf(typedPath(folder, caller.cwd, caller.env.HOME)) : caller.cwd;
  if (!cwd || (folder && !host && !statOf(cwd)?.isDirectory)) {
    throw refusal(
      "no_such_folder",
      `There is no folder ${folder}`,
      "It is mistyped, or the project was moved or deleted.",
    );
  }
  const ends = operation.effect === "read" ? [abandoned, stopped] : operation.needsCleanUp ? [stopped] : [];
  const signal = AbortSignal.any([caller.signal, ...ends]);
  using context = createContext({ ...caller, cwd, signal });
  const remote = remoteOf(context, host && [host, folder].filter(Boolean).join(":"));
  const { result, exitCode, view }: { result: object; exitCode: number; view?: View } = remote
    ? await remote.perform(command, input)
    : await perform(context, command, input);
  return { result, exit_code: exitCode, view: view ?? operation.present(result) };
}
