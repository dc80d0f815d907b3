/** Whether a terminal holds keys back until Enter, as it does for a program that reads lines. */
export async function isInLineMode(terminal: string): Promise<boolean> {
  const args = [Deno.build.os === "linux" ? "-F" : "-f", terminal, "-a"];
  const { stdout } = await new Deno.Command("stty", { args, stderr: "null" }).output();
  return /(^|\s)icanon/.test(new TextDecoder().decode(stdout));
}
