// Runs the user's own ssh, with their config, over a shared (ControlMaster) connection.
import type { Context } from "./context.ts";
import { AgentgridError } from "./errors.ts";
import { findProgram, makeFolder } from "./files.ts";
import { definedVariables } from "./programs.ts";
import { shellLine } from "./shell.ts";
import { abortable } from "./time.ts";

/** ssh's own exit code. Any other is the remote command's. */
export const SSH_FAILED = 255;
const KEPT_OPEN_SECONDS = 600;
const KEEP_ALIVE_SECONDS = 5;
/** A socket's path holds 103 bytes on macOS. Its name takes 13 of them, and ssh adds 17 while it makes it. */
const LONGEST_FOLDER_BYTES = 73;

/** A private folder for control sockets, or undefined if there is none. */
function socketFolder({ state }: Context): string | undefined {
  const own = `${state.root}/run/ssh`;
  // ssh would expand these two characters.
  const fits = new TextEncoder().encode(own).length <= LONGEST_FOLDER_BYTES && !/[%$]/.test(own);
  const folder = fits ? own : `/tmp/agentgrid-ssh-${Deno.uid()}`;
  try {
    makeFolder(folder);
    const { isDirectory, uid, mode } = Deno.lstatSync(folder);
    return isDirectory && uid === Deno.uid() && ((mode ?? 0) & 0o077) === 0 ? folder : undefined;
  } catch {
    return undefined;
  }
}

/** Named after all the settings, so that a change to the user's config makes a new connection. */
async function socketFor(context: Context, settings: string): Promise<string> {
  const folder = socketFolder(context);
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(`${context.state.root}\n${settings}`));
  return folder ? `${folder}/${new Uint8Array(digest).toHex().slice(0, 12)}` : "none";
}

function stop(child: Deno.ChildProcess): void {
  try {
    child.kill();
  } catch {
    // It has ended by itself.
  }
}

export class Ssh {
  readonly #program: string;
  readonly #env: Record<string, string>;
  readonly #target: string;
  readonly #options: string[] = [];
  #isOwnSocket = false;

  private constructor({ env, cwd }: Context, target: string) {
    const program = findProgram("ssh", env.PATH, cwd);
    if (!program) throw new AgentgridError("no_ssh", "ssh is not on the PATH", { hint: "Install OpenSSH's client." });
    this.#program = program;
    this.#env = definedVariables(env);
    this.#target = target;
  }

  /** Connects to nothing yet. Options on ssh's command line outrank its config, so only those it lacks are added. */
  static async to(context: Context, target: string, connectSeconds: number): Promise<Ssh> {
    const ssh = new Ssh(context, target);
    const asking = ssh.#spawn(["-G"], [], { stdin: "null", stdout: "piped", stderr: "null", detached: true });
    const { stdout } = await abortable(asking.output(), context.signal).finally(() => stop(asking));
    const settings = new TextDecoder().decode(stdout);
    const has = (key: string): boolean => new RegExp(`^${key} (?!(no|none|0)$)`, "m").test(settings);
    ssh.#isOwnSocket = !has("controlpath");
    ssh.#options.push(
      ...ssh.#isOwnSocket ? ["-S", await socketFor(context, `${target}\n${settings}`)] : [],
      ...has("controlpersist") ? [] : [`-oControlPersist=${KEPT_OPEN_SECONDS}`],
      ...has("serveraliveinterval") ? [] : [`-oServerAliveInterval=${KEEP_ALIVE_SECONDS}`],
      ...has("connecttimeout") ? [] : [`-oConnectTimeout=${Math.ceil(connectSeconds) + 1}`],
      "-oControlMaster=auto",
      "-oRemoteCommand=none",
      "-oClearAllForwardings=yes",
    );
    return ssh;
  }

  /** Starts a command detached from the terminal, so that ssh cannot prompt and Ctrl+C reaches only us. */
  start(command: string, stdin: "piped" | "inherit"): Deno.ChildProcess & Disposable {
    const child = this.#spawn(["-T", "-oBatchMode=yes"], [command], {
      stdin,
      stdout: "piped",
      stderr: stdin,
      detached: true,
      env: { ...this.#env, SSH_ASKPASS_REQUIRE: "never" },
    });
    return Object.assign(child, { [Symbol.dispose]: () => stop(child) });
  }

  /**
   * The variables with which git reaches the target over the shared connection, whatever host its URL names. Git cannot
   * pass over what a shell's start-up files print, so all that comes before a marker is dropped.
   */
  forGit(): Record<string, string> {
    const ssh = shellLine([
      this.#program,
      "-oControlMaster=no",
      ...this.#options,
      "-T",
      "-oBatchMode=yes",
      "--",
      this.#target,
    ]);
    const filter = "while read -r line; do case $line in *@agentgrid@) break; esac; done; exec cat";
    const script = `${ssh} "echo @agentgrid@; exec $2" | { ${filter}; }`;
    return { GIT_SSH_COMMAND: shellLine(["/bin/sh", "-c", script, "ssh"]), GIT_SSH_VARIANT: "simple" };
  }

  /** Opens the shared connection in the foreground, where ssh may ask for a password or about a host key. */
  async logIn(signal: AbortSignal): Promise<boolean> {
    return await this.#inForeground(this.#spawn(["-T"], ["exit"], { stdin: "null", stdout: "null" }), signal) !==
      SSH_FAILED;
  }

  /** Gives the terminal to a remote command, and returns its exit code. */
  inTerminal(command: string, signal: AbortSignal): Promise<number> {
    return this.#inForeground(this.#spawn(["-t", "-oLogLevel=ERROR"], [command], {}), signal);
  }

  /** Closes our shared connection once its calls have ended. One from the user's own config is left open. */
  async release(): Promise<void> {
    if (this.#isOwnSocket) await this.#spawn(["-O", "stop"], [], { stdin: "null", stderr: "null" }).status;
  }

  async #inForeground(child: Deno.ChildProcess, signal: AbortSignal): Promise<number> {
    try {
      return (await abortable(child.status, signal)).code;
    } finally {
      // Wait for it, since ssh restores the terminal's modes as it exits.
      stop(child);
      await child.status;
    }
  }

  #spawn(flags: string[], command: string[], options: Deno.CommandOptions): Deno.ChildProcess {
    const args = [...this.#options, ...flags, "--", this.#target, ...command];
    return new Deno.Command(this.#program, { args, clearEnv: true, env: this.#env, ...options }).spawn();
  }
}
