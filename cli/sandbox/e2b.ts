import { CommandExitError, type CommandHandle, type ConnectionOpts, Sandbox as Vm } from "e2b";
import type { Context, Output } from "../platform/context.ts";
import { AgentgridError } from "../platform/errors.ts";
import { abortable, delay } from "../platform/time.ts";
import type { Backend } from "./backend.ts";
import { explain, wrongKey } from "./e2b_errors.ts";
import type { Sandbox, Variables } from "./sandbox.ts";
import { Tail } from "./tail.ts";
import { type Tree, unreadable } from "./upload.ts";

/** How long the end of a run waits for a VM that is still booting, and then for its destruction. */
const GRACE_MS = 15_000;
/** The life of a VM whose run has no limit of its own. It is renewed, since E2B refuses one beyond the user's plan. */
const LEASE_SECONDS = 600;
const RENEWAL_MS = 60_000;
/** In the VM's home folder. */
const ARCHIVE = ".agentgrid-transfer.gz";

/** Runs in the SDK's login shell. The line comes as a variable, since quoting could take it past the system's limit. */
const RUN_LINE = [
  "command -p mkdir -p work && cd ./work || exit",
  // The login shell's profile has set PATH anew.
  'PATH=${AGENTGRID_PATH-$PATH}; set -- "$AGENTGRID_LINE"; unset AGENTGRID_LINE AGENTGRID_PATH',
  // This shell stays, with stderr silenced, to turn death by a signal into 128 + N. E2B would report -1.
  'exec 3>&2 2>/dev/null; /bin/bash -c -- "$1" 2>&3 3>&-; exit $?',
].join("; ");

type Settings = Backend & { name: "e2b" };

function leftRunning(what: string, { limitSeconds }: Settings): AgentgridError {
  const when = limitSeconds ? `${limitSeconds} s after its start` : `within ${LEASE_SECONDS} s`;
  return new AgentgridError("sandbox_not_destroyed", what, {
    hint: `E2B ends it ${when}. To end it sooner, see https://e2b.dev/dashboard.`,
  });
}

async function destroy(vm: Vm, settings: Settings): Promise<void> {
  const signal = AbortSignal.timeout(GRACE_MS);
  for (let attempt = 1;; attempt++) {
    try {
      return void await vm.kill({ signal });
    } catch (error) {
      if (attempt === 3 || signal.aborted) {
        throw leftRunning(
          `The VM ${vm.sandboxId} was not destroyed: ${explain(error, settings.key).message}`,
          settings,
        );
      }
      await delay(250 * attempt);
    }
  }
}

/** The options that each call of the SDK takes. */
export function connectionOf(env: Context["env"], key: string): ConnectionOpts {
  if (!/^[!-~]+$/.test(key)) throw wrongKey();
  return {
    apiKey: key,
    domain: env.E2B_DOMAIN,
    apiUrl: env.E2B_API_URL,
    sandboxUrl: env.E2B_SANDBOX_URL,
    // E2B_DEBUG would have the SDK skip the VM, and run the command through a daemon on this machine.
    debug: false,
  };
}

async function boot({ env, signal, notice }: Context, settings: Settings): Promise<Vm> {
  const connection = connectionOf(env, settings.key);
  signal.throwIfAborted();
  // The request is not cancelled with the run: its answer is the only way to learn which VM to destroy.
  const abandon = new AbortController();
  const booting = Vm.create(settings.template ?? "base", {
    ...connection,
    timeoutMs: (settings.limitSeconds ?? LEASE_SECONDS) * 1000,
    allowInternetAccess: settings.hasNetwork,
    signal: abandon.signal,
  });
  try {
    return await abortable(booting, signal);
  } catch (error) {
    if (!signal.aborted) throw explain(error, settings.key);
  }
  notice?.("Waiting for the VM to boot, in order to destroy it");
  const vm = await abortable(booting.catch(() => undefined), AbortSignal.timeout(GRACE_MS)).catch(() => {
    abandon.abort();
    const { message, hint } = leftRunning("E2B has not answered, and may yet start a VM", settings);
    const { code, exitCode } = signal.reason instanceof AgentgridError
      ? signal.reason
      : { code: "interrupted", exitCode: 1 };
    throw new AgentgridError(code, message, { hint, exitCode });
  });
  if (vm) await destroy(vm, settings);
  throw signal.reason;
}

