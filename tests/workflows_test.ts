import assert from "node:assert/strict";
import { parse } from "yaml";
import { namesIn, readText, statOf } from "../cli/platform/files.ts";
import contract from "../dsip.json" with { type: "json" };
import { succeed } from "./support/installed.ts";
import { installed } from "./support/programs.ts";
import { PLATFORMS } from "./support/releases.ts";
import { REPOSITORY, World } from "./support/world.ts";

const WORKFLOWS = namesIn(`${REPOSITORY}/.github/workflows`).map((name) => `.github/workflows/${name}`);
const SCRIPTS = "install.sh .ci/run .ci/packages evals/run.sh scripts/npm/agentgrid scripts/npm/agentgrid-mcp";

const read = (path) => readText(`${REPOSITORY}/${path}`);

for (const [linter, files] of [["actionlint", WORKFLOWS], ["shellcheck", SCRIPTS.split(" ")]]) {
  Deno.test(`${linter} finds no fault`, { ignore: !installed(linter) }, async () => {
    await using world = new World();
    assert.equal(await succeed(world, linter, files, { cwd: REPOSITORY }), "");
  });
}

Deno.test("the nightly workflow keeps the contract of dsip.json", () => {
  const text = read(contract.nightly.workflow);
  const { permissions, jobs } = parse(text);
  assert.deepEqual(permissions, contract.nightly.permissions);
  assert.deepEqual(Object.values(jobs).filter((job) => job.permissions), []);
  assert.doesNotMatch(text + read(".github/actions/prepare/action.yml"), /secrets\.|github\.token|git push|\bgh /);
  const steps = Object.values(jobs).flatMap((job) => job.steps);
  assert.equal(steps.find(({ uses }) => uses?.startsWith("actions/checkout")).with["persist-credentials"], false);
  assert(steps.some(({ run }) => run?.startsWith(contract.improve)));
  for (const path of [contract.tasks, contract.lessons]) assert(statOf(`${REPOSITORY}/${path}`), path);
});

Deno.test("a release is built for each platform, and the job that may write has none of the project's code", () => {
  const { jobs } = parse(read(".github/workflows/release.yml"));
  assert.deepEqual(jobs.build.strategy.matrix.include.map(({ platform }) => platform), PLATFORMS);
  const writers = Object.values(jobs).filter(({ permissions }) => Object.values(permissions).includes("write"));
  assert.deepEqual(writers, [jobs.publish]);
  assert(!jobs.publish.steps.some(({ uses }) => /checkout|^\.\//.test(uses)));
});
