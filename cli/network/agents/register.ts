// Readying an agent: its checks, its key, its tools, and its place on the hub.
import type { AgentEvent } from "../../../sdk/index.d.ts";
import { loadHeadless } from "../../agents/headless_run.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, asAgentgridError, messageOf } from "../../platform/errors.ts";
import { findProgram, makeFolder } from "../../platform/files.ts";
import { tryLock } from "../../platform/locks.ts";
import { importUserModule } from "../../platform/user_modules.ts";
import { HubClient } from "../client.ts";
import { identityIn } from "../identity.ts";
import { digestOf } from "../../platform/digest.ts";
import { localHubUrl } from "../local_hub.ts";
import { isSettled } from "../protocol.ts";
import type { NetworkAgent } from "./config.ts";
import { served, type ServedTool } from "./custom_tools.ts";
import { Journal } from "./journal.ts";
import { ToolModules } from "./tool_modules.ts";
import type { OfferTools, WorkerContext } from "./worker_context.ts";

/** A hub that cannot be reached at the start is likely a wrong address. Later it is waited for. */
const FIRST_CONTACT_MS = 10_000;

export interface Registration {
  /** The command line that starts agentgrid. */
  command: readonly string[];
  invitation: string | undefined;
  offerTools: OfferTools;
  /** The names of the tools in the toolset `network`. */
  networkTools: readonly string[];
  onEvent(event: AgentEvent): void;
}

/** Makes a safe folder name of a user's name for an agent or project. Different names give different folders. */
function folderName(name: string): string {
  return /^[a-z0-9][\w-]{0,63}$/.test(name) ? name : `_${digestOf(name, "base64url").slice(0, 16)}`;
}

/** Throws unless the agent's CLI is there, and can enforce its settings. */
export async function checkAgent({ env, cwd }: Context, agent: NetworkAgent): Promise<void> {
  if (agent.handler) return;
  const { name, title, installCommand } = agent.adapter;
  const { unenforceable } = await loadHeadless(agent.adapter);
  const [stray] = unenforceable({ ...agent.turn, allowedTools: agent.builtIn }).filter((one) =>
    one.startsWith("allowed_tools")
  );
  if (stray) {
    throw agent.fault("tools", `has a name that is neither a module nor a built-in tool${stray.replace(/^\w+/, "")}`);
  }
  const [refusal] = unenforceable(agent.turn);
  const [, key, cause] = /^(\w+): (.*)/s.exec(refusal ?? "") ?? [];
  if (refusal) throw agent.fault(key ?? "agent", `cannot be enforced: ${cause ?? refusal}`);
  if (findProgram(name, env.PATH, cwd)) return;
  throw new AgentgridError("agent_missing", `${agent.name} needs ${title}, which is not installed`, {
    hint: `Run: ${installCommand}`,
  });
}

async function listenerOf({ onMessage, fault }: NetworkAgent): Promise<(event: AgentEvent) => unknown> {
  if (typeof onMessage !== "string") return onMessage ?? (() => {});
  const { default: listener } = await importUserModule(onMessage);
  if (typeof listener === "function") return listener as (event: AgentEvent) => unknown;
  throw fault("on_message", `is ${onMessage}, whose default export is no function`);
}

async function customToolsOf(agent: NetworkAgent, modules: ToolModules): Promise<ServedTool[]> {
  const tools = [...agent.tools.map(served), ...await modules.list()];
  const names = tools.map(({ definition }) => definition.name);
  const duplicate = names.find((name, at) => names.indexOf(name) < at);
  if (duplicate) throw agent.fault("tools", `has two tools called ${duplicate}`);
  return tools;
}

/** Those who are members of a hub themselves need no invitation for their agents. */
async function join({ context, agent, hub }: WorkerContext, given: string | undefined): Promise<void> {
  const request = { name: agent.name, kind: "agent" } as const;
  const patient = hub.with({ retryMs: FIRST_CONTACT_MS });
  try {
    await patient.call("join", { ...request, invitation: given });
  } catch (error) {
    if (given !== undefined || asAgentgridError(error).code !== "not_invited") throw error;
    const person = await clientOf(context, agent, context.state.network);
    await patient.call("join", { ...request, ...await person.call("invite_agent", {}) });
  }
}

async function clientOf({ state, signal }: Context, { hubUrl }: NetworkAgent, keyFolder: string): Promise<HubClient> {
  const membership = { identity: await identityIn(keyFolder), locate: () => hubUrl ?? localHubUrl(state) };
  return new HubClient(membership, { signal, retryMs: Infinity });
}

/** Its lock, journal and tool processes are released with `stack`. */
export async function openWorkerContext(
  context: Context,
  agent: NetworkAgent,
  { stack, teammates, command, offerTools, onEvent }: Registration & Pick<WorkerContext, "teammates"> & {
    stack: AsyncDisposableStack;
  },
): Promise<WorkerContext> {
  const folder = `${context.state.network}/agents/${folderName(agent.project)}/${folderName(agent.name)}`;
  makeFolder(folder);
  if (!stack.use(tryLock(`${folder}/lock`))) {
    throw new AgentgridError("agent_running", `${agent.name} of ${agent.project} is running already`, {
      hint: "Stop the other, or give this one another name.",
    });
  }
  const modules = stack.use(new ToolModules(agent.toolModules, { command, env: context.env, cwd: agent.root }));
  const listener = await listenerOf(agent);
  return {
    context,
    agent,
    folder,
    teammates,
    hub: await clientOf(context, agent, folder),
    journal: stack.use(new Journal(context.state, folder)),
    headless: await loadHeadless(agent.adapter),
    customTools: await customToolsOf(agent, modules),
    offerTools,
    emit(part): void {
      const event = { ...part, agent: agent.name };
      onEvent(event);
      Promise.try(listener, event).catch((error) =>
        onEvent({ type: "warning", agent: agent.name, text: `on_message: ${messageOf(error)}` })
      );
    },
  };
}

/** Returns the code by which its owner has to claim it, if any. */
export async function register(worker: WorkerContext, invitation: string | undefined): Promise<string | null> {
  const { hub, agent: { name, profile, initialPrompt } } = worker;
  await join(worker, invitation);
  const { claim_code } = await hub.call("register", profile);
  if (initialPrompt) {
    // The hub will hand out again an initial prompt that an earlier start left unfinished.
    const { tasks } = await hub.call("task_list", { box: "sent", state: "open", limit: 1000 });
    const isPending = tasks.some(({ to, state }) => to === name && !isSettled(state));
    if (!isPending) await hub.call("task_send", { to: name, text: initialPrompt });
  }
  return claim_code;
}
