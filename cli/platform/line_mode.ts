/** Whether a terminal is in line (canonical) mode, which buffers input until Enter. */
export async function isInLineMode(terminal: string): Promise<boolean> {
  const args = [Deno.build.os === "linux" ? "-F" : "-f", terminal, "-a"];
  const { stdout } = await new Deno.Command("stty", { args, stderr: "null" }).output();
  return /(^|\s)icanon/.test(new TextDecoder().decode(stdout));
}
