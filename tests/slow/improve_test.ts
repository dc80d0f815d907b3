// `npm run eval` and `npm run improve` in a copy of the checkout, whose golden tasks are quick ones with no agent.
import assert from "node:assert/strict";
import { namesIn, readText, statOf } from "../../cli/platform/files.ts";
import { commitAll, copyCheckout, edit, succeed } from "../support/installed.ts";
import { World } from "../support/world.ts";

const TASKS = `import assert from "node:assert/strict";
import { World } from "../../tests/support/world.ts";

Deno.test("sh: it says <its> version", async () => {
  await using world = new World();
  assert.match((await world.run(["--version"])).stdout, /^agentgrid 0/);
});

Deno.test("sh: it uses up one fault", () => {
  const faults = Deno.env.get("FAULTS");
  const [fault] = Deno.readDirSync(faults);
  if (fault) Deno.removeSync(faults + "/" + fault.name);
  assert(!fault, "a planted fault");
});
`;
const [VERSION_TASK, FAULT_TASK] = ["sh: it says <its> version", "sh: it uses up one fault"];

async function openLoop(world) {
  const root = await copyCheckout(world);
  const env = { FAULTS: `${world.root}/faults`, npm_config_update_notifier: "false" };
  Deno.removeSync(`${root}/evals/golden`, { recursive: true });
  for (const folder of [`${root}/evals/golden`, env.FAULTS]) Deno.mkdirSync(folder);
  const write = (path, text) => Deno.writeTextFileSync(`${root}/${path}`, text);
  write("evals/golden/quick_test.ts", TASKS);
  for (const folder of ["evals", "tests/schemas"]) write(`${folder}/package.json`, "{}");
  write("evals/baseline.json", JSON.stringify({ agents: {}, tasks: { [VERSION_TASK]: "1/1", [FAULT_TASK]: "1/1" } }));
  await commitAll(world, root);
  const git = (...args) => succeed(world, "git", args, { cwd: root });
  return {
    root,
    git,
    write,
    read: (path) => readText(`${root}/${path}`),
    plantFault: () => Deno.writeTextFileSync(`${env.FAULTS}/fault`, ""),
    /** What a script prints, once it has ended with this code. */
    async npm(expected, script, ...args) {
      const { code, stdout, stderr } = await world.spawn("npm", ["run", "-s", script, "--", ...args], {
        cwd: root,
        env,
      })
        .finished;
      assert.equal(code, expected, stdout + stderr);
      return stdout + stderr;
    },
    /** Saves what `change` does as a patch, and undoes it. */
    async patch(change) {
      change();
      await git("add", "--all");
      Deno.writeTextFileSync(`${world.root}/a change.patch`, await git("diff", "--cached"));
      await git("reset", "--quiet", "--hard");
      return "../a change.patch";
    },
  };
}

