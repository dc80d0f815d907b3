import type { Context } from "./context.ts";
import type { View } from "./view.ts";

/** Says that something which runs until it is stopped is ready: to a person, or as a line of JSON. */
export async function announce({ show }: Context, data: object, view: View): Promise<void> {
  if (show) return await show(view);
  await new Blob([`${JSON.stringify(data)}\n`]).stream().pipeTo(Deno.stdout.writable, { preventClose: true });
}
