import * as z from "zod/mini";
import { isLead } from "../../agents/caller.ts";
import { hasParentAgent } from "../../agents/environment.ts";
import type { Context } from "../../platform/context.ts";
import { AgentgridError, EXIT } from "../../platform/errors.ts";
import { count, defineOperation, described, optionalText, toggle } from "../../platform/operation.ts";
import { isSameProject } from "../../platform/projects.ts";
import { awaitDelivery } from "../../terminal/delivery/results.ts";
import { GRID } from "../../terminal/panes/inputs.ts";
import { normalizeName } from "../../terminal/panes/labels.ts";
import { callerIdOf, selectPanes } from "../../terminal/panes/targets.ts";
import { type AgentInfo, listAgents } from "../../terminal/registry/agents.ts";
import { selectAgent } from "../../terminal/registry/targets.ts";
import { cancelQueuedPrompts, checkMail, PERSON, post, type Posted, type Sender } from "./post.ts";
import { describeMail, type Mail, type MailRow, mailTo, markMail, presentMail, selectMail } from "./store.ts";

const READ_SHOWN = 20;

/** Whatever runs in a grid's pane is that pane, so nothing there can pass for the user. */
function senderOf(context: Context, registry: readonly AgentInfo[]): Sender {
  const callerId = callerIdOf(context, registry.flatMap(({ pane }) => pane ?? []));
  const entry = registry.find(({ record }) => record.id === callerId);
  if (entry) return { kind: "agent", label: entry.label, entry };
  return context.isTool || hasParentAgent(context.env)
    ? { kind: "agent", label: "outside the grid" }
    : { kind: "user", label: "user" };
}

/** In the result, undefined stands for the user. */
function addresseesOf(
  context: Context,
  registry: readonly AgentInfo[],
  { target, grid }: { target: string; grid?: string | undefined },
): (AgentInfo | undefined)[] {
  const allPanes = registry.flatMap(({ pane }) => pane ?? []);
  const found = target.split(",").map((name) => name.trim().replace(/^@/, "")).flatMap((name) => {
    if (PERSON.test(normalizeName(name))) return [undefined];
    if (normalizeName(name) !== "all") return selectAgent(context, registry, { target: name, grid });
    const panes = selectPanes(context, allPanes, { target: name, grid });
    return registry.filter(({ observation, endedAt }) =>
      observation && panes.includes(observation.pane) && endedAt === null
    );
  });
  return [...new Set(found)];
}

const FAILURES = ["gone", "stopped", "refused", "failed", "unconfirmed"];

export const sendOperation = defineOperation({
  effect: "write",
  details:
    "An agent at rest is woken, and a busy one at the end of its turn. Nothing is typed into a shell or a plain command.",
  input: z.object({
    target: described(z.string(), "Labels or ids, `all`, or `user`"),
    text: z.string(),
    quiet: toggle("Only file it"),
    grid: GRID,
  }),
  commandLine: { arguments: ["target"], text: "text", examples: ['mail send API "the schema has changed"'] },
  tool: { details: "It is woken when it is at rest.", renames: { target: "to" } },

  async run(context, input): Promise<{ results: Omit<Posted, "prompt">[] }> {
    const text = checkMail(input.text);
    const registry = await listAgents(context);
    const from = senderOf(context, registry);
    const addressees = addresseesOf(context, registry, input);
    if (addressees.length === 0) {
      throw new AgentgridError("no_recipients", "The grid has no other agent", { hint: "See: agentgrid status" });
    }
    const posted: Posted[] = [];
    for (const to of addressees) {
      posted.push(await post(context, { from, to, text, isQuiet: input.quiet || (to && to === from.entry) }));
    }
    const { results } = await awaitDelivery(context, posted.flatMap(({ prompt }) => prompt ?? []));
    return {
      results: posted.map(({ prompt, ...result }) => {
        const { delivery, reason } = results.find(({ prompt_id }) => prompt_id === prompt?.id) ?? result;
        // A skipped prompt was replaced by one that carries later mail too.
        return { ...result, delivery: delivery === "skipped" ? "queued" : delivery, reason };
      }),
    };
  },
  present: ({ results }) =>
    results.map(({ label, delivery, reason }) => (
      {
        text: `${label}: ${[delivery, reason].filter(Boolean).join("; ")}`,
        tone: FAILURES.includes(delivery) ? "bad" : "plain",
      }
    )),
  exitCode: ({ results }) => results.some(({ delivery }) => FAILURES.includes(delivery)) ? EXIT.failed : EXIT.ok,
});

export const inboxOperation = defineOperation({
  effect: "write",
  details: "It shows unread mail and the latest of the rest. Looking into your own marks it read.",
  input: z.object({ target: optionalText("Whose (default: yours)"), unread: toggle("Only unread mail"), grid: GRID }),
  commandLine: { arguments: ["target"] },
  tool: { details: "", omits: ["target", "grid"] },

  async run(context, { target, grid, unread }): Promise<{ messages: Mail[] }> {
    const registry = await listAgents(context);
    const caller = senderOf(context, registry);
    const owner = target === undefined
      ? caller.entry
      : PERSON.test(normalizeName(target))
      ? undefined
      : selectAgent(context, registry, { target, grid });
    if (target === undefined && caller.kind === "agent" && !owner) return { messages: [] };
    const rows = mailTo(context.store, owner?.ids ?? []);
    const fresh = rows.filter(({ read_at }) => read_at === null);
    if (owner ? owner === caller.entry : caller.kind === "user") {
      markMail(context.store, fresh, "read_at", Date.now());
      cancelQueuedPrompts(context, fresh, "its mail was read from the inbox");
    }
    const shown = rows.filter((message, at) => message.read_at === null || (!unread && at >= rows.length - READ_SHOWN));
    return { messages: shown.map(describeMail) };
  },
  present: ({ messages }) => messages.length > 0 ? presentMail(messages) : ["No mail."],
});

/** A lead agent gets only the mail to or from the agents of its project. */
function latestMail(context: Context, limit: number): MailRow[] {
  const { store, cwd } = context;
  const latest = "ORDER BY mail.id DESC LIMIT ?1";
  if (!isLead(context)) return selectMail(store, latest, limit);
  const projects = store.all<{ project: string }>("SELECT DISTINCT project FROM grids").map(({ project }) => project);
  const isOwn = `EXISTS (SELECT 1 FROM agents JOIN grids ON grids.id = grid_id
    WHERE agents.id IN (from_id, to_id) AND project IN (SELECT value FROM json_each(?2)))`;
  const own = projects.filter((project) => isSameProject(project, cwd));
  return selectMail(store, `WHERE ${isOwn} ${latest}`, limit, JSON.stringify(own));
}

export const logOperation = defineOperation({
  effect: "read",
  input: z.object({ limit: count(100, "How many of the latest") }),
  commandLine: { shortFlags: { n: "limit" } },
  run: (context, { limit }) => ({ messages: latestMail(context, limit).reverse().map(describeMail) }),
  present: ({ messages }) => messages.length > 0 ? presentMail(messages) : ["No mail."],
});
