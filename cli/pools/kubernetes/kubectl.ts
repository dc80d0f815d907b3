// Runs the user's own kubectl, so that each kind of login that their kubeconfig has works.
import { resolve } from "node:path";
import type { Context } from "../../platform/context.ts";
import { findProgram } from "../../platform/files.ts";
import { collect, definedVariables, feed } from "../../platform/programs.ts";
import { abortable } from "../../platform/time.ts";
import { oneLine, PoolError } from "../pool.ts";

const REQUEST_SECONDS = 20;
/** One call may make many requests, and a login plugin may wait for a person who is not there. */
const CALL_SECONDS = 90;

/** It is stored with each job, so its keys must not change. An empty `kubeconfig` is kubectl's default. */
export type Cluster = { kubeconfig: string; context: string; namespace: string };

export interface Answer {
  code: number;
  stdout: string;
  stderr: string;
}

export function failureOf(stderr: string): PoolError {
  // Before its own verdict, kubectl prints warnings and the log lines of its library.
  const cause = [...new Set(stderr.split("\n"))].filter((line) => !/^([EWI]\d{4} |Warning: )/.test(line)).join(" ")
    // The cause comes last, and these would push it out of a line of the log.
    .replace(/error when creating "STDIN": |^error: |(?<="https?:\/\/[^/"]+)\/[^"]*/g, "");
  const hint = /cannot \w+ resource/.test(cause)
    ? "Bind the Role in agentgrid's kubernetes/role.yaml to your user."
    : "Check that `kubectl get jobs` works, in that context and namespace.";
  return new PoolError(`kubectl: ${oneLine(cause.trim() || stderr)}`, hint);
}

async function run(context: Context, kubeconfig: string, args: string[], input?: string): Promise<Answer> {
  if (!findProgram("kubectl", context.env.PATH, "/")) {
    throw new PoolError("kubectl is not installed", "Install it: https://kubernetes.io/docs/tasks/tools/");
  }
  const signal = AbortSignal.any([context.signal, AbortSignal.timeout(CALL_SECONDS * 1000)]);
  const child = new Deno.Command("kubectl", {
    args,
    cwd: "/",
    clearEnv: true,
    // Preferences in a kuberc file could have it ask before it deletes.
    env: definedVariables({ ...context.env, KUBECONFIG: kubeconfig || undefined, KUBERC: "off" }),
    stdin: input === undefined ? "null" : "piped",
    stdout: "piped",
    stderr: "piped",
    // In a group of its own, it does not get the terminal's Ctrl-C.
    detached: true,
    signal,
  }).spawn();
  if (input !== undefined) feed(child, input);
  const { code, stdout, stderr } = await abortable(collect(child), signal).catch((error) => {
    throw signal.aborted && !context.signal.aborted ? failureOf(`no answer within ${CALL_SECONDS} s`) : error;
  });
  return { code, stdout: new TextDecoder().decode(stdout), stderr: new TextDecoder().decode(stderr) };
}

/** The context and namespace that are wanted, or else the current ones. It reads only the kubeconfig. */
export async function currentCluster(
  context: Context,
  wanted: Record<"context" | "namespace", string | undefined>,
): Promise<Cluster> {
  const kubeconfig = (context.env.KUBECONFIG ?? "").split(":").filter(Boolean)
    .map((path) => resolve(context.cwd, path)).join(":");
  const view = ["config", "view", "--minify", "--output=jsonpath={.contexts[0]}", `--context=${wanted.context ?? ""}`];
  const { code, stdout, stderr } = await run(context, kubeconfig, view);
  if (code !== 0) {
    const hint = "Choose one of `kubectl config get-contexts`: agentgrid config set kubernetes.context NAME";
    throw new PoolError(`the kubeconfig has no such context (${oneLine(stderr)})`, hint);
  }
  const found: { name: string; context: { namespace?: string } } = JSON.parse(stdout);
  return { kubeconfig, context: found.name, namespace: wanted.namespace ?? (found.context.namespace || "default") };
}

export class Kubectl {
  readonly #context: Context;
  readonly #cluster: Cluster;

  constructor(context: Context, cluster: Cluster) {
    this.#context = context;
    this.#cluster = cluster;
  }

  /** It goes on past an object that is refused. Its output names each that was created. */
  create(items: readonly object[], ...flags: string[]): Promise<Answer> {
    const list = JSON.stringify({ apiVersion: "v1", kind: "List", items });
    return this.#attempt(["create", "--filename=-", "--validate=false", "--output=name", ...flags], list);
  }

  async list<Item>(kinds: string, selector: string): Promise<Item[]> {
    return JSON.parse(await this.#run(["get", kinds, selector, "--output=json"])).items;
  }

  /** The cluster then deletes their pods, each of which gets SIGTERM and its grace period. */
  async deleteJobs(names: readonly string[], ...flags: string[]): Promise<void> {
    await this.#run(["delete", "jobs.batch", ...names, "--ignore-not-found", "--wait=false", ...flags]);
  }

  async #run(args: string[]): Promise<string> {
    const { code, stdout, stderr } = await this.#attempt(args);
    if (code === 0) return stdout;
    throw failureOf(stderr);
  }

  #attempt(args: string[], input?: string): Promise<Answer> {
    const { kubeconfig, context, namespace } = this.#cluster;
    const where = [`--context=${context}`, `--namespace=${namespace}`, `--request-timeout=${REQUEST_SECONDS}s`];
    return run(this.#context, kubeconfig, [...args, ...where], input);
  }
}
