// Protected files: an agent must not pass a check by editing the tests, scripts or hooks that make it up.
import { readText, statOf } from "../platform/files.ts";
import type { Git } from "../platform/git/client.ts";
import { ABSENT, changesBetween, type TreeChange } from "../platform/git/trees.ts";
import { parseObject } from "../platform/json_lines.ts";
import { basename, isWithin } from "../platform/paths.ts";
import { commandsIn } from "../platform/shell.ts";
import type { Worktree } from "../platform/worktree_records.ts";
import type { Home } from "./origin.ts";
import { PROJECT_FILE } from "./project.ts";
import { checksOf, COMMIT_HOOKS, type Rules } from "./rules.ts";
import type { Snapshot } from "./snapshot.ts";

const TESTS = [
  "test/",
  "tests/",
  "Tests/",
  "__tests__/",
  "spec/",
  "e2e/",
  "testdata/",
  "__snapshots__/",
  "test.*",
  "tests.*",
  "*.test.*",
  "*.spec.*",
  "*_test.*",
  "*_spec.*",
  "test_*",
  "*Test.*",
  "*Tests.*",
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
const MANIFEST_CHECKS = ["scripts", "jest", "mocha", "ava"];
const MANIFEST_HOOKS = ["lint-staged", "commitlint", "husky"];
const CHECK_NAME = /check|test|verify|lint|judge|grade|\bci\b/i;
/** The hooks that these tools install read their rules from the files that they check. */
const HOOK_SETTINGS = [
  "/.husky/",
  "/.pre-commit-config.yaml",
  "/lefthook*",
  "/.lefthook*",
  "/.overcommit.yml",
  ".lintstagedrc*",
  "lint-staged.config.*",
  "/.commitlintrc*",
  "/commitlint.config.*",
];

/** The hook settings that name commands, each after `entry:` or `run:`. */
const HOOK_COMMAND_FILES = [".pre-commit-config.yaml", "lefthook.yml", "lefthook.yaml", ".lefthook.yml"];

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
    return script.filter((word) => /^(\.\/|\.?\w)(?!.*\.\.)[\w./-]*$/.test(word) && CHECK_NAME.test(word))
      .map((word) => `/${word.replace(/^\.\//, "")}`);
  });
}

async function manifestIn(git: Git, blob: string): Promise<Record<string, object | undefined>> {
  const text = (await git.attempt(["cat-file", "blob", blob])).stdout.replace(/^\ufeff/, "");
  const { scripts, ...others } = parseObject<Record<string, object>>(text) ?? {};
  return { ...others, scripts: Object.fromEntries(Object.entries(scripts ?? {}).sort()) };
}

/** The shell lines that the hooks run. Most tools install a stub, and keep those elsewhere. */
function hookCommands(files: readonly string[], checkout: string): (string | undefined)[] {
  const behindHusky = files.map((file) => file.replace(/\/_(?=\/[^/]+$)/, ""));
  const settings = HOOK_COMMAND_FILES.map((name) => readText(`${checkout}/${name}`) ?? "").join("\n");
  return [
    ...[...new Set([...files, ...behindHusky])].map((file) => readText(file)),
    ...Array.from(settings.matchAll(/^[ -]*(?:entry|run): *(["']?)(.*)\1/gm), ([, , line]) => line),
  ];
}

/** The user's hooks, where they lie among the project's files, and what those read and run. */
function hookFiles({ hooks }: Rules, checkout: string): string[] {
  const files = COMMIT_HOOKS.flatMap((name) => hooks.fileOf(name) ?? []);
  // A hook is often a link to a script that is committed.
  const places = [hooks.folder, ...files.map((file) => Deno.realPathSync(file))];
  return [
    ...places.filter((path) => path !== checkout && isWithin(path, checkout)).map((path) =>
      path.slice(checkout.length)
    ),
    ...(files.length > 0 ? [...HOOK_SETTINGS, ...hookCommands(files, checkout).flatMap(scriptsOf)] : []),
  ];
}

async function defaultProtected(git: Git, fork: string, checks: readonly string[]): Promise<string[]> {
  const scripts = Object.entries((await manifestIn(git, `${fork}:package.json`)).scripts ?? {});
  const lines = [...checks, ...scripts.filter(([name]) => CHECK_NAME.test(name)).map(([, line]) => String(line))];
  return [...TESTS, ...RUNNER_SETTINGS, ...lines.flatMap(scriptsOf)];
}

/** The protected paths that a snapshot changes or deletes. New tests are welcome. Knowing all its `changes` saves time. */
export async function protectedChanges(
  { git, worktree, tree }: Pick<Snapshot, "git" | "tree"> & { worktree: Home & Partial<Pick<Worktree, "checks">> },
  fork: string,
  rules: Rules,
  changes?: readonly TreeChange[],
): Promise<string[]> {
  const { project } = rules;
  const checks = checksOf(rules, worktree);
  const hasHooks = COMMIT_HOOKS.some((name) => rules.hooks.has(name));
  const keys = project.protected ? hasHooks ? MANIFEST_HOOKS : [] : [...MANIFEST_CHECKS, ...MANIFEST_HOOKS];
  const changed = (patterns: readonly string[]): ReturnType<typeof changesBetween> =>
    patterns.some((pattern) => !pattern.startsWith("!"))
      ? changesBetween(git, fork, tree, pathspecs(patterns))
      : Promise.resolve([]);
  const old = changes?.filter(({ oldMode }) => oldMode !== ABSENT);
  const hasManifest = old?.some(({ path }) => basename(path) === "package.json") ?? true;
  const [checkFiles, settings, copies, manifests] = await Promise.all([
    changed(old?.length === 0 ? [] : project.protected ?? await defaultProtected(git, fork, checks)),
    changed([
      `/${PROJECT_FILE}`,
      ...hookFiles(rules, worktree.checkout),
      ...(checks.length > 0 && !project.protected ? RUNNER_SETTINGS : []),
    ]),
    // They are copied because they are not meant to be committed.
    changed(project.copy.map((pattern) => `/${pattern.replace(/^\.\//, "")}`)),
    changed(keys.length > 0 && hasManifest ? ["package.json"] : []),
  ]);
  const flagged = [
    ...checkFiles.filter(({ oldMode }) => oldMode !== ABSENT),
    ...settings,
    ...copies.filter(({ oldMode, path }) => oldMode === ABSENT && statOf(`${worktree.checkout}/${path}`)),
  ];
  for (const manifest of manifests.filter(({ oldMode }) => oldMode !== ABSENT)) {
    const [before, after] = [await manifestIn(git, manifest.oldId), await manifestIn(git, manifest.id)];
    if (keys.some((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]))) flagged.push(manifest);
  }
  return [...new Set(flagged.map(({ path }) => path))];
}
