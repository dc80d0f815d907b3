import * as z from "zod/mini";
import { isLead } from "../agents/caller.ts";
import type { Context } from "../platform/context.ts";
import { maskCredentials } from "../platform/credentials.ts";
import { AgentgridError, EXIT, refusal, usageError } from "../platform/errors.ts";
import { projectOf } from "../platform/git/repository.ts";
import { count, defineOperation, optionalText, toggle } from "../platform/operation.ts";
import { cutToWidth } from "../platform/text_width.ts";
import { ageOf, isoSeconds } from "../platform/time.ts";
import type { View } from "../platform/view.ts";
import { isRestrictedToProject } from "../terminal/leads/guards.ts";
import { checkLabel, firstFree, normalizeName } from "../terminal/panes/labels.ts";
import { listPanes } from "../terminal/panes/listing.ts";
import { callerAmong, selectPanes } from "../terminal/panes/targets.ts";
import { type Agent, describe, presentAgents } from "../terminal/status/describe.ts";
import { observeAgents } from "../terminal/status/observe.ts";
import { BADGES, type Status } from "../terminal/status/statuses.ts";
import { lockLaunches } from "../terminal/windows/tmux_sessions.ts";
import { adopt, findAdoptable, release } from "./adoption.ts";
import { topicOf } from "./brief.ts";
import { recentConversations } from "./lookup.ts";

const TITLE_WIDTH = 60;
const LIMIT = count(15, "The most conversations to list");

interface Listing {
  adoptable: { pane: string; ref: string; agent: string; status: Status; cwd: string; conversation: string | null }[];
  conversations: {
    id: string;
    agent: string;
    cwd: string;
    updated_at: string;
    title: string;
    /** The pane that it is open in. */
    pane: string | null;
  }[];
}

async function list(context: Context, limit: number): Promise<Listing> {
  const allPanes = await listPanes(context);
  const isRestricted = await isRestrictedToProject(context);
  const adoptable = (await findAdoptable(context, allPanes))
    .filter(({ agent }) => !isRestricted || projectOf(agent.probe.cwd) === projectOf(context.cwd))
    .map(({ pane, agent: { adapter, probe, conversation = null }, status }) => (
      { pane: pane.id, ref: pane.ref, agent: adapter.name, status, cwd: probe.cwd, conversation }
    ));
  const open = new Map([
    ...allPanes.filter(({ published }) => !published.exit).map(({ record, id }) => [record.conversation, id] as const),
    ...adoptable.map(({ conversation, pane }) => [conversation, pane] as const),
  ]);
  const conversations = await Array.fromAsync(
    await recentConversations(context, limit),
    async ({ id, adapter: agent, place: { cwd }, updatedAt, firstPrompt }) => {
      const words = (await maskCredentials(topicOf(firstPrompt).slice(0, 2000))).replace(/[\s\p{Cc}]+/gu, " ").trim();
      const title = cutToWidth(words, TITLE_WIDTH);
      return { id, agent, cwd, updated_at: isoSeconds(updatedAt), title, pane: open.get(id) ?? null };
    },
  );
  return { adoptable, conversations };
}

function presentListing({ adoptable, conversations }: Listing): View {
  return [
    ...adoptable.length === 0 ? ["No agent runs in a pane of your own."] : [
      "Agents in your own panes. Take one in with: agentgrid adopt PANE",
      {
        columns: ["Pane", "Where", "Agent", "Status", "Folder"],
        rows: adoptable.map(({ pane, ref, agent, status, cwd }) => [pane, ref, agent, BADGES[status], cwd]),
      },
    ],
    "",
    ...conversations.length === 0 ? ["This project has had no conversation."] : [
      "Recent conversations of this project. Go on in one with: agentgrid resume ID",
      // An id has to be whole to be of use, so it is not in a table, whose cells are cut to fit.
      ...conversations.flatMap(({ id, agent, updated_at, title, pane }): View => [
        `  ${title}`,
        { text: `    ${id}  ${agent}, ${pane ? `open in ${pane}` : `${ageOf(updated_at)} ago`}`, tone: "quiet" },
      ]),
    ],
  ];
}

