import { hostNamed, readHosts } from "../hosts/hosts.ts";
import type { Context } from "../platform/context.ts";
import type { Pool } from "./pool.ts";

/** It connects to nothing yet, and throws if the pool is not set up. A host of that name comes before a service. */
export async function openPool(context: Context, name: string, repository: string): Promise<Pool> {
  const hosts = readHosts(context);
  const service = hosts.some((host) => host.name === name) ? undefined : name;
  if (service === "kubernetes") return await (await import("./kubernetes/pool.ts")).openKubernetes(context, repository);
  if (service === "e2b") return (await import("./e2b/pool.ts")).openE2b(context, repository);
  const { SshPool } = await import("./ssh.ts");
  return new SshPool(context, hostNamed(hosts, name), repository);
}
