// Which changed files a program wrote, so that a reader can pass over them.
import type { Git } from "../platform/git/client.ts";

const USUAL_PATHS = [
  /(\.lockb?|[-.]lock\.(json|ya?ml|hcl)|(^|\/)(npm-shrinkwrap\.json|go\.sum|Package\.resolved))$/,
  /(\.min\.(js|css)|\.(js|css)\.map|\.snap|\.pb\.(go|cc|h)|_pb2\.py|[._]generated\.\w+|\.g\.dart)$/,
  /(^|\/)(dist|vendor|node_modules|__generated__)\//,
];

/**
 * The attribute `linguist-generated` decides either way, and without it the path does. `git` is at the top of the
 * user's checkout, so that an agent cannot hide a file by marking it.
 */
export async function generatedAmong(git: Git, files: readonly { path: string }[]): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  const paths = files.map(({ path }) => path);
  const input = paths.map((path) => `${path}\0`).join("");
  // Each path gets three fields, of which the last is the value.
  const fields = (await git.run(["check-attr", "-z", "--stdin", "linguist-generated"], { input })).split("\0");
  return new Set(paths.filter((path, at) => {
    const value = fields[3 * at + 2];
    if (value === "unspecified") return USUAL_PATHS.some((pattern) => pattern.test(path));
    return value !== "unset" && value !== "false";
  }));
}
