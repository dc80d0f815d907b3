// A world whose home and project lie on a small disk of their own, in a private mount namespace.
import assert from "node:assert/strict";
import { readText } from "../../cli/platform/files.ts";
import { until, World } from "./world.ts";

const IS_ROOT = Deno.uid() === 0;
const UNSHARE = ["--mount", ...(IS_ROOT ? [] : ["--map-root-user"])];
const ENTER = ["--mount", ...(IS_ROOT ? [] : ["--user", "--preserve-credentials"])];

function canMount() {
  const args = ["unshare", ...UNSHARE, "sh", "-c", "nsenter -V && mount -t tmpfs none /tmp"];
  return new Deno.Command("env", { args }).outputSync().success;
}

export function diskTest(name, body) {
  const ignore = !canMount();
  Deno.test(
    { name: ignore ? `${name} (needs unshare and nsenter, and the right to mount)` : name, ignore },
    async () => {
      await using world = new DiskWorld();
      await world.mount();
      await body(world);
    },
  );
}

class DiskWorld extends World {
  #holder;
  disk = `${this.root}/disk`;
  home = this.env.HOME = `${this.disk}/home`;
  project = `${this.disk}/project`;
  state = `${this.home}/.agentgrid`;

  async mount() {
    Deno.mkdirSync(this.disk);
    // Deno keeps its code cache in the home, and that alone takes 8 MB.
    const script = `mount -t tmpfs -o size=32m none ${this.disk} && mkdir ${this.home} ${this.project} && exec cat`;
    this.#holder = new Deno.Command("unshare", { args: [...UNSHARE, "sh", "-c", script], stdin: "piped" }).spawn();
    await until("the disk is mounted", () => readText(`/proc/${this.#holder.pid}/comm`) === "cat\n");
  }

  spawn(program, args, { cwd = this.project, ...options } = {}) {
    const enter = [...ENTER, "--target", String(this.#holder.pid), "env", "-C", cwd];
    return super.spawn("nsenter", [...enter, program, ...args], { ...options, cwd: "/" });
  }

  async #sh(script) {
    const { code, stderr } = await this.spawn("sh", ["-c", script]).finished;
    assert.equal(code, 0, stderr);
  }

  /** Returns what takes the fault away again. */
  async fill(freeBytes = 0) {
    await this.#sh(`cat /dev/zero >>${this.disk}/filler; truncate -s -${freeBytes} ${this.disk}/filler`);
    return () => this.#sh(`rm -f ${this.disk}/filler`);
  }

  async makeReadOnly(folder) {
    await this.#sh(`mount --bind ${folder} ${folder} && mount -o remount,bind,ro ${folder}`);
    return () => this.#sh(`umount -l ${folder}`);
  }

  async [Symbol.asyncDispose]() {
    await super[Symbol.asyncDispose]();
    await this.#holder.stdin.close();
    await this.#holder.status;
  }
}
