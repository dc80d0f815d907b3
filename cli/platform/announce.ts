import type { Context } from "./context.ts";
import type { View } from "./view.ts";

/** Reports that a long-running command is ready: as text to a person, or as a line of JSON. */
export async function announce({ show }: Context, data: object, view: View): Promise<void> {
  if (show) return await show(view);
  await new Blob([`${JSON.stringify(data)}\n`]).stream().pipeTo(Deno.stdout.writable, { preventClose: true });
}
