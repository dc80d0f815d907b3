/**
 * Loopback stand-in for the E2B control API and the in-sandbox daemon (envd), for tests.
 * Covers Sandbox.create / list / connect / getInfo / setTimeout / kill, a pause at the timeout, commands.run / kill and files.write / read
 * (e2b 2.52).
 *
 * It isolates nothing: commands run on the host, in one temporary folder per sandbox.
 * File paths and `cwd` map into that folder, with /home/user as its root; paths inside
 * command text do not, so test commands use relative paths. Its replies follow the SDK's source, not a capture.
 */
import { Buffer } from "node:buffer";
import { dirname, join, resolve } from "node:path";
import { signalAllOn } from "./pools.ts";
import { until } from "./world.ts";

const HOME = "/home/user";
const END_OF_STREAM = 2;

interface Box {
  root: string;
  token: string;
  envs: Record<string, string>;
  /** What the control API says about it. */
  info: { metadata: Record<string, string>; state: string };
  autoPause: boolean;
  pausing?: Promise<void>;
  children: Map<number, Deno.ChildProcess>;
}

export interface E2bMock {
  /** Both URLs, since each falls back to the real service on its own. */
  env: Record<string, string>;
  /** "METHOD /path" of every request, in order. */
  requests: string[];
  /** Ids of the sandboxes that have not been killed. */
  live(): string[];
  /** By a template's name, the variables that stand for what is installed in it. */
  templates: Record<string, Record<string, string>>;
  destroy(id: string): Promise<boolean>;
  /** As when its lease runs out: it is paused if it was made so, and else killed. */
  expire(id: string): Promise<unknown>;
  close(): Promise<void>;
}

/** Connect envelope: one flag byte, a big-endian 32-bit length, then JSON. */
function frame(message: unknown, flags = 0): Uint8Array {
  const json = Buffer.from(JSON.stringify(message));
  const head = Buffer.alloc(5);
  head.writeUInt8(flags, 0);
  head.writeUInt32BE(json.length, 1);
  return Buffer.concat([head, json]);
}

function fail(
  status: number,
  message: string,
  code: number | string = status,
): Response {
  return Response.json({ code, message }, { status });
}

function hostPath(box: Box, path: string): string {
  const absolute = resolve(HOME, path);
  const inHome = absolute === HOME || absolute.startsWith(`${HOME}/`);
  return join(box.root, inHome ? absolute.slice(HOME.length) : absolute);
}

