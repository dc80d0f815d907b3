import assert from "node:assert/strict";
import { readText, statOf } from "../cli/platform/files.ts";
import { makeRepository, put, start } from "./support/repository.ts";
import { Terminal } from "./support/terminal.ts";
import { World } from "./support/world.ts";

const TESTED = { scripts: { test: "vitest" } };
const CASES = [
  [{ "package.json": `\ufeff${JSON.stringify(TESTED)}\r\n`, "package-lock.json": "" }, "npm ci", "npm test"],
  [{ "package.json": TESTED, "pnpm-lock.yaml": "" }, "pnpm install --frozen-lockfile", "pnpm test"],
  [{ "package.json": TESTED, "yarn.lock": "", ".yarnrc.yml": "" }, "yarn install --immutable", "yarn test"],
  [{ "package.json": TESTED, "bun.lock": "" }, "bun install --frozen-lockfile", "bun run test"],
  [
    { "package.json": { scripts: { test: 'echo "Error: no test specified" && exit 1' } } },
    "npm install --no-package-lock",
  ],
  [{ "pyproject.toml": 'dev = ["pytest"]', "uv.lock": "" }, "uv sync --frozen", "uv run pytest"],
  [{ "Cargo.toml": "", "go.mod": "" }, undefined, "cargo test && go test ./..."],
  [{ "Makefile": "all:\r\ntest: all\r\n" }, undefined, "make test"],
];

Deno.test("init proposes the set-up and the check that a repository's files call for", async () => {
  await using world = new World();
  await makeRepository(world);
  assert.equal((await world.json(["init", "--project"])).project.result, "nothing_found");
  for (const [files, setup, check] of CASES) {
    put(world.project, files);
    const { proposal } = (await world.json(["init", "--project", "--dry-run"])).project;
    assert.equal(proposal.worktree?.setup, setup);
    assert.equal(proposal.check, check);
    for (const name of Object.keys(files)) Deno.removeSync(`${world.project}/${name}`);
  }
  assert.equal(statOf(`${world.project}/.agentgrid.json`), undefined);
});

Deno.test("new and dispatch point to init, which writes the file only when asked, and trusts only a person", async () => {
  await using world = new World();
  const files = { ".gitignore": ".env*\n!.env.example\nnode_modules\n", "Makefile": "test:\n", "web/page": "" };
  await makeRepository(world, { ...files, ".env.example": "" });
  put(world.project, { ".env": "A=1\n", "web/.env.local": "", "node_modules/x/.env": "" });
  assert.match((await start(world, "first")).warning, /agentgrid init --project/);
  assert.match((await world.json(["dispatch", "--agents", "true", "--dry-run"])).warning, /agentgrid init --project/);
  assert.equal((await world.json(["init", "--clients", "claude"])).project.result, "proposed");

  await world.json(["init", "--project"]);
  const path = `${world.project}/.agentgrid.json`;
  assert.deepEqual(JSON.parse(readText(path)), { worktree: { copy: [".env", "web/.env.local"] }, check: "make test" });
  const second = await start(world, "second");
  assert.equal(second.warning, undefined);
  assert.equal(readText(`${second.worktree}/.env`), "A=1\n");
  const dryRun = ["dispatch", "--agents", "true", "--dry-run", "--no-preflight"];
  assert.equal((await world.attempt(dryRun)).error.code, "needs_trust");
  put(world.project, { ".agentgrid.json": "{}" });
  assert.equal((await world.json(["init", "--project"])).project.result, "exists");
  assert.equal(readText(path), "{}");

  Deno.removeSync(path);
  await using terminal = await Terminal.open(world);
  await terminal.enter("agentgrid init --project");
  await terminal.untilScreen(/make test[^]*Write it, and allow its commands/);
  await terminal.enter("");
  await terminal.untilScreen(/Wrote /);
  await world.json(dryRun);
});
