import assert from "node:assert/strict";
import { endlessCommand, onBothBackends } from "./support/sandbox.ts";
import { Terminal } from "./support/terminal.ts";
import { until } from "./support/world.ts";

const untilGone = (world, command) =>
  until(`${command} has ended`, async () => !(await world.commandLines()).includes(command));

onBothBackends("the JSON holds the output and the command's own exit code", async (world) => {
  const { code, sandbox_id, boot_ms, duration_ms, ...rest } = await world.sandbox("echo né; echo bad >&2; exit 7");
  assert.deepEqual(rest, { backend: world.backend, exit_code: 7, stdout: "né\n", stderr: "bad\n" });
  assert.equal(code, 7);
  assert.match(sandbox_id, /^[\w-]{8,}$/);
  assert(Number.isInteger(boot_ms) && Number.isInteger(duration_ms));
  const killed = await world.sandbox("kill -TERM $$");
  assert.equal(killed.code, 143);
  assert.equal(killed.stderr, "");
  assert.equal((await world.sandbox("no-such-program", "x")).code, 127);
});

onBothBackends("several arguments arrive as they stand, and none is a self-check", async (world) => {
  const words = ["a b", "$HOME", "it's", "", "*", "x\ny", "--json", "--help", "-h", "--", "--timeout"];
  const { stdout } = await world.run(world.words(["printf", "[%s]", ...words]));
  assert.equal(stdout, words.map((word) => `[${word}]`).join(""));
  assert.match(await world.stdout(), /^The sandbox works: /);
  assert.equal(await world.stdout("cat; ls -A"), "");
});

onBothBackends("a command just below the limit runs, however many quotes it has", async (world) => {
  assert.equal(await world.stdout(`echo ${"''".repeat(49_000)}ran $#`), "ran 0\n");
});

onBothBackends("only variables that were asked for go in, and they reach no log or command line", async (world) => {
  const secret = `s3cret-${crypto.randomUUID()}`;
  Object.assign(world.env, { UNASKED: "host-only", TOKEN: secret });
  const listed = await world.stdout("--env", "A=it's $x\n=", "--env=B=", "--env", "TOKEN", "env");
  for (const line of ["A=it's $x\n=\n", "B=\n", `TOKEN=${secret}\n`]) assert(listed.includes(line), line);
  assert.doesNotMatch(listed, /host-only|E2B_|TMUX|AGENTGRID/);

  const run = world.start("--env", "TOKEN", `echo up; ${endlessCommand()}`);
  await run.untilPrinted("up");
  const lines = await world.commandLines();
  run.child.kill("SIGTERM");
  await run.finished;
  const slip = await world.sandbox("--env", `${secret}=x`, "true");
  assert.equal(slip.code, 2);
  await world.stdout("--env", `TOKEN=${secret}`, `echo ${secret}`);
  const log = Deno.readTextFileSync(`${world.state}/logs/runs.jsonl`);
  assert.deepEqual(JSON.parse(log.split("\n")[0]).args, [world.backend]);
  for (const text of [lines, log, JSON.stringify(slip)]) {
    assert(!text.includes(secret) && !text.includes(world.env.E2B_API_KEY));
  }
});

onBothBackends("output streams live, and each signal ends the command and the sandbox", async (world) => {
  for (const [signal, code] of [["SIGINT", 130], ["SIGTERM", 143], ["SIGHUP", 129]]) {
    const command = endlessCommand();
    const run = world.start(`trap '' INT TERM HUP; echo out; echo err >&2; ${command} & ${command}`);
    await until("both lines are out", () => run.printed().join() === "out\n,err\n");
    run.child.kill(signal);
    assert.equal((await run.finished).code, code);
    world.assertNothingLeft();
    await untilGone(world, command);
  }
});

onBothBackends("a timeout gives 124 and the output so far", async (world) => {
  const command = endlessCommand();
  const { code, exit_code, stdout, error } = await world.sandbox("--timeout", "4", `echo begun; ${command}`);
  assert.equal(code, 124);
  assert.equal(exit_code, 124);
  assert.equal(stdout, "begun\n");
  assert.equal(error.code, "timeout");
  await untilGone(world, command);
});

onBothBackends("a closed pipe ends the run without a word", async (world) => {
  const line = `agentgrid sandbox-run --backend ${world.backend} 'while echo y; do sleep 0.01; done' 2>said | head -1`;
  assert.equal(await world.shell(`${line}; echo \${PIPESTATUS[0]}`), "y\n141\n");
  assert.equal(world.read("said"), "");
});

onBothBackends("a reader that has stalled does not hold up the timeout", async (world) => {
  const run = `agentgrid sandbox-run --backend ${world.backend} --timeout 2 'head -c 3000000 /dev/zero'`;
  await world.shell(`{ ${run} || echo $? >code; } | until [ -s code ]; do sleep 0.1; done`);
  assert.equal(world.read("code"), "124\n");
});

onBothBackends("JSON keeps the last megabyte and says so, and live output is whole", async (world) => {
  const line = "head -c 3000000 /dev/zero | tr '\\0' x; echo end";
  const { stdout, truncated } = await world.sandbox(line);
  assert.equal(stdout, `${"x".repeat(2 ** 20 - 4)}end\n`);
  assert.deepEqual(truncated, { stdout: 3_000_004 - 2 ** 20, stderr: 0 });
  assert.equal((await world.run(world.words([line]))).stdout.length, 3_000_004);
});

onBothBackends("in a terminal, colours pass, other controls do not, and Ctrl-C cleans up", async (world) => {
  await using terminal = await Terminal.open(world);
  world.write({ "show.sh": String.raw`printf '\033[31mred\033[0m \033]2;title\007\n'; ${endlessCommand()}` });
  await terminal.enter(`agentgrid sandbox-run --backend ${world.backend} --upload sh show.sh`);
  await terminal.untilScreen(/^\x1b\[31mred\x1b\[39m \ufffd\]2;title\ufffd$/m, "-e");
  await terminal.type("\x03");
  await terminal.untilScreen(/Stopped by SIGINT[^]*ready>/);
});
