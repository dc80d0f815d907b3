import assert from "node:assert/strict";
import { dirname } from "node:path";
import { namesIn } from "../../cli/platform/files.ts";
import { startE2bMock } from "./e2b_stand_in.ts";
import { installed } from "./programs.ts";
import { BIN, until, World } from "./world.ts";

export const HAS_BUBBLEWRAP = Deno.build.os === "linux" && Boolean(installed("bwrap"));

/** A world with one back end to run on, and a temporary folder of its own. */
export class SandboxWorld extends World {
  constructor(backend, { intercept, parent } = {}) {
    super(parent);
    this.backend = backend;
    this.tmp = this.env.TMPDIR = `${this.root}/tmp`;
    Deno.mkdirSync(this.tmp);
    this.e2b = startE2bMock(intercept);
    Object.assign(this.env, this.e2b.env);
  }

  words(args) {
    return ["sandbox-run", "--backend", this.backend, ...args];
  }

  sandbox(...args) {
    return this.attempt(this.words(args));
  }

  /** The stdout of a run that has to succeed. */
  async stdout(...args) {
    return (await this.json(this.words(args))).stdout;
  }

  /** Starts a run whose output goes to files, so that it can be read while it runs. */
  start(...args) {
    const [out, err] = [`${this.root}/out`, `${this.root}/err`];
    for (const path of [out, err]) Deno.writeTextFileSync(path, "");
    const run = this.spawn("sh", ["-c", `exec "$@" >${out} 2>${err}`, "sh", BIN, ...this.words(args)]);
    const printed = () => [out, err].map((path) => Deno.readTextFileSync(path));
    return {
      ...run,
      printed,
      untilPrinted: (text) => until(`it prints ${text}`, () => printed().join().includes(text)),
    };
  }

  write(files, folder = this.project) {
    for (const [path, text] of Object.entries(files)) {
      Deno.mkdirSync(dirname(`${folder}/${path}`), { recursive: true });
      Deno.writeTextFileSync(`${folder}/${path}`, text);
    }
  }

  read(path) {
    return Deno.readTextFileSync(`${this.project}/${path}`);
  }

  async shell(line) {
    const { code, stdout, stderr } = await this.spawn("bash", ["-ec", line]).finished;
    assert.equal(code, 0, stderr);
    return stdout;
  }

  async commandLines() {
    return await this.shell("ps -A -ww -o args=");
  }

  assertNothingLeft() {
    assert.deepEqual(this.e2b.live(), []);
    assert.deepEqual(namesIn(this.tmp), []);
  }

  async [Symbol.asyncDispose]() {
    await this.e2b.close();
    await super[Symbol.asyncDispose]();
  }
}

/** One test for each back end. Each ends by checking that no VM and no copy is left. */
export function onBothBackends(name, test) {
  for (const backend of ["e2b", "local"]) {
    Deno.test(`${backend}: ${name}`, { ignore: backend === "local" && !HAS_BUBBLEWRAP }, async () => {
      await using world = new SandboxWorld(backend);
      await test(world);
      world.assertNothingLeft();
    });
  }
}

/** A command that runs until it is killed, and that `ps` tells from every other. */
export function endlessCommand() {
  return `sleep 9${String(Math.random()).slice(2, 9)}`;
}
