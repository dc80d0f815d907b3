import assert from "node:assert/strict";
import { scratchFolder } from "../../../tests/support/properties.ts";
import { procfs } from "./procfs.ts";
import { psSnapshot } from "./ps.ts";
import { ProcessTable } from "./table.ts";

const onLinux = { ignore: Deno.build.os !== "linux" };

/** A shell with one child. It ends when its input is closed. */
async function startShellWithChild(program = "/bin/sh") {
  const args = ["-c", "echo; (echo; read line); :"];
  const child = new Deno.Command(program, {
    args,
    clearEnv: true,
    env: { MARK: "a=b c" },
    stdin: "piped",
    stdout: "piped",
  }).spawn();
  let lines = 0;
  for await (const chunk of child.stdout) if ((lines += chunk.length) === 2) break;
  return { pid: child.pid, args, [Symbol.asyncDispose]: () => child.stdin.close().then(() => child.status) };
}

Deno.test("ps and procfs agree on a process and its children", onLinux, async () => {
  await using shell = await startShellWithChild();
  const ps = psSnapshot();
  assert.equal(ps.info(shell.pid).parent, Deno.pid);
  assert.deepEqual(ps.info(shell.pid).group, procfs.info(shell.pid).group);
  assert.deepEqual(ps.info(shell.pid).foregroundGroup, procfs.info(shell.pid).foregroundGroup);
  assert.equal(ps.argv(shell.pid).join(" "), procfs.argv(shell.pid).join(" "));
  assert.deepEqual(ps.folder(shell.pid), Deno.cwd());
  assert.deepEqual(procfs.folder(shell.pid), Deno.cwd());
  const [fromPs, fromProcfs] = [ps, procfs].map((source) =>
    new ProcessTable(source).descendantsOf(shell.pid).map(({ pid }) => pid)
  );
  assert.equal(fromPs.length, 1);
  assert.deepEqual(fromPs, fromProcfs);
  assert(Math.abs(ps.startedAt(shell.pid) - procfs.startedAt(shell.pid)) < 10_000);
});

Deno.test("ps and lsof give paths with spaces and accents whole, in any locale and with any PATH", async () => {
  using scratch = scratchFolder();
  const folder = `${Deno.realPathSync(scratch.path)}/Zoë à la maison`;
  Deno.mkdirSync(folder);
  Deno.symlinkSync("/bin/sh", `${folder}/node`);
  Deno.writeTextFileSync(`${folder}/codex`, "echo; read line\n");
  const argv = [`${folder}/node`, `${folder}/codex`, "resume", "/no/such", "file"];
  const child = new Deno.Command(argv[0], { args: argv.slice(1), cwd: folder, stdin: "piped", stdout: "piped" })
    .spawn();
  await using _ending = { [Symbol.asyncDispose]: () => child.stdin.close().then(() => child.status) };
  for await (const _ of child.stdout) break;

  const look = `import { psSnapshot } from ${JSON.stringify(import.meta.resolve("./ps.ts"))};
    const [ps, pid] = [psSnapshot(), ${child.pid}];
    console.log(JSON.stringify([ps.argv(pid), ps.info(pid).name, ps.folder(pid)]));`;
  const { stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["eval", look],
    env: { LC_ALL: "C", PATH: "/no/such" },
  }).output();
  assert.deepEqual(JSON.parse(new TextDecoder().decode(stdout)), [argv, "node", folder]);
});

Deno.test("procfs reads a process whose name looks like more fields", onLinux, async () => {
  using folder = scratchFolder();
  const program = `${folder.path}/a) Z 1 (b`;
  Deno.symlinkSync("/bin/sh", program);
  await using shell = await startShellWithChild(program);
  assert.equal(procfs.info(shell.pid).parent, Deno.pid);
  assert.deepEqual(procfs.argv(shell.pid), [program, ...shell.args]);
  assert.equal(procfs.environment(shell.pid).MARK, "a=b c");
});

Deno.test("a process that has ended gives empty answers", async () => {
  const shell = await startShellWithChild();
  await shell[Symbol.asyncDispose]();
  for (const source of [psSnapshot(), new ProcessTable().source]) {
    assert.equal(source.info(shell.pid), undefined);
    assert.deepEqual(source.argv(shell.pid), []);
    assert.equal(source.startedAt(shell.pid), undefined);
  }
});
