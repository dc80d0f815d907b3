import { CATALOGUE, type Entry } from "../catalogue.ts";
import type { Context } from "../platform/context.ts";
import type { View } from "../platform/view.ts";
import { perform } from "./perform.ts";

/** Runs an operation of the catalogue by its id, for a surface that acts on a person's behalf. */
export async function call<Result = object>(
  context: Context,
  id: string,
  input: Record<string, unknown>,
): Promise<{ result: Result; view: View }> {
  const entry = CATALOGUE.find((entry) => entry.id === id) as Entry;
  const operation = await entry.load();
  const { result } = await perform(context, { entry, operation }, input);
  return { result: result as Result, view: operation.present(result) };
}
