// What every npm script runs. It installs what is missing, then runs a task of deno.json or, for `start`, agentgrid.
// With no task it only installs.
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import process from "node:process";
import { fileURLToPath } from "node:url";

const root = dirname(dirname(fileURLToPath(import.meta.url)));
const deno = join(root, "node_modules/deno/deno");
const launcher = join(root, "dist/agentgrid");
const [task, ...args] = process.argv.slice(2);

/** Runs a set-up step with its output on stderr, so that stdout holds only agentgrid's own. */
function prepare(program, words, cwd = root) {
  const { status } = spawnSync(program, words, { cwd, stdio: ["ignore", 2, 2] });
  if (status !== 0) process.exit(status ?? 1);
}

function install(folder) {
  const read = (path) => JSON.parse(readFileSync(join(folder, path, "package.json"), "utf8"));
  const { dependencies, devDependencies } = read(".");
  const isInstalled = ([name, version]) =>
    existsSync(join(folder, "node_modules", name, "package.json")) && read(`node_modules/${name}`).version === version;
  if (Object.entries({ ...dependencies, ...devDependencies }).every(isInstalled)) return;
  // Unlike `npm ci`, this accepts a lock file that lacks another platform's optional packages.
  prepare("npm", ["install", "--no-save", "--include=dev", "--no-audit", "--no-fund", "--loglevel=error"], folder);
}

function isBuilt() {
  if (!existsSync(launcher) || !readFileSync(launcher, "utf8").includes(`${root}/dist/`)) return false;
  const sources = ["cli", "plugin", "skills"].flatMap((
    folder,
  ) => readdirSync(join(root, folder), { recursive: true }).map((name) => join(root, folder, name)));
  const builtAt = statSync(launcher).mtimeMs;
  return [...sources, join(root, "package.json"), join(root, "install.sh")].every((path) =>
    statSync(path).mtimeMs <= builtAt
  );
}

/** The environment as it was before npm, since panes inherit it. */
function callersEnvironment() {
  const isNpms = (name) => /^(npm_(?!config_offline$)|INIT_CWD$|NODE$|COLOR$)/.test(name);
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isNpms(name)));
  const folders = (env.PATH ?? "").split(":");
  return { ...env, PATH: folders.slice(folders.findIndex((folder) => folder.endsWith("/node-gyp-bin")) + 1).join(":") };
}

install(root);
// Where npm runs no install scripts, the package's own shim puts the native program in place.
if (!existsSync(deno)) prepare(process.execPath, [join(root, "node_modules/deno/bin.cjs"), "--version"]);
if (task === undefined) process.exit(0);
if (["eval", "improve", "bench", "soak"].includes(task)) install(join(root, "evals"));
if (["test", "test:slow", "eval", "improve"].includes(task)) install(join(root, "tests/schemas"));
if (task === "start" && !isBuilt()) prepare(deno, ["task", "-q", "build"]);
// Tests spend part of their time waiting, so one more file at once keeps every core busy.
if (["test", "test:slow"].includes(task)) process.env.DENO_JOBS ??= String(availableParallelism() + 1);

const { status } = task === "start"
  ? spawnSync(launcher, args, { cwd: process.env.INIT_CWD, env: callersEnvironment(), stdio: "inherit" })
  : spawnSync(deno, ["task", "-q", task, ...args], { cwd: root, stdio: "inherit" });
process.exit(status ?? 1);
