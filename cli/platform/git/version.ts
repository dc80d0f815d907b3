export async function gitVersion(program: string): Promise<string> {
  const { stdout } = await new Deno.Command(program, { args: ["--version"], stderr: "null" }).output();
  return new TextDecoder().decode(stdout).trim();
}