/** Every command leads its own process group, so this also ends what it started. */
function killGroup(pid: number): void {
  try {
    Deno.kill(-pid, "SIGKILL");
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

async function startProcess(box: Box, request: Request): Promise<Response> {
  const body = Buffer.from(await request.arrayBuffer());
  const { process: spec } = JSON.parse(body.subarray(5).toString());
  const child = new Deno.Command(spec.cmd, {
    // The SDK sends ["-l", "-c", command]; a login shell would read the host's profile.
    args: spec.args[0] === "-l" ? spec.args.slice(1) : spec.args,
    cwd: hostPath(box, spec.cwd ?? HOME),
    clearEnv: true,
    env: {
      PATH: "/usr/local/bin:/usr/bin:/bin",
      HOME: box.root,
      ...box.envs,
      ...spec.envs,
    },
    detached: true,
    stdin: "null",
    stdout: "piped",
    stderr: "piped",
  }).spawn();
  box.children.set(child.pid, child);

  let open = true;
  const events = new ReadableStream<Uint8Array>({
    async start(controller) {
      const send = (message: unknown, flags = 0) => {
        if (open) controller.enqueue(frame(message, flags));
      };
      const pump = async (name: "stdout" | "stderr") => {
        for await (const chunk of child[name]) {
          send({
            event: { data: { [name]: Buffer.from(chunk).toString("base64") } },
          });
        }
      };
      send({ event: { start: { pid: child.pid } } });
      const [{ code, signal }] = await Promise.all([
        child.status,
        pump("stdout"),
        pump("stderr"),
      ]);
      box.children.delete(child.pid);
      const status = signal ? `signal: ${signal}` : `exit status ${code}`;
      const error = code === 0 ? undefined : status;
      send({
        event: {
          end: { exitCode: signal ? -1 : code, exited: !signal, status, error },
        },
      });
      send({}, END_OF_STREAM);
      if (open) controller.close();
    },
    cancel() {
      open = false;
    },
  });
  return new Response(events, {
    headers: { "content-type": "application/connect+json" },
  });
}

async function writeFiles(
  box: Box,
  request: Request,
  path: string | null,
): Promise<Response> {
  const uploads: [string, Blob][] = [];
  if (request.headers.get("content-type")?.startsWith("multipart/")) {
    for (const file of (await request.formData()).getAll("file") as File[]) {
      uploads.push([path ?? file.name, file]);
    }
  } else if (path) {
    uploads.push([path, await request.blob()]);
  }
  const written = [];
  for (const [name, blob] of uploads) {
    const target = hostPath(box, name);
    await Deno.mkdir(dirname(target), { recursive: true });
    await Deno.writeFile(target, new Uint8Array(await blob.arrayBuffer()));
    written.push({
      name: name.split("/").pop(),
      type: "file",
      path: resolve(HOME, name),
    });
  }
  return Response.json(written);
}

/** `intercept` sees each request first, and may hold it up or answer it. */
export function startE2bMock(intercept?: (route: string, request: Request) => unknown): E2bMock {
  const apiKey = `e2b_${crypto.randomUUID().replaceAll("-", "")}`;
  const boxes = new Map<string, Box>();
  const requests: string[] = [];
  const templates = {};

  async function destroy(id: string): Promise<boolean> {
    const box = boxes.get(id);
    if (!box) return false;
    boxes.delete(id);
    const children = [...box.children.values()];
    for (const child of children) killGroup(child.pid);
    await Promise.all(children.map((child) => child.status));
    await until("the sandbox is gone", () => {
      // A pool's worker has left the group of the command that started it.
      if (box.info.metadata.agentgrid_job) signalAllOn({ home: box.root }, "SIGKILL");
      return Deno.remove(box.root, { recursive: true }).then(() => true, () => false);
    });
    return true;
  }

  function expire(id: string): Promise<unknown> {
    const box = boxes.get(id);
    if (!box.autoPause) return destroy(id);
    box.info.state = "paused";
    const commands = [...box.children.values()].map((child) => child.status);
    return box.pausing = Promise.all(commands).then(() => signalAllOn({ home: box.root }, "SIGSTOP"));
  }

  async function resume(box: Box): Promise<void> {
    await box.pausing;
    signalAllOn({ home: box.root }, "SIGCONT");
    box.info.state = "running";
  }

  async function control(request: Request, route: string): Promise<Response> {
    if (request.headers.get("x-api-key") !== apiKey) {
      return fail(401, "invalid API key");
    }
    if (route === "POST /v2/sandboxes") {
      const { templateID, envVars = {}, metadata = {}, autoPause } = await request.json();
      const sandboxID = crypto.randomUUID().slice(0, 8);
      const token = crypto.randomUUID();
      const root = await Deno.makeTempDir({ prefix: "e2b-mock-" });
      const startedAt = new Date().toISOString();
      const info = { sandboxID, templateID, envdVersion: "0.6.2", metadata, state: "running", startedAt };
      boxes.set(sandboxID, {
        root,
        token,
        info,
        autoPause,
        envs: { ...templates[templateID], ...envVars },
        children: new Map(),
      });
      return Response.json({ ...info, envdAccessToken: token }, { status: 201 });
    }
    if (route === "GET /v2/sandboxes") {
      const wanted = [...new URLSearchParams(new URL(request.url).searchParams.get("metadata") ?? "")];
      const matches = ({ metadata }) =>
        wanted.every(([key, value]) => metadata[decodeURIComponent(key)] === decodeURIComponent(value));
      return Response.json([...boxes.values()].map(({ info }) => info).filter(matches).reverse());
    }
    const asked = route.match(/^(?:GET |POST \/v2)\/sandboxes\/([^/]+)(?:\/connect)?$/)?.[1];
    if (asked) {
      const box = boxes.get(asked);
      if (route.endsWith("/connect") && box?.info.state === "paused") await resume(box);
      return box ? Response.json({ ...box.info, envdAccessToken: box.token }) : fail(404, "no such sandbox");
    }
    const renewed = route.match(/^POST \/sandboxes\/([^/]+)\/timeout$/)?.[1];
    if (renewed) {
      return boxes.get(renewed)?.info.state === "running"
        ? new Response(null, { status: 204 })
        : fail(404, "no such sandbox");
    }
    const id = route.match(/^DELETE \/sandboxes\/([^/]+)$/)?.[1];
    if (!id) return fail(501, `not mocked: ${route}`);
    return await destroy(id) ? new Response(null, { status: 204 }) : fail(404, "no such sandbox");
  }

  async function envd(
    request: Request,
    route: string,
    id: string,
  ): Promise<Response> {
    const box = boxes.get(id);
    if (box?.info.state !== "running") return fail(502, "sandbox is not running", "unavailable");
    if (request.headers.get("x-access-token") !== box.token) {
      return fail(401, "invalid access token", "unauthenticated");
    }
    const path = new URL(request.url).searchParams.get("path");
    switch (route) {
      case "GET /health":
        return new Response(null, { status: 204 });
      case "POST /files":
        return await writeFiles(box, request, path);
      case "GET /files":
        return await Deno.readFile(hostPath(box, path ?? "")).then(
          (bytes) => new Response(bytes),
          () => fail(404, `no such file: ${path}`),
        );
      case "POST /process.Process/Start":
        return await startProcess(box, request);
      case "POST /process.Process/SendSignal": {
        const { pid } = (await request.json()).process;
        if (!box.children.has(pid)) {
          return fail(404, "no such process", "not_found");
        }
        killGroup(pid);
        return Response.json({});
      }
      default:
        return fail(501, `not mocked: ${route}`, "unimplemented");
    }
  }

  const server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      const route = `${request.method} ${new URL(request.url).pathname}`;
      requests.push(route);
      const answer = await intercept?.(route, request);
      if (answer instanceof Response) return answer;
      const id = request.headers.get("e2b-sandbox-id");
      return id ? envd(request, route, id) : control(request, route);
    },
  );
  const url = `http://127.0.0.1:${server.addr.port}`;
  return {
    env: { E2B_API_KEY: apiKey, E2B_API_URL: url, E2B_SANDBOX_URL: url },
    requests,
    templates,
    destroy,
    expire,
    live: () => [...boxes.keys()],
    async close() {
      await Promise.all([...boxes.keys()].map(destroy));
      await server.shutdown();
    },
  };
}
