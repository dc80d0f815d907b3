/**
 * The flags that the bundle runs under, shared by the launcher and by the program when it starts itself.
 * With the larger nursery a short command ends before its first garbage collection.
 */
export const DENO_RUN = ["run", "--quiet", "--allow-all", "--no-config", "--v8-flags=--min-semi-space-size=8"] as const;

/** The command that starts this program again, whether it is a bundle or a compiled binary. */
export function selfCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath()];
  return [Deno.execPath(), ...DENO_RUN, decodeURIComponent(new URL(Deno.mainModule).pathname)];
}