async function takeIn(context: Context, target: string, name: string | undefined): Promise<Agent[]> {
  const chosen = name === undefined ? undefined : checkLabel(name);
  context.state.create();
  using _lock = await lockLaunches(context);
  const allPanes = await listPanes(context);
  const isMeant = ({ id, ref }: { id: string; ref: string }): boolean => [id, ref].includes(target.trim());
  const ours = allPanes.find(isMeant);
  if (ours) throw refusal("already_adopted", `${target} is ${ours.label} already`, "See: agentgrid status");
  const found = (await findAdoptable(context, allPanes)).find(({ pane }) => isMeant(pane));
  if (!found) {
    throw refusal("unknown_target", `No known agent runs in a pane "${target}"`, "See which do: agentgrid adopt");
  }
  const labels = allPanes.map(({ label }) => label);
  if (chosen && labels.map(normalizeName).includes(normalizeName(chosen))) {
    throw usageError(`A pane is labelled "${chosen}" already`, "Choose another --name.");
  }
  const stem = found.agent.adapter.name;
  const label = chosen ?? firstFree(labels, (count) => count > 1 ? `${stem}-${count}` : stem);
  return describe(await observeAgents(context, [await adopt(context, found, { label, allPanes })]));
}

async function letAllGo(context: Context, target: string | undefined): Promise<Agent[]> {
  const allPanes = await listPanes(context);
  const adopted = allPanes.filter(({ record }) => record.program.traits.isAdopted);
  const only = callerAmong(context, adopted) ?? (adopted.length === 1 ? adopted[0] : undefined);
  if (adopted.length === 0) throw refusal("not_adopted", "No pane is adopted", "See: agentgrid adopt");
  if (target === undefined && !only) {
    throw usageError(
      "Several panes are adopted",
      `Name one, or \`all\`: ${adopted.map(({ label }) => label).join(", ")}`,
    );
  }
  const panes = normalizeName(target ?? "") === "all"
    ? adopted
    : selectPanes(context, allPanes, { target: target ?? only?.id });
  const own = panes.find((pane) => !adopted.includes(pane));
  if (own) throw refusal("not_adopted", `${own.label} was not adopted`, `To close it: agentgrid kill ${own.record.id}`);
  const released = describe(await observeAgents(context, panes.map(({ record }) => record.id)));
  for (const pane of panes) await release(context, pane);
  return released;
}

export const listOperation = defineOperation({
  effect: "read",
  details: "Give a conversation's id to `resume`, or to `read` with --conversation.",
  input: z.object({ limit: LIMIT }),
  tool: { details: "Give a conversation's id to agent_resume or conversation_read." },
  run: (context, { limit }): Promise<Listing> => list(context, limit),
  present: presentListing,
});

export const adoptOperation = defineOperation({
  effect: "write",
  details: "The agent is not restarted, and its window is not changed. With no pane, it lists the agents in your own " +
    "panes and this project's recent conversations.",
  input: z.object({
    pane: optionalText("A tmux pane, as `%3` or `work:1.0`"),
    name: optionalText("Its label (default: the agent's name)"),
    release: toggle("Let go of an adopted pane, or of `all`"),
    limit: LIMIT,
  }),
  commandLine: { arguments: ["pane"], shortFlags: { n: "name" }, examples: ["adopt %3 -n api", "adopt --release api"] },

  async run(
    context,
    { pane, name, release, limit },
  ): Promise<Partial<Listing> & { panes?: Agent[]; released?: Agent[] }> {
    if (pane === undefined && !release) return await list(context, limit);
    if (isLead(context)) {
      throw new AgentgridError("needs_person", "Only the user decides which of their own panes are adopted", {
        hint: "Ask them to run this.",
        exitCode: EXIT.needsPerson,
      });
    }
    return release ? { released: await letAllGo(context, pane) } : { panes: await takeIn(context, pane ?? "", name) };
  },
  present: ({ adoptable = [], conversations = [], panes, released }) =>
    released?.map(({ label, pane }) => `Let go of ${label} (${pane})`) ??
      (panes ? presentAgents(panes) : presentListing({ adoptable, conversations })),
});
