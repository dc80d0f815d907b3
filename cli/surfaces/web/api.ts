import { CATALOGUE, type Entry, TOOLSETS } from "../../catalogue.ts";
import { type Caller, createContext } from "../../platform/context.ts";
import { AgentgridError, type ErrorReport, usageError } from "../../platform/errors.ts";
import { isCommandLineOnly, type Operation } from "../../platform/operation.ts";
import type { View } from "../../platform/view.ts";
import { perform } from "../perform.ts";
import { readDiscussion, sendComments } from "./page_operations.ts";

const TOOLS = Object.values(TOOLSETS).flat();

/** The operations of the web API: MCP tools, which work without a terminal, and entries that are marked `isServed`. */
export const OFFERED: readonly Entry[] = [
  ...CATALOGUE.filter(({ id, isServed }) => isServed || TOOLS.includes(id)),
  ...Object.entries({ _comments: sendComments, _discussion: readDiscussion }).map((
    [id, operation],
  ): Entry => (
    { id, names: ["web"], summary: "", load: () => Promise.resolve(operation as Operation) }
  )),
];

/** A result, with what a person would be shown of it. */
export interface Shown<Result = object> {
  result: Result & { error?: ErrorReport };
  exit_code: number;
  view: View;
}

/** `abandoned` aborts a read. A write runs to its end even if the page disconnects, as a locked phone's does. */
export async function callOperation(
  { abandoned, ...caller }: Caller & { abandoned: AbortSignal },
  id: string,
  input: Record<string, unknown>,
): Promise<Shown> {
  const entry = OFFERED.find((entry) => entry.id === id);
  if (!entry) {
    throw new AgentgridError("unknown_operation", `The web API has no operation "${id.slice(0, 50)}"`, {
      hint: "docs/web.md says which it has.",
    });
  }
  const operation = await entry.load();
  const taken = Object.entries(operation.input.shape).flatMap(([key, schema]) => isCommandLineOnly(schema) ? [] : key);
  const stray = Object.keys(input).find((key) => !taken.includes(key));
  if (stray !== undefined) {
    throw usageError(`${id} takes no "${stray.slice(0, 50)}" here`, `It takes: ${taken.join(", ") || "nothing"}.`);
  }
  const signal = operation.effect === "read" ? AbortSignal.any([caller.signal, abandoned]) : caller.signal;
  using context = createContext({ ...caller, signal });
  const { result, exitCode } = await perform(context, { entry, operation }, input);
  return { result, exit_code: exitCode, view: operation.present(result) };
}