async function sendArchive(vm: Vm, { root, entries }: Tree, signal: AbortSignal): Promise<void> {
  const { Pack } = await import("tar");
  const pack = new Pack({ cwd: root, noDirRecurse: true, portable: true, strict: true });
  // A fault on our side would otherwise come back from the request, and look like E2B's.
  const fault = new Promise((_, reject) => pack.on("error", (error) => reject(unreadable(error))));
  for (const { path } of entries) pack.add(`./${path}`);
  const archive = ReadableStream.from(pack.end() as AsyncIterable<Uint8Array<ArrayBuffer>>)
    .pipeThrough(new CompressionStream("gzip"));
  await Promise.race([fault, vm.files.write(ARCHIVE, archive, { signal, requestTimeoutMs: 0 })]);
}

/** Renews the lease until the function that it returns is called. */
function keepAlive(vm: Vm): () => void {
  const stopped = new AbortController();
  // A failed renewal is ignored, since several more follow before the lease runs out.
  const renew = (): void => void vm.setTimeout(LEASE_SECONDS * 1000, { signal: stopped.signal }).catch(() => {});
  const timer = setInterval(renew, RENEWAL_MS);
  renew();
  return () => {
    clearInterval(timer);
    stopped.abort();
  };
}

/** A fresh microVM. Should we be killed, E2B itself ends it at the limit, or when its lease runs out. */
export async function startE2b(context: Context, settings: Settings): Promise<Sandbox> {
  const { signal } = context;
  const vm = await boot(context, settings);
  const stopRenewing = settings.limitSeconds ? undefined : keepAlive(vm);
  const explained = <T>(work: Promise<T>): Promise<T> =>
    abortable(work, signal).catch((error) => {
      throw signal.aborted ? signal.reason : explain(error, settings.key);
    });

  async function run(line: string, variables: Variables, output: Output): Promise<number> {
    let handle: CommandHandle | undefined = undefined;
    const passTo = (stream: "stdout" | "stderr") => (text: string) => {
      // The SDK keeps all output, with no option against it, until memory or the length of a string runs out.
      if (handle) Object.assign(handle, { _stdout: "", _stderr: "" });
      return output(stream, new TextEncoder().encode(text));
    };
    const envs = { ...variables, AGENTGRID_LINE: line, ...("PATH" in variables && { AGENTGRID_PATH: variables.PATH }) };
    const listeners = { onStdout: passTo("stdout"), onStderr: passTo("stderr") };
    handle = await vm.commands.run(RUN_LINE, { background: true, envs, timeoutMs: 0, signal, ...listeners });
    const { exitCode } = await handle.wait().catch((error) => {
      if (error instanceof CommandExitError) return error;
      throw error;
    });
    return exitCode < 0 ? 137 : exitCode;
  }

  async function upload(tree: Tree): Promise<void> {
    await sendArchive(vm, tree, signal);
    const errorOutput = new Tail(300);
    if (await run(`tar -xzf ~/${ARCHIVE} && rm ~/${ARCHIVE}`, {}, (_, bytes) => errorOutput.add(bytes)) === 0) return;
    throw new AgentgridError("upload_failed", `The VM could not unpack the upload: ${errorOutput.text.trim()}`, {
      hint: "The template needs tar, gzip and room for the files.",
    });
  }

  // The SDK decodes output as text, so bytes have to travel as a file.
  async function fetch(line: string, output: Output): Promise<number> {
    const exitCode = await run(`set -o pipefail; { ${line}; } | gzip -1 >~/${ARCHIVE}`, {}, output);
    const stream = await vm.files.read(ARCHIVE, { format: "stream", signal }) as ReadableStream<
      Uint8Array<ArrayBuffer>
    >;
    for await (const bytes of stream.pipeThrough(new DecompressionStream("gzip"))) await output("stdout", bytes);
    return exitCode;
  }

  return {
    id: vm.sandboxId,
    upload: (tree) => explained(upload(tree)),
    run: (line, variables, output) => explained(run(line, variables, output)),
    fetch: (line, output) => explained(fetch(line, output)),
    destroy() {
      stopRenewing?.();
      return destroy(vm, settings);
    },
  };
}