Deno.test("eval --repeat scores each task, and the baseline is recorded from that run with no second one", async () => {
  await using world = new World();
  const { root, npm, read, plantFault } = await openLoop(world);
  plantFault();
  const said = await npm(1, "eval", "--repeat", "3");
  assert(said.includes(`3/3  ${VERSION_TASK}\n  2/3  ${FAULT_TASK}\nScore: 5/6`), said);

  const saved = ["--from", "evals/results/scores.json"];
  assert.match(await npm(1, "improve", ...saved), /Below the baseline[^]*one fault \(2\/3, was 1\/1\)/);
  assert.match(read("evals/results/report.md"), /## Failure of sh: it uses up one fault[^]*a planted fault/);

  Deno.removeSync(`${root}/evals/baseline.json`);
  plantFault();
  await npm(0, "improve", ...saved, "--record");
  assert(statOf(`${world.root}/faults/fault`));
  assert.deepEqual(JSON.parse(read("evals/baseline.json")).tasks, { [VERSION_TASK]: "3/3", [FAULT_TASK]: "2/3" });
  assert.match(await npm(0, "improve", ...saved), /Passed[^]*## Weak/);
});

Deno.test("a new task passes with no baseline, and a new command and tool once the docs have them", async () => {
  await using world = new World();
  const { root, npm, write } = await openLoop(world);
  write("evals/golden/new_test.ts", 'Deno.test("sh: it is new", () => Deno.statSync("dist/agentgrid"));');
  const entry = 'entry("pane_dance", "dance", "Dance", () => import("./setup/tips_operation.ts")),';
  edit(`${root}/cli/catalogue.ts`, 'entry("tips"', `${entry}\n$&`);
  edit(`${root}/cli/catalogue.ts`, "upkeep: [", '$&"pane_dance", ');
  assert.match(await npm(1, "improve", "--drift"), /command `dance` is left out[^]*tool `pane_dance` is left out/);

  await npm(0, "docs");
  edit(`${root}/docs/mcp.md`, "`agents_list`", "`pane_dance`, $&");
  assert.match(await npm(0, "improve"), /Passed[^]*Score: 3\/3[^]*with no baseline[^]*- sh: it is new/);
});

Deno.test("a file of tasks that does not load fails the run and is never recorded, even beside a failure", async () => {
  await using world = new World();
  const { npm, read, write, plantFault } = await openLoop(world);
  const baseline = read("evals/baseline.json");
  for (const text of ['throw new Error("on loading");', 'import "./missing.ts";']) {
    write("evals/golden/broken_test.ts", text);
    await npm(1, "eval");
    plantFault();
    assert.match(await npm(1, "improve", "--record"), /nothing was recorded/);
    assert.equal(read("evals/baseline.json"), baseline);
  }
});

Deno.test("--try accepts a harmless patch, rejects one that lowers a score, and leaves the checkout alone", async () => {
  await using world = new World();
  const { root, npm, git, patch, write } = await openLoop(world);
  const harmless = await patch(() => edit(`${root}/cli/platform/errors.ts`, "Timed out", "Out of time"));
  assert.match(await npm(0, "improve", "--try", harmless), /The patch is accepted\.\n\nScore: 2\/2/);

  const harmful = await patch(() => write("cli/platform/version.ts", 'export const VERSION: string = "wrong";\n'));
  assert.match(await npm(1, "improve", "--try", harmful), /rejected[^]*<its> version \(0\/1, was 1\/1\)/);
  assert.equal(await git("status", "--porcelain"), "");
  assert.deepEqual(namesIn(`${root}/evals/results`), ["report.md"]);
  assert.match(await succeed(world, `${root}/dist/agentgrid`, ["--version"]), /^agentgrid 0/);
});

Deno.test("--try rejects a patch that drops a task, drifts, edits its judge, does not build or does not apply", async () => {
  await using world = new World();
  const { root, npm, patch, write } = await openLoop(world);
  const changes = [
    [/## Skipped/, () => edit(`${root}/evals/golden/quick_test.ts`, "Deno.test(", "Deno.test.ignore(")],
    [/## Vanished/, () => edit(`${root}/evals/golden/quick_test.ts`, "<its>", "another")],
    [/README\.md: there is no command `waltz`/, () => edit(`${root}/README.md`, /$/, "`agentgrid waltz`\n")],
    [/what judges it: evals\/baseline\.json/, () => Deno.removeSync(`${root}/evals/baseline.json`)],
    [/It does not build/, () => write("cli/main.ts", 'import "./missing.ts";')],
  ];
  for (const [reason, change] of changes) {
    const said = await npm(1, "improve", "--try", await patch(change));
    assert.match(said, /The patch is rejected/);
    assert.match(said, reason);
  }
  write("not.patch", "Just words.\n");
  assert.match(await npm(1, "improve", "--try", "not.patch"), /rejected\. It does not apply/);
});

Deno.test("wrong usage of the loop exits 2, and a broken baseline is named", async () => {
  await using world = new World();
  const { npm, write } = await openLoop(world);
  assert.match(await npm(2, "eval", "--repeat", "0"), /from 1 to 99/);
  assert.match(await npm(2, "eval", "--filter", "nonesuch"), /No golden task matches/);
  assert.match(await npm(2, "improve", "--try", "missing.patch"), /No such file/);
  assert.match(await npm(2, "improve", "--record", "--try", "README.md"), /does not go with/);
  write("evals/baseline.json", "<<<<<<< ours");
  assert.match(await npm(1, "improve"), /baseline\.json is not a baseline: it is not JSON/);
});
