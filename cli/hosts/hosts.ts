// The machines that the user has named, in hosts.json.
import { type Context, warnOfFile } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import type { Fields } from "../platform/fields.ts";
import { lock } from "../platform/locks.ts";
import { editSettings, readSettings } from "../platform/settings_file.ts";
import { LOCAL } from "./host_status.ts";

export const DEFAULT_CONNECT_SECONDS = 5;
export const NO_HOSTS = "There are no hosts. Add one: agentgrid hosts add NAME SSH_TARGET";
const LONGEST_CONNECT_SECONDS = 600;

export interface Host {
  name: string;
  target: string;
  /** The folder that commands run in. Null is the home folder. */
  cwd: string | null;
  /** The path of agentgrid on the host. Null means that it is looked up on PATH. */
  program: string | null;
  connect_timeout: number;
}

/** The field that cannot be used, and why. */
export function faultOf(host: Host): [key: keyof Host, cause: string] | undefined {
  const { name, target, program, connect_timeout: seconds } = host;
  if (!/^[a-z\d][\w.-]{0,39}$/.test(name)) return ["name", "must be up to 40 letters, digits, dots and dashes"];
  if (name === LOCAL) return ["name", `cannot be "${LOCAL}", which means this machine`];
  // A ProxyCommand hands the user and the host to a shell.
  if (!/^[\p{L}\p{N}_.@:/%+[\]-]{1,255}$/u.test(target) || /(^|[@/])-/.test(target)) {
    return ["target", "must be HOST, USER@HOST or ssh://USER@HOST:PORT; options belong in ~/.ssh/config"];
  }
  if (/^[^:]+:\d+$/.test(target)) return ["target", `has a port, which ssh takes only as ssh://${target}`];
  if (program !== null && !/^[^\p{Cc}'"`$!\\]+$/u.test(program)) {
    return ["program", "must be a path with no quote, backslash, $ or !"];
  }
  if (!(seconds > 0 && seconds <= LONGEST_CONNECT_SECONDS)) {
    return ["connect_timeout", `must be above 0 and at most ${LONGEST_CONNECT_SECONDS} seconds`];
  }
}

function pathOf({ state }: Context): string {
  return `${state.root}/hosts.json`;
}

function hostsIn(file: Fields | undefined): Host[] {
  const all = file?.object("hosts");
  return Object.keys(all?.values ?? {}).flatMap((name) => {
    const value = all?.any(name);
    if (!all || value === undefined) return [];
    const fields = typeof value === "string" ? undefined : all.object(name);
    const host = {
      name: name.toLowerCase(),
      target: (fields ? fields.text("target") ?? "" : String(value)).trim(),
      cwd: fields?.text("cwd") ?? null,
      program: fields?.text("program") ?? null,
      connect_timeout: Number(fields?.any("connect_timeout") ?? DEFAULT_CONNECT_SECONDS),
    };
    const [key, cause] = faultOf(host) ?? [];
    if (key) throw all.fault(name, `has a ${key} that ${cause}`);
    return host;
  });
}

function unknownKeysIn(file: Fields): string[] {
  const all = file.object("hosts");
  const hosts = Object.keys(all?.values ?? {}).flatMap((name) =>
    typeof all?.any(name) === "string" ? [] : all?.object(name) ?? []
  );
  return [
    ...file.unknownKeyWarnings(["hosts"]),
    ...hosts.flatMap((host) => host.unknownKeyWarnings(["target", "cwd", "program", "connect_timeout"])),
  ];
}

export function readHosts(context: Context): Host[] {
  const file = readSettings(pathOf(context));
  // Warn before validating, since a mistyped key may be why a required one is missing.
  if (file) warnOfFile(context, unknownKeysIn(file));
  return hostsIn(file);
}

export function hostNamed(hosts: readonly Host[], name: string): Host {
  const host = hosts.find((host) => host.name === name.trim().toLowerCase());
  if (host) return host;
  const known = hosts.length > 0 ? `Hosts: ${hosts.map(({ name }) => name).join(", ")}. ` : "";
  throw new AgentgridError("unknown_host", `There is no host named "${name.slice(0, 50)}"`, {
    hint: `${known}Add one: agentgrid hosts add NAME SSH_TARGET`,
  });
}

async function change({ state }: Context, work: () => void): Promise<void> {
  state.create();
  using _lock = await lock(state.lockFile("hosts"));
  work();
}

/** A host with the same name and target is replaced. */
export function addHost(context: Context, { name, ...host }: Host): Promise<void> {
  return change(context, () => {
    const file = readSettings(pathOf(context));
    // In a file of the user's, `web-1` and `web1` are one key.
    const taken = file?.object("hosts")?.spelling(name)?.toLowerCase();
    const known = hostsIn(file).find(({ name }) => name === taken);
    if (known && (known.name !== name || known.target !== host.target)) {
      throw new AgentgridError("host_exists", `The host ${known.name} is already ${known.target}`, {
        hint: `Choose another name, or first run: agentgrid hosts remove ${known.name}`,
      });
    }
    const written = Object.fromEntries(Object.entries(host).filter(([, value]) => value !== null));
    editSettings(pathOf(context), [[["hosts", name], written]], hostsIn);
  });
}

export function removeHost(context: Context, { name }: Host): Promise<void> {
  return change(context, () => editSettings(pathOf(context), [[["hosts", name], undefined]], hostsIn));
}
