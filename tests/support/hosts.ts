// Another machine: a world of its own behind a real sshd on loopback, with its own keys, config and port.
// ssh and sshd find `~` in the password file and not in HOME, so every file that they would read there is named here.
import assert from "node:assert/strict";
import { userInfo } from "node:os";
import { readText, statOf, unlessMissing } from "../../cli/platform/files.ts";
import { installed, script } from "./programs.ts";
import { until, World } from "./world.ts";

const SSHD = installed("sshd") ?? installed("/usr/sbin/sshd");

export const WITH_SSHD = { ignore: !SSHD || !installed("ssh") };

function freePort() {
  using listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  return listener.addr.port;
}

/** The network between the two machines, which a test can cut or freeze. */
class Cable {
  #listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  #open = new Set();
  port = this.#listener.addr.port;
  connections = 0;
  /** New connections are dropped. */
  isUnplugged = false;
  /** Nothing gets through, and nothing closes. */
  isFrozen = false;
  /** Called before each piece goes up to the host, or comes down from it. */
  onData = (_direction, _bytes) => {};

  constructor(port) {
    (async () => {
      for await (const near of this.#listener) {
        if (this.isUnplugged) {
          near.close();
          continue;
        }
        this.connections++;
        const far = await Deno.connect({ hostname: "127.0.0.1", port });
        for (const end of [near, far]) end.setNoDelay(true), this.#open.add(end);
        Promise.race([this.#carry(near, far, "up"), this.#carry(far, near, "down")]).catch(() => {})
          .then(() => this.#close(near, far));
      }
    })();
  }

  async #carry(from, to, direction) {
    const buffer = new Uint8Array(65_536);
    for (let count; (count = await from.read(buffer)) !== null;) {
      await this.onData(direction, count);
      for (let at = 0; at < count && !this.isFrozen;) at += await to.write(buffer.subarray(at, count));
    }
  }

  #close(...ends) {
    for (const end of ends) if (this.#open.delete(end)) end.close();
  }

  cut() {
    this.#close(...this.#open);
  }

  [Symbol.dispose]() {
    this.#listener.close();
    this.cut();
  }
}

export class Machine extends World {
  #sshd;

  /** Starts a machine, and adds it to `local` as the host `name`. `shell` is the user's shell there. */
  static async join(local, name, { shell = "/bin/sh", home, path, add = [], isKnown = true, passphrase = "" } = {}) {
    const machine = new Machine();
    const { root } = machine;
    if (home) {
      Deno.mkdirSync(machine.env.HOME = machine.home = `${root}/${home}`);
      machine.state = `${machine.home}/.agentgrid`;
    }
    for (const [key, secret] of [["host_key", ""], ["user_key", passphrase]]) {
      await machine.spawn("ssh-keygen", ["-q", "-t", "ed25519", "-N", secret, "-f", `${root}/${key}`]).finished;
    }
    const port = freePort();
    const variables = Object.entries({ ...machine.env, SHELL: shell, ...path && { PATH: path } });
    Deno.writeTextFileSync(`${root}/banner`, "Authorised users only\n");
    // This stands for the password file, which gives a user a home and a shell.
    script(
      machine,
      "log-in",
      `cd '${machine.home}'; exec env -i ${variables.map(([name, value]) => `'${name}=${value}'`).join(" ")} ` +
        `/bin/sh -c '[ -f .noise ] && . ./.noise; exec "$SHELL" -c "$0"' "$SSH_ORIGINAL_COMMAND"`,
    );
    Deno.writeTextFileSync(
      `${root}/sshd_config`,
      `ListenAddress 127.0.0.1:${port}
HostKey ${root}/host_key
AuthorizedKeysFile ${root}/user_key.pub
Banner ${root}/banner
ForceCommand ${machine.bin}/log-in
SetEnv HOME=${root}
PidFile none
UsePAM no
StrictModes no
PermitUserRC no
PasswordAuthentication no
KbdInteractiveAuthentication no
`,
    );
    // Debian's sshd wants this folder when root runs it.
    if (Deno.uid() === 0 && Deno.build.os === "linux") Deno.mkdirSync("/run/sshd", { recursive: true });
    machine.#sshd = new Deno.Command(SSHD, {
      args: ["-D", "-f", `${root}/sshd_config`, "-E", `${root}/sshd.log`],
      clearEnv: true,
      stdin: "null",
    }).spawn();
    await until("sshd listens", () => readText(`${root}/sshd.log`)?.includes("Server listening"));
    machine.cable = new Cable(port);

    Deno.writeTextFileSync(`${root}/known_hosts`, isKnown ? `${name} ${readText(`${root}/host_key.pub`)}` : "");
    configureSsh(local, name, {
      Port: machine.cable.port,
      IdentityFile: `${root}/user_key`,
      UserKnownHostsFile: `${root}/known_hosts`,
    });
    await local.json(["hosts", "add", name, name, ...add.length > 0 ? add : ["--connect-timeout", "30"]]);
    return machine;
  }

  /** Puts a script in the place of its agentgrid, or nothing. */
  replaceAgentgrid(body) {
    unlessMissing(() => Deno.removeSync(`${this.bin}/agentgrid`));
    if (body) script(this, "agentgrid", body);
  }

  /** The processes that answer its callers now. */
  async serving() {
    const { stdout } = await this.spawn("ps", ["-A", "-ww", "-o", "pid=", "-o", "args="]).finished;
    const pids = [...stdout.matchAll(/^\s*(\d+) .*deno.* _serve$/gm)].map(([, pid]) => pid);
    const environments = await Promise.all(pids.map((pid) => this.spawn("ps", ["eww", "-p", pid]).finished));
    return pids.filter((_, at) => environments[at].stdout.includes(`TMUX_TMPDIR=${this.root}`));
  }

  async [Symbol.asyncDispose]() {
    // The shared connection, and what runs on it, end with the cable.
    this.cable[Symbol.dispose]();
    this.#sshd.kill();
    await this.#sshd.status;
    for (const pid of await this.serving()) await this.spawn("kill", ["-9", pid]).finished;
    await super[Symbol.asyncDispose]();
  }
}

/** Adds a loopback host to the world's ssh config, which is the only one that its ssh reads. */
export function configureSsh(local, name, settings) {
  const path = `${local.root}/ssh_config`;
  if (!statOf(path)) script(local, "ssh", `exec ${installed("ssh")} -F ${path} "$@"`);
  const all = {
    HostName: "127.0.0.1",
    HostKeyAlias: name,
    User: userInfo().username,
    IdentityFile: "none",
    IdentitiesOnly: "yes",
    IdentityAgent: "none",
    UserKnownHostsFile: "none",
    GlobalKnownHostsFile: "none",
    KexAlgorithms: "curve25519-sha256",
    ...settings,
  };
  const lines = Object.entries(all).map(([key, value]) => `  ${key} ${value}\n`);
  Deno.writeTextFileSync(path, `Host ${name}\n${lines.join("")}`, { append: true });
}

/** A host that takes the connection and never says a word. */
export async function addSilentHost(local, name, seconds) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  configureSsh(local, name, { Port: listener.addr.port });
  await local.json(["hosts", "add", name, name, "--connect-timeout", `${seconds}`]);
  return listener;
}

export function assertFails({ code, error }, exitCode, errorCode, pattern) {
  assert.deepEqual(code, exitCode, JSON.stringify(error));
  assert.deepEqual(error?.code, errorCode, JSON.stringify(error));
  assert.match(`${error.message}\n${error.hint}`, pattern);
}
