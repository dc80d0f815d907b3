import { CATALOGUE, type Entry } from "../catalogue.ts";
import type { Context } from "../platform/context.ts";
import type { View } from "../platform/view.ts";
import { perform } from "./perform.ts";
import { Remote } from "./remote/remote.ts";

export function remoteOf(context: Context, host: unknown): Remote | undefined {
  return typeof host === "string" ? Remote.named(context, host) : undefined;
}

/** Runs an operation by its id, for a surface that acts on a person's behalf. A `host` in the input is as `--host`. */
export async function call<Result = object>(
  context: Context,
  id: string,
  input: Record<string, unknown>,
): Promise<{ result: Result; view: View }> {
  const entry = CATALOGUE.find((entry) => entry.id === id) as Entry;
  const operation = await entry.load();
  const remote = remoteOf(context, input.host);
  const { result, view }: { result: object; view?: View } = remote
    ? await remote.perform({ entry, operation }, input)
    : await perform(context, { entry, operation }, input);
  return { result: result as Result, view: view ?? operation.present(result) };
}
