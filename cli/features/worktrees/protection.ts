// An agent must not win by editing its judge.
import type { Context } from "../../platform/context.ts";
import { statOf } from "../../platform/files.ts";
import { Git } from "../../platform/git/client.ts";
import { parseObject } from "../../platform/json_lines.ts";
import { commandsIn } from "../../platform/shell.ts";
import { type Project, PROJECT_FILE } from "./project.ts";
import { changesBetween, type Snapshot } from "./snapshot.ts";

const TESTS = [
  ...["test/", "tests/", "Tests/", "__tests__/", "spec/", "e2e/", "testdata/", "__snapshots__/"],
  ...["test.*", "tests.*", "*.test.*", "*.spec.*", "*_test.*", "*_spec.*", "test_*", "*Test.*", "*Tests.*"],
  ...["conftest.py", "pytest.ini", "jest.config.*", "vitest.config.*", "playwright.config.*", ".mocharc*"],
];
const ABSENT = "000000";

/** Patterns read as in .gitignore: one with no slash but at its end matches at any depth. */
function pathspecs(patterns: readonly string[]): string[] {
  return patterns.flatMap((pattern) => {
    const bare = pattern.replace(/^\.\//, "/").replace(/\/+$/, "");
    const glob = bare.includes("/") ? bare.replace(/^\/+/, "") : `**/${bare}`;
    return [`:(glob)${glob}`, `:(glob)${glob}/**`];
  });
}

/** The scripts that a check runs, as far as their names tell. */
function scriptsOf(check: string | undefined): string[] {
  return commandsIn(check ?? "").flatMap(([program = "", ...args]) => {
    if (program === "make") return ["/Makefile"];
    const script = /^(\w*sh|node|deno|bun|python3?|ruby|perl|php)$/.test(program)
      ? args
      : program.includes("/")
      ? [program]
      : [];
    return script.filter((word) =>
      /^(\.\/|\.?\w)(?!.*\.\.)[\w./-]*$/.test(word) && /check|test|verify|lint|\bci\b/i.test(word)
    )
      .map((word) => `/${word.replace(/^\.\//, "")}`);
  });
}

async function scriptsIn(git: Git, id: string): Promise<string> {
  const text = (await git.attempt(["cat-file", "blob", id])).stdout.replace(/^\ufeff/, "");
  const { scripts = {} } = parseObject<{ scripts?: object }>(text) ?? {};
  return JSON.stringify(Object.entries(scripts ?? {}).sort());
}

/** The protected paths that a snapshot changes or deletes. New tests are welcome. */
export async function protectedChanges(
  context: Context,
  { worktree, tree }: Snapshot,
  { fork, project }: { fork: string; project: Project },
): Promise<string[]> {
  const git = new Git(context, worktree.repository);
  const changed = (patterns: readonly string[]): ReturnType<typeof changesBetween> =>
    patterns.length > 0 ? changesBetween(git, fork, tree, pathspecs(patterns)) : Promise.resolve([]);
  const [judges, settings, copies, manifests] = await Promise.all([
    changed(project.protected ?? [...TESTS, ...scriptsOf(project.check)]),
    changed([`/${PROJECT_FILE}`]),
    // They are copied because they are not meant to be committed.
    changed(project.copy.map((pattern) => `/${pattern.replace(/^\.\//, "")}`)),
    changed(project.protected ? [] : ["package.json"]),
  ]);
  const flagged = [
    ...judges.filter(({ oldMode }) => oldMode !== ABSENT),
    ...settings,
    ...copies.filter(({ oldMode, path }) => oldMode === ABSENT && statOf(`${worktree.checkout}/${path}`)),
  ];
  for (const manifest of manifests.filter(({ oldMode }) => oldMode !== ABSENT)) {
    if (await scriptsIn(git, manifest.oldId) !== await scriptsIn(git, manifest.id)) flagged.push(manifest);
  }
  return [...new Set(flagged.map(({ path }) => path))];
}
