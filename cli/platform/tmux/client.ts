import { AgentgridError } from "../errors.ts";
import { findProgram, unlessMissing } from "../files.ts";
import { newId } from "../ids.ts";
import { collect, feed } from "../programs.ts";
import type { Environment } from "../state_folder.ts";
import { abortable } from "../time.ts";
import { isSupported, TmuxUnusableError } from "./installation.ts";
import { type Command, commandArguments, commandLine } from "./syntax.ts";

/** tmux refuses a longer command line. */
const ARGUMENT_BYTES = 15_000;
const NO_SERVER =
  /no server running|error connecting to .*\((No such file|Connection refused)|server exited|no current target/;

/**
 * Anyone can read the environment of a tmux server that we start, so it gets only these variables. None is a secret.
 */
const HARMLESS_VARIABLE =
  /^(PATH|HOME|USER|LOGNAME|SHELL|LANG|LC_\w+|TZ|TERM|TERMINFO(_DIRS)?|TMPDIR|TMUX(_PANE|_TMPDIR)?|XDG_\w+|EDITOR|VISUAL|(WAYLAND_)?DISPLAY|XAUTHORITY|DBUS_SESSION_BUS_ADDRESS|PULSE_SERVER|SSH_AUTH_SOCK|LD_LIBRARY_PATH|LOCALE_ARCHIVE)$/;

export class TmuxError extends AgentgridError {
  readonly serverIsDown: boolean;

  constructor(stderrText: string) {
    const hint = NO_SERVER.test(stderrText)
      ? "tmux has stopped. `agentgrid restore` brings back what it held."
      : "Run `agentgrid doctor` to check tmux.";
    super("tmux_failed", `tmux failed: ${stderrText}`, { hint });
    this.serverIsDown = NO_SERVER.test(stderrText);
  }
}

/** A format for some fields, and the parser of what tmux prints for it. */
export interface RowFormat<Field extends string> {
  format: string;
  parse(output: string): Record<Field, string>[];
}

/** A field that prints nothing, and so captures the output of the command before it. */
export const PRINTED_BEFORE = "?0,,";

/** tmux 3.4 prints a backslash before each `$` that could start a variable. Every row shows whether this one does. */
const DOLLAR_PROBE = "$_";
const ESCAPED_DOLLAR = /\\(?=\$[A-Za-z_{])/g;

/** Builds a row format with random separators, since titles and paths can hold any character. */
export function rowFormat<Field extends string>(fields: Readonly<Record<Field, string>>): RowFormat<Field> {
  const names = Object.keys(fields) as Field[];
  const separator = `~${newId(7)}`;
  return {
    format: names.map((name) => `#{${fields[name]}}${separator}|`).join("") + `${DOLLAR_PROBE}${separator}!`,
    parse: (output) =>
      output.split(`${separator}!\n`).slice(0, -1).map((line) => {
        const values = line.split(`${separator}|`);
        const isEscaped = values[names.length] !== DOLLAR_PROBE;
        const row = {} as Record<Field, string>;
        names.forEach((name, index) => {
          const value = values[index] ?? "";
          row[name] = isEscaped && fields[name] !== PRINTED_BEFORE ? value.replace(ESCAPED_DOLLAR, "") : value;
        });
        return row;
      }),
  };
}

/** The one place that runs tmux. It finds the server by tmux's own conventions. */
export class Tmux {
  readonly #env: Environment;
  readonly #signal: AbortSignal;
  #program: string | undefined;
  #socket: string | undefined;

  constructor(env: Environment, signal: AbortSignal) {
    this.#env = env;
    this.#signal = signal;
  }

  get program(): string {
    this.#program ??= findProgram("tmux", this.#env.PATH, "/");
    if (!this.#program) throw new TmuxUnusableError(this.#env);
    return this.#program;
  }

  /** The server's socket, whether or not one is running. It tells one server's agents from another's. */
  get socket(): string {
    if (this.#socket) return this.#socket;
    const { TMUX, TMUX_TMPDIR } = this.#env;
    const real = (path: string): string | undefined => unlessMissing(() => Deno.realPathSync(path));
    const named = TMUX?.split(",")[0];
    return this.#socket = named
      ? real(named) ?? named
      : `${(TMUX_TMPDIR && real(TMUX_TMPDIR)) || real("/tmp")}/tmux-${Deno.uid()}/default`;
  }

  /** The pane that this process runs in. */
  get callerPane(): string | undefined {
    return this.isInside ? this.#env.TMUX_PANE || undefined : undefined;
  }

  get isInside(): boolean {
    return Boolean(this.#env.TMUX);
  }

  /** Runs commands in order, in one call, and returns what they print. A failure skips the rest and throws. */
  async run(commands: readonly Command[]): Promise<string> {
    if (commands.length === 0) return "";
    const args = commandArguments(commands);
    if (fitsCommandLine(args)) return await this.#call(args);
    return await this.#call(["source-file", "-"], `${commandLine(commands)}\n`);
  }

  /** The rows that a listing command prints; none if no server is running. */
  async list<Field extends string>(command: Command, rows: RowFormat<Field>): Promise<Record<Field, string>[]> {
    return rows.parse(await this.ask([[...command, "-F", rows.format]]));
  }

  /** What some listing commands print; nothing if no server is running. */
  async ask(commands: readonly Command[]): Promise<string> {
    try {
      return await this.run(commands);
    } catch (error) {
      if (!(error instanceof TmuxError)) throw error;
      if (error.serverIsDown) return "";
      await this.requireVersion();
      throw error;
    }
  }

  /** Starts a server that loads none of the user's configuration, and stays with no session. Returns its pid. */
  async startBareServer(): Promise<number> {
    await this.requireVersion();
    const commands = [["start-server"], ["set", "-s", "exit-empty", "off"], ["display", "-p", "#{pid}"]];
    return Number(await this.#call(["-f", "/dev/null", ...commandArguments(commands)]));
  }

  /** The version, if it is one that we can work with. */
  async requireVersion(): Promise<string> {
    const version = (await this.#call(["-V"])).trim().replace(/^tmux /, "");
    if (!isSupported(version)) throw new TmuxUnusableError(this.#env, version);
    return version;
  }

  /** Shows `target` to the person: switches their client inside tmux, and attaches until they detach outside it. */
  async show(target: string): Promise<void> {
    if (this.isInside) return void await this.run([["switch-client", "-t", target]]);
    const args = ["-u", "attach-session", "-t", target];
    await new Deno.Command(this.program, { args, stdin: "inherit", stdout: "inherit", stderr: "inherit" }).output();
  }

  async #call(args: string[], input?: string): Promise<string> {
    this.#signal.throwIfAborted();
    const harmless = Object.entries(this.#env).filter(([name]) => HARMLESS_VARIABLE.test(name));
    const child = new Deno.Command(this.program, {
      args: ["-u", ...args],
      clearEnv: true,
      env: Object.fromEntries(harmless) as Record<string, string>,
      stdin: input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    if (input !== undefined) feed(child, input);
    const { success, stdout, stderr } = await abortable(collect(child), this.#signal).catch((error) => {
      child.kill("SIGKILL");
      throw error;
    });
    const printed = new TextDecoder().decode(stdout);
    if (success) return printed;
    // A parse error comes on stdout.
    throw new TmuxError((new TextDecoder().decode(stderr) || printed).trim());
  }
}

function fitsCommandLine(args: string[]): boolean {
  return args.length < 900 && new TextEncoder().encode(args.join(" ")).length < ARGUMENT_BYTES;
}
