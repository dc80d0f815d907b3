// Proposes a `.agentgrid.json` from what a repository has. It runs nothing of the project's.
import type { Context } from "../platform/context.ts";
import { readText, statOf } from "../platform/files.ts";
import { parseObject } from "../platform/json_lines.ts";
import { gitAtHome, type Home } from "./origin.ts";
import { PROJECT_FILE } from "./project.ts";

export interface Proposal {
  worktree?: { copy?: string[]; setup?: string };
  check?: string;
}

interface Commands {
  setup?: string | undefined;
  check?: string | undefined;
}

/** Gives a file of the checkout, or undefined. */
type Reader = (name: string) => string | undefined;

const ENV_FILE = /(^|\/)(\.env(\.[\w.-]+)?|\.envrc|\.dev\.vars)$/;

function ofNode(read: Reader): Commands | undefined {
  const manifest = parseObject<{ scripts?: { test?: unknown }; packageManager?: unknown }>(
    read("package.json")?.trim(),
  );
  if (!manifest) return undefined;
  const has = (...names: string[]): boolean => names.some((name) => read(name) !== undefined);
  const [manager, setup] = has("pnpm-lock.yaml")
    ? ["pnpm", "pnpm install --frozen-lockfile"]
    : has("yarn.lock")
    ? ["yarn", `yarn install ${has(".yarnrc.yml") ? "--immutable" : "--frozen-lockfile"}`]
    : has("bun.lock", "bun.lockb")
    ? ["bun run", "bun install --frozen-lockfile"]
    : ["npm", has("package-lock.json", "npm-shrinkwrap.json") ? "npm ci" : "npm install --no-package-lock"];
  const test = manifest.scripts?.test;
  // `npm init` writes a script that only fails.
  return {
    setup,
    check: typeof test === "string" && !test.includes("no test specified") ? `${manager} test` : undefined,
  };
}

function ofPython(read: Reader): Commands | undefined {
  const mentions = ["pyproject.toml", "requirements.txt", "requirements-dev.txt"].map(read).join();
  const [setup, run] = read("uv.lock") !== undefined
    ? ["uv sync --frozen", "uv run "]
    : read("poetry.lock") !== undefined
    ? ["poetry install", "poetry run "]
    : read("requirements.txt") !== undefined
    ? [
      `python3 -m venv .venv && .venv/bin/pip install -r requirements.txt${
        read("requirements-dev.txt") === undefined ? "" : " -r requirements-dev.txt"
      }`,
      ".venv/bin/",
    ]
    : [];
  return setup ? { setup, check: /\bpytest\b/.test(mentions) ? `${run}pytest` : undefined } : undefined;
}

/** For tools that need no more than their file to be told by. */
const BY_FILE: Readonly<Record<string, Commands>> = {
  "Cargo.toml": { check: "cargo test" },
  "go.mod": { check: "go test ./..." },
  "deno.json": { check: "deno test -A" },
  "mix.exs": { setup: "mix deps.get", check: "mix test" },
  "gradlew": { check: "./gradlew test" },
  "pom.xml": { check: "mvn -q test" },
  "composer.json": { setup: "composer install" },
  "Gemfile": { setup: "bundle install" },
};

function commandsIn(checkout: string): Commands {
  const read: Reader = (name) => statOf(`${checkout}/${name}`)?.isFile ? readText(`${checkout}/${name}`) : undefined;
  const others = Object.entries(BY_FILE).filter(([name]) => statOf(`${checkout}/${name}`)).map(([, commands]) =>
    commands
  );
  const found = [ofNode(read), ofPython(read), ...others];
  const joined = (key: keyof Commands): string | undefined =>
    found.flatMap((one) => one?.[key] ?? []).join(" && ") || undefined;
  return {
    setup: joined("setup"),
    check: joined("check") ?? (/^test\s*:/m.test(read("Makefile") ?? "") ? "make test" : undefined),
  };
}

/** Undefined if nothing is found that the file could say. */
export async function proposalFor(context: Context, home: Home): Promise<Proposal | undefined> {
  const { setup, check } = commandsIn(home.checkout);
  const ignored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const copy = (await gitAtHome(context, home).fields(ignored)).filter((path) => ENV_FILE.test(path));
  const worktree = (copy.length > 0 || setup) && { ...copy.length > 0 && { copy }, ...setup && { setup } };
  return worktree || check ? { ...worktree && { worktree }, ...check && { check } } : undefined;
}

/** A sentence for a project that has no such file, and looks as if it needs one. */
export function warningOfNoProjectFile({ checkout }: Home): string | undefined {
  if (statOf(`${checkout}/${PROJECT_FILE}`)) return undefined;
  const { setup, check } = commandsIn(checkout);
  if (!setup && !check && !statOf(`${checkout}/.env`)) return undefined;
  return `There is no ${PROJECT_FILE}, so a worktree has only what is committed, and no check of its own. ` +
    "`agentgrid init --project` proposes one.";
}
