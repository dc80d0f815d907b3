import { type Context, derive } from "../../platform/context.ts";
import { AgentgridError, messageOf, usageError } from "../../platform/errors.ts";
import { pause } from "../../platform/time.ts";
import { agentUrl } from "../hub/card.ts";
import { startHub } from "../hub/serve.ts";
import { lastHubAddress, localHubUrl } from "../local_hub.ts";
import type { Project } from "./project.ts";
import { checkAgent, openWorkerContext, register, type Registration } from "./register.ts";
import { syncTeamRoom } from "./teams.ts";
import { checkToolRules } from "./tool_rules.ts";
import { Worker } from "./worker.ts";
import type { WorkerContext } from "./worker_context.ts";

const TAKE_OVER_POLL_MS = 1000;
/** They are the owner's, and no agent's business. */
const WITHHELD = ["GRID_INVITE", "A2A_TOKEN"];

export interface Ready {
  url: string;
  agents: { name: string; url: string; claim_code: string | null }[];
}

export interface RunOptions extends Registration {
  port: number | undefined;
  onReady(ready: Ready): void | Promise<void>;
}

/** Where another process runs this state folder's hub, that one is used, and taken over if it stops. */
async function embedHub(context: Context, port: number | undefined, stack: AsyncDisposableStack): Promise<void> {
  if (stack.use(await startHub(context, { port, isEmbedded: true }))) return;
  const url = localHubUrl(context.state);
  if (port && url && new URL(url).port !== String(port)) {
    throw new AgentgridError("hub_running", `A hub is running already, at ${url}`, {
      hint: "Leave out --port to use that one, or give these agents a state folder of their own with AGENTGRID_HOME.",
    });
  }
  // A separate hub has to be restarted by its own command, which knows its address and certificate.
  if (!lastHubAddress(context.state)?.isEmbedded) return;
  const ending = new AbortController();
  const takenOver = (async () => {
    while (!ending.signal.aborted) {
      await pause(TAKE_OVER_POLL_MS, ending.signal);
      const hub = ending.signal.aborted
        ? undefined
        : await startHub(context, { isEmbedded: true }).catch(() => undefined);
      if (hub) return hub;
    }
  })();
  stack.defer(async () => {
    ending.abort();
    await (await takenOver)?.[Symbol.asyncDispose]();
  });
}

/** Runs agents until the context's signal aborts, or none is left. */
export async function runAgents(caller: Context, { agents, teams }: Project, options: RunOptions): Promise<never> {
  const env = Object.fromEntries(Object.entries(caller.env).filter(([name]) => !WITHHELD.includes(name)));
  const context = derive(caller, { env });
  const duplicate = agents.find(({ name }, at) => agents.findIndex((other) => other.name === name) < at);
  if (duplicate) throw usageError(`Two agents are called ${duplicate.name}`, "Letter case does not tell names apart.");
  for (const agent of agents) await checkAgent(context, agent);

  await using stack = new AsyncDisposableStack();
  const workers: WorkerContext[] = [];
  for (const agent of agents) {
    const teammates = agents.filter(({ hubUrl }) => hubUrl === agent.hubUrl).map(({ name }) => name);
    workers.push(await openWorkerContext(context, agent, { ...options, teammates, stack }));
  }
  for (const worker of workers) checkToolRules(worker, options.networkTools);
  if (agents.some(({ hubUrl }) => hubUrl === undefined)) await embedHub(context, options.port, stack);
  const codes: (string | null)[] = [];
  for (const worker of workers) {
    codes.push(await register(worker, options.invitation ?? (caller.env.GRID_INVITE || undefined)));
  }
  for (const [team, members] of teams) await syncTeamRoom(workers, team, members);

  const hubOf = (at: number): string => agents[at]?.hubUrl ?? lastHubAddress(context.state)?.url ?? "";
  const ready = agents.map(({ name }, at) => ({ name, url: agentUrl(hubOf(at), name), claim_code: codes[at] ?? null }));
  // A request for zero tasks marks each agent as online.
  for (const { hub } of workers) await hub.call("work_take", { running: [], room: 0 });
  await options.onReady({ url: hubOf(0), agents: ready });
  for (const [at, { url, claim_code }] of ready.entries()) workers[at]?.emit({ type: "ready", url, claim_code });

  const failures = await Promise.all(workers.map((worker) =>
    new Worker(worker).run().catch((error) => {
      if (!context.signal.aborted) worker.emit({ type: "warning", text: `It has stopped: ${messageOf(error)}` });
      return error;
    })
  ));
  context.signal.throwIfAborted();
  throw failures[0];
}
