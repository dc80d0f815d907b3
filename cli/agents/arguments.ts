/** Whether an agent's arguments hold one of `flags`, alone or as `--flag=value`, before any `--`. */
export function hasFlag(args: readonly string[], flags: readonly string[]): boolean {
  const end = args.indexOf("--");
  return args.slice(0, end < 0 ? undefined : end).some((word) => flags.includes(word.split("=", 1)[0] ?? ""));
}
