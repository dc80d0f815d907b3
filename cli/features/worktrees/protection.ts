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
];
/** A new one of these can switch tests off as well as a changed one can. */
const RUNNER_SETTINGS = [
  "conftest.py",
  "pytest.ini",
  "jest.config.*",
  "vitest.config.*",
  "playwright.config.*",
  ".mocharc*",
];
const JUDGE = /check|test|verify|lint|judge|grade|\bci\b/i;
const ABSENT = "000000";

/** Patterns read as in .gitignore: one with no slash but at its end matches at any depth, and `!` makes an exception. */
function pathspecs(patterns: readonly string[]): string[] {
  return patterns.flatMap((pattern) => {
    const magic = pattern.startsWith("!") ? ":(glob,exclude)" : ":(glob)";
    const bare = pattern.replace(/^!/, "").replace(/^\.\//, "/").replace(/\/+$/, "");
    const glob = bare.includes("/") ? bare.replace(/^\/+/, "") : `**/${bare}`;
    return [`${magic}${glob}`, `${magic}${glob}/**`];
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
    return script.filter((word) => /^(\.\/|\.?\w)(?!.*\.\.)[\w./-]*$/.test(word) && JUDGE.test(word))
      .map((word) => `/${word.replace(/^\.\//, "")}`);
  });
}

/** What a package.json says of scripts and test runners. */
async function manifestIn(git: Git, blob: string): Promise<{ scripts: [string, unknown][]; runners: unknown[] }> {
  const text = (await git.attempt(["cat-file", "blob", blob])).stdout.replace(/^\ufeff/, "");
  const { scripts, jest, mocha, ava } = parseObject<Record<string, object>>(text) ?? {};
  return { scripts: Object.entries(scripts ?? {}).sort(), runners: [jest, mocha, ava] };
}

async function usualJudges(git: Git, fork: string, { check }: Project): Promise<string[]> {
  const { scripts } = await manifestIn(git, `${fork}:package.json`);
  const lines = [check, ...scripts.filter(([name]) => JUDGE.test(name)).map(([, line]) => String(line))];
  return [...TESTS, ...RUNNER_SETTINGS, ...lines.flatMap(scriptsOf)];
}

/** The protected paths that a snapshot changes or deletes. New tests are welcome. */
export async function protectedChanges(
  context: Context,
  { worktree, tree }: Snapshot,
  { fork, project }: { fork: string; project: Project },
): Promise<string[]> {
  const git = new Git(context, worktree.repository);
  const changed = (patterns: readonly string[]): ReturnType<typeof changesBetween> =>
    patterns.some((pattern) => !pattern.startsWith("!"))
      ? changesBetween(git, fork, tree, pathspecs(patterns))
      : Promise.resolve([]);
  const [judges, settings, copies, manifests] = await Promise.all([
    changed(project.protected ?? await usualJudges(git, fork, project)),
    changed([`/${PROJECT_FILE}`, ...(project.check && !project.protected ? RUNNER_SETTINGS : [])]),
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
    const [before, after] = [await manifestIn(git, manifest.oldId), await manifestIn(git, manifest.id)];
    if (JSON.stringify(before) !== JSON.stringify(after)) flagged.push(manifest);
  }
  return [...new Set(flagged.map(({ path }) => path))];
}
